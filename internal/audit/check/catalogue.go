package check

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An Entry describes one code. The guide to the checks is generated from the entries.
type Entry struct {
	Code finding.Code
	// Cause and Fix are Markdown, in whole sentences.
	Cause, Fix string
	// Example is a few lines of HCL that have the problem. A comment gives the circumstances, such as the running tag.
	Example  string
	Versions Versions
	Needs    Needs
	Severity Severity
	// Exception says when the finding has the other severity, as a clause that can follow "if". It is usually empty.
	Exception string
	Handling  Handling
}

// Handling says what the provider does about a problem in what it writes itself.
// In wiring that others wrote, an Impossible or a Refused problem is a finding.
type Handling int

const (
	// Reported problems are findings. That is the default.
	Reported Handling = iota
	// Refused problems are errors of validate.
	Refused
	// Impossible problems cannot be written with the provider's own blocks.
	Impossible
)

// Versions are the releases of the updater that have a problem. The zero value stands for every release.
type Versions struct {
	// From is the first release, and Before the first one after them. Either may be zero.
	From, Before updater.Version
	// Implied is set if an updater of unknown version can be taken to be one of them.
	Implied bool
}

// Include reports whether v has the problem. An unknown version has only those of all versions, and the implied ones.
func (vs Versions) Include(v updater.Version) bool {
	if vs.Implied && !v.Known() {
		return true
	}
	from, before := vs.From, vs.Before
	return (!from.Known() || v.AtLeast(from.Major, from.Minor, from.Patch)) &&
		(!before.Known() || v.Before(before.Major, before.Minor, before.Patch))
}

func since(major, minor, patch int) Versions {
	return Versions{From: updater.Version{Major: major, Minor: minor, Patch: patch}}
}

// withResources are the versions that read ImageUpdaters.
var withResources = Versions{From: updater.Version{Major: 1}, Implied: true}

// sincePullRequests are the versions that can open pull requests.
var sincePullRequests = Versions{From: updater.Version{Major: 1, Minor: 2}, Implied: true}

// upToNewest are all releases so far, for a problem that upstream has fixed since the newest of them.
var upToNewest = Versions{Before: updater.Version{Major: 1, Minor: 4}, Implied: true}

func before(major, minor, patch int) Versions { return Versions{}.before(major, minor, patch) }

func (vs Versions) before(major, minor, patch int) Versions {
	vs.Before = updater.Version{Major: major, Minor: minor, Patch: patch}
	return vs
}

var byCode = sync.OnceValue(func() map[finding.Code]Entry {
	entries := map[finding.Code]Entry{}
	for _, section := range Catalogue {
		for _, entry := range section.Entries {
			entries[entry.Code] = entry
		}
	}
	return entries
})

// Lookup returns the entry of a code.
func Lookup(code finding.Code) (Entry, bool) {
	entry, ok := byCode()[code]
	return entry, ok
}

// GuideSection returns where a code is explained: the page of the provider's docs, and the anchor of its heading.
func GuideSection(code finding.Code) string { return "guides/checks.md#" + string(code) }

// A Section is the entries of one topic.
type Section struct {
	Title   string
	Entries []Entry
}

// Catalogue describes every code. Codes are stable.
var Catalogue = []Section{
	{"Reaching the Application", selectionEntries},
	{"The image list", imageListEntries},
	{"Finding the image", applicationEntries},
	{"Choosing a tag", tagEntries},
	{"Writing it back", writeBackEntries},
	{"ApplicationSets", setEntries},
	{"Getting it to run", deploymentEntries},
	{"Credentials", credentialEntries},
	{"registries.conf", registriesEntries},
}

// CheckCode fails on a string that is not a code.
func CheckCode(code string) error {
	code = strings.TrimSpace(code)
	if _, known := Lookup(finding.Code(code)); known {
		return nil
	}
	var names []string
	for known := range byCode() {
		names = append(names, string(known))
	}
	slices.Sort(names)
	return fmt.Errorf("%q is not the code of a finding, "+
		"so it would silence nothing.%s The guide to the checks lists them all", code, updater.DidYouMean(code, names))
}
