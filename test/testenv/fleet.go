package testenv

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Fleet is a number of services, each a Helm chart that is wired to one image.
type Fleet struct {
	Size int
	// Greeting is the value of a Helm parameter that the configuration owns.
	Greeting string
	// Image has the tags 1.0.0, which the chart runs, and 1.1.0. Path is the chart's directory.
	// In both, ownName stands for the name of the service.
	Image, Path string
	// RepositoryURL is where the Applications find the Repository.
	RepositoryURL string
	// Login, unless it is empty, is the YAML of the Secret with which Argo CD reads the Repository.
	Login      string
	Registry   *Registry
	Repository *Repository
}

const ownName = "NAME"

// NewFleet starts the registry and makes the repository of a fleet whose services share one chart and one image.
func NewFleet(t T, size int) *Fleet {
	t.Helper()
	f := &Fleet{Size: size, Greeting: "hello", Registry: StartRegistry(t, RegistryOptions{})}
	f.Image = f.Registry.Push(t, "acme/service", "1.0.0", "1.1.0")
	f.Repository = NewRepository(t, HelmChart("service", f.Image+":1.0.0"))
	f.Path, f.RepositoryURL = "service", f.Repository.URL
	return f
}

// NewDistinctFleet is NewFleet for services that each have an image of their own, and a chart in a private repository.
func NewDistinctFleet(t T, size int) *Fleet {
	t.Helper()
	f := &Fleet{Size: size, Greeting: "hello", Registry: StartRegistry(t, RegistryOptions{})}
	f.Image, f.Path = f.Registry.Host+"/acme/"+ownName, "services/"+ownName
	var charts []Files
	for _, name := range f.Names() {
		image := f.Registry.Push(t, "acme/"+name, "1.0.0", "1.1.0")
		charts = append(charts, HelmChart("services/"+name, image+":1.0.0"))
	}
	f.Repository = NewRepository(t, charts...)
	f.RepositoryURL = f.Repository.ServeHTTPS(t, "argocd", "token")
	f.Login = RepositoryLogin(f.RepositoryURL, "argocd", "token")
	return f
}

// RepositoryLogin returns the YAML of the Secret with which Argo CD reads a repository that ServeHTTPS serves.
func RepositoryLogin(url, username, password string) string {
	return fmt.Sprintf(`
kind: Secret
metadata: {name: deploy, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {type: git, url: %q, username: %q, password: %q, insecure: "true"}`, url, username, password)
}

// Names returns the names of the Applications.
func (f *Fleet) Names() []string {
	names := make([]string, f.Size)
	for i := range names {
		names[i] = fmt.Sprintf("service-%04d", i)
	}
	return names
}

// ImageOf returns the image of a service, without a tag.
func (f *Fleet) ImageOf(name string) string { return strings.ReplaceAll(f.Image, ownName, name) }

// Locals declares local.names, and the other values that the Applications are made from.
func (f *Fleet) Locals() string {
	return fmt.Sprintf(`locals {
  names    = toset(["%s"])
  repo_url = %q
  path     = %q
  image    = %q
  greeting = %q
}
`, strings.Join(f.Names(), `", "`), f.RepositoryURL, f.Path, f.Image, f.Greeting)
}

// Config declares argoimage_application.fleet, by name.
func (f *Fleet) Config() string { return f.Locals() + FleetResource }

// These expressions give the chart's directory and the image of the service each.key.
const (
	FleetPath  = `replace(local.path, "` + ownName + `", each.key)`
	FleetImage = `replace(local.image, "` + ownName + `", each.key)`
)

// FleetResource is Config without Locals.
const FleetResource = `
resource "argoimage_application" "fleet" {
  for_each = local.names
  name     = each.key
  labels   = { team = "shop" }
` + FleetArguments + "}\n"

// FleetArguments are what FleetResource shares with the template of an ApplicationSet.
const FleetArguments = `
  project = "default"
  source {
    repo_url        = local.repo_url
    path            = ` + FleetPath + `
    target_revision = "main"
    helm {
      parameter {
        name  = "greeting"
        value = local.greeting
      }
    }
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = each.key
  }
  sync_policy {
    automated {
      prune = true
    }
  }
  image_updater {
    image {
      alias      = "app"
      name       = ` + FleetImage + `
      strategy   = "semver"
      constraint = "~1"
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
  }
`

// SetStatus gives an Application of the fleet the status that Argo CD would, with a Deployment of its own name,
// and enough other resources to fill about size bytes.
func (f *Fleet) SetStatus(app object.Object, size int) {
	const revision, bytesPerResource = "5d1f0c7be1a94d0f8a3c6e2b7d9f4a1c0e8b6d2f", 425
	var resources, results []object.Object
	for i := range size / bytesPerResource {
		resource := object.Object{"group": "", "version": "v1", "kind": "ConfigMap", "name": fmt.Sprintf("settings-of-worker-%03d", i)}
		if i == 0 {
			resource = object.Object{"group": "apps", "version": "v1", "kind": "Deployment", "name": app.Ref().Name}
		}
		resource["namespace"] = app.Child("spec", "destination").GetString("namespace")
		result := resource.Clone()
		resource["status"], resource["health"] = "Synced", map[string]any{"status": "Healthy"}
		result["status"], result["hookPhase"], result["syncPhase"] = "Synced", "Running", "Sync"
		result["message"] = resource.GetString("name") + " configured. It has been applied as it is in git."
		resources, results = append(resources, resource), append(results, result)
	}
	status := syncedStatus(app.Clone().Child("spec"), []string{Helm}, revision)
	status.SetChildren("resources", resources)
	status.Ensure("summary").SetStrings("images", []string{f.ImageOf(app.Ref().Name) + ":1.0.0"})
	status.SetChild("operationState", object.Object{"phase": "Succeeded", "startedAt": "2026-01-01T00:00:00Z",
		"operation": map[string]any{}, "syncResult": map[string]any{"revision": revision}})
	status.Child("operationState", "syncResult").SetChildren("resources", results)
	app.SetChild("status", status)
}

// HelmParameter returns the value of a Helm parameter of an Application with one source, or "".
func HelmParameter(app object.Object, name string) string {
	for _, parameter := range app.Child("spec", "source", "helm").Children("parameters") {
		if parameter.GetString("name") == name {
			return parameter.GetString("value")
		}
	}
	return ""
}
