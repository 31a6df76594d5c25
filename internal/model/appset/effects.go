package appset

import (
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Effects are what a change to a set does to the Applications that exist.
type Effects struct {
	// Deleted are no longer generated.
	Deleted []object.Object
	// Doubtful may be deleted. Their generator changes, and only Argo CD can run it.
	Doubtful []object.Object
	// Dropped holds, by the Application's name, the updater's entries that are lost.
	Dropped map[string]application.Overrides
	// Renames is set if some are lost because their Application gets another name.
	Renames bool
}

// Effects predicts what the controller will do.
func (c Change) Effects() Effects {
	effects := Effects{Dropped: map[string]application.Overrides{}}
	deletes, narrows := c.Before != nil && c.Around.Controller.allows(c.After, "delete"), c.mayNarrow()
	for _, o := range c.Outcomes {
		switch {
		case deletes && o.Wanted == nil:
			effects.Deleted = append(effects.Deleted, o.Live)
		case deletes && !o.exact && (narrows || o.wasExact):
			effects.Doubtful = append(effects.Doubtful, o.Live)
		}
		var dropped application.Overrides
		if o.Wanted != nil {
			dropped = slices.DeleteFunc(c.removed(o, o.Live.Child("spec")), o.prunes)
		} else if c.renames(o) {
			dropped = c.Held(o.Live)
			effects.Renames = effects.Renames || len(dropped) > 0
		}
		if len(dropped) > 0 {
			effects.Dropped[o.Live.Ref().Name] = dropped
		}
	}
	return effects
}

// Held returns the updater's entries in an Application from before the change.
func (c Change) Held(app object.Object) application.Overrides {
	return c.ownerOfEntries(app).Overrides(app)
}

// ownerOfEntries returns what decides which entries of an Application are the updater's. Besides the tracked ones,
// those are the ones that our rules keep.
func (c Change) ownerOfEntries(app object.Object) application.Ownership {
	owner := application.Ownership{Updaters: c.Around.Updaters}
	ours, _ := splitRules(c.Before)
	tracked := owner.Overrides(app)
	owner.Prior.Unmanaged = slices.DeleteFunc(ignoredEntries(app, ours), func(name string) bool {
		return slices.ContainsFunc(tracked, func(o application.Override) bool { return o.Name == name })
	})
	return owner
}

// ignoredEntries returns the names of the entries of an Application that rules hide from the controller.
func ignoredEntries(app object.Object, rules []object.Object) []string {
	names := application.EntryNames(app)
	if len(names) == 0 || len(rules) == 0 {
		return nil
	}
	visible := application.EntryNames(withoutIgnored(withStatusOf(app, nil), rules))
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(visible, name) })
}

// mayNarrow reports whether a change could stop a set from generating an Application that still fits one of its patterns.
func (c Change) mayNarrow() bool {
	renamed := slices.ContainsFunc(c.earlier.patterns, func(earlier object.Object) bool {
		return !hasName(c.Preview.patterns, earlier.Ref().Name)
	})
	generators := c.After.Child("spec").Children("generators")
	return renamed || slices.ContainsFunc(c.Before.Child("spec").Children("generators"), func(earlier object.Object) bool {
		stays := slices.ContainsFunc(generators, func(later object.Object) bool { return SameGenerator(earlier, later) })
		// The Applications of a list are known by name, and are judged one by one.
		return !stays && earlier["list"] == nil
	})
}

func hasName(apps []object.Object, name string) bool {
	return slices.ContainsFunc(apps, func(app object.Object) bool { return app.Ref().Name == name })
}

// renames reports whether the set generates, under a new name, what an Application that it drops has deployed.
func (c Change) renames(o Outcome) bool {
	successors := c.Created()
	for _, pattern := range c.Preview.patterns {
		if !hasName(c.earlier.patterns, pattern.Ref().Name) {
			successors = append(successors, c.Preview.fill(pattern, o.bound))
		}
	}
	const name = "spec.template.metadata.name"
	return slices.ContainsFunc(successors, func(app object.Object) bool {
		// With another destination under the old rule for names, it is another tenant or stage of the same service.
		samePlace := reflect.DeepEqual(app.At("spec.destination"), o.Live.At("spec.destination"))
		return (samePlace || c.Before.At(name) != c.After.At(name)) && slices.Equal(serviceOf(app), serviceOf(o.Live))
	})
}

