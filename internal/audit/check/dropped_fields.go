package check

import (
	"cmp"
	"fmt"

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
	fix := fmt.Sprintf("Upgrade it to %s or later, or write back to git.", keepsAll)
	if updater.Latest.Before(keepsAll.Major, keepsAll.Minor, keepsAll.Patch) {
		fix = fmt.Sprintf("So does every release up to %s. Write back to git.", updater.Latest)
	}
	return findingAtField(firstField, "Updater %s writes back the whole spec without the fields that it does not "+
		"know, so its next update erases %s. %s%s", f.Version, finding.Enumerate(erased), fix, warning)
}
