package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const dynamicImages = `
resource "argoimage_application" "app" {
  name = "api"
  source {
    repo_url = "https://git.invalid/deploy.git"
    path     = "api"
    helm { release_name = "api" }
  }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    dynamic "image" {
      for_each = { web = "~1", worker = %q }
      content {
        alias      = image.key
        name       = "registry.invalid/acme/${image.key}"
        constraint = image.value
        helm {
          image_name = "images.${image.key}"
          image_tag  = "images.tag"
        }
      }
    }
    write_back {
      method      = "git"
      credentials = "secret:git"
      push_branch = "a #b"
    }
  }
}`

func TestFindingsInADynamicBlockNameTheImageAndTheArgument(t *testing.T) {
	t.Parallel()
	_, w := checkedWorkspace(t, "0.18.0", "")
	w.Config(t, fmt.Sprintf(dynamicImages, "latest"))
	w.Fails(t, "plan", `Argument: image_updater[0].image[1].constraint, for the image "worker"`, "guides/checks.md#constraint-invalid")

	w.Config(t, fmt.Sprintf(dynamicImages, "1.4.2"))
	plan := w.Try(t, "plan")
	plan.Expect(t, "1 to add", "guides/checks.md#constraint-pins-version", "tracking one of them is enough",
		`Argument: image_updater[0].image[1].constraint, for the image "worker"`,
		`Argument: image_updater[0].image[1].helm[0].image_tag, for the image "worker"`)
	// Outside the dynamic block, the CLI still shows the line.
	expectOnLine(t, plan, "git-branch-invalid", `push_branch = "a #b"`)
}

func TestBrokenEntriesAndUpdatersImportWithFindings(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", `registries:
- {name: broken, prefix: a.invalid, api_url: "https://a.invalid", credentials: "secret:argocd/login"}
- {name: address, prefix: c.invalid, api_url: "ftp://c.invalid"}
- {name: spaced, prefix: "d .invalid", api_url: "https://d.invalid"}
- {name: first, prefix: b.invalid, api_url: "https://b.invalid", credentials: "env:FIRST"}
- {name: last, prefix: b.invalid, api_url: "https://b.invalid", credentials: "env:LAST"}
`)
	ns.Create(t, `
kind: ImageUpdater
metadata: {name: all}
spec:
  writeBackConfig: {method: git}
  applicationRefs: [{namePattern: "*", useAnnotations: true}]`)
	w := ns.Workspace(t)
	w.Config(t, importsByAddress(map[string]string{
		"argoimage_registry.broken": "a.invalid", "argoimage_registry.twice": "b.invalid", "argoimage_updater.all": ns.Name + "/all",
		"argoimage_registry.address": "c.invalid", "argoimage_registry.spaced": "d .invalid",
	}))
	applyGeneratedImports(t, w)
	w.Try(t, "plan").Expect(t, "credentials-ref-invalid", "registry-prefix-duplicate", "The last entry wins", "cr-settings-ignored")

	w.Write(t, "generated.tf", strings.Replace(w.Read(t, "generated.tf"), "secret:argocd/login", "secret:argocd/other", 1))
	w.Fails(t, "plan", "Invalid credentials")
}

func TestNewestBuildSeesTheDateOfAFilteredRunningTag(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	for _, tag := range []string{"fix-0", "rel-1", "rel-2", "fix-3"} {
		registry.Push(t, "acme/api", tag)
	}
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", registry.RegistriesConf())
	for _, tag := range []string{"fix-0", "fix-3"} {
		ns.Create(t, fmt.Sprintf(`
kind: Application
metadata:
  name: %[1]s
  annotations:
    argocd-image-updater.argoproj.io/image-list: app=%[2]s/acme/api
    argocd-image-updater.argoproj.io/update-strategy: newest-build
    argocd-image-updater.argoproj.io/allow-tags: regexp:^rel-
spec: {project: default, destination: {}, source: {repoURL: "http://%[2]s/deploy.git", path: api, kustomize: {namespace: api}}}
status: {summary: {images: ["%[2]s/acme/api:%[1]s"]}}`, tag, registry.Host))
	}
	w := ns.Workspace(t)
	w.Config(t, `
data "argoimage_applications" "all" {}
output "rolled_back" {
  value = flatten([for app in data.argoimage_applications.all.applications : [
    for finding in app.findings : "${app.name} ${finding.docs}" if finding.code == "downgrade"
  ]])
}`)
	w.Apply(t)
	var rolledBack []string
	w.Output(t, "rolled_back", &rolledBack)
	if want := []string{"fix-3 guides/checks.md#downgrade"}; !slices.Equal(rolledBack, want) {
		t.Errorf("got %q, want %q", rolledBack, want)
	}
}
