package acceptance

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const updaterFinalizer = "resources-finalizer.argocd-image-updater.argoproj.io"

func expectUpdaterPart(t *testing.T, got object.Object, want string) {
	t.Helper()
	expectEqual(t, "the stored ImageUpdater differs", testenv.ParseYAML(t, want)[0], got)
}

// Each CRD is installed, or replaces the one before it, in the apply that creates the resource.
func TestUpdaterOnEachCRD(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, "")
	ns := cluster.Namespace(t)
	const config = `
resource "terraform_data" "crd" {
  triggers_replace = filesha256("crd.yaml")
  provisioner "local-exec" {
    command = "'%s' --kubeconfig '%s' apply --server-side --force-conflicts -f crd.yaml"
  }
}
resource "argoimage_updater" "test" {
  depends_on = [terraform_data.crd]
  name       = "test"
  strategy   = %q
  application_ref {
    name_pattern = "api"
    image {
      alias = "api"
      name  = "ghcr.io/acme/api"
      helm {
        image_name = "image.name"
        image_tag  = "api.tag"
      }
    }
    image {
      name = "ghcr.io/acme/job"
      helm { image_spec = "job.image" }
    }
  }
  %s
}`
	// What each version adds, and the attribute that one before it refuses.
	features := []struct{ since, attribute, block string }{
		{"1.1.0", "use_annotations", "application_ref {\nname_pattern = \"*\"\nuse_annotations = true\n}\n"},
		{"1.2.2", "pull_request", "write_back {\nmethod = \"git\"\npull_request = \"gitlab\"\n}\n"},
		{"1.3.0", "verification", "verification { enabled = false }\n"},
		{"1.3.0", "plugin", "application_ref {\nname_pattern = \"web\"\nimage {\nname = \"nginx\"\nplugin { image_spec = \"IMAGE\" }\n}\n}\n"},
	}
	for _, version := range []string{"1.0.2", "1.1.0", "1.1.3", "1.2.2", "1.3.0", "minimal"} {
		t.Run(version, func(t *testing.T) {
			w, crd := ns.Workspace(t), testenv.MinimalUpdaterCRD
			if version != "minimal" {
				crd = testenv.UpdaterCRD(t, version)
			}
			w.Write(t, "crd.yaml", crd)
			w.Provider(t, `check_registries = "never"`)
			configure := func(strategy, blocks string) {
				w.Config(t, fmt.Sprintf(config, testenv.Kubectl.Path(t), cluster.Admin.Kubeconfig, strategy, blocks))
			}
			var served, all string
			var refused []string
			for _, feature := range features {
				all += feature.block
				if feature.since <= version {
					served += feature.block
				} else {
					refused = append(refused, feature.attribute)
				}
			}
			configure("alphabetical", served)
			w.Apply(t)
			got, required := ns.Get(t, "ImageUpdater", "test").Child("spec").GetString("namespace"), version <= "1.1.0"
			if (got == ns.Name) != required {
				t.Errorf("spec.namespace = %q, and required = %v", got, required)
			}
			if len(refused) > 0 {
				configure("newest-build", all)
				// The plan only warns, since it cannot tell whether the apply upgrades the CRD.
				said := w.Try(t, "apply").Diagnostics
				for _, severity := range []string{"warning", "error"} {
					for _, name := range refused {
						if !slices.ContainsFunc(said, func(d testenv.Diagnostic) bool {
							return d.Severity == severity && strings.Contains(d.Summary, "field-pruned") &&
								strings.Contains(d.Detail, name) && strings.Contains(d.Snippet.Code, name)
						}) {
							t.Errorf("no %s points at %s in %v", severity, name, said)
						}
					}
				}
			}
			configure("newest-build", served)
			if changes := w.Apply(t).Changes; changes["argoimage_updater.test"] != "update" {
				t.Errorf("changes = %v, want an update", changes)
			}
			settings := ns.Get(t, "ImageUpdater", "test").Child("spec", "commonUpdateSettings")
			expectEqual(t, "updateStrategy", "newest-build", settings.GetString("updateStrategy"))

			w.NoChanges(t)
			importUpdaters(t, ns.Workspace(t), ns)
			w.Destroy(t)
			if ns.Find(t, "ImageUpdater", "test") != nil {
				t.Error("it outlives destroy")
			}
		})
	}
}

// importUpdaters imports every ImageUpdater of a namespace with generated configuration, which must change nothing.
func importUpdaters(t *testing.T, w *testenv.Workspace, ns testenv.Namespace) {
	t.Helper()
	w.Provider(t, `check_registries = "never"`)
	var imports strings.Builder
	for _, o := range ns.List(t, "ImageUpdater") {
		imports.WriteString(importBlock("argoimage_updater."+o.Ref().Name, o.Ref().String()))
	}
	w.Write(t, "imports.tf", imports.String())
	plan := w.Plan(t, "-generate-config-out=generated.tf")
	for address, action := range plan.Changes {
		if action != "import" {
			t.Fatalf("%s plans %s:\n%s", address, action, plan.Show(t))
		}
	}
}

