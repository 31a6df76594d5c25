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
