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

// NamesInStatus returns the Applications that the controller has last recorded for a set.
func NamesInStatus(set object.Object) []string {
	var names []string
	for _, resource := range set.Child("status").Children("resources") {
		names = append(names, resource.GetString("name"))
	}
	return names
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

// KeepsApplications reports whether the user has given a set the finalizer with which its Applications outlive it.
func KeepsApplications(set object.Object) bool {
	return slices.Contains(set.Metadata().Finalizers, orphanFinalizer) && !containsRule(rulesOf(set), addedFinalizerMark)
}

// DeletedWith returns the Applications that go when a set is deleted.
func DeletedWith(set object.Object, around NamespaceState) []object.Object {
	// Only Argo CD's finalizer gives the controller time to release them before Kubernetes collects them.
	_, hasFinalizer := application.Cascade(set)
	if hasFinalizer && !around.Controller.allows(set, "delete") || KeepsApplications(set) {
		return nil
	}
	return Generated(set, around.Applications)
}