const brokenUpdaters = `
kind: ImageUpdater
metadata: {name: broken}
spec:
  commonUpdateSettings: {updateStrategy: "digest ", allowTags: "^v", ignoreTags: [dev]}
  writeBackConfig: {method: argocd, gitConfig: {branch: main}}
  imagesVerification: {cosignKey: {secretName: cosign, key: cosign.pub}}
  applicationRefs:
    - {namePattern: "a[", images: [{alias: a, imageName: "https://ghcr.io/a"}]}
    - {namePattern: "*", useAnnotations: true, labelSelectors: {}, images: [{alias: a, imageName: nginx}]}
    - namePattern: b
      labelSelectors: {matchLabels: {empty: ""}}
      images:
        - {alias: a, imageName: "ghcr.io/a:>=1, <2", commonUpdateSettings: {ignoreTags: [], allowTags: "regexp:^${v}%{"}, manifestTargets: {helm: {}}}
        - {alias: b, imageName: "ghcr.io/b:latest"}
        - {alias: c, imageName: ghcr.io/c, manifestTargets: {plugin: {name: NAME, tag: TAG}}, imagesVerification: {enabled: false}}
---
kind: ImageUpdater
metadata: {name: bare, finalizers: [` + updaterFinalizer + `]}
`

func TestUpdaterImportsAnything(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	files, _ := filepath.Glob("../../internal/model/imageupdater/testdata/*.yaml")
	for _, file := range files {
		ns.Create(t, testenv.ReadFile(t, file))
	}
	ns.Create(t, brokenUpdaters)
	before := ns.List(t, "ImageUpdater")
	if len(before) != len(files)+2 || len(files) == 0 {
		t.Fatalf("%d ImageUpdaters from %d files", len(before), len(files))
	}

	w := ns.Workspace(t)
	importUpdaters(t, w, ns)
	w.Apply(t)
	w.NoChanges(t)
	generated := w.Read(t, "generated.tf")
	if got := len(regexp.MustCompile(`raw_spec += jsonencode`).FindAllString(generated, -1)); got != 2 {
		t.Errorf("%d resources need raw_spec, want only the two broken ones:\n%s", got, generated)
	}

	// A write that touches the spec of each, or its metadata, must lose nothing else.
	generated = regexp.MustCompile(`(?m)^  annotations += \{\}`).ReplaceAllString(generated, `  annotations = { edited = "yes" }`)
	w.Write(t, "generated.tf", strings.ReplaceAll(generated, "ghcr.io/", "quay.io/"))
	w.Apply(t)
	w.NoChanges(t)
	respelt := strings.NewReplacer("ghcr.io/", "quay.io/", ", <", " <")
	moved := cmp.Comparer(func(a, b string) bool { return respelt.Replace(a) == respelt.Replace(b) })
	for i, after := range ns.List(t, "ImageUpdater") {
		if after.Child("metadata").GetString("resourceVersion") == before[i].Child("metadata").GetString("resourceVersion") {
			t.Errorf("%s was not written", after.Ref())
		}
		if diff := cmp.Diff(before[i]["spec"], after["spec"], moved); diff != "" {
			t.Errorf("%s (-before +after):\n%s", after.Ref(), diff)
		}
	}
}

