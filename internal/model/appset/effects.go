package appset

import (
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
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

// allows reports whether a set's policy lets its controller "update" or "delete" Applications.
func allows(set object.Object, action string) bool {
	policy := set.Child("spec", "syncPolicy").GetString("applicationsSync")
	return !strings.HasPrefix(policy, "create-") || policy == "create-"+action
}

// DeletedWith returns the Applications that go when a set is deleted.
func DeletedWith(set object.Object, apps []object.Object) []object.Object {
	// Only the finalizer gives the controller time to release them before Kubernetes collects them.
	_, hasFinalizer := application.Cascade(set)
	if hasFinalizer && !allows(set, "delete") {
		return nil
	}
	return Generated(set, apps)
}

// Effects are what a change to a set does to the Applications that exist.
type Effects struct {
	// Deleted are no longer generated.
	Deleted []object.Object
	// Doubtful may be deleted. Their generator changes, and only Argo CD can run it.
	Doubtful []object.Object
	// Dropped holds, by the Application's name, the updater's entries that the controller will remove.
	Dropped map[string]application.Overrides
}

// A Change is a set before and after an apply.
type Change struct {
	// Before is nil for a new set, which takes over any unowned Applications of the names that it generates.
	Before, After object.Object
	// Replaces is set if Before is deleted, and After created.
	Replaces bool
	Around   NamespaceState
}

// Effects predicts what the controller will do.
func (c Change) Effects() Effects {
	effects := Effects{Dropped: map[string]application.Overrides{}}
	before, after := PreviewOf(c.Before), PreviewOf(c.After)
	if c.Replaces {
		effects.Deleted = DeletedWith(c.Before, c.Around.Applications)
		for _, app := range effects.Deleted {
			held := c.ownerOfEntries(app).Overrides(app)
			if len(held) > 0 {
				effects.Dropped[app.Ref().Name] = held
			}
		}
		return effects
	}
	narrows := c.mayNarrow(before, after)
	for _, app := range c.Around.Applications {
		name, owner := app.Ref().Name, OwnerOf(app)
		owned := owner == c.After.Ref().Name
		wanted, exact := after.Find(name)
		earlier, wasExact := before.Find(name)
		switch {
		case app.Deleting(), !owned && (owner != "" || !exact):
			continue
		case !allows(c.After, "delete"):
		case wanted == nil:
			effects.Deleted = append(effects.Deleted, app)
		case !exact && (narrows || wasExact):
			effects.Doubtful = append(effects.Doubtful, app)
		}
		if wanted == nil || !allows(c.After, "update") {
			continue
		}
		if exact {
			earlier = nil
		}
		dropped := c.dropped(app, earlier, wanted)
		if len(dropped) > 0 {
			effects.Dropped[name] = dropped
		}
	}
	return effects
}

// ownerOfEntries returns what decides which entries of an Application are the updater's. Besides the tracked ones,
// those are the ones that our rules have kept since their ImageUpdater stopped tracking them.
func (c Change) ownerOfEntries(app object.Object) application.Ownership {
	owner := application.Ownership{Updaters: c.Around.Updaters}
	ours, _ := splitRules(c.Before)
	notKept := application.EntryNames(withoutIgnored(withStatusOf(app, nil), ours))
	for _, tracked := range owner.Overrides(app) {
		notKept = append(notKept, tracked.Name)
	}
	isNotKept := func(name string) bool { return slices.Contains(notKept, name) }
	owner.Prior.Unmanaged = slices.DeleteFunc(application.EntryNames(app), isNotKept)
	return owner
}

// mayNarrow reports whether a change could stop a set from generating an Application that still fits one of its patterns.
func (c Change) mayNarrow(before, after Preview) bool {
	renamed := slices.ContainsFunc(before.patterns, func(earlier object.Object) bool {
		hasSameName := func(later object.Object) bool { return later.Ref().Name == earlier.Ref().Name }
		return !slices.ContainsFunc(after.patterns, hasSameName)
	})
	generators := c.After.Child("spec").Children("generators")
	return renamed || slices.ContainsFunc(c.Before.Child("spec").Children("generators"), func(earlier object.Object) bool {
		stays := slices.ContainsFunc(generators, func(later object.Object) bool { return SameGenerator(earlier, later) })
		// The Applications of a list are known by name, and are judged one by one.
		return !stays && earlier["list"] == nil
	})
}

// dropped returns the updater's entries that an Application loses when the controller makes it as wanted.
// earlier is nil unless wanted is a pattern, and is then the pattern from before the change.
func (c Change) dropped(app, earlier, wanted object.Object) application.Overrides {
	owner := c.ownerOfEntries(app)
	held := owner.Overrides(app)
	if len(held) == 0 {
		return nil
	}
	if OwnerOf(app) != "" && allows(c.Before, "update") {
		// An entry that lasts without a rule comes from the template.
		visible := func(set object.Object) application.Overrides {
			return owner.Overrides(withoutIgnored(withStatusOf(app, nil), rulesOf(set)))
		}
		visibleBefore, visibleAfter := visible(c.Before), visible(c.After)
		held = slices.DeleteFunc(held, func(o application.Override) bool {
			return has(visibleBefore, o) && has(visibleAfter, o)
		})
	}

	current := app
	if earlier != nil {
		if c.patchChangesSources() {
			return held
		}
		// What the generator fills in is not known, so the two patterns are compared in place of the Applications.
		current = object.Object{"metadata": app["metadata"], "spec": earlier.Clone()["spec"]}
		for _, o := range held {
			application.SetEntry(current, o.Source, o.Tool, updater.Entry{Name: o.Name, Value: o.Value})
		}
		wanted = object.Object{"metadata": app["metadata"], "spec": wanted["spec"]}
		placed := owner.Overrides(current)
		held = slices.DeleteFunc(held, func(o application.Override) bool { return !has(placed, o) })
	}
	kept := owner.Overrides(reconcile(current, wanted, c.After))
	return slices.DeleteFunc(held, func(o application.Override) bool { return has(kept, o) })
}

// patchChangesSources reports whether a templatePatch that may hold the sources changes, with no rule to carry entries
// over.
func (c Change) patchChangesSources() bool {
	before, after := c.Before.Child("spec").GetString("templatePatch"), c.After.Child("spec").GetString("templatePatch")
	return before != after && strings.Contains(before+after, "source") && !hasCarryRules(c.After)
}

func has(overrides application.Overrides, wanted application.Override) bool {
	return slices.ContainsFunc(overrides, func(o application.Override) bool {
		return o.Tool == wanted.Tool && o.Name == wanted.Name && o.Value == wanted.Value
	})
}
