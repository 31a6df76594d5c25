package application

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A Claim says why an entry is the updater's. Claims are stored in private state, so their values are fixed.
type Claim string

// The claims.
const (
	ByAnnotations Claim = "annotations"
	ByResource    Claim = "resource"
	ByName        Claim = "name"
	// Presumed marks what looks like the updater's work while ImageUpdaters cannot be read.
	Presumed Claim = "presumed"
	// Orphaned marks what was the updater's. It stays so, since dropping it would roll the image back.
	Orphaned Claim = "orphaned"
)

// An Override is a Helm parameter, Kustomize image or plugin variable that belongs to the updater.
type Override struct {
	// Source is the position of the source. A hydrator's dry source comes after any others.
	Source int          `json:"source"`
	Tool   updater.Tool `json:"kind"`
	Name   string       `json:"name"`
	Value  string       `json:"value"`
	Claim  Claim        `json:"claim,omitempty"`
}

// Overrides are sorted by source, tool and name.
type Overrides []Override

func (overrides Overrides) sorted() Overrides {
	slices.SortStableFunc(overrides, func(a, b Override) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Name, b.Name))
	})
	return overrides
}

// claim returns the claim on an entry, or "" if it is not among the overrides.
func (overrides Overrides) claim(source int, tool updater.Tool, name string) Claim {
	return at(overrides, slices.IndexFunc(overrides, func(o Override) bool { return o.Source == source && o.Tool == tool && o.Name == name })).Claim
}

// An Owner decides which entries of a live Application are the updater's.
type Owner struct {
	// Prior and Held are the last state's declaration and overrides.
	Prior Declaration
	Held  Overrides
	// Resources are the ImageUpdaters. Unsure is set if they could not be read.
	Resources []updater.Resource
	Unsure    bool
}

// Shares reports whether a live Application has any entry that could be the updater's.
func Shares(live object.Object) bool {
	return slices.ContainsFunc(sourcesOf(specWithSourceList(live)), func(source object.Object) bool {
		return slices.ContainsFunc(updater.Tools, func(tool updater.Tool) bool { return source.Child(string(tool))[listKeys[tool]] != nil })
	})
}

// Overrides returns the updater's entries in a live Application.
func (o Owner) Overrides(live object.Object) Overrides {
	spec := specWithSourceList(live)
	sources, priors, priorOf := sourcesOf(spec), sourcesOf(o.Prior.Spec), pairSources(spec, o.Prior.Spec)
	var overrides Overrides
	var claims *claimants
	for _, tool := range updater.Tools {
		// Whichever source a version chooses, its write makes that the first to have the tool's object.
		chosen := slices.IndexFunc(sources, func(source object.Object) bool { return source.Child(string(tool)) != nil })
		for s, source := range sources {
			declared := entriesOf(at(priors, priorOf[s]), tool)
			for _, e := range entriesOf(source, tool) {
				if claims == nil {
					claims = o.claimants(live)
				}
				claim := claims.on(tool, e, s == chosen || s >= len(spec.Children("sources")))
				if claim == "" || claim == Orphaned {
					claim = o.untracked(tool, e, declared, cmp.Or(o.Held.claim(priorOf[s], tool, e.Name), claim), claims.annotated)
				}
				if claim == Presumed && !looksLikeImage(tool, e) || tool != updater.Kustomize && HoldsSecret(e.Name) {
					// It may be someone's secret, and overrides are shown in plans.
					e.Value = ""
				}
				if claim != "" {
					overrides = append(overrides, Override{s, tool, e.Name, e.Value, claim})
				}
			}
		}
	}
	return overrides.sorted()
}

var imageLike = regexp.MustCompile(`(?i)image|tag|repo|version`)

func looksLikeImage(tool updater.Tool, e entry) bool {
	return tool == updater.Kustomize || imageLike.MatchString(e.Name)
}

var secretLike = regexp.MustCompile(`(?i)(password|passwd|token|(api|access|private|secret)[_-]?key|(client|app|jwt|session|webhook)[_-]?secret|\.secret)$`)

// HoldsSecret reports whether a parameter's name says that it holds a secret, and not that it names a Secret.
func HoldsSecret(name string) bool {
	return secretLike.MatchString(name) && !strings.Contains(strings.ToLower(name), "existing")
}

// untracked decides on an entry that nothing in sight tracks, given the claim that was last on it.
func (o Owner) untracked(tool updater.Tool, e entry, declared entries, held Claim, annotated bool) Claim {
	d := declared.index(e)
	switch {
	case o.Unsure && held == ByResource:
		return held
	case d != none && declared[d].means(e):
		// Declaring the entry as it runs takes an entry over, and can roll nothing back.
		return ""
	case o.Unsure && (held == "" || held == Presumed):
		// To an import every entry is new, so it needs more of a sign, and none if annotations explain the updater's.
		if e.mayBeWritten(tool) && (o.Prior.Spec != nil || !annotated && looksLikeImage(tool, e)) {
			return Presumed
		}
		return ""
	case held == "", held == Presumed && d != none:
		return ""
	}
	return Orphaned
}

