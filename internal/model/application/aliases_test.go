package application

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An alias is one workload's use of a repository that others use too. Only its own tags start with its major version.
type alias struct {
	major          int
	manifestsName  string
	repository     string
	pin            string
	untracked      bool
	startingValue  bool
	omitsImageName bool
	staysTracked   bool
}

func (a alias) image() updater.Image {
	image := updater.Image{Alias: fmt.Sprint("v", a.major), Name: a.repository, Pin: a.pin}
	if a.pin == "" {
		image.Constraint = fmt.Sprintf("%d.x", a.major)
	}
	if !a.omitsImageName {
		image.Kustomize = &updater.Target{Name: a.manifestsName}
	}
	return image
}

func declareAliases(t *testing.T, aliases []alias) Declaration {
	t.Helper()
	var images []updater.Image
	var starts []string
	for _, a := range aliases {
		if !a.untracked {
			images = append(images, a.image())
		}
		if a.startingValue && !a.untracked {
			starts = append(starts, fmt.Sprintf("'%s=%s:%d.0.0'", a.manifestsName, a.repository, a.major))
		}
	}
	spec := parse(t, "sources: [{path: p, kustomize: {namePrefix: x, images: ["+strings.Join(starts, ", ")+"]}}]")
	return Declaration{Spec: spec, Config: trackingImages(images...)}
}

// deployedTags returns the tag for each name in the manifests. Kustomize goes by the last entry that has the name.
func deployedTags(app object.Object) map[string]string {
	tags := map[string]string{}
	for _, e := range entriesOf(SourcesOf(app)[0], updater.Kustomize) {
		_, tags[e.Name], _ = updater.SplitImage(e.Value)
	}
	return tags
}

// editAliases makes one or two of the edits that users make. The first alias starts alone, and needs no image_name until
// it gets a second one or moves.
func editAliases(random *rand.Rand, aliases []alias, step int) {
	for range 1 + random.IntN(2) {
		a := &aliases[random.IntN(len(aliases))]
		switch random.IntN(5) {
		case 0:
			a.untracked = !a.untracked
		case 1:
			a.repository = []string{"acme/app", "moved/app", "quay.io/acme/app"}[random.IntN(3)]
		case 2:
			a.pin = fmt.Sprintf("%d.0.%d", a.major, 1+step)
		case 3:
			a.pin = ""
		case 4:
			a.startingValue = !a.startingValue
		}
	}
	alone := !slices.ContainsFunc(aliases[1:], func(a alias) bool { return !a.untracked })
	aliases[0].untracked = aliases[0].untracked && !alone && !aliases[0].staysTracked
	aliases[0].omitsImageName = aliases[0].omitsImageName && alone && aliases[0].repository == aliases[0].manifestsName
}

func TestNoEditOfOneAliasChangesTheTagOfAnother(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		// An untracked entry with no name in front belongs to any alias, as it does for the updater.
		startsUnnamed := seed%2 == 0
		aliases := []alias{
			{major: 1, manifestsName: "acme/app", repository: "acme/app", omitsImageName: startsUnnamed, staysTracked: startsUnnamed},
			{major: 2, manifestsName: "web", repository: "acme/app", untracked: true},
			{major: 3, manifestsName: "jobs", repository: "acme/app", untracked: true},
		}
		live, owner := created("shop", declareAliases(t, aliases))
		// written holds the tags that the updater or a pin has deployed.
		written := map[string]string{}
		for step := range 8 {
			if a := aliases[random.IntN(len(aliases))]; !a.untracked && a.pin == "" {
				written[a.manifestsName] = fmt.Sprintf("%d.%d.0", a.major, 1+step)
				SetEntry(live, 0, updater.Kustomize, a.image().Track(updater.Settings{}).Writes(updater.Kustomize, written[a.manifestsName])[0])
				owner = owner.Observe(live)
			}
			before, entriesBefore := slices.Clone(aliases), SourcesOf(live)[0].Child("kustomize").GetStrings("images")
			replaces := random.IntN(4) == 0
			editAliases(random, aliases, step)
			for i, a := range aliases {
				// A replacement cannot tell a move from another service.
				replaces = replaces && a.repository == before[i].repository
				if !a.untracked {
					written[a.manifestsName] = cmp.Or(a.pin, written[a.manifestsName])
				}
			}
			want := declareAliases(t, aliases)
			if replaces {
				snapshot := owner.Snapshot(live)
				live, owner = created("shop", want)
				owner = owner.Inherit(live, owner.PlanHandover(live, snapshot))
			} else {
				owner = owner.Apply(live, want)
			}

			got := deployedTags(live)
			maps.DeleteFunc(written, func(_, tag string) bool { return tag == "" })
			for _, a := range aliases {
				tag := got[a.manifestsName]
				lost := written[a.manifestsName] != "" && tag != written[a.manifestsName]
				if lost || tag != "" && !strings.HasPrefix(tag, fmt.Sprint(a.major, ".")) {
					t.Fatalf("seed %d, replaced %t: %q became %v, want %v\nfrom %+v\nto   %+v", seed, replaces, entriesBefore, got, written, before, aliases)
				}
			}
		}
	}
}

func TestAPinKeepsAnEntryThatOnlyRenamesItsImage(t *testing.T) {
	for _, mirror := range []string{"ghcr.io/acme/app=mirror.io/acme/app", "ghcr.io/acme/app=mirror.io/acme/app:*"} {
		live, _ := created("shop", Declaration{
			Spec:   parse(t, "sources: [{path: p, kustomize: {images: ['"+mirror+"']}}]"),
			Config: trackingImages(alias{major: 1, manifestsName: "api", repository: "ghcr.io/acme/app", pin: "1.0.0"}.image()),
		})
		got := SourcesOf(live)[0].Child("kustomize").GetStrings("images")
		if want := []string{mirror, "api=ghcr.io/acme/app:1.0.0"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
