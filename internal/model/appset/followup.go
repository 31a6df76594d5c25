package appset

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A followUp holds the edits that an apply makes to one Application after it has written the set, by the image's alias.
// That write erases what they are based on. So it also records them in the set, for the next apply if this one stops.
type followUp struct {
	// OldNames are the names that the entries of a renamed image still have, as nameOf spells them.
	OldNames map[string]string `json:"oldNames,omitempty"`
	// OldPins are the tags of removed pin blocks. A controller that may not update leaves their filters in place.
	OldPins map[string]string `json:"oldPins,omitempty"`
}

const followUpWriter = "its own edits to these Applications"

func isFollowUpRule(rule object.Object) bool {
	return strings.HasPrefix(markOf(rule), markStart+followUpWriter)
}

// recordedFollowUps returns what a set's last write has recorded, by the Application's name. Most of it has been done.
func recordedFollowUps(set object.Object) map[string]followUp {
	var recorded map[string]followUp
	for _, rule := range rulesOf(set) {
		if expressions := rule.GetStrings(expressionsKey); isFollowUpRule(rule) && len(expressions) > 1 {
			_ = json.Unmarshal([]byte(strings.TrimSuffix(expressions[1], ignoreNothing)), &recorded) // A damaged record asks for nothing.
		}
	}
	return recorded
}

// followUpRules returns the rule that records the follow-ups of a change, or none if there are none.
func (c Change) followUpRules() []object.Object {
	all := map[string]followUp{}
	for _, o := range c.Outcomes {
		if o.hasFollowUp() {
			all[o.Live.Ref().Name] = o.followUp
		}
	}
	if len(all) == 0 {
		return nil
	}
	record, _ := json.Marshal(all) // It holds only texts.
	return []object.Object{newRule(followUpWriter, string(record)+ignoreNothing)}
}

func (o Outcome) hasFollowUp() bool { return len(o.followUp.OldNames)+len(o.followUp.OldPins) > 0 }

// HasFollowUps reports whether the apply may have to edit an Application once the controller has acted.
func (c Change) HasFollowUps() bool { return slices.ContainsFunc(c.Outcomes, Outcome.hasFollowUp) }

// oldPinsOf returns the pins whose filters an Application has, although no pin block asks for them any more.
func (c Change) oldPinsOf(app object.Object, recorded map[string]string, before []Pin) map[string]string {
	pins := map[string]string{}
	maps.Copy(pins, recorded)
	for _, pin := range before {
		if pin.Application == app.Ref().Name {
			pins[pin.Alias] = pin.Tag
		}
	}
	for _, pin := range c.want.Pins {
		if pin.Application == app.Ref().Name {
			delete(pins, c.want.aliasOf(pin))
		}
	}
	maps.DeleteFunc(pins, func(alias, tag string) bool { return !hasFilter(app, alias, tag) })
	return pins
}

// oldNames returns the names that an Application's entries have, and that its images no longer have after the change.
func (c Change) oldNames(o Outcome) map[string]string {
	names := map[string]string{}
	// Until the controller has acted on the last write, the annotations have the old names too.
	for _, image := range imagesOf(o.Live) {
		if Refreshing(c.Before) && o.followUp.OldNames[image.Alias] == nameOf(image) {
			names[image.Alias] = nameOf(image)
		}
	}
	for _, move := range o.movesTo(o.Wanted) {
		names[move.To.Alias] = nameOf(move.From)
	}
	return names
}

// nameOf returns an image's name, behind its Kustomize image_name and "=" if it has one.
func nameOf(image updater.Tracked) string {
	return strings.TrimPrefix(image.Kustomize.Name+"="+image.Name(), "=")
}

// Moves returns the images of an Application that get another name, and have entries with the old one.
// after is the Application with the new annotations.
func (o Outcome) Moves(after object.Object) []application.Move {
	return slices.DeleteFunc(o.movesTo(after), func(move application.Move) bool { return unknown.In(move.To.Identifier) })
}

// movesTo is Moves with the images whose new name is not known yet.
func (o Outcome) movesTo(after object.Object) []application.Move {
	var moves []application.Move
	images := imagesOf(after)
	if before := wiringOf(o.Live); before.WriteBack.InSpec() {
		moves = application.Moves(before.Images, images)
	}
	// The annotations may have the new names already, so the record stands in for the old ones.
	recorded := slices.Clone(images)
	for i, image := range recorded {
		if name, found := o.followUp.OldNames[image.Alias]; found {
			old := updater.ParseReference(name)
			recorded[i].Kustomize.Name, old.Alias = old.Alias, image.Alias
			recorded[i].Reference = old
		}
	}
	for _, move := range application.Moves(updater.WithSiblings(recorded), images) {
		isCovered := slices.ContainsFunc(moves, func(other application.Move) bool {
			return other.To.Alias == move.To.Alias && other.From.SameImage(move.From.Reference)
		})
		if !isCovered {
			moves = append(moves, move)
		}
	}
	return slices.DeleteFunc(moves, func(move application.Move) bool {
		moved := o.Live.Clone()
		move.Apply(moved)
		return equalObjects(moved, o.Live)
	})
}

// Unpin gives an Application the template's annotations in place of the filters of removed pin blocks.
func (o Outcome) Unpin(app object.Object) {
	for alias, tag := range o.followUp.OldPins {
		if !hasFilter(app, alias, tag) {
			continue
		}
		annotations, wanted := app.Child("metadata", "annotations"), o.Wanted.Metadata().Annotations
		for _, key := range keysOfPin(alias, tag) {
			delete(annotations, key)
			if value, declared := wanted[key]; declared && !unknown.In(value) {
				annotations[key] = value
			}
		}
	}
}

// followUpOn makes the edits of an Outcome's followUp.
func (o Outcome) followUpOn(app object.Object) {
	o.Unpin(app)
	for _, move := range o.Moves(app) {
		move.Apply(app)
	}
}

// Complete makes the edits to an Application that the controller cannot: it holds its pins, lifts those that were
// removed, and renames its entries.
func (c Change) Complete(app object.Object) {
	c.OutcomeOf(app).followUpOn(app)
	c.want.Hold(app)
}

// IsUnfinished reports whether an apply has stopped in the replacement of a live set, or before its follow-ups.
func IsUnfinished(set object.Object, declared Declaration, around NamespaceState) bool {
	if IsReleased(set) || PredecessorOf(set) != "" {
		return true
	}
	if len(recordedFollowUps(set)) == 0 {
		return false
	}
	change, _ := NewChange(set, set.Clone(), declared, around) // Only its Outcomes are needed.
	return slices.ContainsFunc(change.Outcomes, func(o Outcome) bool {
		edited := o.Live.Clone()
		o.followUpOn(edited)
		return !equalObjects(edited, o.Live) || Refreshing(set) && o.hasFollowUp()
	})
}
