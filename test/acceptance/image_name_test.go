package acceptance

import (
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestOneImageWithAnImageNameKeepsItsTag(t *testing.T) {
	t.Parallel()
	const known = `resource "terraform_data" "name" { input = "api" }` + "\n"
	api := kustomizeAlias("app", "api", "")
	for name, tc := range map[string]struct {
		before, start, deployed string
		// The rest is for the second apply.
		after, name, kustomize, top, beside, want string
	}{
		// Before 1.3 the updater replaces every entry of the repository.
		"a starting value under another name, replaced": {
			before: api, after: api, start: `images = ["old=acme/app:1.0.0"]`, kustomize: `images = ["old=acme/app:1.0.0"]`,
			deployed: "api=acme/app:1.1.0", name: "shop", want: "api=acme/app:1.1.0",
		},
		"another image_name and a rename": {
			before: kustomizeAlias("app", "old", ""), deployed: "old=acme/app:1.1.0", after: api, name: "store", want: "old=acme/app:1.1.0",
		},
		"another image_name and a pin": {
			before: kustomizeAlias("app", "old", ""), deployed: "old=acme/app:1.1.0",
			after: kustomizeAlias("app", "api", `pin = "1.0.0"`), name: "shop", want: "api=acme/app:1.0.0 old=acme/app:1.1.0",
		},
		"no image_name any more, and a pin": {
			before: api, deployed: "api=acme/app:1.1.0", after: kustomizeAlias("app", "", `pin = "1.0.0"`), name: "shop", want: "acme/app:1.0.0",
		},
		"an unknown image_name, and a prune": {
			before: api, deployed: "api=acme/app:1.1.0", after: strings.Replace(api, `"api"`, "terraform_data.name.output", 1),
			beside: known, top: "prune_overrides = true", name: "shop", want: "api=acme/app:1.1.0",
		},
		"an unknown image_name, and a rename": {
			before: api, deployed: "api=acme/app:1.1.0", after: strings.Replace(api, `"api"`, "terraform_data.name.output", 1),
			beside: known, name: "store", want: "api=acme/app:1.1.0",
		},
		"another spelling of Docker Hub, and a prune": {
			before: kustomizeAlias("app", "", `name = "acme/app"`), deployed: "acme/app:1.1.0",
			after: kustomizeAlias("app", "acme/app", `name = "docker.io/acme/app"`), top: "prune_overrides = true", name: "shop",
			want: "acme/app=docker.io/acme/app:1.1.0",
		},
		// Kustomize applies the entry "ghcr.io/acme/app" after "api", and so to the image that "api" has just set.
		"an image_name in place of the image's own, and a pin": {
			before: kustomizeAlias("app", "ghcr.io/acme/app", `name = "ghcr.io/acme/app"`), deployed: "ghcr.io/acme/app=ghcr.io/acme/app:1.1.0",
			after: kustomizeAlias("app", "api", "name = \"ghcr.io/acme/app\"\npin = \"1.0.0\""), name: "shop", want: "api=ghcr.io/acme/app:1.0.0",
		},
		"a pin beside an entry from before the image_name": {
			before: kustomizeAlias("app", "api", `name = "ghcr.io/acme/app"`), deployed: "ghcr.io/acme/app:1.1.0 api=ghcr.io/acme/app:1.2.0",
			after: kustomizeAlias("app", "api", "name = \"ghcr.io/acme/app\"\npin = \"1.0.0\""), name: "shop", want: "api=ghcr.io/acme/app:1.0.0",
		},
		"a move with a new starting value, of an entry from before the image_name": {
			before: api, start: `images = ["api=acme/app:1.0.0"]`, deployed: "acme/app:1.1.0",
			after: kustomizeAlias("app", "api", `name = "moved/app"`), kustomize: `images = ["api=moved/app:1.0.0"]`,
			name: "shop", want: "api=moved/app:1.1.0",
		},
		"another alias and name, each with itself as the image_name": {
			before: kustomizeAlias("app", "acme/app", ""), deployed: "acme/app=acme/app:1.1.0",
			after: kustomizeAlias("backend", "acme/backend", `name = "acme/backend"`), name: "shop", want: "acme/backend=acme/backend:1.1.0",
		},
		"a move to a registry with a port": {
			before: kustomizeAlias("app", "old.invalid:5000/app", `name = "old.invalid:5000/app"`), deployed: "old.invalid:5000/app=old.invalid:5000/app:1.1.0",
			after: kustomizeAlias("app", "old.invalid:5000/app", `name = "new.invalid:5000/app"`), name: "shop", want: "old.invalid:5000/app=new.invalid:5000/app:1.1.0",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := sharedCluster(t).Namespace(t)
			w := ns.Workspace(t)
			w.Provider(t, `checks = "off"`)
			w.Config(t, minimal("shop", "kustomize {\n"+tc.start+"\n}", "image_updater {\n"+tc.before+"}"))
			w.Apply(t)
			ns.Update(t, "Application", "shop", func(app object.Object) {
				app.Ensure("spec", "source", "kustomize").SetStrings("images", strings.Fields(tc.deployed))
			})

			w.Config(t, tc.beside+minimal(tc.name, "kustomize {\n"+tc.kustomize+"\n}", tc.top+"\nimage_updater {\n"+tc.after+"}"))
			w.Apply(t)
			w.NoChanges(t)
			expectEqual(t, "the entries", tc.want, kustomizeEntries(t, ns, tc.name))
		})
	}
}

