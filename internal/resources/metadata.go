package resources

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// metadataFields declares the id, name, namespace, labels and annotations of a Kubernetes object.
func metadataFields(kind string) tfschema.Fields {
	return tfschema.Fields{
		tfschema.String("id", "The "+kind+"'s namespace and name, as `namespace/name`.").ReadOnly(),
		tfschema.String("name", "The "+kind+"'s name. Changing it replaces the "+kind+".").
			Required().Check(object.CheckName),
		tfschema.String("namespace", "The "+kind+"'s namespace. Changing it replaces the "+kind+". "+
			"Default: the provider's `namespace` when the resource is created.").Check(object.CheckNamespace),
		tfschema.StringMap("labels", "Labels to set. Labels that others add are kept, and are not drift."),
		tfschema.StringMap("annotations", "Annotations to set. Annotations that others add are kept, and are not drift."),
	}
}

// A declaredMetadata is what a configuration or a state says of an object's metadata.
type declaredMetadata struct {
	object.Ref
	object.Metadata
}

var sharedMetadata = metadataFields("").With(tfschema.StringSet("finalizers", ""))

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
			diags.AddAttributeError(path.Root(attribute).AtMapKey(key), "Invalid "+attribute,
				fmt.Sprintf("Kubernetes refuses %s: %s.", what, problems[0]))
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
		diags.AddAttributeError(path.Root("annotations"), "Annotations too large",
			fmt.Sprintf("Kubernetes would refuse them: %s bytes.", err))
	}
	return diags
}

// Controllers and kubectl write these keys, so an import does not claim them.
var (
	foreignLabels      = []string{"app.kubernetes.io/instance", "argocd.argoproj.io/instance"}
	foreignAnnotations = []string{
		"kubectl.kubernetes.io/last-applied-configuration", "notified.notifications.argoproj.io",
		"argocd.argoproj.io/tracking-id", "argocd.argoproj.io/installation-id",
		"argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate", appset.RefreshAnnotation,
		apply.ReplacesAnnotation,
	}
	foreignFinalizers = []string{
		"pre-delete-finalizer.argocd.argoproj.io*", "post-delete-finalizer.argocd.argoproj.io*",
		apply.UpdaterFinalizer, "foregroundDeletion", "orphan",
	}
)

// refreshedMetadata returns the part of live metadata that a state holds after its read.
func refreshedMetadata(run *apply.Run, state tftypes.Value, live object.Object) object.Metadata {
	if isUnread(state) && !hasMovedMetadata(state) {
		return importedMetadata(run, live)
	}
	return ownMetadata(live, metadataOf(state).Metadata)
}

// importedMetadata returns the part of an object's metadata that an import takes over.
func importedMetadata(run *apply.Run, live object.Object) object.Metadata {
	meta := live.Metadata()
	labels := slices.Concat(foreignLabels, run.IgnoreLabels)
	annotations := slices.Concat(foreignAnnotations, run.IgnoreAnnotations)
	maps.DeleteFunc(meta.Labels, func(key, _ string) bool { return matchesAny(key, labels) })
	maps.DeleteFunc(meta.Annotations, func(key, _ string) bool { return matchesAny(key, annotations) })
	isForeign := func(name string) bool { return matchesAny(name, foreignFinalizers) }
	meta.Finalizers = slices.DeleteFunc(sortedSet(meta.Finalizers), isForeign)
	return meta
}

// ownMetadata returns the part of an object's metadata that a prior state holds.
func ownMetadata(live object.Object, prior object.Metadata) object.Metadata {
	meta := live.Metadata()
	maps.DeleteFunc(meta.Labels, notIn(prior.Labels))
	maps.DeleteFunc(meta.Annotations, notIn(prior.Annotations))
	isForeign := func(name string) bool { return !slices.Contains(prior.Finalizers, name) }
	meta.Finalizers = slices.DeleteFunc(sortedSet(meta.Finalizers), isForeign)
	return meta
}

func notIn(m map[string]string) func(key, value string) bool {
	return func(key, _ string) bool {
		_, found := m[key]
		return !found
	}
}

func sortedSet(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }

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
