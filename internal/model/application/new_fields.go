package application

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A NewField is a field of the spec that older programs do not know, and silently drop when they write an Application.
type NewField struct {
	// Path is dotted. It starts at a source if InSource is set, and otherwise at the spec.
	Path     string
	InSource bool
	// ArgoCD is the first minor version of Argo CD that has the field.
	ArgoCD string
	// Updater is the first release of the updater that keeps it, or the next one if none does yet. It is zero
	// where the updater needs no warning,
	// because a release that lacks the field never writes such an Application.
	Updater updater.Version
}

// AutomatedEnabled is the one field whose absence means true.
const AutomatedEnabled = "syncPolicy.automated.enabled"

// NewFields lists the newest first.
var NewFields = []NewField{
	{"directory.disableExtensionFilter", true, "3.6", updater.Version{Major: 1, Minor: 4}},
	{"tagPrefix", true, "3.5", updater.Version{Major: 1, Minor: 3}},
	{"sourceHydrator.syncSource.repoURL", false, "3.5", updater.Version{}},
	{"sourceHydrator.drySource.directory", false, "3.3", updater.Version{}},
	{"sourceHydrator.drySource.helm", false, "3.3", updater.Version{}},
	{"sourceHydrator.drySource.kustomize", false, "3.3", updater.Version{}},
	{"sourceHydrator.drySource.plugin", false, "3.3", updater.Version{}},
	{"syncPolicy.retry.refresh", false, "3.2", updater.Version{Major: 1, Minor: 1}},
	{AutomatedEnabled, false, "3.1", updater.Version{Minor: 18}},
	{"kustomize.ignoreMissingComponents", true, "3.0", updater.Version{Minor: 18}},
	{"kustomize.labelIncludeTemplates", true, "3.0", updater.Version{Minor: 18}},
	{"sourceHydrator", false, "2.14", updater.Version{}},
	{"name", true, "2.14", updater.Version{Minor: 17}},
	{"helm.skipTests", true, "2.14", updater.Version{Minor: 17}},
	{"helm.skipSchemaValidation", true, "2.14", updater.Version{Minor: 17}},
	{"helm.namespace", true, "2.13", updater.Version{Minor: 16}},
	{"helm.kubeVersion", true, "2.13", updater.Version{Minor: 16}},
	{"helm.apiVersions", true, "2.13", updater.Version{Minor: 16}},
	{"kustomize.kubeVersion", true, "2.13", updater.Version{Minor: 16}},
	{"kustomize.apiVersions", true, "2.13", updater.Version{Minor: 16}},
}

// SetIn returns the JSON paths at which dropping the field would change what an Application means.
func (f NewField) SetIn(app object.Object) []string {
	var paths []string
	find := func(prefix string, holder object.Object) {
		if f.differsFromDefault(holder.At(f.Path)) {
			paths = append(paths, prefix+f.Path)
		}
	}
	spec := app.Child("spec")
	if !f.InSource {
		find("spec.", spec)
		return paths
	}
	find("spec.source.", spec.Child("source"))
	for i, source := range spec.Children("sources") {
		find(fmt.Sprintf("spec.sources[%d].", i), source)
	}
	return paths
}

func (f NewField) differsFromDefault(value any) bool {
	switch value := value.(type) {
	case bool:
		return value != (f.Path == AutomatedEnabled)
	case string:
		return value != ""
	case []any:
		return len(value) > 0
	default:
		return value != nil
	}
}
