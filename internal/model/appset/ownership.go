package appset

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Generated returns the Applications that a set owns, among those of its namespace.
func Generated(set object.Object, apps []object.Object) []object.Object {
	return slices.DeleteFunc(slices.Clone(apps), func(app object.Object) bool { return OwnerOf(app) != set.Ref().Name })
}

// OwnerOf returns the name of the set that owns an Application, or "".
func OwnerOf(app object.Object) string {
	for _, owner := range app.Child("metadata").Children("ownerReferences") {
		if owner.GetString("kind") == "ApplicationSet" {
			return owner.GetString("name")
		}
	}
	return ""
}

// orphanFinalizer has Kubernetes keep what a deleted object owns. Argo CD's API has no other way to ask for that.
const orphanFinalizer = "orphan"

// DeletedWith returns the Applications that go when a set is deleted.
func DeletedWith(set object.Object, around NamespaceState) []object.Object {
	// Only Argo CD's finalizer gives the controller time to release them before Kubernetes collects them.
	_, hasFinalizer := application.Cascade(set)
	if hasFinalizer && !around.Controller.allows(set, "delete") || slices.Contains(set.Metadata().Finalizers, orphanFinalizer) {
		return nil
	}
	return Generated(set, around.Applications)
}

// Release edits a set so that its Applications outlive it, for another set to take them over.
func Release(set object.Object) {
	set.MergeMetadata(object.Metadata{}, object.Metadata{Finalizers: []string{orphanFinalizer}})
	// With this order, the controller deletes the Applications itself.
	delete(set.Child("spec", "strategy"), "deletionOrder")
	// A pass that is under way could otherwise claim a released Application again, and Kubernetes would then delete it.
	rule := newRule("the set that replaces this one", ".metadata.ownerReferences")
	if !containsRule(rulesOf(set), rule) {
		set.Child("spec").SetChildren(rulesKey, append(rulesOf(set), rule))
	}
}
