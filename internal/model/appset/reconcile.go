package appset

import (
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// reconcile returns an Application with the spec that the controller leaves it with. The controller applies the
// rules to both sides, and sends what still differs as a merge patch. A list that differs is thus replaced
// without its ignored entries. compared is the spec that the Application's status has.
func reconcile(live, wanted, set, compared object.Object) object.Object {
	current := withoutIgnored(withStatusOf(live, compared), rulesOf(set))
	target := withoutIgnored(withStatusOf(wanted, compared), rulesOf(set))
	patch := object.Object{}
	patch.SetChild("spec", difference(current.Child("spec"), target.Child("spec")))
	return overlay(live, patch)
}

// withStatusOf returns an Application whose status says only which spec was last compared. That may be nil.
func withStatusOf(app, compared object.Object) object.Object {
	result := object.Object{"metadata": app["metadata"], "spec": app["spec"]}
	result.Ensure("status", "sync").SetChild("comparedTo", compared)
	return result
}

// Reverts reports whether the controller undoes the updater's write of an image to one source of an Application.
func (c Controller) Reverts(set, app object.Object, source int, tool updater.Tool, image updater.Tracked) bool {
	const tag = "a-new-tag"
	written := object.Object{"metadata": app["metadata"], "spec": app["spec"]}.Clone()
	for _, entry := range image.Writes(tool, tag) {
		application.SetEntry(written, source, tool, entry)
	}
	holdsTag := func(o object.Object) bool { return strings.Contains(string(encode(o)), tag) }
	return c.allows(set, "update") && holdsTag(written) && !holdsTag(reconcile(written, app, set, written.Child("spec")))
}
