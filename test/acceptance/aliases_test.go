package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// From 1.3, the updater keeps a Kustomize entry for each alias of one repository.
func TestTwoAliasesOfOneRepositoryKeepTheirOwnTags(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, `checks = "off"`)
	apply := func(repository, apiPin string) {
		image := func(alias, pin string) string {
			return fmt.Sprintf("image {\nalias = %[1]q\nname = %[2]q\nallow_tags = \"^%[1]s-\"\nstrategy = \"alphabetical\"\npin = %[3]s\n"+
				"kustomize { image_name = %[1]q }\n}\n", alias, repository, pin)
		}
		w.Config(t, minimal("shop", "kustomize {}", "image_updater {\n"+image("api", apiPin)+image("web", "null")+"}"))
		w.Apply(t)
		w.NoChanges(t)
	}
	expectEntries := func(want ...string) {
		t.Helper()
		got := ns.Get(t, "Application", "shop").Child("spec", "source", "kustomize").GetStrings("images")
		expectEqual(t, "the entries", strings.Join(want, " "), strings.Join(slices.Sorted(slices.Values(got)), " "))
	}
	apply("acme/app", "null")
	ns.Update(t, "Application", "shop", func(app object.Object) {
		app.Ensure("spec", "source", "kustomize").SetStrings("images", []string{"web=acme/app:web-7"})
	})

	t.Log("a pin of the alias that has no entry yet")
	apply("acme/app", `"api-1"`)
	expectEntries("api=acme/app:api-1", "web=acme/app:web-7")

	t.Log("a pin of the alias whose entry comes second")
	apply("acme/app", `"api-2"`)
	expectEntries("api=acme/app:api-2", "web=acme/app:web-7")

	t.Log("a move to another repository")
	apply("acme/app", "null")
	apply("moved/app", "null")
	expectEntries("api=moved/app:api-2", "web=moved/app:web-7")
}