// Before 1.3 the updater turns every entry of the repository into its own, which leaves that entry twice.
func TestAPinReplacesEveryCopyOfItsEntry(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/app", "1.0.0", "1.1.0", "1.2.0")
	w := quietWorkspace(t, ns)
	apply := func(imageName, pin string) {
		w.Config(t, minimal("shop", `kustomize { images = ["`+imageName+"="+image+`:1.0.0"] }`,
			"image_updater {\n"+kustomizeAlias("app", imageName, pin+"\nname = \""+image+`"`)+"}"))
		w.Apply(t)
	}
	set := func(entries []string, running ...string) {
		ns.Update(t, "Application", "shop", func(app object.Object) {
			if entries != nil {
				app.Ensure("spec", "source", "kustomize").SetStrings("images", entries)
			}
			app.Ensure("status", "summary").SetStrings("images", running)
			app.Child("status").SetString("sourceType", "Kustomize")
		})
	}
	apply("old", "")
	set([]string{"old=" + image + ":1.1.0"}, image+":1.1.0")
	apply("api", "")
	written := []string{"api=" + image + ":1.2.0", "api=" + image + ":1.2.0"}
	if updater := testenv.RealUpdater(t); updater != nil && !updater.Controller {
		updater.MustCycle(t, ns, registry.RegistriesConf())
		expectEqual(t, "the updater's entries", strings.Join(written, " "), kustomizeEntries(t, ns, "shop"))
		written = nil
	}
	set(written, image+":1.1.0", image+":1.2.0")

	apply("api", `pin = "1.1.0"`)
	expectEqual(t, "the entries", "api="+image+":1.1.0", kustomizeEntries(t, ns, "shop"))
	w.NoChanges(t)
}

func TestAStartingValueThatIsWrittenIsNotCalledIgnored(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, "check_registries = \"never\"\ncheck_git = \"never\"\nchecks = \"warn\"")
	ownName := kustomizeAlias("api", "acme/app", `constraint = "1.x"`)
	w.Config(t, minimal("shop", "kustomize {}", "image_updater {\n"+ownName+"}"))
	w.Apply(t)
	ns.Update(t, "Application", "shop", func(app object.Object) {
		app.Ensure("spec", "source", "kustomize").SetStrings("images", []string{"acme/app=acme/app:1.1.0"})
	})
	w.Config(t, minimal("shop", `kustomize { images = ["web=acme/app:2.0.0"] }`,
		"image_updater {\n"+ownName+kustomizeAlias("web", "web", `constraint = "2.x"`)+"}"))
	w.Apply(t).Refute(t, "starting-value-ignored")
	expectInSpec(t, ns, "shop", "web=acme/app:2.0.0")
}

