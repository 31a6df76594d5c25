package updater

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Equivalent reports whether every version that reads annotations treats a and b alike.
// Keys that no version reads must be exactly equal, so that removing a misspelt one is a change.
func (a Annotations) Equivalent(b Annotations) bool {
	return maps.Equal(a, b) || reflect.DeepEqual(a.meaning(), b.meaning())
}

type meaning struct {
	trackings []EffectiveConfig
	unread    Annotations
}

func (a Annotations) meaning() meaning {
	if _, listed := a[KeyImageList]; !listed {
		return meaning{unread: a}
	}
	m := meaning{trackings: a.EffectiveConfigs(), unread: Annotations{}}
	for _, key := range a.Unread() {
		m.unread[key] = a[key]
	}
	for i := range m.trackings {
		m.trackings[i].normalize()
	}
	return m
}

func (t *EffectiveConfig) normalize() {
	t.WriteBack.Method = PlainMethod(t.WriteBack.Method)
	for i := range t.Images {
		image := &t.Images[i]
		image.Identifier = ""
		strategy, err := ParseStrategy(image.Strategy)
		if err == nil {
			image.Strategy = string(strategy)
		}
		if strategy != Digest {
			image.Tag = strings.Join(strings.Fields(image.Tag), " ")
		}
		if pattern, ok := cutRegexpPrefix(image.AllowTags); ok {
			image.AllowTags = regexpPrefix + pattern
		} else if strings.EqualFold(image.AllowTags, allowAny) {
			image.AllowTags = ""
		}
		image.IgnoreTags = slices.Sorted(slices.Values(image.IgnoreTags))
		slices.Sort(image.Platforms)
	}
	slices.SortStableFunc(t.Images, func(a, b Tracked) int {
		return cmp.Or(cmp.Compare(a.Alias, b.Alias), cmp.Compare(a.Name(), b.Name()))
	})
}

// Respelled returns a copy of a that uses the spelling of live for each value that means the same there.
func (a Annotations) Respelled(live Annotations) Annotations {
	result := maps.Clone(a)
	for key, value := range live {
		if wanted, both := a[key]; both && wanted != value {
			result[key] = value
			if !result.Equivalent(a) {
				result[key] = wanted
			}
		}
	}
	return result
}
