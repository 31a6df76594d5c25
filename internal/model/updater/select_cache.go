package updater

import (
	"fmt"
	"slices"
	"sync"
)

// A SelectionCache remembers the latest selection under semver from one repository. Many Applications track an image
// alike, and ranking thousands of versions is most of the cost of checking one. The zero value is ready to use.
type SelectionCache struct {
	mu        sync.Mutex
	settings  string
	tags      []string
	selection Selection
}

// Select is Selector.Select. Callers share the result and must not change it.
func (c *SelectionCache) Select(s Selector, l Listing, running string) Selection {
	// The running tag affects the selection only if it is not a version.
	runningMatters := running != "" && !s.isVersion(running)
	if s.strategy != Semver || runningMatters {
		return s.Select(l, running)
	}
	settings := fmt.Sprintf("%q %q %q %s", s.image.Tag, s.image.AllowTags, s.image.IgnoreTags, s.version)
	c.mu.Lock()
	defer c.mu.Unlock()
	if settings != c.settings || !slices.Equal(l.Tags, c.tags) {
		c.settings, c.tags, c.selection = settings, l.Tags, s.Select(l, running)
	}
	return c.selection
}
