package main

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var features = []feature{
	{"replacements", 100, replaceFleet},
	{"images", 10, trackManyImages},
	{"sets", 100, generateFleet},
	{"updaters", 100, referToFleet},
	{"functions", 20, callFunctions},
	{"logins", 20, addLogins},
	{"data", 100, readFleet},
	{"commits", 10, commitPins},
}

// edited replaces one part of a configuration.
func edited(t testenv.T, config, old, replacement string) string {
	if !strings.Contains(config, old) {
		t.Fatalf("the configuration has no %q", old)
	}
	return strings.Replace(config, old, replacement, 1)
}

const fleetConstraint = `constraint = "~1"`

// startWithFleet is start with the Applications of a fleet, which the workspace's state holds.
func (w *work) startWithFleet(t testenv.T, fleet *testenv.Fleet, config string) {
	w.start(t, fleet)
	w.workspace.Config(t, config)
	w.workspace.Apply(t)
	w.settle(t, fleet)
}

// replaceFleet does to each Application of a fleet what has to keep its tag.
func replaceFleet(t testenv.T, w *work) {
	fleet := testenv.NewDistinctFleet(t, w.size)
	config := fleet.Config()
	w.startWithFleet(t, fleet, config)
	w.writeTags(t, fleet)

	config = edited(t, config, "name     = each.key", `name = "new-${each.key}"`)
	w.apply(t, "rename", config)
	config = edited(t, config, `"fleet"`, `"services"`)
	w.apply(t, "change the address", config)
	w.apply(t, "pin", edited(t, config, fleetConstraint, `pin = "1.0.0"`))
	w.apply(t, "remove", "")
}

// trackManyImages wires one chart that has a Deployment for each image.
func trackManyImages(t testenv.T, w *work) {
	fleet := testenv.NewFleet(t, 1)
	var values, templates, images strings.Builder
	for i := range w.size {
		image := fleet.Registry.Push(t, fmt.Sprint("acme/part-", i), "1.0.0", "1.1.0")
		fmt.Fprintf(&values, "part%d: {repository: %q, tag: 1.0.0}\n", i, image)
		fmt.Fprintf(&templates, "---\napiVersion: apps/v1"+auditedDeployment, fmt.Sprint("part-", i),
			fmt.Sprintf("{{ .Values.part%d.repository }}:{{ .Values.part%[1]d.tag }}", i))
		fmt.Fprintf(&images, "image {\n alias = \"part%d\"\n name = %q\n helm {\n image_name = \"part%[1]d.repository\"\n image_tag = \"part%[1]d.tag\"\n }\n }\n", i, image)
	}
	fleet.Repository.Commit(t, testenv.Files{"service/values.yaml": values.String(), "service/templates/deployment.yaml": templates.String()})
	fleet.RepositoryURL = fleet.Repository.ServeHTTPS(t, "argocd", "token")
	fleet.Login = testenv.RepositoryLogin(fleet.RepositoryURL, "argocd", "token")
	w.start(t, fleet)
	before, _, _ := strings.Cut(fleet.Config(), "image_updater {")
	config := before + "image_updater {\n" + images.String() + "}\n}\n"

	w.plan(t, "plan with wrong targets", strings.ReplaceAll(config, `.tag"`, `.version"`))
	w.apply(t, "create", config)
	w.plan(t, "plan with no changes", config)
}

// generateFleet has the real controller generate a fleet from one ApplicationSet.
func generateFleet(t testenv.T, w *work) {
	fleet := testenv.NewDistinctFleet(t, w.size)
	c := contenderNamed(t, "argoimage")
	c.needsArgoCD = true
	w.run = newRun(t, c, fleet)
	w.argocd.StartSetController(t)
	set := `
resource "argoimage_application_set" "fleet" {
  name        = "fleet"
  go_template = true
  generator {
    list { elements = jsonencode([for name in local.names : { name = name }]) }
  }
  template {
    name = "{{ .name }}"` + strings.ReplaceAll(testenv.FleetArguments, "each.key", `"{{ .name }}"`) + "}\n}\n"

	w.apply(t, "create", fleet.Locals()+set)
	testenv.Eventually(t, "the Applications", func() bool { return len(w.namespace.List(t, "Application")) == w.size })
	for _, name := range fleet.Names() {
		w.namespace.Update(t, "Application", name, func(app object.Object) { fleet.SetStatus(app, *statusSize) })
	}
	w.plan(t, "plan with no changes", fleet.Locals()+set)
	fleet.Greeting = "bonjour"
	w.apply(t, "update", fleet.Locals()+set)
	w.command(t, "adopt")
}

