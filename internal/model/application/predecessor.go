package application

import (
	"cmp"
	"maps"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Place is equal for two declarations that deploy the same sources to the same destination.
func (d Declaration) Place() string { return d.outline(object.Ref{}).place() }

// Place is that of the declaration of the Snapshot's Application.
func (s Snapshot) Place() string { return s.Outline.place() }

func (o outline) place() string {
	place := o.Destination
	for _, source := range sourcesOfSpec(o.Spec) {
		place += byRepositoryAndLocation(source)
	}
	return digest(place)
}

// SnapshotBeside returns the Snapshot of a live Application, which Prior describes, for comparing with a new one.
// Its outline shows the new Application's starting values in place of the updater's entries, as a refresh would.
func (o Ownership) SnapshotBeside(live object.Object, newcomer Declaration) Snapshot {
	s, spec := o.Snapshot(live), specWithSourceList(live).Clone()
	overrides := s.Overrides()
	for i, source := range sourcesOfSpec(spec) {
		for _, tool := range updater.Tools {
			isOverride := func(e entry) bool { return overrides.claim(i, tool, e.Name) != "" }
			declared := entriesOf(at(sourcesOfSpec(newcomer.Spec), i), tool)
			Ownership{}.declaredEntries(entriesOf(source, tool), declared, isOverride).store(source, tool)
		}
	}
	s.Outline, s.Stays = Declaration{Metadata: live.Metadata(), Spec: spec}.outline(live.Ref()), true
	return s
}

// The signs, beyond their place, that two Applications are one service. Their sum is the kinship of the two.
const (
	// sameObjects means that both deploy objects of the same names.
	sameObjects = 1 << iota
	// onlyNameDiffers means that both declare the same in all but their names.
	onlyNameDiffers
)

// MaySucceed is a quick test of whether a new Application has more in common with an old one than their place.
// It rules out most pairs where many services share a chart and a namespace.
func (s Snapshot) MaySucceed(old Snapshot) bool {
	tracks := func(image string) bool { return slices.Contains(s.Images, image) }
	dropsImage := slices.ContainsFunc(old.Entries, func(e savedEntry) bool { return e.Image != "" && !tracks(e.Image) })
	return slices.ContainsFunc(old.Images, tracks) && !dropsImage ||
		s.Outline.Digest == old.Outline.Digest && !old.Stays ||
		s.namesObjectsLike(old)
}

// FindPredecessor returns the handover to a new Application, which Prior declares, that no name links to an older one.
// The predecessor is the closest candidate of the same place. Several services may share a chart and a namespace, so an
// Application that this run does not delete needs more than its place to count.
//
// If the closest candidates would pass different entries, there is no handover, and they are returned as rivals.
func (o Ownership) FindPredecessor(app object.Object, candidates ...Snapshot) (found Handover, rivals []Snapshot) {
	own := o.Snapshot(app)
	place, hasNamespace := own.Place(), app.Child("spec", "destination").GetString("namespace") != ""
	var related []Handover
	for _, candidate := range candidates {
		if !own.MaySucceed(candidate) || candidate.Place() != place {
			continue
		}
		isTwin, isAlike := own.Outline.Digest == candidate.Outline.Digest, own.namesObjectsLike(candidate)
		isSameService := true
		switch {
		case candidate.Stays:
			// Without a namespace in the destination, each revision may choose its own.
			isSameService = isAlike && (hasNamespace || isTwin) || isTwin && !own.isSetApart(candidate)
		case !candidate.SavedAt.IsZero():
			isSameService = isAlike || isTwin || !own.isSetApart(candidate)
		}
		h := Handover{From: candidate}
		if isSameService {
			h = o.handoverFrom(candidate, app)
		}
		if isTwin {
			h.kinship += onlyNameDiffers
		}
		if isAlike {
			h.kinship += sameObjects
		}
		// A twin counts even if it passes nothing, so that its successor does not get the entries of another Application.
		if isTwin || len(h.Passed) > 0 && (isAlike || h.passesEachImage()) {
			related = append(related, h)
		}
	}
	if len(related) == 0 {
		return Handover{}, nil
	}
	found = slices.MaxFunc(related, compareCloseness)
	related = slices.DeleteFunc(related, func(h Handover) bool { return compareCloseness(h, found) < 0 })
	if !slices.ContainsFunc(related, func(h Handover) bool { return !slices.Equal(h.Passed, found.Passed) }) {
		return found, nil
	}
	for _, h := range related {
		rivals = append(rivals, h.From)
	}
	return Handover{}, rivals
}

// Supersedes reports whether FindPredecessor has found one that passes no less than an older handover.
func (h Handover) Supersedes(older Handover) bool {
	return h.From.ID != "" && len(h.Passed) >= len(older.Passed)
}

// Settles reports whether a new Application that has started with this handover takes no entries from a snapshot.
func (h Handover) Settles(other Snapshot) bool {
	passedOver := h.From.HandedOver || h.From.Stays && len(h.Passed) == 0
	return h.From.ID != "" && h.From.ID != other.ID && !passedOver
}

// Closer reports whether FindPredecessor has found more signs of succession for this handover than for the other.
func (h Handover) Closer(other Handover) bool { return h.kinship > other.kinship }

// compareCloseness goes by kinship. Among equals, what this run deletes comes before what stays, and that before what
// earlier runs have saved, of which the newest comes first.
func compareCloseness(a, b Handover) int {
	recency := func(s Snapshot) int {
		switch {
		case !s.SavedAt.IsZero():
			return 0
		case s.Stays:
			return 1
		}
		return 2
	}
	return cmp.Or(cmp.Compare(a.kinship, b.kinship), cmp.Compare(recency(a.From), recency(b.From)), a.From.SavedAt.Compare(b.From.SavedAt))
}

// passesEachImage is false for two services that share only a sidecar.
func (h Handover) passesEachImage() bool {
	return !slices.ContainsFunc(h.From.Entries, func(old savedEntry) bool {
		return old.Image != "" && !slices.ContainsFunc(h.entries, func(e savedEntry) bool { return e.Image == old.Image })
	})
}

// namesObjectsLike compares two Applications of one place. Argo CD names a Helm release after its Application,
// and a source that declares no tool may be a chart.
func (s Snapshot) namesObjectsLike(other Snapshot) bool {
	return slices.EqualFunc(sourcesOfSpec(s.Outline.Spec), sourcesOfSpec(other.Outline.Spec), func(x, y object.Object) bool {
		if x.Child("kustomize") != nil || y.Child("kustomize") != nil {
			return maps.Equal(x.GetStringMap("kustomize"), y.GetStringMap("kustomize"))
		}
		a, b := x.Child("helm"), y.Child("helm")
		return IsValuesOnly(x) || a.GetString("namespace") == b.GetString("namespace") &&
			cmp.Or(a.GetString("releaseName"), s.Ref().Name) == cmp.Or(b.GetString("releaseName"), other.Ref().Name)
	})
}

// isSetApart reports whether two Applications that name their objects differently do so on purpose, as tenants or
// a canary do, or belong to different projects.
func (s Snapshot) isSetApart(other Snapshot) bool {
	sources := slices.Concat(sourcesOfSpec(s.Outline.Spec), sourcesOfSpec(other.Outline.Spec))
	return s.Outline.Project != other.Outline.Project || slices.ContainsFunc(sources, func(source object.Object) bool {
		return source.Child("helm").GetString("releaseName") != "" || len(source.Child("kustomize")) > 0
	})
}

// Orphans returns the overrides that nothing tracks.
func (overrides Overrides) Orphans() Overrides {
	return slices.DeleteFunc(slices.Clone(overrides), func(o Override) bool { return o.Claim != Orphaned })
}
