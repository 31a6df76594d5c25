package check

import (
	"cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func dropsField(f *Facts) *finding.Finding {
	var erased []string
	var firstField, warning string
	var keepsAll updater.Version
	for _, field := range application.NewFields {
		if !f.Version.Before(field.Updater.Major, field.Updater.Minor, field.Updater.Patch) {
			continue
		}
		paths := field.SetIn(f.App.Raw)
		if len(paths) == 0 {
			continue
		}
		erased = append(erased, field.Path)
		firstField, keepsAll = cmp.Or(firstField, paths[0]), cmp.Or(keepsAll, field.Updater)
		if field.Path == application.AutomatedEnabled {
			warning = " Losing enabled turns automated sync on. " +
				"To stop automated sync in every version, remove the automated block."
		}
	}
	if len(erased) == 0 {
		return nil
	}
	return findingAtField(firstField, "Updater %s writes back the whole spec without the fields that it does not "+
		"know, so its next update erases %s. Upgrade it to %s or later, or write back to git.%s",
		f.Version, finding.Enumerate(erased), keepsAll, warning)
}
