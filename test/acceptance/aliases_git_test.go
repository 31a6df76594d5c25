package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const shopOverrideFile = "shop/.argocd-source-shop.yaml"

// twoAliasesInGit is an Application whose Pods run two tags of one repository. No Argo CD runs.
func twoAliasesInGit(t *testing.T, image, registriesConf string, files testenv.Files) (s *crashingShop, configure func(images, target string)) {
	t.Helper()
	gitea := testenv.SharedGitea(t)
	s = &crashingShop{repository: gitea.NewRepository(t, files), ns: sharedUpdaterCluster(t).Namespace(t)}
	s.ns.DeclareUpdater(t, "1.3.0", registriesConf)
	s.w = s.ns.Workspace(t)
	s.w.Provider(t, onlyGit)
	gitea.Trust(t, s.ns)
	s.ns.Create(t, fmt.Sprintf("{kind: Secret, metadata: {name: git}, stringData: {username: %s, password: %s}}",
		testenv.GiteaUser, testenv.GiteaPassword))
	return s, func(images, target string) {
		wiring := fmt.Sprintf("%s\nwrite_back {\nmethod = \"git\"\nbranch = \"main\"\ncredentials = \"secret:%s/git\"\n%s\n}\n",
			strings.ReplaceAll(images, "acme/app", image), s.ns.Name, target)
		own, updater := "image_updater {\n"+wiring+"}", annotationsUpdater
		if s.inUpdater {
			own, updater = "", strings.Replace(annotationsUpdater, "use_annotations = true", wiring, 1)
		}
		s.w.Config(t, deployed("shop", s.repository.URL, "shop", s.ns, `kustomize { name_prefix = "a-" }`, automatedSync+own)+updater)
	}
}

func (s *crashingShop) podsRun(t *testing.T, images ...string) {
	t.Helper()
	s.ns.Update(t, "Application", "shop", func(app object.Object) {
		app.Ensure("status", "summary").SetStrings("images", images)
		app.Child("status").SetString("sourceType", "Kustomize")
		app.Ensure("status", "sync").SetString("status", "Synced")
		app.Ensure("status", "health").SetString("status", "Healthy")
	})
}

func shopWith(apiName, kustomization, overrides string) testenv.Files {
	files := testenv.Files{
		"shop/api.yaml":           testenv.KustomizeApp("api", apiName)["api/deployment.yaml"],
		"shop/web.yaml":           testenv.KustomizeApp("web", "web")["web/deployment.yaml"],
		"shop/kustomization.yaml": "resources: [api.yaml, web.yaml]\n" + kustomization,
	}
	if overrides != "" {
		files[shopOverrideFile] = overrides
	}
	return files
}

func TestTwoAliasesInAnOverrideFileAreNamedAndTheAdviceKeepsThemApart(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/app", "1.1.0", "2.6.0", "2.7.0")
	s, configure := twoAliasesInGit(t, image, registry.RegistriesConf(), shopWith("api",
		fmt.Sprintf("images:\n- {name: api, newName: %[1]q, newTag: 1.1.0}\n- {name: web, newName: %[1]q, newTag: 2.6.0}\n", image), ""))
	images := kustomizeAlias("api", "api", `allow_tags = "regexp:^1[.]"`) + kustomizeAlias("web", "web", `allow_tags = "regexp:^2[.]"`)
	const advice = `target = "kustomization"`
	configure(images, "")
	s.w.Plan(t).Expect(t, "kustomize-entry-collision", advice)

	configure(images, advice)
	s.w.Apply(t)
	s.podsRun(t, image+":1.1.0", image+":2.6.0")
	s.w.NoChanges(t).Refute(t, "Warning")
	if updater := testenv.RealUpdater(t); updater != nil && updater.Controller {
		updater.MustCycle(t, s.ns, registry.RegistriesConf())
		var tags []string
		for _, entry := range testenv.ParseYAML(t, s.committed(t, "shop/kustomization.yaml"))[0].Children("images") {
			tags = append(tags, entry.GetString("name")+" "+entry.GetString("newTag"))
		}
		expectEqual(t, "the committed tags", "api 1.1.0, web 2.7.0", strings.Join(tags, ", "))
	}
}

func TestAnUntrackedEntryThatTheUpdaterWouldEditInAnOverrideFileIsNamed(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/app", "1.0.0", "1.1.0", "1.2.0")
	api, web := "api="+image+":1.1.0", "web="+image+":1.0.0"
	for name, c := range map[string]struct {
		inFile []string
		named  bool
		// committed is what the updater makes of the file.
		committed []string
	}{
		"before the image's own": {[]string{web, api}, true, []string{"api=" + image + ":1.2.0", api}},
		"after the image's own":  {[]string{api, web}, false, []string{"api=" + image + ":1.2.0", web}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, configure := twoAliasesInGit(t, image, registry.RegistriesConf(),
				shopWith("api", "", "kustomize:\n  images:\n  - "+strings.Join(c.inFile, "\n  - ")+"\n"))
			configure(kustomizeAlias("api", "api", ""), "")
			if applied := s.w.Apply(t); c.named {
				applied.Expect(t, "kustomize-entry-collision", web)
			} else {
				applied.Refute(t, "kustomize-entry-collision")
			}
			if updater := testenv.RealUpdater(t); updater != nil && updater.Controller {
				s.podsRun(t, image+":1.0.0", image+":1.1.0")
				updater.MustCycle(t, s.ns, registry.RegistriesConf())
				file := testenv.ParseYAML(t, s.committed(t, shopOverrideFile))[0]
				expectEqual(t, "the committed entries", c.committed, file.Child("kustomize").GetStrings("images"))
			}
		})
	}
}

func TestAPinOfOneOfTwoAliasesIsCommitted(t *testing.T) {
	t.Parallel()
	const toKustomization, inKustomization = `target = "kustomization"`, "images:\n- name: web\n  newName: " + gitImage + "\n  newTag: 2.7.0\n"
	const inOverrides = "kustomize:\n  images:\n  - web=" + gitImage + ":2.7.0\n"
	for name, c := range map[string]struct {
		imageName, pin, target, want string
		inUpdater                    bool
	}{
		"kustomization":                    {"api", "2.7.0", toKustomization, "- name: api", false},
		"kustomization, ImageUpdater":      {"api", "2.7.0", toKustomization, "- name: api", true},
		"kustomization, repository's name": {gitImage, "2.7.0", toKustomization, "- name: " + gitImage, false},
		"override file":                    {"api", "1.0.0", "", "api=" + gitImage + ":1.0.0", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files, file, kept := shopWith(c.imageName, inKustomization, ""), "shop/kustomization.yaml", inKustomization
			if c.target == "" {
				files, file, kept = shopWith(c.imageName, "", inOverrides), shopOverrideFile, inOverrides
			}
			s, configure := twoAliasesInGit(t, gitImage, "", files)
			s.inUpdater = c.inUpdater
			web := kustomizeAlias("web", "web", `constraint = "2.x"`)
			configure(kustomizeAlias("api", c.imageName, "")+web, c.target)
			s.w.Apply(t)
			s.podsRun(t, gitImage+":1.1.0", gitImage+":2.7.0")
			configure(kustomizeAlias("api", c.imageName, fmt.Sprintf("paused = true\npin = %q", c.pin))+web, c.target)
			s.w.Apply(t)
			if got := s.committed(t, file); !strings.Contains(got, c.want) || !strings.Contains(got, kept) {
				t.Errorf("the apply has succeeded, and git has\n%s", got)
			}
		})
	}
}
