package imageupdater

import (
	"fmt"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// pausedAt returns an ImageUpdater whose bits of paused pause the whole, the image api and the image web.
func pausedAt(t *testing.T, paused int) Updater {
	t.Helper()
	return declared(t, fmt.Sprintf(`
paused: %t
force_update: true
application_ref:
- name_pattern: shop
  image:
  - {alias: api, name: acme/api, constraint: "~1", paused: %t}
  - {alias: web, name: acme/web, paused: %t}
- {name_pattern: "*", use_annotations: true}`, paused&1 != 0, paused&2 != 0, paused&4 != 0))
}

func TestEveryPauseCanFollowEveryOther(t *testing.T) {
	for from := range 8 {
		for to := range 8 {
			base, want := pausedAt(t, from), pausedAt(t, to)
			live := stored(mustSpec(t, base))
			mustMerge(t, live, base, want)
			expect(t, mustDeclare(t, live, want), want)
			// A pause of the whole hides that of an image.
			if to&1 != 0 {
				want = pausedAt(t, 1)
			}
			expect(t, mustDeclare(t, live, Updater{}), want)
		}
	}
}

func TestTheUpdaterSeesOnlyWhatIsNotPaused(t *testing.T) {
	for paused, want := range map[int][]string{1: nil, 2: {"web"}, 6: {"nothing-while-paused"}} {
		spec := mustSpec(t, pausedAt(t, paused))
		var seen []string
		for _, ref := range spec.Children("applicationRefs") {
			if (updater.ApplicationRef{NamePattern: ref.GetString("namePattern")}).Matches("shop", nil) {
				for _, image := range ref.Children("images") {
					seen = append(seen, image.GetString("alias"))
				}
			}
		}
		expect(t, seen, want)

		resource, err := object.As[updater.Resource](withSpec(spec))
		_, tracking, _ := resource.Choose(object.Ref{Namespace: "argocd", Name: "shop"}, object.Metadata{})
		if err != nil || len(tracking.Images) != 2 || !tracking.Images[0].Paused || tracking.Images[1].Paused == (paused == 2) {
			t.Errorf("paused at %d, the provider tracks %+v: %v", paused, tracking.Images, err)
		}
	}
}