func TestAStartingValueForASecondAliasOfAnImageUpdaterIsWritten(t *testing.T) {
	t.Parallel()
	for _, deployed := range []string{"acme/app=acme/app:1.1.0", "acme/app:1.1.0"} {
		ns := sharedUpdaterCluster(t).Namespace(t)
		w := ns.Workspace(t)
		w.Provider(t, "check_registries = \"never\"\ncheck_git = \"never\"\nchecks = \"warn\"")
		aliases := strings.Replace(annotationsUpdater, "use_annotations = true",
			kustomizeAlias("api", "acme/app", "")+kustomizeAlias("web", "web", ""), 1)
		w.Config(t, minimal("shop", "kustomize {}", "")+aliases)
		w.Apply(t)
		ns.Update(t, "Application", "shop", func(app object.Object) {
			app.Ensure("spec", "source", "kustomize").SetStrings("images", []string{deployed})
		})
		w.Config(t, minimal("shop", `kustomize { images = ["web=acme/app:2.0.0"] }`, "")+aliases)
		w.Apply(t).Refute(t, "starting-value-ignored")
		expectEqual(t, "the entries", "acme/app=acme/app:1.1.0 web=acme/app:2.0.0", kustomizeEntries(t, ns, "shop"))
	}
}

// Updater 1.3 writes a new alias's tag over any entry of the repository that has no name in front.
func TestASecondAliasDoesNotCostTheFirstItsTag(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/app", "1.1.0", "2.0.0", "2.1.0")
	ns.DeclareUpdater(t, "1.3.0", registry.RegistriesConf())
	w := quietWorkspace(t, ns)
	apply := func(images string) {
		w.Config(t, minimal("shop", `kustomize { name_prefix = "a-" }`, "image_updater {\n"+strings.ReplaceAll(images, "acme/app", image)+"}")+annotationsUpdater)
		w.Apply(t)
	}
	apply(kustomizeAlias("api", "", `allow_tags = "^1[.]"`))
	ns.Update(t, "Application", "shop", func(app object.Object) {
		app.Ensure("spec", "source", "kustomize").SetStrings("images", []string{image + ":1.1.0"})
		app.Ensure("status", "summary").SetStrings("images", []string{image + ":1.1.0", image + ":2.0.0"})
		app.Child("status").SetString("sourceType", "Kustomize")
	})

	apply(kustomizeAlias("api", "acme/app", `allow_tags = "^1[.]"`) + kustomizeAlias("web", "web", `allow_tags = "^2[.]"`))
	want := image + "=" + image + ":1.1.0"
	if updater := testenv.RealUpdater(t); updater != nil && updater.Controller {
		updater.MustCycle(t, ns, registry.RegistriesConf())
		want += " web=" + image + ":2.1.0"
	}
	w.NoChanges(t)
	expectEqual(t, "the entries", want, kustomizeEntries(t, ns, "shop"))
}

func TestAStartingValueThatTheProviderRespelledIsNoDrift(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, `checks = "off"`)
	const start = `kustomize { images = ["acme/app:1.0.0"] }`
	w.Config(t, minimal("shop", start, "image_updater {\n"+kustomizeAlias("api", "acme/app", "")+kustomizeAlias("web", "web", "")+"}"))
	w.Apply(t)
	expectEqual(t, "the entries", "acme/app=acme/app:1.0.0", kustomizeEntries(t, ns, "shop"))
	w.Config(t, minimal("shop", start, ""))
	w.Apply(t)
	w.NoChanges(t)
}
