package resources

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoimage/terraform-provider-argoimage/internal/applicationset"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
)

// metadataFields declares the id, name, namespace, labels and annotations of a Kubernetes object.
// defaultNamespace names the provider's argument that an omitted namespace takes.
func metadataFields(kind, defaultNamespace string) tfschema.Fields {
	return tfschema.Fields{
		tfschema.String("id", "`namespace/name`.").ReadOnly(),
		tfschema.String("name", "The "+kind+"'s name. Changing it replaces the "+kind+".").Required().Check(object.CheckName),
		tfschema.String("namespace", "The "+kind+"'s namespace. Default: the provider's `"+defaultNamespace+
			"` when the resource is created. Changing it replaces the "+kind+".").Check(object.CheckNamespace),
		tfschema.StringMap("labels", "Labels to set. Labels that others add are kept, and are not drift."),
		tfschema.StringMap("annotations", "Annotations to set. Annotations that others add are kept, and are not drift."),
	}
}

// A declaredMetadata is what a configuration or a state says of an object's metadata.
type declaredMetadata struct {
	object.Ref
	object.Metadata
}

var sharedMetadata = metadataFields("", "").With(tfschema.StringSet("finalizers", ""))

// metadataOf reads the metadataFields, and the finalizers if there are any, of a resource's value.
func metadataOf(v tftypes.Value) declaredMetadata {
	o := object.Object{"metadata": map[string]any(sharedMetadata.Encode(v))}
	return declaredMetadata{o.Ref(), o.Metadata()}
}

// validateMetadata refuses the labels and annotations that the API server would.
func validateMetadata(meta object.Metadata) diag.Diagnostics {
	var diags diag.Diagnostics
	refuse := func(attribute, key, what string, problems []string) {
		if len(problems) > 0 {
			diags.AddAttributeError(path.Root(attribute).AtMapKey(key), "Invalid "+attribute, fmt.Sprintf("Kubernetes refuses %s: %s.", what, problems[0]))
		}
	}
	for key, value := range meta.Labels {
		refuse("labels", key, fmt.Sprintf("the key %q", key), validation.IsQualifiedName(key))
		if !unknown.In(value) {
			refuse("labels", key, fmt.Sprintf("the value of %q", key), validation.IsValidLabelValue(value))
		}
	}
	for key := range meta.Annotations {
		refuse("annotations", key, fmt.Sprintf("the key %q", key), validation.IsQualifiedName(strings.ToLower(key)))
	}
	if err := apivalidation.ValidateAnnotationsSize(meta.Annotations); err != nil {
		diags.AddAttributeError(path.Root("annotations"), "Annotations too large", fmt.Sprintf("Kubernetes would refuse them: %s bytes.", err))
	}
	return diags
}

// planFields plans fields that include the metadataFields. It fills in the namespace and id, and asks for a
// replacement if the object moves. namespace is the default, empty while unknown. The plan must not be a destroy.
func planFields(fields tfschema.Fields, namespace string, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	planned, prior := fields.Plan(req.Config.Raw, req.State.Raw), tfschema.Split(req.State.Raw)
	switch {
	case !planned["namespace"].IsNull():
	case prior != nil:
		planned["namespace"] = prior["namespace"]
	default:
		planned["namespace"] = stringOrUnknown(namespace)
	}
	ref := object.Ref{Namespace: planned.GetString("namespace"), Name: planned.GetString("name")}
	planned["id"] = stringOrUnknown("")
	if ref.Namespace != "" && ref.Name != "" {
		planned["id"] = tftypes.NewValue(tftypes.String, ref.String())
	} else if planned["namespace"].IsKnown() && ref.Namespace == "" {
		resp.Diagnostics.AddAttributeError(path.Root("namespace"), "Invalid namespace", "The namespace is empty. "+
			"Give a name, or use null for the provider's.")
	}
	for _, name := range []string{"name", "namespace"} {
		if prior != nil && !planned[name].Equal(prior[name]) {
			resp.RequiresReplace.Append(path.Root(name))
		}
	}
	resp.Plan.Raw = tfschema.Overlay(resp.Plan.Raw, planned)
}

// Controllers and kubectl write these keys, so an import does not claim them.
var (
	foreignLabels      = []string{"app.kubernetes.io/instance", "argocd.argoproj.io/instance"}
	foreignAnnotations = []string{
		"kubectl.kubernetes.io/last-applied-configuration", "notified.notifications.argoproj.io",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id", "argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate",
		applicationset.RefreshAnnotation,
	}
	foreignFinalizers = []string{
		"pre-delete-finalizer.argocd.argoproj.io*", "post-delete-finalizer.argocd.argoproj.io*",
		session.UpdaterFinalizer, "foregroundDeletion", "orphan",
	}
)

// claimMetadata returns the part of live metadata that an import takes over.
func claimMetadata(run *session.Session, live object.Metadata) object.Metadata {
	return filterMetadata(live,
		func(key string) bool { return !matchesAny(key, slices.Concat(foreignLabels, run.IgnoreLabels)) },
		func(key string) bool {
			return !matchesAny(key, slices.Concat(foreignAnnotations, run.IgnoreAnnotations))
		},
		func(name string) bool { return !matchesAny(name, foreignFinalizers) })
}

// ownMetadata returns the part of live metadata that a prior state holds.
func ownMetadata(live, prior object.Metadata) object.Metadata {
	return filterMetadata(live, keyOf(prior.Labels), keyOf(prior.Annotations),
		func(name string) bool { return slices.Contains(prior.Finalizers, name) })
}

func keyOf(m map[string]string) func(string) bool {
	return func(key string) bool {
		_, ok := m[key]
		return ok
	}
}

func filterMetadata(meta object.Metadata, label, annotation, finalizer func(string) bool) object.Metadata {
	kept := object.Metadata{Labels: maps.Clone(meta.Labels), Annotations: maps.Clone(meta.Annotations)}
	maps.DeleteFunc(kept.Labels, func(key, _ string) bool { return !label(key) })
	maps.DeleteFunc(kept.Annotations, func(key, _ string) bool { return !annotation(key) })
	kept.Finalizers = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(meta.Finalizers))), func(name string) bool { return !finalizer(name) })
	return kept
}

// matchesAny matches a whole key against patterns in which "*" stands for any text, slashes included.
func matchesAny(key string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.Contains(pattern, "*") {
			return key == pattern
		}
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(key)
	})
}

// json returns the metadata in the shape that the metadataFields decode.
func (m declaredMetadata) json() object.Object {
	o := object.New("", "", m.Ref)
	o.MergeMetadata(object.Metadata{}, m.Metadata)
	o.Child("metadata").SetString("id", m.String())
	return o.Child("metadata")
}
