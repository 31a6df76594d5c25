package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

var pauseRules = []Rule{{Code: finding.UpdatesPaused, Needs: finding.Config, Config: updatesPaused}}

// isPaused reports whether any of the wiring's updates are paused.
func (f *Facts) isPaused() bool {
	return f.usesReference() && f.Reference.Updater.Spec.Paused ||
		slices.ContainsFunc(f.Images, func(image Image) bool { return image.Paused })
}

// adoptersPaused reports whether ImageUpdaters read the Application's annotations, and all of those are paused.
func (a *Application) adoptersPaused() bool {
	isActive := func(s Selection) bool { return s.Adopts() && !s.Updater.Spec.Paused }
	return slices.ContainsFunc(a.Selections, Selection.Adopts) && !slices.ContainsFunc(a.Selections, isActive)
}

// updatesPaused has one subject for all that is paused, since one variable often pauses many resources.
func updatesPaused(f *Facts) *finding.Finding {
	where := "the Application " + f.Ref.String()
	if f.usesReference() {
		where = "the ImageUpdater " + f.Reference.Updater.Ref().String()
	} else if f.App.adoptersPaused() {
		where = "the ImageUpdater " + f.App.Selections[slices.IndexFunc(f.App.Selections, Selection.Adopts)].Updater.Ref().String()
	}
	return findingAt("paused", "Updates are paused in %s, and wherever else paused is set. The running tags stay, "+
		"and a pin is still deployed. To resume, remove paused.", where).WithSubject("new tags are not deployed")
}
