package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/advice"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// InYAML says which objects are not known to be resources of a Terraform configuration.
type InYAML struct {
	// Settings is about the object that holds the updater's settings: the Application, or an ImageUpdater.
	Application, Settings bool
}

// FindLanguage sets InYAML. An object is kept in HCL if the provider has written it, or it is a resource of this run.
func (f *Facts) FindLanguage(isResource func(kind string, ref object.Ref) bool) {
	f.InYAML = InYAML{}
	if app := f.App; app != nil {
		set := object.Ref{Namespace: f.Ref.Namespace, Name: app.setName()}
		f.InYAML.Application = !app.managedByProvider() && !isResource("Application", f.Ref) && !isResource("ApplicationSet", set)
	}
	f.InYAML.Settings = f.InYAML.Application
	if f.Reference != nil {
		f.InYAML.Settings = !f.Reference.managedByProvider() && !isResource("ImageUpdater", f.Reference.Updater.Ref())
	}
}

// managedByProvider reports whether the provider has written the Application, or the set that generates it.
func (a *Application) managedByProvider() bool {
	isOurs := func(o object.Object) bool {
		return slices.ContainsFunc(o.Child("metadata").Children("managedFields"), func(record object.Object) bool {
			return record.GetString("manager") == providerManager
		})
	}
	return isOurs(a.Raw) || a.setName() != "" && isOurs(a.Owner)
}

// setName returns the name of the ApplicationSet that generates the Application, or "".
func (a *Application) setName() string {
	set, _ := a.Metadata.Maintainer()
	return set
}

// providerManager is the name under which the API server records the provider's writes.
const providerManager = "argoimage"

// Spelled returns a finding of these facts with its advice in the language of the objects that it is about.
func (f *Facts) Spelled(problem finding.Finding) finding.Finding {
	if f.InYAML.Settings {
		// Advice on all images takes the first as its example.
		image := max(problem.At.Image-1, 0)
		form := advice.InAnnotations(f.Annotations, image)
		if f.Reference != nil {
			form = advice.InImageUpdater(f.Reference.Updater.Spec, f.Reference.Index, image)
		}
		// A key's whole value may bring in a repository's URL.
		problem.Message = redact.URLsIn(form.Spell(problem), f.urls()...)
	}
	if f.InYAML.Application {
		problem.Message = advice.InManifests(problem.Message)
	}
	return problem
}