// serviceOf returns where an Application's manifests are, and which images it tracks.
func serviceOf(app object.Object) []string {
	var service []string
	for _, source := range application.SourcesOf(app) {
		service = append(service, source.GetString("repoURL"), source.GetString("chart"), source.GetString("path"))
	}
	for _, image := range imagesOf(app) {
		service = append(service, image.Name())
	}
	return service
}

// removed returns the updater's entries that an Application loses when the controller makes it as wanted.
// compared is the spec that its status has by then.
func (c Change) removed(o Outcome, compared object.Object) application.Overrides {
	owner := c.ownerOfEntries(o.Live)
	held := owner.Overrides(o.Live)
	if len(held) == 0 || !c.Around.Controller.allows(c.After, "update") {
		return nil
	}
	if c.owns(o.Live) && (c.Around.Controller.Known && c.Around.Controller.allows(c.Before, "update") || policyOf(c.Before) == "") {
		// An entry that lasts without a rule comes from the template.
		ignored := slices.Concat(ignoredEntries(o.Live, rulesOf(c.Before)), ignoredEntries(o.Live, rulesOf(c.After)))
		held = slices.DeleteFunc(held, func(e application.Override) bool { return !slices.Contains(ignored, e.Name) })
	}
	if !o.exact && c.patchChangesSources() {
		return held
	}
	result := reconcile(o.Live, o.Wanted, c.After, compared)
	return slices.DeleteFunc(held, func(e application.Override) bool {
		value, found := valueOf(result, e)
		was, _ := valueOf(o.Live, e)
		return found && value == was
	})
}

// valueOf returns the value that an Application has for an entry, in whichever source. An Override may hide its own.
func valueOf(app object.Object, e application.Override) (value string, found bool) {
	for _, source := range application.SourcesOf(app) {
		block, key := source.Child(string(e.Tool)), application.ListKey(e.Tool)
		for _, text := range block.GetStrings(key) {
			if image := updater.ParseKustomizeImage(text); image.Name == e.Name {
				return image.Value, true
			}
		}
		for _, fields := range block.Children(key) {
			if fields.GetString("name") == e.Name {
				return fields.GetString("value"), true
			}
		}
	}
	return "", false
}

// patchChangesSources reports whether a templatePatch that may hold the sources changes, with no rule to carry entries
// over.
func (c Change) patchChangesSources() bool {
	before, after := c.Before.Child("spec").GetString("templatePatch"), c.After.Child("spec").GetString("templatePatch")
	return before != after && strings.Contains(before+after, "source") && !hasCarryRules(c.After)
}

// Uncompared returns the Applications that would lose an entry only because their status lags behind their spec.
// The rules of ModeCarry copy the entries from the status.
func (c Change) Uncompared() []object.Object {
	var apps []object.Object
	for _, o := range c.Outcomes {
		if o.Wanted == nil || application.Compared(o.Live) {
			continue
		}
		compared := o.Live.Child("status", "sync", "comparedTo")
		if len(c.removed(o, compared)) > len(c.removed(o, o.Live.Child("spec"))) {
			apps = append(apps, o.Live)
		}
	}
	return apps
}

// Carries reports whether an Application keeps an entry only because the rules of ModeCarry copy it from the status.
func (c Change) Carries(o Outcome) bool {
	return o.Wanted != nil && len(c.removed(o, nil)) > len(c.removed(o, o.Live.Child("spec")))
}

// Restore writes back into an Application the entries that the change was to keep, and that the controller has removed
// or reset to the template's. It returns those entries. A tag that the updater has written since stays.
func (c Change) Restore(o Outcome, app object.Object) application.Overrides {
	var restored application.Overrides
	expected, owner := c.Result(o), c.ownerOfEntries(o.Live)
	for _, e := range owner.Overrides(object.Object{"metadata": o.Live["metadata"], "spec": expected["spec"]}) {
		value, _ := valueOf(expected, e)
		start, _ := valueOf(o.Wanted, e)
		now, _ := valueOf(app, e)
		if value != start && (now == "" || now == start) {
			entry := e.Entry()
			entry.Value = value
			application.SetEntry(app, e.Source, e.Tool, entry)
			restored = append(restored, e)
		}
	}
	return restored
}
