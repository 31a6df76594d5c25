package resources

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registries"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// planFindings looks at the file as the apply would leave it. A refusal is only foretold here, since
// its cure, such as an upgrade of the updater, may be in the same apply.
func (r *registryResource) planFindings(ctx context.Context, finder *installation.Finder, arguments object.Object, changing bool, diags *diag.Diagnostics) {
	if r.config.Checks == ChecksOff {
		return
	}
	name := arguments.Text("config_map")
	if name == object.Pending {
		name = finder.ConfigMap(ctx).Name
	}
	configMap, err := finder.ReadConfigMap(ctx, name)
	if err != nil {
		return // The refresh or the write reports it.
	}
	r.report(arguments, diags, ownerFinding(configMap))

	text, version := installation.RegistriesConf(configMap), finder.Version(ctx)
	if changing {
		text, err = registries.Put(text, entryOf(arguments), version)
	}
	var entries registries.Config
	if err == nil {
		entries, err = registries.Parse(text, version)
	}
	if err != nil {
		r.report(arguments, diags, &check.Finding{
			Code: registries.CodeInvalid, Needs: check.Cluster,
			Message: fmt.Sprintf("%s Until that is mended, every change to the ConfigMap %s/%s is refused.", tfschema.Sentence(err), finder.Namespace, name),
		})
		return
	}
	if e, found := entries.Find(arguments.Text("id")); found {
		for _, fault := range entries.Faults(e, version) {
			r.report(arguments, diags, &check.Finding{Code: fault.Code, Needs: check.Cluster, Message: fault.Message, At: fault.At})
		}
	}
}

func ownerFinding(configMap object.Object) *check.Finding {
	owner := installation.Owner(configMap)
	if owner == "" {
		return nil
	}
	return &check.Finding{
		Code: "registries-conf-reverted", Needs: check.Cluster, Subject: "ConfigMap " + configMap.Ref().String(),
		Message: fmt.Sprintf("The ConfigMap %s belongs to %s, whose next upgrade or sync may undo what argoimage_registry writes. "+
			"Give it the registries instead, with the function provider::argoimage::registries_conf.", configMap.Ref(), owner),
	}
}

// restartFinding words the failure of a restart, which is no error: the entry has been written.
func restartFinding(configMap object.Ref, err error) *check.Finding {
	f := &check.Finding{Needs: check.Cluster, Subject: "ConfigMap " + configMap.String()}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, installation.ErrNotInstalled):
		f.Code = "updater-not-running"
		f.Message = fmt.Sprintf("The ConfigMap %s was changed, but nothing was restarted: %s. An updater that is installed later reads it at start. "+
			"If one runs elsewhere, set the provider's updater_namespace, or config_map.", configMap, err)
	default:
		f.Code = "registries-conf-not-loaded"
		f.Message = fmt.Sprintf("The ConfigMap %s was changed, but the updater, which reads it only at start, could not be restarted: %s. "+
			"Run kubectl -n %s rollout restart deployment/<the updater's>. Then let the provider list, get and update Deployments there, "+
			"or set restart_updater = false.", configMap, err, configMap.Namespace)
	}
	return f
}

func (r *registryResource) report(arguments object.Object, diags *diag.Diagnostics, f *check.Finding) {
	if f == nil || r.config.Checks == ChecksOff || slices.Contains(slices.Concat(r.config.IgnoreChecks, arguments.Texts("ignore_checks")), f.Code) {
		return
	}
	_ = updater.Place{}
	summary := f.Code + ": " + arguments.Text("id")
	if f.At.Attribute == "" {
		diags.AddWarning(summary, f.Message)
		return
	}
	diags.AddAttributeWarning(path.Root(f.At.Attribute), summary, f.Message)
}
