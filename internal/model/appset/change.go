package appset

import (
	"maps"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Change is a set before and after an apply.
type Change struct {
	// Before is nil for a new set, which takes over any unowned Applications of the names that it generates.
	// In a replacement it is the old set, whose name may differ.
	Before, After object.Object
	Around        NamespaceState
	// Preview is that of After.
	Preview Preview
	// Outcomes has one element for each Application that the set has, or takes over.
	Outcomes []Outcome

	want    Declaration
	earlier Preview
	// indexOf holds the position of each Outcome, by the name of its Application.
	indexOf map[string]int
}

// An Outcome is what a change asks of one Application that exists.
type Outcome struct {
	Live object.Object
	// Wanted is what the set will generate in its place, or nil. What cannot be known is an unknown string.
	Wanted object.Object

	// exact is set if Wanted comes from a list, and wasExact if Live did.
	exact, wasExact bool
	bound           bindings
	// pruned names the entries that nothing tracks any more, and that the change lets go.
	pruned   []string
	followUp followUp
}

// NewChange works out a change, and gives after the rules that it needs. It fails if Argo CD could not parse one of them.
func NewChange(before, after object.Object, want Declaration, around NamespaceState) (Change, error) {
	c := Change{Before: before, After: after, Around: around, Preview: PreviewOf(after), earlier: PreviewOf(before), want: want}
	c.indexOf = map[string]int{}
	recorded, pinsBefore := recordedFollowUps(before), DeclaredPins(before, Declaration{})
	for _, app := range around.Applications {
		if !app.Deleting() && (c.owns(app) || c.takesOver(app)) {
			c.indexOf[app.Ref().Name] = len(c.Outcomes)
			left := recorded[app.Ref().Name]
			left.OldPins = c.oldPinsOf(app, left.OldPins, pinsBefore)
			o := c.predict(app, left.OldPins)
			if o.Wanted != nil {
				o.followUp = left
				o.followUp.OldNames = c.oldNames(o)
			}
			c.Outcomes = append(c.Outcomes, o)
		}
	}
	return c, c.writeRules()
}

// owns reports whether an Application is the set's, or was that of the set that it replaces.
func (c Change) owns(app object.Object) bool {
	if owner := OwnerOf(app); owner != "" {
		return owner == c.After.Ref().Name || owner == c.Before.Ref().Name
	}
	return slices.Contains(c.Around.Released, app.Ref().Name)
}

// takesOver reports whether the set generates an Application that has no owner. Only a new set is expected to take
// one that it does not list: one that fits its template, or that a stopped replacement has released for it.
func (c Change) takesOver(app object.Object) bool {
	releaser := ReleaserOf(app)
	inherits := releaser != "" && (releaser == c.After.Ref().Name || releaser == c.Around.Predecessor)
	return OwnerOf(app) == "" && (c.Preview.byName[app.Ref().Name] != nil || c.Before == nil && (inherits || c.Preview.Generates(app)))
}

// Generates reports whether a set lists an Application, or has a template that fits it in name, sources and images.
func (p Preview) Generates(app object.Object) bool {
	return p.byName[app.Ref().Name] != nil || slices.ContainsFunc(p.patterns, func(pattern object.Object) bool {
		return canRenderAs(pattern.Ref().Name, app.Ref().Name) && len(imagesOf(app)) > 0 &&
			slices.EqualFunc(serviceOf(pattern), serviceOf(app), canRenderAs)
	})
}

func (c Change) predict(app object.Object, oldPins map[string]string) Outcome {
	o := Outcome{Live: app}
	_, o.wasExact = c.earlier.byName[app.Ref().Name]
	o.Wanted, o.exact = c.Preview.byName[app.Ref().Name]
	if o.exact || len(c.Preview.patterns) == 0 {
		return o
	}

	// The updater's entries and the filters of pins are not the template's work, so they must not be taken for its results.
	ours, _ := splitRules(c.Before)
	for alias, tag := range oldPins {
		ours = append(ours, pinRule(app.Ref().Name, alias, tag))
	}
	generated := withoutIgnored(withStatusOf(app, nil), ours)
	earlier, later := c.earlier.patterns, bestFit(c.Preview.patterns, generated)
	o.bound = bindings{}
	if o.wasExact {
		// The generator that takes the place of a list may have other names for its parameters.
		earlier, o.bound = templatesOf(c.Before), bind(withoutIgnored(later, ours), generated)
	}
	origin := bestFit(earlier, generated)
	if origin == nil {
		origin = later
	}
	maps.Copy(o.bound, bind(withoutIgnored(origin, ours), generated))

	var candidates []object.Object
	for _, pattern := range c.Preview.patterns {
		candidates = append(candidates, c.Preview.fill(pattern, o.bound))
	}
	o.Wanted = bestFit(candidates, generated)
	if o.Wanted == nil {
		return o
	}
	omitZeros(o.Wanted)
	if c.Before != nil {
		// What the change leaves alone stays as it is, also where the template's part in it is not known.
		o.Wanted = overlay(generated, difference(withoutIgnored(c.Preview.fill(origin, o.bound), ours), o.Wanted))
	}
	o.Wanted.Child("metadata").SetString("name", app.Ref().Name)
	return o
}

// Result returns an Application as the controller leaves it. Its Outcome must have a Wanted.
func (c Change) Result(o Outcome) object.Object {
	if !c.Around.Controller.allows(c.After, "update") {
		return o.Live.Clone()
	}
	// The apply waits until Argo CD has compared the current spec.
	updated := reconcile(o.Live, o.Wanted, c.After, o.Live.Child("spec"))
	metadata := updated.Ensure("metadata")
	metadata.SetStringMap("labels", o.Wanted.Metadata().Labels)
	metadata.SetStringMap("annotations", o.Wanted.Metadata().Annotations)
	return updated
}

// Created returns the Applications that the set is known to generate, and that do not exist yet.
func (c Change) Created() []object.Object {
	return slices.DeleteFunc(slices.Clone(c.Preview.Applications), func(app object.Object) bool {
		return c.OutcomeOf(app).Live != nil
	})
}

// OutcomeOf returns the Outcome for the name of an Application. It is zero if there was no such Application.
func (c Change) OutcomeOf(app object.Object) Outcome {
	if i, exists := c.indexOf[app.Ref().Name]; exists {
		return c.Outcomes[i]
	}
	return Outcome{}
}
