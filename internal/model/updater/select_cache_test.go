package updater

import (
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestACachedSelectionIsTheSameAsANewOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each choice is mostly the first, so that calls in a row often differ in only one respect.
	oneOf := func(usual, other string) string {
		if random.IntN(5) == 0 {
			return other
		}
		return usual
	}
	var cache SelectionCache
	for range 500 {
		var image Tracked
		image.Tag, image.Strategy = oneOf("", "~1"), oneOf("semver", "alphabetical")
		image.AllowTags, image.IgnoreTags = oneOf("", "regexp:^1"), []string{oneOf("none", "2.*")}
		version, _ := ParseVersion(oneOf("0.18.0", "1.3.0"))
		listing := Listing{Tags: []string{"1.0.0", "2.0.0", "3.0.0-rc1", oneOf("main", "1.1.0")}}
		selector, running := image.Selector(version), oneOf("1.0.0", "latest")

		got, want := cache.Select(selector, listing, running), selector.Select(listing, running)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%+v with %s running: got %+v, want %+v", image, running, got, want)
		}
	}
}