// claimants are the trackings and names that claim entries of one Application.
type claimants struct {
	unmanaged                      []string
	annotations, resources, former []updater.Tracking
	annotated                      bool
	// tool is what the updater takes the Application for, or "" before Argo CD has said.
	tool updater.Tool
}

func (o Owner) claimants(live object.Object) *claimants {
	meta := live.Metadata()
	annotations, _ := updater.SplitAnnotations(meta.Annotations)
	c := &claimants{
		unmanaged:   o.Prior.Unmanaged,
		annotations: annotations.Trackings(),
		// The updater may have written between the last refresh and the removal of its annotations.
		former:    o.Prior.Annotations().Trackings(),
		annotated: annotations[updater.KeyImageList] != "",
	}
	for _, resource := range o.Resources {
		if _, tracking, ok := resource.Choose(live.Ref(), meta); ok {
			c.resources = append(c.resources, tracking)
		}
	}
	if status := live.Child("status"); len(live.Child("spec").Children("sources")) > 0 {
		c.tool = updater.Sources{Types: toolsOf(status.GetStrings("sourceTypes"))}.Tool(updater.Version{}, updater.RawWriteBack{})
	}
	return c
}

// on returns the claim on an entry, or "". Only the chosen source receives the updater's writes.
func (c *claimants) on(tool updater.Tool, e entry, chosen bool) Claim {
	switch {
	case isNamed(c.unmanaged, tool, e.Entry):
		return ByName
	case !chosen:
		return ""
	case tracks(c.annotations, c.tool, tool, e.Entry):
		return ByAnnotations
	case tracks(c.resources, c.tool, tool, e.Entry):
		return ByResource
	case tracks(c.former, c.tool, tool, e.Entry):
		return Orphaned
	}
	return ""
}

// tracks reports whether write-back into the spec replaces an entry. An image counts for a
// tool other than the Application's only if it names a target there.
func tracks(trackings []updater.Tracking, appTool, tool updater.Tool, e updater.Entry) bool {
	return slices.ContainsFunc(trackings, func(t updater.Tracking) bool {
		return t.WriteBack.InSpec() && slices.ContainsFunc(t.Images, func(image updater.Tracked) bool {
			return (appTool == "" || appTool == tool || image.Target(tool) != updater.Target{}) && image.Overwrites(tool, e)
		})
	})
}

// isNamed matches a Kustomize image by either side of its "=".
func isNamed(names []string, tool updater.Tool, e updater.Entry) bool {
	return slices.Contains(names, e.Name) || tool == updater.Kustomize && slices.Contains(names, updater.ParseKustomizeImage(e.Value).Name)
}

// claims returns a test for the entries that a declaration leaves to the updater, in any source.
func (d Declaration) claims() func(updater.Tool, updater.Entry) bool {
	trackings := d.Annotations().Trackings()
	return func(tool updater.Tool, e updater.Entry) bool {
		return isNamed(d.Unmanaged, tool, e) || tracks(trackings, "", tool, e)
	}
}

// Carry says what becomes of the held overrides under a new declaration, from the two declarations alone.
// Those kept move with their source. The others go with their source or its tool, or are pruned.
func (o Owner) Carry(want Declaration) (kept, lost, pruned Overrides) {
	if len(o.Held) == 0 {
		return nil, nil, nil
	}
	priors, sources, priorOf := sourcesOf(o.Prior.Spec), sourcesOf(want.Spec), pairSources(want.Spec, o.Prior.Spec)
	claimed, wasClaimed := want.claims(), o.Prior.claims()
	for _, held := range o.Held {
		s, e := slices.Index(priorOf, held.Source), updater.Entry{Name: held.Name, Value: held.Value}
		tracked := claimed(held.Tool, e) && (held.Claim != Orphaned || !wasClaimed(held.Tool, e))
		switch {
		case s == none || switchesTool(at(priors, held.Source), sources[s], string(held.Tool)):
			lost = append(lost, held)
		case want.Prune && !tracked && held.Claim != ByResource && held.Claim != Presumed:
			pruned = append(pruned, held)
		default:
			held.Source = s
			kept = append(kept, held)
		}
	}
	return kept.sorted(), lost, pruned
}

// displaces reports whether a source changes to another tool, beside which the old one's object would be an error.
func switchesTool(base, want object.Object, key string) bool {
	// Many manifests have an empty directory object that Argo CD has removed. Declaring it again changes no tool.
	idle := base.Child(key) == nil && isRemovedAsEmpty("directory", want.Child("directory")) && byPlace(base) == byPlace(want)
	return want.Child(key) == nil && !idle &&
		slices.ContainsFunc(toolKeys, func(other string) bool { return want.Child(other) != nil && base.Child(other) == nil })
}

// yields reports whether a declared source's empty directory object gives way to the updater's entries in the live one.
func directoryConflictsWithEntries(declared, live object.Object) bool {
	return isRemovedAsEmpty("directory", declared.Child("directory")) && slices.ContainsFunc(updater.Tools, func(tool updater.Tool) bool {
		return declared.Child(string(tool)) == nil && len(entriesOf(live, tool)) > 0
	})
}
