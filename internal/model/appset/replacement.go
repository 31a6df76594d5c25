package appset

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A replacement can stop after any write, so each leaves a mark by which a refresh finds what is left: the old set
// has releaseRule, its Applications have releasedAnnotation, and the new set has a rule that names the old one.

// The controller writes these annotations for the old set and removes them for the new one,
// so a replacement needs no right to update Applications.
const (
	// releasedAnnotation holds the name of the set that has released an Application.
	releasedAnnotation = "argoimage/released-by"
	// orphansAnnotation names, one a line, the entries that only the old set's rules knew to be the updater's.
	orphansAnnotation = "argoimage/orphaned-entries"
)

// These are the rules that Release adds.
var (
	// Without releaseRule, a pass that is under way could claim a released Application again,
	// and Kubernetes would then delete it.
	releaseRule = newRule("the set that replaces this one", ".metadata.ownerReferences")
	// addedFinalizerMark ignores nothing. It tells the finalizer that Release has added from one that the user has set.
	addedFinalizerMark = newRule("its finalizer " + orphanFinalizer)
)

// Release edits a set so that its Applications outlive it, for another set to take them over.
func Release(set object.Object, apps []object.Object) {
	UndoRelease(set)
	StopClaiming(set)
	if !slices.Contains(set.Metadata().Finalizers, orphanFinalizer) {
		set.MergeMetadata(object.Metadata{}, object.Metadata{Finalizers: []string{orphanFinalizer}})
		set.Child("spec").SetChildren(rulesKey, append(rulesOf(set), addedFinalizerMark.Clone()))
	}
	annotations := set.Ensure("spec", "template", "metadata", "annotations")
	annotations.SetString(releasedAnnotation, set.Ref().Name)
	annotations.SetString(orphansAnnotation, strings.Join(orphanNames(set, apps), "\n"))
}

// StopClaiming edits a set that is about to be deleted with orphanFinalizer, so that its controller leaves the
// Applications alone. That holds once the controller has made the pass that it requests.
func StopClaiming(set object.Object) {
	set.Child("spec").SetChildren(rulesKey, append(rulesOf(set), releaseRule.Clone()))
	// With this order, the controller deletes the Applications itself.
	delete(set.Child("spec", "strategy"), "deletionOrder")
	RequestRefresh(set)
}

// UndoRelease removes what Release has added to a set whose replacement was stopped before its delete.
func UndoRelease(set object.Object) {
	rules := rulesOf(set)
	if !IsReleased(set) {
		return
	}
	if containsRule(rules, addedFinalizerMark) {
		set.MergeMetadata(object.Metadata{Finalizers: []string{orphanFinalizer}}, object.Metadata{})
	}
	set.Child("spec").SetChildren(rulesKey, slices.DeleteFunc(rules, isReleaseRule))
	metadata := set.Ensure("spec", "template", "metadata")
	annotations := metadata.GetStringMap("annotations")
	delete(annotations, releasedAnnotation)
	delete(annotations, orphansAnnotation)
	metadata.SetStringMap("annotations", annotations)
}

func isReleaseRule(rule object.Object) bool {
	return equalObjects(rule, releaseRule) || equalObjects(rule, addedFinalizerMark)
}

// IsReleased reports whether a set is as Release leaves it.
func IsReleased(set object.Object) bool { return containsRule(rulesOf(set), releaseRule) }

// ReleaserOf returns the name of the set that has left an Application without an owner, or "".
func ReleaserOf(app object.Object) string {
	if OwnerOf(app) != "" || app.Deleting() {
		return ""
	}
	return app.Metadata().Annotations[releasedAnnotation]
}

// ReleasedBy returns the Applications that a set has released, and that no other has taken over.
func ReleasedBy(name string, apps []object.Object) []object.Object {
	return slices.DeleteFunc(slices.Clone(apps), func(app object.Object) bool { return ReleaserOf(app) != name })
}

// successorMark finds the name of the old set in the mark of the new one.
var successorMark = regexp.MustCompile("^" + markStart + `the replacement of (\S+)"`)

func isSuccessorRule(rule object.Object) bool { return successorMark.MatchString(markOf(rule)) }

// MarkSuccessor records in a new set that it replaces another. The mark stays until the new set is about to be in the state.
func MarkSuccessor(set object.Object, predecessor string) {
	set.Child("spec").SetChildren(rulesKey, append(rulesOf(set), newRule("the replacement of "+predecessor)))
}

// UnmarkSuccessor removes what MarkSuccessor has added.
func UnmarkSuccessor(set object.Object) {
	set.Child("spec").SetChildren(rulesKey, slices.DeleteFunc(rulesOf(set), isSuccessorRule))
}

// PredecessorOf returns the name that MarkSuccessor has recorded in a set, or "".
func PredecessorOf(set object.Object) string {
	for _, rule := range rulesOf(set) {
		if match := successorMark.FindStringSubmatch(markOf(rule)); match != nil {
			return match[1]
		}
	}
	return ""
}
