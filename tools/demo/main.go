// Demo shows the provider beside Argo CD and Image Updater, on a stack that it starts on loopback and removes again.
package main

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const oldTag, newTag = "1.0.0", "1.1.0"

var services = []string{"api", "web"}

func main() { testenv.Main(run) }

type demo struct {
	t            testenv.T
	argocd, shop testenv.Namespace
	registry     *testenv.Registry
	workspace    *testenv.Workspace
}

func run(t testenv.T) {
	step("Build the provider, and start Kubernetes, Argo CD, a registry and a git repository. The first run takes some minutes")
	d := start(t)

	step("Apply examples/demo: api is a Helm chart, web a Kustomization")
	d.cli("apply", "-auto-approve")
	d.showDeployments(oldTag, "hello")

	step("Publish " + newTag + " of both images")
	for _, service := range services {
		fmt.Printf("%s:%s\n", d.registry.Push(t, "acme/"+service, newTag), newTag)
	}
	d.runUpdater()
	d.showDeployments(newTag, "hello")

	step("Plan: what the updater wrote is not a difference")
	d.cli("plan", "-detailed-exitcode")

	step("Change a Helm parameter of our own, in the same list that the updater wrote to")
	d.cli("apply", "-auto-approve", "-var", "greeting=bonjour")
	step("The parameter has changed, and the version has stayed")
	d.showDeployments(newTag, "bonjour")

	d.showCommand()

	step("Plan examples/demo/git: write-back to a git forge, with a read-only token and a wrong path")
	d.planGitMistakes()

	step("Destroy, and stop everything")
	d.workspace.Destroy(t)
	applications, deployments := d.argocd.List(t, "Application"), d.shop.List(t, "Deployment")
	fmt.Printf("%d Applications and %d Deployments are left.\n", len(applications), len(deployments))
}

func step(title string) { fmt.Printf("\n==> %s\n\n", title) }

func start(t testenv.T) demo {
	testenv.ProviderDir(t)
	argocd := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
	d := demo{
		t: t, argocd: argocd.Namespace, shop: argocd.Cluster.NamedNamespace(t, "shop"),
		registry: testenv.StartRegistry(t, testenv.RegistryOptions{}), workspace: argocd.Namespace.Workspace(t),
	}
	repository := testenv.NewRepository(t,
		testenv.HelmChart("api", d.registry.Push(t, "acme/api", oldTag)+":"+oldTag),
		testenv.KustomizeApp("web", d.registry.Push(t, "acme/web", oldTag)+":"+oldTag))

	d.workspace.Remove(t, "terraform.tf")
	d.workspace.Config(t, testenv.Example(t, "demo/main.tf"))
	d.workspace.Write(t, "terraform.tfvars", fmt.Sprintf("repo_url = %q\nregistry = %q\n", repository.URL, d.registry.Host))

	version := "0.18.0"
	if updater := testenv.RealUpdater(t); updater != nil && updater.Controller {
		version = "1.3.0"
		argocd.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
		d.workspace.Write(t, "updater.tf", readAnnotations)
	}
	route := fmt.Sprintf("- {name: example, prefix: %s, api_url: %q}\n", exampleRegistry, d.registry.URL)
	d.argocd.DeclareUpdater(t, version, d.registry.RegistriesConf()+route)
	// The cluster has no nodes, so a stand-in for the kubelet makes the Pods ready.
	d.argocd.RunPods(t)
	d.shop.RunPods(t)
	testenv.Eventually(t, "a ready Pod of the updater", func() bool {
		status := d.argocd.Get(t, "Deployment", "argocd-image-updater").Child("status")
		return status["observedGeneration"] != nil && status["readyReplicas"] != nil
	})
	fmt.Printf("Kubernetes  %s\nArgo CD     https://%s\nRegistry    %s\n", argocd.Cluster.URL, argocd.Address, d.registry.URL)
	return d
}

// readAnnotations makes Image Updater 1.x read the annotations.
const readAnnotations = `resource "argoimage_updater" "all" {
  name = "all"
  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
}
`

func (d demo) cli(args ...string) {
	fmt.Printf("$ %s %s\n", d.workspace.CLI.Name, strings.Join(args, " "))
	fmt.Println(d.workspace.Must(d.t, args...).Stdout)
}

func (d demo) runUpdater() {
	updater := testenv.RealUpdater(d.t)
	if updater == nil {
		step("Stand in for Image Updater, which no package holds, by making its exact write. ARGOIMAGE_UPDATER_BIN runs a real one")
		for _, service := range services {
			d.argocd.StandIn(d.t, service, testenv.Update{Image: d.registry.Host + "/acme/" + service, Tag: newTag})
		}
		return
	}
	step("Run one cycle of the real Image Updater")
	log := updater.MustCycle(d.t, d.argocd, d.registry.RegistriesConf())
	for line := range strings.Lines(log) {
		if strings.Contains(line, "Successfully updated the live") {
			fmt.Print(line)
		}
	}
	fmt.Println()
	// The updater has exited, and will not be there to take its finalizer off.
	if updater.Controller {
		d.argocd.Update(d.t, "ImageUpdater", "all", func(o object.Object) { o.Child("metadata").SetStrings("finalizers", nil) })
	}
}

// showDeployments waits until Argo CD has deployed what is expected, and prints what the cluster holds.
func (d demo) showDeployments(tag, apiGreeting string) {
	container := func(service string) (image, greeting string) {
		c := d.shop.Get(d.t, "Deployment", service).Child("spec", "template", "spec").Children("containers")[0]
		return c.GetString("image"), c.Children("env")[0].GetString("value")
	}
	for _, service := range services {
		d.argocd.AwaitRunning(d.t, service, d.registry.Host+"/acme/"+service+":"+tag)
	}
	testenv.Eventually(d.t, "the greeting "+apiGreeting, func() bool {
		_, greeting := container("api")
		return greeting == apiGreeting
	})
	const row = "%-12s%-34s%s\n"
	fmt.Printf(row, "DEPLOYMENT", "IMAGE", "GREETING")
	for _, service := range services {
		image, greeting := container(service)
		fmt.Printf(row, service, image, greeting)
	}
}
