package check

import (
	"cmp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// newFields lists the fields of a spec that the Argo CD library of older updaters lacks.
// A path that does not start with "syncPolicy" is within a source.
var newFields = []struct {
	path    string
	lacking Versions
}{
	// The newest come first, so that the first one found names the release that keeps them all.
	{"tagPrefix", before(1, 3, 0)},
	{"syncPolicy.retry.refresh", before(1, 1, 0)},
	{automatedEnabled, before(0, 18, 0)},
	{"kustomize.ignoreMissingComponents", before(0, 18, 0)},
	{"kustomize.labelIncludeTemplates", before(0, 18, 0)},
	{"name", before(0, 17, 0)},
	{"helm.skipTests", before(0, 17, 0)},
	{"helm.skipSchemaValidation", before(0, 17, 0)},
	{"helm.namespace", before(0, 16, 0)},
	{"helm.kubeVersion", before(0, 16, 0)},
	{"helm.apiVersions", before(0, 16, 0)},
	{"kustomize.kubeVersion", before(0, 16, 0)},
	{"kustomize.apiVersions", before(0, 16, 0)},
}

// automatedEnabled is the one field whose absence means true.
const automatedEnabled = "syncPolicy.automated.enabled"

func dropsField(f *Facts) *Finding {
	var erased []string
	var firstField, warning string
	var keepsAll updater.Version
	for _, field := range newFields {
		if !field.lacking.Include(f.Version) {
			continue
		}
		at := f.App.whereSet(field.path)
		if at == "" {
			continue
		}
		erased = append(erased, field.path)
		firstField, keepsAll = cmp.Or(firstField, at), cmp.Or(keepsAll, field.lacking.Before)
		if field.path == automatedEnabled {
			warning = " Losing enabled turns automated sync on. " +
				"To stop automated sync in every version, remove the automated block."
		}
	}
	if len(erased) == 0 {
		return nil
	}
	return findingAtField(firstField, "Updater %s writes back the whole spec without the fields that it does not "+
		"know, so its next update erases %s. Upgrade it to %s or later, or write back to git.%s",
		f.Version, Enumerate(erased), keepsAll, warning)
}

// whereSet returns the JSON path at which the Application gives one of newFields a value other than its default, or "".
func (a *Application) whereSet(path string) string {
	if strings.HasPrefix(path, "syncPolicy.") {
		byDefault := path == automatedEnabled
		if value, isSet := a.Raw.Child("spec").At(path).(bool); isSet && value != byDefault {
			return "spec." + path
		}
		return ""
	}
	for i := range a.Sources() {
		if value := a.rawSource(i).At(path); value != nil && value != false && value != "" {
			return a.sourceField(i) + "." + path
		}
	}
	return ""
}
