package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A contender is a way to declare the fleet. Each writes the same Applications.
type contender struct {
	name string
	// source is the provider's address, or empty for a built-in one.
	source       string
	resourceType string
	resource     string
	importID     string
	// set declares ApplicationSets, if the contender has a resource for them.
	set string
	// provider is its block, in which $checks, $kubeconfig, $address, $certificate and $login are filled in.
	provider string
	// throughArgoCD is set if it talks to Argo CD's API and not to Kubernetes.
	throughArgoCD bool
	// needsArgoCD is set if it talks to Kubernetes, and the work needs one of Argo CD's controllers.
	needsArgoCD bool
	// maxSize keeps a slow one out of large runs.
	maxSize int
}

const (
	baseline  = "terraform_data"
	incumbent = "argocd"
	ourSource = "argoimage/argoimage"
)

const argoCDConnection = `
    server_addr = "$address"
    cert_file   = "$certificate"
    $login
`

var contenders = []contender{
	{
		name: baseline, resourceType: "terraform_data", importID: "${each.key}",
		resource: "resource \"terraform_data\" \"fleet\" {\n  for_each = local.names\n  input = " + manifest + "\n}\n",
	},
	{
		name: "argoimage", source: ourSource, resourceType: "argoimage_application", importID: "argocd/${each.key}",
		resource: testenv.FleetResource,
		set:      ourSet,
		provider: "provider \"argoimage\" {\n  checks = \"$checks\"\n  kubernetes {\n    config_path = \"$kubeconfig\"\n  }\n}\n",
	},
	{
		name: "argoimage-api", source: ourSource, resourceType: "argoimage_application", importID: "argocd/${each.key}",
		resource:      testenv.FleetResource,
		set:           ourSet,
		provider:      "provider \"argoimage\" {\n  checks = \"$checks\"\n  argocd {" + argoCDConnection + "  }\n}\n",
		throughArgoCD: true,
	},
	{
		name: incumbent, source: "argoproj-labs/argocd", resourceType: "argocd_application", importID: "${each.key}:argocd",
		resource:      argoCDApplication,
		set:           argoCDSet,
		provider:      "provider \"argocd\" {" + argoCDConnection + "}\n",
		throughArgoCD: true,
	},
	{
		name: "kubernetes", source: "hashicorp/kubernetes", resourceType: "kubernetes_manifest", maxSize: 100,
		importID: "apiVersion=argoproj.io/v1alpha1,kind=Application,namespace=argocd,name=${each.key}",
		resource: "resource \"kubernetes_manifest\" \"fleet\" {\n  for_each = local.names\n  manifest = " + manifest + "\n}\n",
		provider: "provider \"kubernetes\" {\n  config_path = \"$kubeconfig\"\n}\n",
	},
}

func contenderNamed(t testenv.T, name string) contender {
	i := slices.IndexFunc(contenders, func(c contender) bool { return c.name == name })
	if i < 0 {
		t.Fatalf("-providers: %q is unknown", name)
	}
	return contenders[i]
}

func chosenContenders(t testenv.T, size int) []contender {
	var chosen []contender
	for name := range strings.SplitSeq(*providers, ",") {
		c := contenderNamed(t, strings.TrimSpace(name))
		switch {
		case c.source != "" && c.plugin(t) == "":
			fmt.Fprintf(os.Stderr, "Leaving out %s: ARGOIMAGE_PEER_DIR does not hold its provider.\n", c.name)
		case c.maxSize > 0 && size > c.maxSize:
			fmt.Fprintf(os.Stderr, "Leaving out %s: it is too slow for more than %d Applications.\n", c.name, c.maxSize)
		default:
			chosen = append(chosen, c)
		}
	}
	return chosen
}

func (c contender) pluginName() string { return pluginPrefix + filepath.Base(c.source) }

// plugin returns the path of the provider's program, or "" if it is missing.
func (c contender) plugin(t testenv.T) string {
	dir := os.Getenv("ARGOIMAGE_PEER_DIR")
	if c.source == ourSource {
		dir = testenv.ProviderDir(t)
	}
	found, err := filepath.Glob(filepath.Join(dir, c.pluginName()+"*"))
	testenv.Must(t, err)
	if dir == "" || len(found) == 0 {
		return ""
	}
	path, err := filepath.Abs(found[0])
	testenv.Must(t, err)
	return path
}

const annotations = `{
    "argocd-image-updater.argoproj.io/image-list"          = "app=${` + testenv.FleetImage + `}:~1"
    "argocd-image-updater.argoproj.io/app.update-strategy" = "semver"
    "argocd-image-updater.argoproj.io/app.helm.image-name" = "image.repository"
    "argocd-image-updater.argoproj.io/app.helm.image-tag"  = "image.tag"
  }`

const manifest = `{
    apiVersion = "argoproj.io/v1alpha1"
    kind       = "Application"
    metadata   = { name = each.key, namespace = "argocd", labels = { team = "shop" }, annotations = ` + annotations + ` }
    spec = {
      project = "default"
      source = {
        repoURL        = local.repo_url
        path           = ` + testenv.FleetPath + `
        targetRevision = "main"
        helm           = { parameters = [{ name = "greeting", value = local.greeting }] }
      }
      destination = { server = "https://kubernetes.default.svc", namespace = each.key }
      syncPolicy  = { automated = { prune = true } }
    }
  }`

const argoCDApplication = `
variable "validate" {
  type = bool
}

resource "argocd_application" "fleet" {
  for_each = local.names
  validate = var.validate
  metadata {
    name        = each.key
    namespace   = "argocd"
    labels      = { team = "shop" }
    annotations = ` + annotations + `
  }
` + argoCDSpec + "}\n"

// argoCDSpec is what argocd_application shares with the template of argocd_application_set.
const argoCDSpec = `
  spec {
    project = "default"
    source {
      repo_url        = local.repo_url
      path            = ` + testenv.FleetPath + `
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
  }
`
