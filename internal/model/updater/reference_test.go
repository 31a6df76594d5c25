package updater

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

type imageListCase struct {
	Name      string
	ImageList string `json:"image_list"`
	Want      map[string]json.RawMessage
}

func imageListCases(t testing.TB) []imageListCase {
	data, err := os.ReadFile("testdata/image-list.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var cases []imageListCase
	for line := range bytes.Lines(data) {
		var c imageListCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

// The answers were recorded from the updater's own functions.
func TestImageListGivesTheRecordedAnswers(t *testing.T) {
	type entry struct {
		Reference
		WrittenName string `json:"written_name"`
	}
	for _, c := range imageListCases(t) {
		for version, answer := range c.Want {
			t.Run(c.Name+"/"+version, func(t *testing.T) {
				v, err := ParseVersion(version)
				if err != nil {
					t.Fatal(err)
				}
				tracking := Annotations{KeyImageList: c.ImageList}.Track(v)
				var failure struct{ Error string }
				if json.Unmarshal(answer, &failure) == nil {
					expect(t, string(Deref(tracking.Skipped).Code), failure.Error)
					return
				}
				want, got := []entry{}, []entry{}
				if err := json.Unmarshal(answer, &want); err != nil {
					t.Fatal(err)
				}
				for _, image := range tracking.Images {
					got = append(got, entry{image.Reference, image.Name()})
				}
				// Track leaves out the nameless images that 0.x makes of stray commas.
				expect(t, got, slices.DeleteFunc(want, func(e entry) bool { return e == entry{} }))
			})
		}
	}
}

func TestRunning(t *testing.T) {
	for name, tc := range map[string]struct {
		image Image
		pods  []string
		want  string
	}{
		"the first of the repository":   {Image{Name: "ghcr.io/a"}, []string{"ghcr.io/ab:1", "ghcr.io/a:2", "ghcr.io/a:3"}, "2"},
		"Docker Hub's long name":        {Image{Name: "nginx", Constraint: "~1"}, []string{"index.docker.io/library/nginx:1"}, "1"},
		"another spelling of the host":  {Image{Name: "nginx"}, []string{"docker.io/nginx:1"}, ""},
		"the Kustomize name goes first": {Image{Name: "ghcr.io/a", Kustomize: &Target{Name: "old"}}, []string{"ghcr.io/a:1", "old:2"}, "2"},
	} {
		t.Run(name, func(t *testing.T) {
			running, found := tc.image.Track(Settings{}).Running(tc.pods)
			expect(t, running.Tag, tc.want)
			expect(t, found, tc.want != "")
		})
	}
}

// An image list that becomes typed must be one in which no version finds a fault.
func FuzzImageList(f *testing.F) {
	for _, c := range imageListCases(f) {
		f.Add(c.ImageList)
	}
	f.Fuzz(func(t *testing.T, list string) {
		a := Annotations{KeyImageList: list}
		w, _ := declareFaithfully(t, a)
		for _, tracking := range a.EffectiveConfigs() {
			if faults := tracking.Faults(); w != nil && slices.ContainsFunc(faults, func(f *finding.Finding) bool { return f.Code != "image-malformed" }) {
				t.Errorf("%q is typed, but has the faults %s", list, places(faults))
			}
		}
	})
}
