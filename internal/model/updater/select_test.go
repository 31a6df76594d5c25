package updater

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func buildAt(platform, created string) Build {
	build := Build{Platform: platform}
	if date, err := time.Parse(time.RFC3339Nano, created); err == nil {
		build.Created = &date
	}
	return build
}

func selecting(constraint string, settings Settings) Tracked {
	return Tracked{Reference: Reference{Tag: constraint}, Settings: settings}
}

// The answers were recorded from the updater's own functions.
func TestSelectGivesTheRecordedAnswers(t *testing.T) {
	data, err := os.ReadFile("testdata/tag-selection.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var tc struct {
			Settings
			Name, Constraint, Running string
			Tags                      []struct{ Name, Created string }
			Want                      map[string]json.RawMessage
		}
		if err := json.Unmarshal(line, &tc); err != nil || len(tc.Want) != 4 {
			t.Fatalf("%s: %v", line, err)
		}
		listing := Listing{Manifests: map[string]Manifest{}}
		for _, tag := range tc.Tags {
			listing.Tags = append(listing.Tags, tag.Name)
			listing.Manifests[tag.Name] = Manifest{Builds: []Build{buildAt(DefaultPlatform, tag.Created)}}
		}
		for release, want := range tc.Want {
			t.Run(tc.Name+"/"+release, func(t *testing.T) {
				version, err := ParseVersion(release)
				if err != nil {
					t.Fatal(err)
				}
				selection := selecting(tc.Constraint, tc.Settings).Selector(version).Select(listing, tc.Running)
				got := "null"
				switch {
				case selection.Fault != nil:
					got = fmt.Sprintf(`{"error":%q}`, selection.Fault.Code)
				case selection.EmptyPool && version.Before(1, 2, 0) && tc.Running != "":
					got = fmt.Sprintf("%q", tc.Running)
				case selection.Tag() != "":
					got = fmt.Sprintf("%q", selection.Tag())
				}
				if got != string(want) {
					t.Errorf("got %s, want %s", got, want)
				}
				if judged := len(selection.Candidates) + len(selection.Rejected); selection.Fault == nil && judged != len(tc.Tags) {
					t.Errorf("%d of %d tags were judged", judged, len(tc.Tags))
				}
			})
		}
	}
}

func TestSelectSaysWhyTheNewestFirst(t *testing.T) {
	image := selecting("1.x", Settings{AllowTags: `regexp:^[^v]`, IgnoreTags: []string{"*-debug"}})
	tags := []string{"1.9.0", "latest", "1.10.0", "1.11.0-rc1", "2.0.0-debug", "2.0.0", "v10.0.0"}
	selection := image.Selector(Latest).Select(Listing{Tags: tags}, "")
	got := selection.Candidates
	for _, r := range selection.Rejected {
		got = append(got, r.Tag+" "+r.Why())
	}
	want := []string{
		"1.10.0", "1.9.0",
		"v10.0.0 does not match allow_tags ^[^v]",
		"2.0.0 is outside the constraint 1.x",
		"2.0.0-debug matches ignore_tags *-debug",
		`1.11.0-rc1 is a prerelease, which needs a constraint with "-0"`,
		"latest is not a version",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSelectBeyondTheRecordings(t *testing.T) {
	const early, late = "2025-01-01T00:00:00Z", "2025-06-01T00:00:00Z"
	builds := Listing{Tags: []string{"both", "amd", "arm", "undated"}, Manifests: map[string]Manifest{
		"both":    {Index: true, Builds: []Build{buildAt("linux/amd64", early), buildAt("linux/arm64/v8", late)}},
		"amd":     {Builds: []Build{buildAt("linux/amd64", "2025-03-01T00:00:00Z")}},
		"arm":     {Builds: []Build{buildAt("linux/arm64", early)}},
		"undated": {Index: true, Builds: []Build{buildAt("linux/amd64", "")}},
	}}
	newest := func(platforms ...string) Tracked {
		return selecting("", Settings{Strategy: "newest-build", Platforms: platforms})
	}
	padded, mixed := Listing{Tags: []string{"20.10", "22.04"}}, Listing{Tags: []string{"1.0.0", "1.1.0-rc1"}}
	for name, tc := range map[string]struct {
		image   Tracked
		version Version
		listing Listing
		want    []string
	}{
		"an index has the date of the wanted platform": {newest(), Latest, builds, []string{"amd", "both"}},
		"a platform covers its variants":               {newest("linux/arm64"), Latest, builds, []string{"both", "arm"}},
		"a variant covers only itself":                 {newest("linux/arm64/v8"), Latest, builds, []string{"both"}},
		"the latest wanted platform dates an index":    {newest("linux/amd64", "linux/arm64"), Latest, builds, []string{"both", "amd", "arm"}},
		"digest needs no date from an index":           {selecting("undated", Settings{Strategy: "digest"}), Latest, builds, []string{"undated"}},
		"digest needs the platform":                    {selecting("arm", Settings{Strategy: "digest"}), Latest, builds, nil},
		"latest-first trusts the list":                 {newest(), Latest, Listing{Tags: []string{"a", "b"}, SortMode: "latest-first"}, []string{"a", "b"}},
		"latest-last trusts the list":                  {newest(), Latest, Listing{Tags: []string{"b", "a"}, SortMode: "latest-last"}, []string{"a", "b"}},
		"0.15 reads leading zeros":                     {Tracked{}, Version{0, 15, 2}, padded, []string{"22.04", "20.10"}},
		"0.16 does not":                                {Tracked{}, Version{0, 16, 0}, padded, []string{"20.10"}},
		"0.16 needs -0 on every bound":                 {selecting(">= 1.0-0 <2", Settings{}), Version{0, 16, 0}, mixed, []string{"1.0.0"}},
		"0.16 with -0 on every bound":                  {selecting("3.x || >=1.0-0 <2-0", Settings{}), Version{0, 16, 0}, mixed, []string{"1.1.0-rc1", "1.0.0"}},
		"0.17 needs it on one":                         {selecting(">= 1.0-0 <2", Settings{}), Version{0, 17, 0}, mixed, []string{"1.1.0-rc1", "1.0.0"}},
		"an unknown version acts as the newest":        {Tracked{}, Version{}, mixed, []string{"1.0.0"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := tc.image.Selector(tc.version).Select(tc.listing, "").Candidates; !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestPinnedReadsBackAPin(t *testing.T) {
	for _, pin := range []string{"1.4.2", "latest", "v1_a-b"} {
		if got := (Image{Name: "api", Pin: pin}).Track(Settings{}).Pinned(); got != pin {
			t.Errorf("Pinned() = %q, want %q", got, pin)
		}
	}
	for _, s := range []Settings{
		{Strategy: "alphabetical"},
		{Strategy: "alphabetical", AllowTags: `regexp:^1.4$`},
		{Strategy: "alphabetical", AllowTags: `regexp:^\d$`},
		{Strategy: "alphabetical", AllowTags: `regexp:^main`},
		{Strategy: "newest-build", AllowTags: `regexp:^main$`},
	} {
		if got := selecting("", s).Pinned(); got != "" {
			t.Errorf("%+v is taken for a pin to %q", s, got)
		}
	}
}
