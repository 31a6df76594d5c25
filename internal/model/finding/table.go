package finding

import (
	"maps"
	"slices"
)

// A Code is the stable name of one kind of finding.
type Code string

// An Entry is a code's line in the table. The guide to the checks explains each code, and a test holds it to the table.
type Entry struct {
	Severity Severity
	Needs    Needs
	Blocks   Blocks
	Updaters Releases
}

// A Severity says how certain it is that updates go wrong.
type Severity string

// The severities.
const (
	// Error means that updates certainly fail or go wrong.
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Needs is a set of the things that must be read to see a problem.
type Needs uint8

// The sources of facts. Config includes the updater's version.
const (
	Config Needs = 1 << iota
	Cluster
	Registry
	Git
)

// Blocks is a set of the steps on a tag's way from the registry to the Pods.
// A finding of severity Error ends a wait at once if it blocks a step that the tag still has to take.
type Blocks uint8

// BlocksNothing is for a problem that may pass, or that still lets a tag through.
const BlocksNothing Blocks = 0

// The steps, in their order.
const (
	// BlocksWrite means that the updater writes no tag.
	BlocksWrite Blocks = 1 << iota
	// BlocksRender means that a written tag does not reach the manifests.
	BlocksRender
	// BlocksSync means that Argo CD does not apply the manifests.
	BlocksSync
	// BlocksRollout means that the sync is over, and that no workload took the tag.
	BlocksRollout
	// BlocksHealth means that the Pods with the tag fail.
	BlocksHealth
)

// A Release is a version of the updater. The zero Release is unknown.
type Release struct{ Major, Minor, Patch int }

func (r Release) known() bool { return r != Release{} }

func (r Release) precedes(other Release) bool {
	return slices.Compare([]int{r.Major, r.Minor, r.Patch}, []int{other.Major, other.Minor, other.Patch}) < 0
}

// Releases are those of the updater that have a problem. The zero value stands for every release.
type Releases struct {
	// From is the first release, and Before the first one after them. Either may be zero.
	From, Before Release
	// Implied is set if an updater of unknown version can be taken to be one of them.
	Implied bool
}

// Include reports whether a release has the problem. An unknown one has those of all releases, and the implied ones.
func (rs Releases) Include(r Release) bool {
	if !r.known() {
		return rs.Implied || rs == everyUpdater
	}
	return !r.precedes(rs.From) && (!rs.Before.known() || r.precedes(rs.Before))
}

var (
	everyUpdater Releases
	// withResources are the releases that read ImageUpdaters.
	withResources = Releases{From: Release{1, 0, 0}, Implied: true}
	// withPullRequests are the releases that can open pull requests.
	withPullRequests = Releases{From: Release{1, 2, 0}, Implied: true}
	// upToNewest are all releases so far, for a problem that upstream has fixed since the newest of them.
	upToNewest = Releases{Before: Release{1, 4, 0}, Implied: true}
)

func since(major, minor, patch int) Releases { return Releases{From: Release{major, minor, patch}} }

func (rs Releases) before(major, minor, patch int) Releases {
	rs.Before = Release{major, minor, patch}
	return rs
}

var table = map[Code]Entry{}

func define(code Code, severity Severity, needs Needs, blocks Blocks, updaters Releases) Code {
	table[code] = Entry{severity, needs, blocks, updaters}
	return code
}

// Codes returns every code, in alphabetical order.
func Codes() []Code { return slices.Sorted(maps.Keys(table)) }

// Entry returns the code's line in the table. It is zero for a string that is no code.
func (c Code) Entry() Entry { return table[c] }

// GuideSection returns where a code is explained: the page of the provider's docs, and the anchor of its heading.
func GuideSection(code Code) string { return "guides/checks.md#" + string(code) }