func TestUpdaterLifecycle(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	w := ns.Workspace(t)
	// It needs no right outside its namespace, not even to read the CRD.
	w.User = ns.LimitedUser(t, `[{apiGroups: [argocd-image-updater.argoproj.io], resources: [imageupdaters], verbs: [get, create, update, delete]},
  {apiGroups: [apps], resources: [deployments], verbs: [list]}]`)
	w.Provider(t, `check_registries = "never"`)
	configure := func(strategy, image string) {
		w.Config(t, fmt.Sprintf(`
resource "argoimage_updater" "shop" {
  name         = "shop"
  labels       = { team = "retail" }
  strategy     = %q
  force_update = true
  ignore_tags  = ["*-rc*"]
  write_back {
    method      = "git"
    credentials = "secret:%s/git"
  }
  application_ref {
    name_pattern = "shop-*"
    match_labels = { env = "prod" }
    write_back { target = "kustomization" }
    image {
      name       = "ghcr.io/acme/shop"
      allow_tags = "^main-"
      %s
    }
  }
  timeouts { delete = "1s" }
}`, strategy, ns.Name, image))
	}
	ref := func(o object.Object) object.Object { return o.Child("spec").Children("applicationRefs")[0] }
	settings := func(o object.Object) object.Object { return ref(o).Children("images")[0].Child("commonUpdateSettings") }
	get := func() object.Object { return ns.Get(t, "ImageUpdater", "shop") }

	configure("latest", "ignore_tags = []")
	w.Apply(t).Expect(t, "empty-list-dropped")
	expectUpdaterPart(t, settings(get()), `{updateStrategy: newest-build, forceUpdate: true, allowTags: "regexp:^main-", ignoreTags: []}`)
	expectUpdaterPart(t, ref(get()).Child("writeBackConfig"),
		fmt.Sprintf(`{method: "git:secret:%s/git", gitConfig: {writeBackTarget: kustomization}}`, ns.Name))

	// The updater's first write, and a label of another tool.
	ns.Update(t, "ImageUpdater", "shop", func(o object.Object) {
		theirs := object.Metadata{Labels: map[string]string{"theirs": "yes"}, Finalizers: []string{updaterFinalizer}}
		o.MergeMetadata(object.Metadata{}, theirs)
		delete(settings(o), "ignoreTags")
	})
	w.Provider(t, `check_registries = "never"`+"\n"+`checks = "error"`)
	w.Fails(t, "plan", "empty-list-dropped")
	w.Provider(t, `check_registries = "never"`)
	w.Config(t, strings.Replace(w.Read(t, "main.tf"), "timeouts", `ignore_checks = ["empty-list-dropped"]`+"\ntimeouts", 1))
	expectNoWrites(t, w, func() { w.Apply(t).Refute(t, "empty-list-dropped") })
	w.NoChanges(t)

	// A hand edit is drift even if no argument could say it, and one made after the plan is kept.
	ns.Update(t, "ImageUpdater", "shop", func(o object.Object) { settings(o).SetString("allowTags", "^main-") })
	configure("alphabetical", "")
	plan := w.Plan(t)
	ns.Update(t, "ImageUpdater", "shop", func(o object.Object) { settings(o).SetString("pullSecret", "env:LOGIN") })
	w.Apply(t, plan.File)
	expectUpdaterPart(t, settings(get()), `{updateStrategy: alphabetical, forceUpdate: true, allowTags: "regexp:^main-", pullSecret: "env:LOGIN"}`)

	configure("alphabetical", `pin = "1.0-rc1"`)
	w.Apply(t)
	expectUpdaterPart(t, settings(get()), `{updateStrategy: alphabetical, forceUpdate: true, allowTags: 'regexp:^1\.0-rc1$', ignoreTags: [""]}`)
	meta := get().Metadata()
	if meta.Labels["theirs"] != "yes" || meta.Labels["team"] != "retail" || !slices.Contains(meta.Finalizers, updaterFinalizer) {
		t.Errorf("metadata = %+v", meta)
	}

	other := ns.Workspace(t)
	other.Config(t, w.Read(t, "main.tf"))
	other.Provider(t, `checks = "off"`)
	other.Fails(t, "apply", "exists already", fmt.Sprintf(`id = "%s/shop"`, ns.Name))

	// With no updater, destroy gives up, and the command that it prints frees the object.
	failure := w.Try(t, "destroy")
	failure.Expect(t, "Cannot delete ImageUpdater", updaterFinalizer, "has no Deployment")
	command := regexp.MustCompile(`kubectl (.*) '(.*)'`).FindStringSubmatch(failure.Diagnostics[len(failure.Diagnostics)-1].Detail)
	if command == nil {
		t.Fatalf("no command in %s", failure)
	}
	testenv.Output(t, exec.Command(testenv.Kubectl.Path(t),
		append(strings.Fields(command[1]), command[2], "--kubeconfig", ns.Cluster.Admin.Kubeconfig)...))
	if changes := w.Plan(t).Changes; changes["argoimage_updater.shop"] != "create" {
		t.Errorf("changes = %v, want it created again", changes)
	}
}

func TestUpdaterValidation(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t)
	w.Config(t, `
variable "on" { default = true }
variable "images" { default = ["nginx"] }

resource "argoimage_updater" "unknowns" {
  name = "unknowns"
  dynamic "write_back" {
    for_each = var.images
    content { method = "git" }
  }
  application_ref {
    name_pattern    = "a"
    use_annotations = var.on
  }
  application_ref {
    name_pattern = "b"
    write_back { branch = "main" }
    verification { enabled = !var.on }
    dynamic "image" {
      for_each = var.images
      content { name = image.value }
    }
  }
}

resource "argoimage_updater" "wrong" {
  name = "wrong"
  write_back {
    method       = "git"
    pull_request = "githb"
  }
  application_ref {
    name_pattern    = "^api$"
    use_annotations = true
    strategy        = "digest"
  }
  application_ref {
    name_pattern = "web"
    image { name = "nginx" }
    image {
      name = "redis"
      verification {
        cosign_key {
          secret_name = "keys/cosign"
          key         = "cosign.pub"
        }
      }
    }
  }
}`)
	var got []string
	for _, d := range w.Try(t, "validate").Diagnostics {
		got = append(got, regexp.MustCompile(`\(.*\)`).FindString(d.Summary)+" "+strings.Join(strings.Fields(d.Snippet.Code), " "))
	}
	slices.Sort(got)
	if diff := cmp.Diff([]string{
		`(cr-settings-ignored) strategy = "digest"`, `(method-invalid) pull_request = "githb"`,
		`(selector-invalid) name_pattern = "^api$"`, `(verification-invalid) secret_name = "keys/cosign"`,
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
