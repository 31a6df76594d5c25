package apply

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const webhookAdvice = "The likely cause is a mutating admission webhook, such as a policy engine's. " +
	"Declare what it sets, or exempt this object from it"

// missingFields lists the fields that were written and are not in the live Application.
func (w *ApplicationWrite) missingFields(live object.Object) []application.Difference {
	return slices.DeleteFunc(w.Ownership.Missing(live, w.Normalize), func(field application.Difference) bool {
		return slices.Contains(w.changedByOthers, field)
	})
}

// Verify fails if the server did not store the spec as it was written.
// It adds a warning if the server changed the metadata or the updater's entries.
func (w *ApplicationWrite) Verify() error {
	notStored := w.Ownership.NotStored(w.sent, w.Live)
	if len(notStored) > 0 {
		w.Warnings = append(w.Warnings, finding.Finding{
			Summary: fmt.Sprintf("Application %s was not stored as it was written", w.Want.Ref),
			Message: fmt.Sprintf("The server %s. %s.", describeDifferences(notStored), webhookAdvice),
		})
	}
	return specNotStored(w.missingFields(w.Live))
}

// specNotStored returns an error that names the fields and the likely cause, or nil if there are no fields.
func specNotStored(missing []application.Difference) error {
	if len(missing) == 0 {
		return nil
	}
	advice := webhookAdvice
	if !slices.ContainsFunc(missing, func(field application.Difference) bool { return !field.Dropped }) {
		advice = "A mutating admission webhook may have removed it. An older Argo CD also drops the fields that it lacks: " +
			"then remove the setting, or upgrade Argo CD and its CustomResourceDefinition"
	}
	return errors.New("the server " + describeDifferences(missing) + ". " + advice)
}

// describeDifferences completes a sentence that starts with "the server".
func describeDifferences(differences []application.Difference) string {
	var dropped, changed, clauses []string
	for _, difference := range differences {
		if difference.Dropped {
			dropped = append(dropped, difference.Field)
		} else {
			changed = append(changed, difference.Field)
		}
	}
	if len(dropped) > 0 {
		clauses = append(clauses, "did not store "+strings.Join(dropped, ", "))
	}
	if len(changed) > 0 {
		clauses = append(clauses, "changed the value of "+strings.Join(changed, ", "))
	}
	return strings.Join(clauses, ", and ")
}
