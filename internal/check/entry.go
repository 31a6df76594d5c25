package check

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// An Entry describes one code. Cause and Fix are Markdown.
type Entry struct {
	Code       codes.Code
	Cause, Fix string
	Versions   Versions
	Needs      Needs
	Severity   Severity
	Handling   Handling
}

// Handling says what the provider does about a problem in what it writes itself.
// Wiring that others wrote gets a finding for an Impossible or a Refused one.
type Handling string

// The ways of handling a problem.
const (
	Impossible Handling = "impossible"
	Refused    Handling = "error"
	Reported   Handling = "finding"
	Unchecked  Handling = "unchecked"
)

// Versions are the releases of the updater that have a problem. The zero Versions are all.
type Versions struct {
	// From is the first release, and Before the first one after them. Either may be zero.
	From, Before updater.Version
	// Implied is set if the wiring itself shows that the updater is one of them.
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

func before(major, minor, patch int) Versions { return Versions{}.before(major, minor, patch) }

func (vs Versions) before(major, minor, patch int) Versions {
	vs.Before = updater.Version{Major: major, Minor: minor, Patch: patch}
	return vs
}

var byCode = sync.OnceValue(func() map[codes.Code]Entry {
	entries := map[codes.Code]Entry{}
	for _, section := range Catalogue {
		for _, entry := range section.Entries {
			entries[entry.Code] = entry
		}
	}
	return entries
})

// Lookup returns the entry of a code.
func Lookup(code codes.Code) (Entry, bool) {
	entry, ok := byCode()[code]
	return entry, ok
}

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
	{"Credentials", credentialEntries},
	{"registries.conf", registriesEntries},
}

// CheckCode fails on a text that is no code.
func CheckCode(code string) error {
	code = strings.TrimSpace(code)
	if _, known := Lookup(codes.Code(code)); known {
		return nil
	}
	var names []string
	for known := range byCode() {
		names = append(names, string(known))
	}
	slices.Sort(names)
	return fmt.Errorf("%q is not the code of a finding, so it would silence nothing.%s The guide to the checks lists them all",
		code, updater.DidYouMean(code, names))
}
