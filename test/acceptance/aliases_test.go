package acceptance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// kustomizeAlias returns an image block for the repository acme/app, unless the settings name another.
func kustomizeAlias(alias, imageName, settings string) string {
	if !strings.Contains(settings, "name =") {
		settings += "\nname = \"acme/app\""
	}
	if imageName != "" {
		settings += fmt.Sprintf("\nkustomize { image_name = %q }", imageName)
	}
	return fmt.Sprintf("image {\nalias = %q\n%s\n}\n", alias, settings)
}

func kustomizeEntries(t *testing.T, ns testenv.Namespace, app string) string {
	t.Helper()
	entries := ns.Get(t, "Application", app).Child("spec", "source", "kustomize").GetStrings("images")
	return strings.Join(slices.Sorted(slices.Values(entries)), " ")
}

// From 1.3, the updater keeps a Kustomize entry for each alias of one repository.
func TestTwoAliasesOfOneRepositoryKeepTheirOwnTags(t *testing.T) {
	t.Parallel()
	const apiEntry, webEntry, ownNameEntry = "api=acme/app:1.1.0", "web=acme/app:2.7.0", "acme/app=acme/app:1.1.0"
	const both, moved = apiEntry + " " + webEntry, `name = "moved/app"`
	api, web := kustomizeAlias("api", "api", `constraint = "1.x"`), kustomizeAlias("web", "web", `constraint = "2.x"`)
	ownName := kustomizeAlias("api", "acme/app", `constraint = "1.x"`)
	for name, tc := range map[string]struct {
		// before and after are the image blocks, by default api and web.
		before, after string
		// deployed holds the entries that the updater has written.
		deployed string
		// between, if set, holds the image blocks of an apply before the last.
		between string
		// The rest is for the last apply.
		name, kustomize, top string
		args                 []string
		want                 string
	}{
		"a pin of an alias without an entry": {
			deployed: webEntry, after: kustomizeAlias("api", "api", `pin = "1.0.0"`) + web, want: "api=acme/app:1.0.0 " + webEntry,
		},
		"a pin of the second entry": {
			deployed: both, after: api + kustomizeAlias("web", "web", `pin = "2.1.0"`), want: apiEntry + " web=acme/app:2.1.0",
		},
		"a pin beside an alias with the repository's name": {
			before: ownName + web, deployed: ownNameEntry,
			after: ownName + kustomizeAlias("web", "web", `pin = "2.1.0"`), want: ownNameEntry + " web=acme/app:2.1.0",
		},
		"a pin of an alias with the repository's name": {
			before: ownName + web, deployed: ownNameEntry + " " + webEntry,
			after: kustomizeAlias("api", "acme/app", `pin = "1.0.0"`) + web, want: "acme/app=acme/app:1.0.0 " + webEntry,
		},
		"a pin with a first image_name": {
			before: kustomizeAlias("api", "", ""), deployed: "acme/app:1.1.0",
			after: kustomizeAlias("api", "api", `pin = "1.0.0"`), want: "api=acme/app:1.0.0",
		},
		"a pin with another image_name, and a prune": {
			before: api, deployed: apiEntry,
			after: kustomizeAlias("api", "new", `pin = "1.0.0"`), top: "prune_overrides = true", want: "new=acme/app:1.0.0",
		},
		"a rename":      {deployed: both, name: "store", want: both},
		"a replacement": {deployed: both, args: []string{"-replace=argoimage_application.app"}, want: both},
		"a replacement with the repository's name": {
			before: ownName + web, after: ownName + web, deployed: ownNameEntry + " " + webEntry,
			args: []string{"-replace=argoimage_application.app"}, want: ownNameEntry + " " + webEntry,
		},
		"a rename that admits only one of the tags": {
			deployed: both, name: "store", after: kustomizeAlias("api", "api", `constraint = "3.x"`) + web, want: webEntry,
		},
		"a starting value for a new alias": {
			before: web, deployed: webEntry, kustomize: `images = ["api=acme/app:1.0.0"]`, want: "api=acme/app:1.0.0 " + webEntry,
		},
		"an entry that nothing tracks": {
			before: web, after: web, deployed: webEntry,
			kustomize: `images = ["migrate=acme/app:1.0.0"]`, want: "migrate=acme/app:1.0.0 " + webEntry,
		},
		"one moves": {deployed: both, after: api + kustomizeAlias("web", "web", moved), want: apiEntry + " web=moved/app:2.7.0"},
		"both move": {
			deployed: webEntry + " " + apiEntry, after: kustomizeAlias("api", "api", moved) + kustomizeAlias("web", "web", moved),
			want: "api=moved/app:1.1.0 web=moved/app:2.7.0",
		},
		"a move beside the entry of a removed alias": {
			before: ownName + web, deployed: webEntry + " " + ownNameEntry, between: web, after: kustomizeAlias("web", "web", moved),
			want: ownNameEntry + " web=moved/app:2.7.0",
		},
		"a move beside an entry without a name": {
			before: web, deployed: webEntry + " acme/app:1.1.0", after: kustomizeAlias("web", "web", moved),
			want: "acme/app:1.1.0 web=moved/app:2.7.0",
		},
		"a pin beside the entry of a removed alias": {
			before: ownName + web, deployed: ownNameEntry, after: kustomizeAlias("web", "web", `pin = "2.1.0"`),
			want: ownNameEntry + " web=acme/app:2.1.0",
		},
		"a second alias with a starting value": {
			before: kustomizeAlias("api", "", ""), deployed: "acme/app:1.1.0", after: ownName + web,
			kustomize: `images = ["web=acme/app:2.0.0"]`, want: ownNameEntry + " web=acme/app:2.0.0",
		},
		"a second alias with a starting value, and a rename": {
			before: kustomizeAlias("api", "", ""), deployed: "acme/app:1.1.0", after: ownName + web, name: "store",
			kustomize: `images = ["web=acme/app:2.0.0"]`, want: ownNameEntry + " web=acme/app:2.0.0",
		},
		"a rename with an entry from before the second alias": {
			before: ownName + web, after: ownName + web, deployed: "acme/app:1.1.0 " + webEntry, name: "store", want: ownNameEntry + " " + webEntry,
		},
		"another image takes the place of the only one": {
			before: api, deployed: apiEntry, after: kustomizeAlias("web", "web", `name = "acme/web"`), want: apiEntry,
		},
		"one is removed in a replacement": {deployed: both, after: api, args: []string{"-replace=argoimage_application.app"}, want: both},
		"one is removed":                  {deployed: both, after: api, want: both},
		"one is removed, pruned":          {deployed: both, after: api, top: "prune_overrides = true", want: apiEntry},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := sharedCluster(t).Namespace(t)
			w := ns.Workspace(t)
			w.Provider(t, `checks = "off"`)
			w.Config(t, minimal("shop", "kustomize {}", "image_updater {\n"+cmp.Or(tc.before, api+web)+"}"))
			w.Apply(t)
			ns.Update(t, "Application", "shop", func(app object.Object) {
				app.Ensure("spec", "source", "kustomize").SetStrings("images", strings.Fields(tc.deployed))
			})

			if tc.between != "" {
				w.Config(t, minimal("shop", "kustomize {}", "image_updater {\n"+tc.between+"}"))
				w.Apply(t)
			}

			name := cmp.Or(tc.name, "shop")
			w.Config(t, minimal(name, "kustomize {\n"+tc.kustomize+"\n}", tc.top+"\nimage_updater {\n"+cmp.Or(tc.after, api+web)+"}"))
			w.Apply(t, tc.args...)
			w.NoChanges(t)
			expectEqual(t, "the entries", tc.want, kustomizeEntries(t, ns, name))
		})
	}
}

