package application

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Handover says which entries of a Snapshot a new Application starts with.
type Handover struct {
	From Snapshot
	// Passed are indexed by their source in the new Application. Withheld are the others.
	Passed, Withheld Overrides

	entries []savedEntry
	// likeness counts how many of the sources and the destination are the same in both Applications.
	likeness int
	// kinship is set only by FindPredecessor.
	kinship int
}

// PlanHandover returns the handover from the candidate that passes the most entries to a new Application, which Prior
// declares. Among equals it takes the most alike, and then the first. If none has entries, it returns the zero Handover.
func (o Ownership) PlanHandover(app object.Object, candidates ...Snapshot) Handover {
	var handovers []Handover
	for _, candidate := range candidates {
		if len(candidate.Entries) > 0 {
			handovers = append(handovers, o.handoverFrom(candidate, app))
		}
	}
	if len(handovers) == 0 {
		return Handover{}
	}
	return slices.MaxFunc(handovers, func(a, b Handover) int {
		return cmp.Or(cmp.Compare(len(a.Passed), len(b.Passed)), cmp.Compare(a.likeness, b.likeness))
	})
}

// handoverFrom decides entry by entry. The CLI also calls it a rename when the names in a count move by one,
// so the two Applications may be different services, or two stages of one.
//
//   - The entry of a tracked image passes if the new Application tracks that image and admits its tag,
//     and has the same source or the same destination.
//   - Any other entry has no settings to be judged by. It passes only if the Application is evidently the same:
//     it keeps its name, source and destination, or changes nothing but its name.
func (o Ownership) handoverFrom(from Snapshot, app object.Object) Handover {
	h := Handover{From: from}
	own, t := o.Prior.outline(app.Ref()), o.trackersOf(app)
	trackings := slices.Concat(t.annotations, t.resources)
	sameDestination := own.Destination == from.Outline.Destination
	for _, same := range []bool{sameDestination, sameSources(own.Spec, from.Outline.Spec)} {
		if same {
			h.likeness++
		}
	}
	oldSources, oldIndex := sourcesOfSpec(from.Outline.Spec), pairSources(own.Spec, from.Outline.Spec)
	for _, e := range from.Entries {
		s, old := slices.Index(oldIndex, e.Source), at(oldSources, e.Source)
		if s == none || old == nil || switchesTool(old, sourcesOfSpec(o.Prior.Spec)[s], string(e.Tool)) {
			h.Withheld = append(h.Withheld, e.Override)
			continue
		}
		sameSource := byRepositoryAndLocation(old) == byRepositoryAndLocation(sourcesOfSpec(own.Spec)[s])
		sameApplication := own.Digest == from.Outline.Digest || from.ID == app.Ref().String() && sameSource && sameDestination
		takes := func(image updater.Tracked) bool {
			switch {
			case image.Name() != e.Image || !sameSource && !sameDestination:
				return false
			case e.Tag == "":
				return sameApplication
			}
			return admits(image, e.Tag) || o.Prior.pinsInSpec(image)
		}
		// If the image has another image_name now, the manifests may still use the old one.
		passes := sameApplication || e.Tool == updater.Kustomize && slices.ContainsFunc(imagesOf(trackings), takes)
		if writers := writersOf(trackings, e.Tool, e.asEntry().Entry); len(writers) > 0 && e.Image != "" {
			passes = slices.ContainsFunc(writers, takes)
		}
		if !passes {
			h.Withheld = append(h.Withheld, e.Override)
			continue
		}
		e.Source = s
		h.entries, h.Passed = append(h.entries, e), append(h.Passed, e.Override)
	}
	return h
}

// pinsInSpec reports whether a pin of the image will be written over its entries, whatever their tag.
// The entries are still of use then, since they show the pin where to go.
func (d Declaration) pinsInSpec(image updater.Tracked) bool {
	return slices.ContainsFunc(d.pins(), func(pin Pin) bool { return pin.Image.Alias == image.Alias })
}

// Inherit writes the entries that pass into a new Application, which Prior declares. It returns the new Ownership.
func (o Ownership) Inherit(app object.Object, h Handover) Ownership {
	sources, tracked := SourcesOf(app), o.Observe(app).trackedImages(o.Prior)
	for _, saved := range h.entries {
		source, e := sources[saved.Source], saved.asEntry()
		list := entriesOf(source, saved.Tool)
		if i := list.startingValueIndex(e, tracked); i == none {
			list = append(list, e)
		} else {
			list[i] = e
		}
		list.store(source, saved.Tool)
		delete(source, "directory")
	}
	deployPins(app, o.Prior.pins())
	o.PriorOverrides = h.Passed
	return o.guardEntries(app)
}

// Displaces reports whether a rename to want is really one service taking the place of another in a count:
// want is not the service that Prior declares, but the one that holds the new name.
func (o Ownership) Displaces(want Declaration, holder object.Object) bool {
	ref := holder.Ref()
	return o.Prior.outline(ref).Digest != want.outline(ref).Digest &&
		sameSources(want.Spec, specWithSourceList(holder)) &&
		byContent(want.Spec.Child("destination")) == byContent(holder.Child("spec", "destination"))
}

// LeavesOverrideFile reports whether the updater commits the tags of an Application, which Prior declares, to a file that
// is named after it, and whether those tags are still of use under the new name that want is for.
func (o Ownership) LeavesOverrideFile(app object.Object, want Declaration) bool {
	t := o.trackersOf(app)
	// With another source, an Application that drops its image list is more likely to be another service.
	dropsImageList := t.hasImageList && want.Annotations()[updater.KeyImageList] == ""
	sameDestination := byContent(o.Prior.Spec.Child("destination")) == byContent(want.Spec.Child("destination"))
	return (sameSources(o.Prior.Spec, want.Spec) || sameDestination && !dropsImageList) &&
		slices.ContainsFunc(slices.Concat(t.annotations, t.resources), func(tracking updater.EffectiveConfig) bool {
			return tracking.WriteBack.InGit() && tracking.WriteBack.Target == "" &&
				slices.ContainsFunc(tracking.Images, func(image updater.Tracked) bool { return want.Continues(image, "") })
		})
}

// Continues reports whether a renamed Application should go on running a version of an image, which may be "" for any.
// One that tracks nothing by itself does, since an ImageUpdater may follow it to its new name.
func (d Declaration) Continues(image updater.Tracked, version string) bool {
	tag, _, _ := strings.Cut(version, "@")
	own := d.Annotations().Track(updater.Latest).Images
	return len(own) == 0 || slices.ContainsFunc(own, func(successor updater.Tracked) bool {
		return successor.Name() == image.Name() && (admits(successor, tag) || !admits(image, tag))
	})
}

func sameSources(a, b object.Object) bool {
	return slices.EqualFunc(sourcesOfSpec(a), sourcesOfSpec(b), func(x, y object.Object) bool {
		return byRepositoryAndLocation(x) == byRepositoryAndLocation(y)
	})
}
