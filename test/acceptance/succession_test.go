package acceptance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAReplacementUnderANewNameStartsWithTheRunningTag(t *testing.T) {
	t.Parallel()
	const createFirst = "lifecycle {\ncreate_before_destroy = true\n}"
	onEachNewIdleConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		kinds := []string{"helm", "kustomize", "multi"}
		round, tags := 0, map[string]string{}
		// configure gives each Application the next name, after the updater has given it a new tag.
		configure := func(label, suffix, arguments string) {
			for name := range tags {
				writeTag(t, ns, name, fmt.Sprintf("1.%d.0", round))
			}
			clear(tags)
			config := fmt.Sprintf("resource \"terraform_data\" \"round\" {\ninput = \"%d\"\n}\n", round)
			for _, kind := range kinds {
				tags[fmt.Sprint(kind, round)] = fmt.Sprintf("1.%d.0", round)
				name := fmt.Sprintf("name = \"%s%s\"", kind, cmp.Or(suffix, fmt.Sprint(round)))
				config += applicationBlock(kind+label, kind, name, wiringBlock(serviceImage, ""), arguments)
			}
			w.Config(t, config)
			round++
		}
		replace := func(arguments ...string) {
			t.Helper()
			plan := w.Plan(t, arguments...)
			w.Apply(t, plan.File)
			expectTags(t, ns, tags)
			for name, tag := range tags {
				expectEqual(t, "the generation of "+name+", which is 1 if it has never had another tag", "1",
					fmt.Sprint(ns.Get(t, "Application", name).At("metadata.generation")))
				if !plan.Says(tag) && !plan.Says("not known") {
					t.Errorf("the plan does not list the tag of %s: %s", name, plan)
				}
			}
		}
		configure("", "", "")
		w.Apply(t)

		t.Log("-replace and a taint under create_before_destroy")
		configure("", "", createFirst)
		w.Must(t, "taint", "argoimage_application.multi")
		replace("-replace=argoimage_application.helm", "-replace=argoimage_application.kustomize")

		t.Log("the same with names that are not known at plan")
		configure("", "${terraform_data.round.output}", "")
		w.Must(t, "taint", "argoimage_application.multi")
		replace("-replace=argoimage_application.helm", "-replace=argoimage_application.kustomize")

		t.Log("new addresses, without moved blocks")
		configure("_moved", "", "")
		replace()
		w.NoChanges(t)

		t.Log("-replace with a new name and a new path")
		configure("_moved", "", createFirst)
		w.Config(t, strings.Replace(w.Read(t, "main.tf"), `path = "api"`, `path = "apps/api"`, 1))
		w.Fails(t, "plan -replace=argoimage_application.helm_moved", "cannot be renamed and replaced at once")
		replace()
	})
}

func TestANewFirstNameInACountGetsNoEntryOfItsNeighbour(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	w.Provider(t, `checks = "off"`)
	// All of a list share a destination, and the stages of shop share an image.
	configure := func(services, stages string) {
		w.Config(t, fmt.Sprintf("locals {\nservices = %s\nstages = %s\n}\n", services, stages)+
			applicationConfig{
				label: "service", name: "${local.services[count.index]}", repository: "https://git.invalid/deploy.git",
				path: "${local.services[count.index]}", source: "helm {}", destination: `name = "in-cluster"`,
				top: "count = length(local.services)\n" + wiringBlock("registry.invalid/acme/${local.services[count.index]}", ""),
			}.String()+
			applicationConfig{
				label: "stage", name: "shop-${local.stages[count.index]}", repository: "https://git.invalid/deploy.git",
				path: "${local.stages[count.index]}", source: "helm {}", destination: "name = \"in-cluster\"\nnamespace = local.stages[count.index]",
				top: "count = length(local.stages)\n" + wiringBlock(serviceImage, ""),
			}.String())
	}
	configure(`["billing"]`, `["staging"]`)
	w.Apply(t)
	ns.StandIn(t, "billing", testenv.Update{Image: "registry.invalid/acme/billing", Tool: testenv.Helm, Tag: "1.4.0"})
	ns.StandIn(t, "shop-staging", testenv.Update{Image: serviceImage, Tool: testenv.Helm, Tag: "2.0.0-rc.1"})

	configure(`["auth", "billing"]`, `["prod", "staging"]`)
	converge(t, w)
	tags := map[string]string{}
	for _, app := range ns.List(t, "Application") {
		tags[app.Ref().Name] = tagInSpec(app)
	}
	expectEqual(t, "the tags", map[string]string{"auth": "", "billing": "1.4.0", "shop-prod": "", "shop-staging": "2.0.0-rc.1"}, tags)
}
