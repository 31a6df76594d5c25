package appset

import (
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// orphanWriter marks the rule for entries that nothing tracks any more. Removing them would roll their images back.
const orphanWriter = "entries that stay until prune_overrides"

// untracked returns the entries of an Application that were kept before the change, that the given rules do
// not keep, and that the template does not take over by declaring them with their values.
func (c Change) untracked(o Outcome, rules []object.Object) application.Overrides {
	ours, _ := splitRules(c.Before)
	keptBefore := ignoredEntries(o.Live, ours)
	if !c.owns(o.Live) {
		keptBefore = append(entriesOfImages(o.Live), releasedOrphans(o.Live)...)
	}
	if len(keptBefore) == 0 || o.Wanted == nil {
		return nil
	}
	keptAfter := ignoredEntries(object.Object{"metadata": o.Wanted["metadata"], "spec": o.Live["spec"]}, rules)
	names := slices.DeleteFunc(keptBefore, func(name string) bool { return slices.Contains(keptAfter, name) })
	return slices.DeleteFunc(named(o.Live, names), func(e application.Override) bool {
		declared, found := valueOf(o.Wanted, e)
		value, _ := valueOf(o.Live, e)
		return found && declared == value
	})
}

// entriesOfImages returns the names of the entries that deploy an Application's tracked images, under any write-back.
func entriesOfImages(app object.Object) []string {
	var names []string
	for _, image := range imagesOf(app) {
		for _, tool := range updater.Tools {
			for _, entry := range image.Writes(tool, "") {
				names = append(names, entry.Name)
			}
		}
	}
	return slices.DeleteFunc(application.EntryNames(app), func(name string) bool { return !slices.Contains(names, name) })
}

// named returns the entries of an Application that have one of the names, as orphans.
func named(app object.Object, names []string) application.Overrides {
	owner := application.Ownership{Prior: application.Declaration{Unmanaged: names}}
	entries := owner.Overrides(object.Object{"spec": app["spec"]})
	for i := range entries {
		entries[i].Claim = application.Orphaned
	}
	return entries
}

// selectOrphans returns the untracked entries of all Applications, or marks them as pruned.
func (c Change) selectOrphans(rules []object.Object, prune bool) selection {
	selected := selection{writer: orphanWriter}
	var apps []string
	for i, o := range c.Outcomes {
		for _, e := range c.untracked(o, rules) {
			if prune {
				c.Outcomes[i].pruned = append(c.Outcomes[i].pruned, e.Name)
				continue
			}
			if e.Tool == updater.Kustomize {
				e.Name = leadingHost.ReplaceAllString(e.Name, "")
			}
			selected.add(e.Tool, e.Name)
			apps = append(apps, o.Live.Ref().Name)
		}
	}
	slices.Sort(apps)
	selected.scope = "select(.metadata.name | IN(" + quoteEach(slices.Compact(apps)) + ")) | "
	return selected
}

func (o Outcome) prunes(e application.Override) bool { return slices.Contains(o.pruned, e.Name) }

// Pruned returns the entries that the change removes because the template has prune_overrides.
func (o Outcome) Pruned() application.Overrides { return named(o.Live, o.pruned) }

// Orphans returns the entries that a set keeps in one of its Applications, although nothing tracks them any more.
func Orphans(set, app object.Object) application.Overrides {
	rules := slices.DeleteFunc(rulesOf(set), func(rule object.Object) bool {
		return !strings.HasPrefix(markOf(rule), markStart+orphanWriter)
	})
	if len(rules) == 0 {
		return nil
	}
	return named(app, ignoredEntries(app, rules))
}

// orphanNames returns the names of the Orphans of all of a set's Applications.
func orphanNames(set object.Object, apps []object.Object) []string {
	var names []string
	for _, app := range Generated(set, apps) {
		for _, e := range Orphans(set, app) {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// releasedOrphans returns the names of the Orphans that an Application had in the set which has released it.
func releasedOrphans(app object.Object) []string {
	listed := strings.Split(app.Metadata().Annotations[orphansAnnotation], "\n")
	return slices.DeleteFunc(application.EntryNames(app), func(name string) bool { return !slices.Contains(listed, name) })
}
