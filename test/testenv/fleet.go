package testenv

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Fleet is a number of identical services: one Helm chart, wired to one image.
type Fleet struct {
	Size int
	// Greeting is the value of a Helm parameter that the configuration owns.
	Greeting string
	// Image has the tags 1.0.0, which the chart runs, and 1.1.0.
	Image      string
	Registry   *Registry
	Repository *Repository
}

// NewFleet starts the registry and makes the repository of a fleet.
func NewFleet(t T, size int) *Fleet {
	t.Helper()
	f := &Fleet{Size: size, Greeting: "hello", Registry: StartRegistry(t, RegistryOptions{})}
	f.Image = f.Registry.Push(t, "acme/service", "1.0.0", "1.1.0")
	f.Repository = NewRepository(t, HelmChart("service", f.Image+":1.0.0"))
	return f
}

// Names returns the names of the Applications.
func (f *Fleet) Names() []string {
	names := make([]string, f.Size)
	for i := range names {
		names[i] = fmt.Sprintf("service-%04d", i)
	}
	return names
}

// Locals declares local.names, and the other values that the Applications are made from.
func (f *Fleet) Locals() string {
	return fmt.Sprintf(`locals {
  names    = toset(["%s"])
  repo_url = %q
  image    = %q
  greeting = %q
}
`, strings.Join(f.Names(), `", "`), f.Repository.URL, f.Image, f.Greeting)
}

// Config declares argoimage_application.fleet, by name.
func (f *Fleet) Config() string { return f.Locals() + FleetResource }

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
    path            = "service"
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
      name       = local.image
      strategy   = "semver"
      constraint = "~1"
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
  }
`

// SetStatus gives an Application of the fleet the status that Argo CD would, with enough resources to fill about size bytes.
func (f *Fleet) SetStatus(app object.Object, size int) {
	const revision, bytesPerResource = "5d1f0c7be1a94d0f8a3c6e2b7d9f4a1c0e8b6d2f", 425
	var resources, results []object.Object
	for i := range size / bytesPerResource {
		resource := object.Object{"group": "apps", "version": "v1", "kind": "Deployment", "namespace": app.Ref().Name}
		resource["name"] = fmt.Sprintf("worker-%03d", i)
		result := resource.Clone()
		resource["status"], resource["health"] = "Synced", map[string]any{"status": "Healthy"}
		result["status"], result["hookPhase"], result["syncPhase"] = "Synced", "Running", "Sync"
		result["message"] = "deployment.apps/" + resource.GetString("name") + " configured. All replicas are up to date."
		resources, results = append(resources, resource), append(results, result)
	}
	status := syncedStatus(app.Clone().Child("spec"), []string{Helm}, revision)
	status.SetChildren("resources", resources)
	status.Ensure("summary").SetStrings("images", []string{f.Image + ":1.0.0"})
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
