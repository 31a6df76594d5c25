package registriesconf

import (
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Config is the entries of a file, in order. The nil Config is an updater without one.
type Config []Entry

// DockerHub is the entry that is built into the updater.
var DockerHub = Entry{
	Name:             "Docker Hub",
	Prefix:           "docker.io",
	APIURL:           "https://registry-1.docker.io",
	DefaultNamespace: "library",
	Default:          true,
}

// inferredLimit is the updater's rate limit for a host without an entry.
const inferredLimit = 20

// Lookup returns the entry through which the updater reaches an image: one of the file,
// the built-in one, or the one that it infers from the host. An unknown version counts as the latest.
func (c Config) Lookup(image updater.Reference, version updater.Version) Entry {
	var longestMatch *Entry
	name := fullName(image)
	// The last entry wins, and the built-in one counts as the first.
	for i := len(c); i >= 0; i-- {
		e := &DockerHub
		if i > 0 {
			e = &c[i-1]
		}
		switch {
		case image.Registry == "":
			if e.Default {
				return e.Canonical()
			}
		case e.Prefix == image.Registry:
			return e.Canonical()
		case !strings.HasPrefix(name, e.Prefix) || version.Before(0, 17, 0):
			// The prefix does not match. Before 0.17, only a whole host does.
		case longestMatch == nil || len(e.Prefix) > len(longestMatch.Prefix):
			longestMatch = e
		}
	}
	if longestMatch != nil {
		return longestMatch.Canonical()
	}
	return Entry{Name: image.Registry, Prefix: image.Registry, APIURL: "https://" + image.Registry, Limit: inferredLimit}
}

func fullName(image updater.Reference) string { return image.Registry + "/" + image.Repository }

// Repository returns the name under which the updater asks this registry for an image.
func (e Entry) Repository(image updater.Reference) string {
	if e.DefaultNamespace == "" || strings.Contains(image.Repository, "/") {
		return image.Repository
	}
	return e.DefaultNamespace + "/" + image.Repository
}

// Find returns the entry with an ID, which may be spelt as a user types a prefix.
func (c Config) Find(id string) (Entry, bool) {
	i := c.index(id)
	if i < 0 {
		return Entry{}, false
	}
	return c[i], true
}

// index returns the position of the entry with an ID, or -1. Of several, it prefers the one that the updater uses,
// which is the last whose prefix is spelt correctly.
func (c Config) index(id string) int {
	found, prefix := -1, CleanPrefix(id)
	for i, e := range slices.Backward(c) {
		switch {
		case e.Prefix != "" && e.Prefix == prefix:
			return i
		case found < 0 && (e.ID() == id || e.Prefix != "" && e.ID() == prefix):
			found = i
		}
	}
	return found
}
