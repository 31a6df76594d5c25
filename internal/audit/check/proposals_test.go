package check

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
)

func TestTheBranchOfAPullRequestIsFoundByItsHash(t *testing.T) {
	branchFor := func(target, tag string) string {
		return fmt.Sprintf("image-updater-%s-%x", target, sha256.Sum256([]byte("acme/api-1.0.0-"+tag+",")))
	}
	// The middle of the name is the Application's address or a key of the target, by the updater's version.
	want := []string{branchFor("0a1b2c3d", "1.1.0"), branchFor("argocd-api", "1.1.0")}
	refs := &gitfiles.Refs{Hashes: map[string]string{}}
	for _, branch := range append([]string{"main", branchFor("argocd-api", "1.0.1")}, want...) {
		refs.Hashes[gitfiles.BranchPrefix+branch] = "head"
	}
	behind := rollout{git: "head", written: "1.0.0", running: "1.0.0"}
	wirings := scene{
		list: none, source: kustomize, status: synced(image + ":1.0.0"),
		updaters: []string{"writeBackConfig: {method: git, gitConfig: {pullRequest: {github: {}}}}, " + tracksAPI},
	}.facts(t)
	f := wirings[len(wirings)-1]
	behind.addFacts(f)
	f.GitAccess = &GitAccess{Refs: refs}
	if got := f.ProposalBranches(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
