package acceptance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestTwoAliasesInASetKeepTheirOwnTags(t *testing.T) {
	t.Parallel()
	const apiEntry, webEntry = "api=acme/app:1.1.0", "web=acme/app:2.7.0"
	const both, moved = apiEntry + " " + webEntry, `name = "moved/app"`
	api, web := kustomizeAlias("api", "api", `constraint = "1.x"`), kustomizeAlias("web", "web", `constraint = "2.x"`)
	for name, tc := range map[string]struct {
		after, deployed string
		name, top, want string
	}{
		"a pin block": {
			top: "pin {\napplication = \"shop\"\nalias = \"web\"\ntag = \"2.1.0\"\n}", want: apiEntry + " web=acme/app:2.1.0",
		},
		"a pin in the template": {deployed: webEntry, after: kustomizeAlias("api", "api", `pin = "1.0.0"`) + web, want: "api=acme/app:1.0.0 " + webEntry},
		"a pause with a pin":    {after: "paused = true\n" + api + kustomizeAlias("web", "web", `pin = "2.1.0"`), want: apiEntry + " web=acme/app:2.1.0"},
		"one moves":             {after: api + kustomizeAlias("web", "web", moved), want: apiEntry + " web=moved/app:2.7.0"},
		"both move": {
			after: kustomizeAlias("api", "api", moved) + kustomizeAlias("web", "web", moved), want: "api=moved/app:1.1.0 web=moved/app:2.7.0",
		},
		"a rename":       {name: "renamed", want: both},
		"one is removed": {after: api, want: both},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, w := setWorkspace(t, newestAPI)
			repo := testenv.NewRepository(t, testenv.KustomizeApp("shop", "web"))
			configure := func(name, top, images string) {
				w.Config(t, fmt.Sprintf("resource \"argoimage_application_set\" \"services\" {\nname = %q\ngo_template = true\n%s\n"+
					"template {\n%s\ndestination {\nserver = %q\nnamespace = %q\n}\nimage_updater {\n%s}\n}\n}\n",
					name, listOf("shop")+top, sourceIn(repo, "kustomize {}"), testenv.InCluster, ns.Name, images))
			}
			configure("services", "", api+web)
			w.Apply(t)
			testenv.Eventually(t, "the Application", func() bool { return ns.Find(t, "Application", "shop") != nil })
			ns.Update(t, "Application", "shop", func(app object.Object) {
				app.Ensure("spec", "source", "kustomize").SetStrings("images", strings.Fields(cmp.Or(tc.deployed, both)))
			})

			configure(cmp.Or(tc.name, "services"), tc.top, cmp.Or(tc.after, api+web))
			w.Apply(t)
			reconcile(t, ns)
			w.NoChanges(t)
			expectEqual(t, "the entries", tc.want, kustomizeEntries(t, ns, "shop"))
		})
	}
}
