package application

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Claim says why an entry belongs to the updater. Claims are stored in private state, so their values are fixed.
type Claim string

const (
	// ByAnnotations marks an entry whose image the Application's annotations track.
	ByAnnotations Claim = "annotations"
	// ByResource marks an entry whose image an ImageUpdater tracks.
	ByResource Claim = "resource"
	// ByName marks an entry that unmanaged_overrides names.
	ByName Claim = "name"
	// Presumed marks an entry that looks like the updater's, while the ImageUpdaters cannot be read.
	Presumed Claim = "presumed"
	// Orphaned marks an entry that is no longer tracked. It is kept, because removing it would roll the image back.
	Orphaned Claim = "orphaned"
)

// Reason puts the claim in words.
func (c Claim) Reason() string {
	return map[Claim]string{
		ByAnnotations: "the Application's annotations track its image",
		ByResource:    "an ImageUpdater tracks its image",
		ByName:        "unmanaged_overrides names it",
		Presumed:      "it looks like the updater's, and the ImageUpdaters cannot be read",
		Orphaned:      "the updater wrote it, and nothing tracks its image any more",
	}[c]
}

// An Override is a Helm parameter, Kustomize image or plugin variable that belongs to the updater.
type Override struct {
	// Source is the position of the source. A hydrator's dry source comes after any others.
	Source int          `json:"source"`
	Tool   updater.Tool `json:"kind"`
	Name   string       `json:"name"`
	Value  string       `json:"value"`
	Claim  Claim        `json:"claim,omitempty"`
	// RepeatsName is as in updater.Entry.
	RepeatsName bool `json:"repeatsName,omitempty"`
}

func newOverride(source int, tool updater.Tool, e updater.Entry, claim Claim) Override {
	return Override{Source: source, Tool: tool, Name: e.Name, Value: e.Value, RepeatsName: e.RepeatsName, Claim: claim}
}

// Entry returns the override without its place and its claim.
func (o Override) Entry() updater.Entry {
	return updater.Entry{Name: o.Name, Value: o.Value, RepeatsName: o.RepeatsName}
}

// Overrides are sorted by source, tool and name.
type Overrides []Override

func (overrides Overrides) sorted() Overrides {
	slices.SortStableFunc(overrides, func(a, b Override) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Name, b.Name))
	})
	return overrides
}

// List formats the overrides for a message, each on a new line.
func (overrides Overrides) List() string {
	var list strings.Builder
	for _, o := range overrides {
		fmt.Fprintf(&list, "\n  %s %s = %s", o.Tool, o.Name, cmp.Or(o.Value, "(not shown)"))
	}
	return list.String()
}

// claim returns the claim on an entry, or "" if the entry is not among the overrides.
func (overrides Overrides) claim(source int, tool updater.Tool, name string) Claim {
	for _, o := range overrides {
		if o.Source == source && o.Tool == tool && o.Name == name {
			return o.Claim
		}
	}
	return ""
}

// An Ownership decides which entries of a live Application belong to the updater.
type Ownership struct {
	// Prior is the declaration in the last state.
	Prior Declaration
	// PriorOverrides are the updater's entries as of the last read or write.
	PriorOverrides Overrides
	// PriorTracked are the images that ImageUpdaters were writing into the spec at that time.
	PriorTracked []updater.Image

	// Updaters are the ImageUpdaters that may track the Application. It is nil unless their CRD is installed.
	Updaters []updater.Resource
	// UpdatersUnreadable is set if the ImageUpdaters could not be read.
	UpdatersUnreadable bool
}

// Observe returns the Ownership with the overrides and the tracked images that a live Application has now.
func (o Ownership) Observe(live object.Object) Ownership {
	o.PriorOverrides = o.Overrides(live)
	if !o.UpdatersUnreadable {
		o.PriorTracked = imagesWrittenToSpec(o.updaterConfigs(live))
	}
	return o
}

// hasEntries reports whether a live Application has any Helm parameter, Kustomize image or plugin variable.
func hasEntries(live object.Object) bool {
	for _, source := range SourcesOf(live) {
		for tool, key := range listKeys {
			if source.Child(string(tool))[key] != nil {
				return true
			}
		}
	}
	return false
}

// Overrides returns the updater's entries in a live Application.
func (o Ownership) Overrides(live object.Object) Overrides {
	if !hasEntries(live) {
		return nil
	}
	spec := specWithSourceList(live)
	sources, priorSources := sourcesOfSpec(spec), sourcesOfSpec(o.Prior.Spec)
	priorIndex := pairSources(spec, o.Prior.Spec)
	trackers := o.trackersOf(live)

	var overrides Overrides
	for _, tool := range updater.Tools {
		// Versions of the updater choose a source differently, but after the write it is the first with the tool's object.
		chosen := slices.IndexFunc(sources, func(source object.Object) bool { return source.Child(string(tool)) != nil })
		for s, source := range sources {
			isDrySource := s >= len(spec.Children("sources"))
			inChosenSource := s == chosen || isDrySource
			declared := entriesOf(at(priorSources, priorIndex[s]), tool)
			for _, e := range entriesOf(source, tool) {
				claim := trackers.claim(tool, e, inChosenSource)
				if claim == "" || claim == Orphaned {
					lastClaim := cmp.Or(o.PriorOverrides.claim(priorIndex[s], tool, e.Name), claim)
					if lastClaim == "" && trackers.leftByUnseenUpdater(tool, e, declared, inChosenSource) {
						lastClaim = Orphaned
					}
					claim = o.claimUntracked(tool, e, declared, lastClaim, trackers.hasImageList)
				}
				if claim != "" {
					e.Value = o.visibleValue(tool, e, claim)
					overrides = append(overrides, newOverride(s, tool, e.Entry, claim))
				}
			}
		}
	}
	return overrides.sorted()
}

// claimUntracked returns the claim on an entry that nothing is known to track, or "".
func (o Ownership) claimUntracked(tool updater.Tool, e entry, declared entries, lastClaim Claim, hasImageList bool) Claim {
	inDeclared := declared.index(e)
	switch {
	case o.UpdatersUnreadable && lastClaim == ByResource:
		return ByResource
	case inDeclared != none && declared[inDeclared].Value == e.Value && declared[inDeclared].forceString() == e.forceString():
		// Declaring an entry with its live value takes it over, and cannot roll anything back.
		return ""
	case o.UpdatersUnreadable && (lastClaim == "" || lastClaim == Presumed):
		// In an import every entry is new. There it must also look like an image, with no annotations to track the images.
		importing := o.Prior.Spec == nil
		plausible := !importing || !hasImageList && looksLikeImage(tool, e)
		if plausible && e.couldBeFromUpdater(tool) {
			return Presumed
		}
		return ""
	case lastClaim == "", lastClaim == Presumed && inDeclared != none:
		return ""
	}
	return Orphaned
}

var imageLike = regexp.MustCompile(`(?i)image|tag|repo|version`)

func looksLikeImage(tool updater.Tool, e entry) bool {
	return tool == updater.Kustomize || imageLike.MatchString(e.Name)
}