// referToFleet wires each Application of a fleet by a reference of its own, in one ImageUpdater.
func referToFleet(t testenv.T, w *work) {
	fleet := testenv.NewDistinctFleet(t, w.size)
	applications, image, _ := strings.Cut(fleet.Config(), "image_updater {")
	applications += "}\n"
	w.start(t, fleet)
	w.namespace.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	w.namespace.Update(t, "Deployment", "argocd-image-updater", func(deployment object.Object) {
		deployment.Child("spec", "template", "spec").Children("containers")[0].SetString("image", "argocd-image-updater:v1.3.0")
	})
	w.workspace.Config(t, applications)
	w.workspace.Apply(t)
	w.settle(t, fleet)
	config := applications + `
resource "argoimage_updater" "fleet" {
  name = "fleet"
  dynamic "application_ref" {
    for_each = local.names
    iterator = each
    content {
      name_pattern = each.key` + image + "}\n"

	w.apply(t, "create", config)
	w.plan(t, "plan with no changes", config)
	w.apply(t, "update", edited(t, config, fleetConstraint, `constraint = "1.x"`))
	w.command(t, "status")
}

// addLogins adds registries, logins and host keys beside a fleet of the same size, whose checks depend on them.
func addLogins(t testenv.T, w *work) {
	fleet := testenv.NewDistinctFleet(t, w.size)
	w.startWithFleet(t, fleet, fleet.Config())
	config := fleet.Config() + `
resource "argoimage_registry_credentials" "each" {
  for_each            = local.names
  name                = "registry-${each.key}"
  registry            = "${each.key}.example.com"
  username            = "robot"
  password_wo         = "first"
  password_wo_version = 1
}
resource "argoimage_registry" "each" {
  for_each    = local.names
  name        = each.key
  prefix      = "${each.key}.example.com"
  api_url     = "https://${each.key}.example.com"
  credentials = argoimage_registry_credentials.each[each.key].reference
}
resource "argoimage_git_credentials" "each" {
  for_each            = local.names
  name                = "git-${each.key}"
  username            = "robot"
  password_wo         = "first"
  password_wo_version = 1
}
resource "argoimage_known_host" "each" {
  for_each = local.names
  host     = "${each.key}.example.com"
  keys     = ["ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIIqI4910CfGV/VLbLTy6XXLKZwm/HZQSG/N0iAG0D29c"]
}
`
	w.namespace.Create(t, "{kind: ConfigMap, metadata: {name: argocd-ssh-known-hosts-cm}}")
	w.apply(t, "create", config)
	w.plan(t, "plan with no changes", config)
	w.apply(t, "rotate", strings.NewReplacer(`"first"`, `"second"`, "version = 1", "version = 2").Replace(config))
}

// readFleet has a data source for each Application and for each image.
func readFleet(t testenv.T, w *work) {
	fleet := testenv.NewDistinctFleet(t, w.size)
	w.startWithFleet(t, fleet, fleet.Config())
	w.workspace.Remove(t, testenv.StateFile)

	w.plan(t, "argoimage_application", fleet.Locals()+`
data "argoimage_application" "each" {
  for_each = local.names
  name     = each.key
}`)
	w.plan(t, "argoimage_image", fleet.Locals()+`
data "argoimage_image" "each" {
  for_each = local.names
  name     = `+testenv.FleetImage+`
}`)
	w.plan(t, "argoimage_applications", `data "argoimage_applications" "all" {}`)
	w.command(t, "status")
	w.command(t, "status "+fleet.Names()[0])
	w.command(t, "adopt")
}

// callFunctions gives the functions as many images and registries as the size says.
func callFunctions(t testenv.T, w *work) {
	fleet := testenv.NewFleet(t, w.size)
	w.start(t, fleet)
	w.plan(t, "plan", fleet.Locals()+`
locals {
  wiring = { image = [for name in local.names : { alias = name, name = "example.com/${name}", helm = { image_spec = name } }] }
}
output "all" {
  value = [
    provider::argoimage::annotations(local.wiring),
    provider::argoimage::application_set_rules(local.wiring),
    provider::argoimage::registries_conf([for name in local.names : { name = name, prefix = "${name}.example.com", api_url = "https://example.com" }]),
  ]
}`)
}

// commitPins rolls back a paused fleet that writes back to one git repository, so that the apply commits each pin.
func commitPins(t testenv.T, w *work) {
	fleet := testenv.NewFleet(t, w.size)
	w.start(t, fleet)
	files := testenv.HelmChart(fleet.Path, fleet.Image+":1.0.0")
	for _, name := range fleet.Names() {
		files[fleet.Path+"/.argocd-source-"+name+".yaml"] = "helm:\n  parameters:\n  - {name: image.tag, value: 1.1.0, forcestring: true}\n"
	}
	urls, _ := serveRepositories(t, w.namespace, [][]testenv.Files{{files}})
	fleet.RepositoryURL = urls[0]
	config := edited(t, fleet.Config(), "image_updater {", `image_updater {
    paused = true
    write_back {
      method      = "git"
      credentials = "secret:argocd/git"
    }`)
	w.apply(t, "create", config)
	w.settle(t, fleet)
	config = edited(t, config, fleetConstraint, `pin = "1.0.0"`)
	w.apply(t, "pin", config)
	w.plan(t, "plan with no changes", config)
}