func TestAnImageUpdaterMovesOneOfTwoAliasesOfARepository(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, `checks = "off"`)
	apply := func(apiRepository string) {
		image := func(alias, repository string) string {
			return fmt.Sprintf("image {\nalias = %q\nname = %q\nhelm { image_spec = %[1]q }\n}\n", alias, repository)
		}
		w.Config(t, minimal("shop", "helm {}", "")+fmt.Sprintf(
			"resource \"argoimage_updater\" \"all\" {\nname = \"all\"\napplication_ref {\nname_pattern = argoimage_application.app.name\n%s}\n}",
			image("api", apiRepository)+image("web", "acme/app")))
		w.Apply(t)
	}
	apply("acme/app")
	ns.Update(t, "Application", "shop", func(app object.Object) {
		app.Ensure("spec", "source", "helm").SetChildren("parameters", []object.Object{
			{"name": "web", "value": "acme/app:2.7.0", "forceString": true}, {"name": "api", "value": "acme/app:1.1.0", "forceString": true},
		})
	})
	apply("moved/api")
	expectInSpec(t, ns, "shop", `"moved/api:1.1.0"`, `"acme/app:2.7.0"`)
}

func TestAnImageUpdaterPinsOneOfTwoAliases(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	w := quietWorkspace(t, ns)
	apply := func(settings string) {
		w.Config(t, minimal("shop", `kustomize { name_prefix = "a-" }`, "")+strings.Replace(annotationsUpdater, "use_annotations = true",
			kustomizeAlias("api", "api", settings)+kustomizeAlias("web", "web", ""), 1))
		w.Apply(t)
	}
	apply("")
	ns.Update(t, "Application", "shop", func(app object.Object) {
		app.Ensure("spec", "source", "kustomize").SetStrings("images", []string{"web=acme/app:2.7.0"})
	})
	for _, pin := range []struct {
		tag    string
		paused bool
	}{{"1.0.0", false}, {"2.7.0", true}} {
		apply(fmt.Sprintf("pin = %q\npaused = %t", pin.tag, pin.paused))
		w.NoChanges(t)
		expectEqual(t, "the entries", "api=acme/app:"+pin.tag+" web=acme/app:2.7.0", kustomizeEntries(t, ns, "shop"))
	}
}
