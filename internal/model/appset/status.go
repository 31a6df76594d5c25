package appset

import (
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// RefreshAnnotation asks the controller to look at a set. The controller removes it once it has written the
// Applications. A set's status has no observed generation, so nothing else shows that it has seen a change.
const RefreshAnnotation = "argocd.argoproj.io/application-set-refresh"

// RequestRefresh sets RefreshAnnotation.
func RequestRefresh(set object.Object) {
	set.Ensure("metadata", "annotations").SetString(RefreshAnnotation, "true")
}

// Refreshing reports whether the controller has yet to act on RefreshAnnotation.
func Refreshing(set object.Object) bool { return set.Metadata().Annotations[RefreshAnnotation] != "" }

// ErrorOf returns the error that the controller reports on a set, or "".
func ErrorOf(set object.Object) string {
	for _, condition := range set.Child("status").Children("conditions") {
		// A failure to remove the annotation is a conflict with another writer, and the controller tries again.
		transient := condition.GetString("reason") == "RefreshApplicationError"
		if condition.GetString("type") == "ErrorOccurred" && condition.GetString("status") == "True" && !transient {
			return condition.GetString("message")
		}
	}
	return ""
}

// WaitsForApplications reports whether the controller cannot give a set its Applications, because another set owns them.
func WaitsForApplications(set object.Object) bool {
	return strings.Contains(ErrorOf(set), "already owned by another ApplicationSet")
}
