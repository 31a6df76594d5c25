package resources

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// registryChecks reports on one entry.
type registryChecks struct {
	reporter
	arguments object.Object
	strict    bool
}

func (c *Config) checkRegistry(arguments object.Object, diags *diag.Diagnostics) registryChecks {
	locate := func(f check.Finding) path.Path {
		if f.At.Attribute == "" {
			return path.Empty()
		}
		return path.Root(f.At.Attribute)
	}
	return registryChecks{arguments: arguments, reporter: reporter{
		Config: c, object: arguments.GetString("id"), ignored: arguments.GetStrings("ignore_checks"), locate: locate, diags: diags,
	}}
}

func (c registryChecks) add(f *check.Finding) {
	if f != nil {
		c.report(*f, c.strict)
	}
}

// atPlan looks at the file as the apply would leave it. A refusal is only foretold here, since
// its cure, such as an upgrade of the updater, may be in the same apply.
func (c registryChecks) atPlan(ctx context.Context, finder *installation.Finder, changing bool) {
	if c.Checks == ChecksOff || c.surveyor().Written() || c.surveyor().Silence() != nil {
		return
	}
	ctx, cancel := survey.Briefly(ctx)
	defer cancel()
	c.strict = c.Checks == ChecksError && !c.surveyor().Applying()
	name := c.arguments.GetString("config_map")
	if unknown.In(name) {
		name = finder.ConfigMap(ctx).Name
	}
	configMap, err := finder.ReadConfigMap(ctx, name)
	if err != nil {
		return // The refresh or the write reports it.
	}
	c.add(ownerFinding(configMap))
	text, version := installation.RegistriesConf(configMap), finder.Version(ctx)
	if changing {
		text, err = registriesconf.Put(text, entryOf(c.arguments), version)
	}
	if err == nil {
		err = c.entry(text, version)
	}
	if err != nil {
		ref := object.Ref{Namespace: finder.Namespace, Name: name}
		c.add(&check.Finding{
			Code: codes.RegistriesConfInvalid, Needs: check.Cluster, Subject: "ConfigMap " + ref.String(),
			Message: fmt.Sprintf("%s Until that is mended, the apply refuses to change the ConfigMap %s.", tfschema.Sentence(err), ref),
		})
	}
}

// afterWrite sees what a plan could not, such as a ConfigMap that the same apply has installed.
func (c registryChecks) afterWrite(configMap object.Object, version updater.Version) {
	c.add(ownerFinding(configMap))
	_ = c.entry(installation.RegistriesConf(configMap), version) // The write has validated the file.
}

// entry reports the faults of the entry in a file, or fails if the updater would refuse that.
func (c registryChecks) entry(text string, version updater.Version) error {
	entries, err := registriesconf.Parse(text, version)
	e, found := entries.Find(c.object)
	if !found {
		return err
	}
	alone := registriesconf.Config{e}.Faults(e, version)
	for _, fault := range entries.Faults(e, version) {
		f := &check.Finding{Code: fault.Code, Needs: check.Cluster, Message: fault.Message, At: fault.At}
		// Another entry, which the same apply may add or remove, can be the default or hide this one.
		if fault.At.Attribute != "default" && slices.ContainsFunc(alone, func(own *updater.Fault) bool { return *own == *fault }) {
			f.Needs = check.Config
		}
		c.add(f)
	}
	return nil
}

func ownerFinding(configMap object.Object) *check.Finding {
	owner := installation.Owner(configMap)
	if owner == "" {
		return nil
	}
	return &check.Finding{
		Code: codes.RegistriesConfReverted, Needs: check.Cluster, Subject: "ConfigMap " + configMap.Ref().String(),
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
		f.Code = codes.UpdaterNotRunning
		f.Message = fmt.Sprintf("The ConfigMap %s was changed, but nothing was restarted: %s. An updater that is installed later reads it at start. "+
			"If one runs elsewhere, set the provider's updater_namespace, or config_map.", configMap, err)
	default:
		f.Code = codes.RegistriesConfNotLoaded
		f.Message = fmt.Sprintf("The ConfigMap %s was changed, but the updater, which reads it only at start, could not be restarted: %s. "+
			"Run kubectl -n %s rollout restart deployment/<the updater's>. Then let the provider list, get and update Deployments there, "+
			"or set restart_updater = false.", configMap, err, configMap.Namespace)
	}
	return f
}
