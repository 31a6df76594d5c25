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

// DeletedWith returns the Applications that go when a set is deleted.
func DeletedWith(set object.Object, around NamespaceState) []object.Object {
	// Only Argo CD's finalizer gives the controller time to release them before Kubernetes collects them.
	_, hasFinalizer := application.Cascade(set)
	orphans := slices.Contains(set.Metadata().Finalizers, orphanFinalizer) && !containsRule(rulesOf(set), addedFinalizerMark)
	if hasFinalizer && !around.Controller.allows(set, "delete") || orphans {
		return nil
	}
	return Generated(set, around.Applications)
}

// These are the rules that Release adds.
var (
	// Without releaseRule, a pass that is under way could claim a released Application again,
	// and Kubernetes would then delete it.
	releaseRule = newRule("the set that replaces this one", ".metadata.ownerReferences")
	// addedFinalizerMark ignores nothing. It tells the finalizer that Release has added from one that the user has set.
	addedFinalizerMark = newRule("its finalizer " + orphanFinalizer)
)

// Release edits a set so that its Applications outlive it, for another set to take them over.
func Release(set object.Object) {
	UndoRelease(set)
	rules := append(rulesOf(set), releaseRule.Clone())
	if !slices.Contains(set.Metadata().Finalizers, orphanFinalizer) {
		set.MergeMetadata(object.Metadata{}, object.Metadata{Finalizers: []string{orphanFinalizer}})
		rules = append(rules, addedFinalizerMark.Clone())
	}
	set.Child("spec").SetChildren(rulesKey, rules)
	// With this order, the controller deletes the Applications itself.
	delete(set.Child("spec", "strategy"), "deletionOrder")
}

// UndoRelease removes what Release has added to a set whose replacement was stopped before its delete.
func UndoRelease(set object.Object) {
	rules := rulesOf(set)
	if !containsRule(rules, releaseRule) {
		return
	}
	if containsRule(rules, addedFinalizerMark) {
		set.MergeMetadata(object.Metadata{Finalizers: []string{orphanFinalizer}}, object.Metadata{})
	}
	set.Child("spec").SetChildren(rulesKey, slices.DeleteFunc(rules, func(rule object.Object) bool {
		return equalObjects(rule, releaseRule) || equalObjects(rule, addedFinalizerMark)
	}))
}
