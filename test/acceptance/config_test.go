package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// This file builds the configuration that tests of several topics share.

const updaterKey = "argocd-image-updater.argoproj.io/"

const serviceImage = "registry.invalid/acme/app"

const (
	missingRepository = "file:///no/such/repository.git"
	automatedSync     = "sync_policy {\n automated {}\n}\n"
	pausedSync        = "sync_policy {\n automated { enabled = false }\n}\n"

	// namesakesIgnored is the provider's setting for a shared cluster, where other tests' Applications have the same names.
	namesakesIgnored = `ignore_checks = ["app-name-ambiguous"]`
)

const pullCredentials = `
resource "argoimage_registry_credentials" "pull" {
  name     = "pull"
  registry = "registry.invalid"
  username = "bot"
  password = "secret"
}
`

// The ImageUpdater that makes updater 1.x read the annotations of every Application, as a resource and as a manifest.
const (
	annotationsUpdater = `
resource "argoimage_updater" "all" {
  name = "all"
  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
}
`
	annotationsUpdaterYAML = `
kind: ImageUpdater
metadata: {name: all}
spec: {applicationRefs: [{namePattern: "*", useAnnotations: true}]}`
)

// An applicationConfig is an argoimage_application with one source.
type applicationConfig struct {
	// label is the resource's name, and name the Application's.
	label, name      string
	repository, path string
	// source, destination and top are more arguments for those blocks and for the resource.
	source, destination, top string
}

func (c applicationConfig) String() string {
	return fmt.Sprintf(`
resource "argoimage_application" %q {
  name = %q
  source {
    repo_url = %q
    path     = %q
    %s
  }
  destination {
    %s
  }
  %s
}
`, c.label, c.name, c.repository, c.path, c.source, c.destination, c.top)
}

// minimal returns argoimage_application.app, with more in its source and at its top.
func minimal(name, source, top string) string { return labelled("app", name, source, top) }

// labelled is minimal with another name for the resource.
func labelled(label, name, source, top string) string {
	return applicationConfig{
		label: label, name: name, repository: "https://git.invalid/deploy.git", path: "app",
		source: source, destination: fmt.Sprintf("server = %q", testenv.InCluster), top: top,
	}.String()
}

// deployed returns an Application that a real Argo CD may act on, with more in its source and at its top.
func deployed(name, repository, path string, ns testenv.Namespace, source, top string) string {
	return applicationConfig{
		label: name, name: name, repository: repository, path: path,
		source: source, destination: fmt.Sprintf("server = %q\nnamespace = %q", testenv.InCluster, ns.Name), top: top,
	}.String()
}

// destinedFor returns an Application with these arguments in its destination, and more at its top.
func destinedFor(name, repository, destination, top string) string {
	return applicationConfig{label: name, name: name, repository: repository, path: "app", destination: destination, top: top}.String()
}

// tracking returns a Helm Application whose image has a constraint.
func tracking(name, image, constraint string) string {
	return labelled(name, name, "helm {}", wiringBlock(image, fmt.Sprintf("constraint = %q", constraint)))
}

// wired returns argoimage_application.app with one Helm image, and more in its source, its image_updater and its top.
func wired(source, wiring, top string) string {
	return minimal("api", "helm {\nrelease_name = \"api\"\n"+source+"\n}", `
  image_updater {
    image {
      alias      = "app"
      name       = "registry.invalid/acme/api"
      constraint = "1.x"
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
    `+wiring+"\n}\n"+top)
}

// sourceBlocks has the sources of each kind of Application. The updater writes to the last one.
var sourceBlocks = map[string]string{
	"helm":      sourceBlock("api", "helm {\nrelease_name = \"api\"\n}"),
	"kustomize": sourceBlock("web", "kustomize {\nname_prefix = \"web-\"\n}"),
	"multi":     valuesSourceBlock + sourceBlock("shop", "helm {}"),
}

const valuesSourceBlock = "source {\nrepo_url = \"https://git.invalid/values.git\"\nref = \"values\"\n}\n"

func sourceBlock(path, tool string) string {
	return fmt.Sprintf("source {\nrepo_url = \"https://git.invalid/deploy.git\"\npath = %q\n%s\n}\n", path, tool)
}

// wiringBlock returns an image_updater block with one image, whose alias is app.
func wiringBlock(image, arguments string) string {
	return fmt.Sprintf("image_updater {\nimage {\nalias = \"app\"\nname = %q\n%s\n}\n}\n", image, arguments)
}

// applicationBlock returns an Application of one of the kinds in sourceBlocks. The arguments have to name it.
func applicationBlock(label, kind string, arguments ...string) string {
	return fmt.Sprintf("resource \"argoimage_application\" %q {\n%s\n%sdestination {\nserver = %q\nnamespace = \"shop\"\n}\n}\n",
		label, strings.Join(arguments, "\n"), sourceBlocks[kind], testenv.InCluster)
}

// updaterBlock returns an ImageUpdater that tracks serviceImage in every Application.
func updaterBlock(arguments string) string {
	return fmt.Sprintf("resource \"argoimage_updater\" \"all\" {\nname = \"all\"\n%s\napplication_ref {\nname_pattern = \"*\"\n"+
		"image {\nalias = \"app\"\nname = %q\n}\n}\n}\n", arguments, serviceImage)
}

func importBlock(address, id string) string {
	return fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", address, id)
}

// importApplications imports each Application into a resource of the same name.
func importApplications(names ...string) string {
	var blocks strings.Builder
	for _, name := range names {
		blocks.WriteString(importBlock("argoimage_application."+name, name))
	}
	return blocks.String()
}

// importsByAddress takes the id of each address.
func importsByAddress(ids map[string]string) string {
	var blocks strings.Builder
	for address, id := range ids {
		blocks.WriteString(importBlock(address, id))
	}
	return blocks.String()
}

// writeProvider writes the provider's block.
func writeProvider(t *testing.T, w *testenv.Workspace, ns testenv.Namespace, arguments, blocks string) {
	t.Helper()
	w.Write(t, "provider.tf", fmt.Sprintf("provider \"argoimage\" {\n namespace = %q\n %s\n %s\n}\n", ns.Name, arguments, blocks))
}

// useOtherProviders lets a workspace move resources from providers such as "hashicorp/kubernetes".
// The CLI wants their programs, but asks them nothing about a resource that moves, so this provider's will do.
func useOtherProviders(t *testing.T, w *testenv.Workspace, sources ...string) {
	t.Helper()
	program := filepath.Join(testenv.ProviderDir(t), "terraform-provider-argoimage")
	dirs := map[string]string{"argoimage/argoimage": testenv.ProviderDir(t)}
	for _, source := range sources {
		dirs[source] = t.TempDir()
		testenv.Must(t, os.Symlink(program, filepath.Join(dirs[source], "terraform-provider-"+filepath.Base(source))))
	}
	w.UseProviders(t, dirs)
}

// providerHost returns the host under which a workspace's CLI records a provider in the state.
func providerHost(w *testenv.Workspace) string {
	if w.CLI == testenv.Terraform {
		return "registry.terraform.io"
	}
	return "registry.opentofu.org"
}
