package main

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// exampleRegistry is a name that the updater's registries.conf sends to the demo's registry.
const exampleRegistry = "registry.example.com"

const cartApplication = `
kind: Application
metadata:
  name: cart
  finalizers: [resources-finalizer.argocd.argoproj.io]
  annotations:
    argocd-image-updater.argoproj.io/image-list: app=%s
    argocd-image-updater.argoproj.io/app.allow-tags: 'regexp:^v1\.'
spec:
  project: default
  source: {repoURL: %q, path: cart, targetRevision: main}
  destination: {server: https://kubernetes.default.svc, namespace: shop}
  syncPolicy: {automated: {}}`

// showCommand runs the argoimage command beside an Application that is kept in YAML, and does not update.
func (d demo) showCommand() {
	t, image := d.t, exampleRegistry+"/acme/cart"
	step("Add cart from YAML, with a filter that matches no tag. The argoimage command says why it does not update")
	d.registry.Push(t, "acme/cart", oldTag, newTag)
	repository := testenv.NewRepository(t, testenv.KustomizeApp("cart", image+":"+oldTag))
	d.argocd.Create(t, fmt.Sprintf(cartApplication, image, repository.URL))
	d.argocd.AwaitRunning(t, "cart", image+":"+oldTag)
	for _, name := range append([]string{"cart"}, services...) {
		testenv.Eventually(t, name+" to be Healthy", func() bool { return application.Ready(d.argocd.Get(t, "Application", name)) })
	}
	d.command(1, "status")
	d.command(1, "status", "cart")

	step("Generate its configuration")
	d.command(0, "adopt", "cart")
	d.argocd.Delete(t, "Application", "cart")
	testenv.Eventually(t, "cart to be deleted", func() bool { return d.argocd.Find(t, "Application", "cart") == nil })
}

func (d demo) command(exitCode int, args ...string) {
	fmt.Printf("$ argoimage %s\n", strings.Join(args, " "))
	result := d.workspace.Argoimage(d.t, exitCode, args...)
	fmt.Println(result.Stderr + result.Stdout)
}
