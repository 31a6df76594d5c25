package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/advice"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// InYAML says which objects are not known to be resources of a Terraform configuration.
type InYAML struct {
	// Settings is about the object that holds the updater's settings: the Application, or an ImageUpdater.
	Application, Settings bool
}

// CheckForReader is Check, with the advice in the language that the objects are kept in.
// planned says that the Application is a resource of this run.
//
// An import leaves no trace on an object, and neither does a write through Argo CD's API. So unless an object is known
// to come from git, its advice in YAML is followed by the same in HCL.
func (f *Facts) CheckForReader(planned bool) []finding.Finding {
	f.findLanguage(planned)
	findings := f.Check()
	if len(findings) == 0 || f.InYAML == (InYAML{}) {
		return findings
	}
	inTerraform := *f
	inTerraform.InYAML = f.comesFromGit()
	// The language changes only the words of a finding, so the two lists match.
	for i, other := range inTerraform.Check() {
		findings[i] = f.Spelled(findings[i])
		findings[i].Message = advice.WithHCL(findings[i].Message, inTerraform.Spelled(other).Message)
	}
	return findings
}

// comesFromGit narrows InYAML to the objects that a parent Application deploys, which Terraform cannot keep.
func (f *Facts) comesFromGit() InYAML {
	hasParent := func(labels, annotations map[string]string) bool {
		_, parent := application.Metadata{Labels: labels, Annotations: annotations}.Maintainer()
		return parent != ""
	}
	var certain InYAML
	if f.InYAML.Application {
		meta := f.App.Raw.Metadata()
		if f.App.setName() != "" {
			meta = f.App.Owner.Metadata()
		}
		certain.Application = hasParent(meta.Labels, meta.Annotations)
	}
	certain.Settings = certain.Application
	if f.Reference != nil {
		meta := f.Reference.Updater.Metadata
		certain.Settings = f.InYAML.Settings && hasParent(meta.Labels, meta.Annotations)
	}
	return certain
}

// findLanguage sets InYAML by the objects' managed fields.
func (f *Facts) findLanguage(planned bool) {
	f.InYAML.Application = f.App != nil && !planned && !f.App.managedByProvider()
	f.InYAML.Settings = f.InYAML.Application
	if f.Reference != nil {
		f.InYAML.Settings = !f.Reference.managedByProvider()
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
