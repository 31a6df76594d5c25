package check

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// image returns the case's settings as a user declares them.
func (tc tagCase) image() updater.Image {
	image := updater.Image{Alias: "app", Pin: tc.pin, Settings: updater.Settings{
		Strategy: tc.strategy, AllowTags: tc.allow, IgnoreTags: strings.Fields(tc.ignore), Platforms: strings.Fields(tc.platform),
	}}
	image.SetIdentifier(strings.TrimSuffix("ghcr.io/acme/api:"+tc.constraint, ":"), updater.Settings{})
	return image
}

// following returns the case after a proposal, and fails t if validation would refuse the result.
func (tc tagCase) following(t *testing.T, p proposal) tagCase {
	t.Helper()
	image := applyTo(t, tc.image(), p)
	for _, fault := range updater.ValidateImages([]updater.Image{image}, updater.Settings{}) {
		t.Errorf("after %v, validation says: %s", p, fault.Message)
	}
	tc.strategy, tc.allow, tc.pin = image.Strategy, image.AllowTags, image.Pin
	tc.constraint, tc.platform = cmp.Or(image.FollowTag, image.Constraint), strings.Join(image.Platforms, " ")
	return tc
}

func (tc tagCase) expectAdviceWorks(t *testing.T) {
	t.Helper()
	before := tc.findings(t)
	for _, problem := range before {
		if _, glob, proposed := strings.Cut(problem.Message, `Write "`); proposed && problem.At.Attribute == "ignore_tags" {
			widened := tc
			widened.ignore = strings.TrimSuffix(glob, `".`)
			expectCured(t, problem, widened.ignore, before, widened.findings(t))
		}
		tc.expectAdviceInAnnotationsWorks(t, problem, before)
		for _, p := range proposalsOf(t, problem) {
			if p.changesWiring(t) {
				expectCured(t, problem, fmt.Sprintf("%v on %+v", p, tc), before, tc.following(t, p).findings(t))
			}
		}
	}
}

func TestAdviceOnTagsWorks(t *testing.T) {
	for name, tc := range tagCases {
		t.Run(name, tc.expectAdviceWorks)
	}
}

// Repositories mix kinds of tags, and a fix for one kind must not let another win.
func TestAdviceOnTagsWorksInMixedRepositories(t *testing.T) {
	kinds := []string{
		"1.9.0 1.10.0", "v1.4.2", "2.0.0-rc1", "1.10.0-alpine", "latest", "main", commitTags, "main-9 main-10", "sha-3fa9c1d", "20240115", signatureTag,
	}
	settings := []tagCase{
		{}, {constraint: "~3"}, {constraint: "1.x"}, {allow: "^release-"}, {allow: "^release-", constraint: "~3"}, {allow: "alpine"},
		{strategy: "alphabetical"}, {strategy: "newest-build"}, {strategy: "newest-build", allow: "^release-"},
		{strategy: "alphabetical", allow: "^release-"}, {strategy: "alphabetical", allow: "main"}, {strategy: "digest", constraint: "latest", allow: "^v"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 600 {
		tc := settings[random.IntN(len(settings))]
		tc.version = []string{"0.18.0", "1.3.0"}[random.IntN(2)]
		for _, kind := range random.Perm(len(kinds))[:1+random.IntN(4)] {
			tc.tags += " " + kinds[kind]
		}
		tc.expectAdviceWorks(t)
	}
}
