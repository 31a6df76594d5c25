package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/model/advice"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// InHCL says which objects are resources of a Terraform configuration.
type InHCL struct {
	// Settings is about the object that holds the updater's settings: the Application, or an ImageUpdater.
	Application, Settings bool
}

// Spelled returns a finding of these facts with its advice in the language of the objects that it is about.
func (f *Facts) Spelled(problem finding.Finding, inHCL InHCL) finding.Finding {
	if !inHCL.Settings {
		// Advice on all images takes the first as its example.
		image := max(problem.At.Image-1, 0)
		form := advice.InAnnotations(f.Annotations, image)
		if f.Reference != nil {
			form = advice.InImageUpdater(f.Reference.Updater.Spec, f.Reference.Index, image)
		}
		// A key's whole value may bring in a repository's URL.
		problem.Message = redact.URLsIn(form.Spell(problem), f.urls()...)
	}
	if !inHCL.Application {
		problem.Message = advice.InManifests(problem.Message)
	}
	return problem
}
