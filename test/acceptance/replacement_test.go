package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// writeTag makes the updater's write, whether or not annotations name the image.
func writeTag(t *testing.T, ns testenv.Namespace, app, tag string) object.Object {
	t.Helper()
	return ns.StandIn(t, app, testenv.Update{Image: serviceImage, Tag: tag})
}

func TestAReplacementKeepsTheRunningTag(t *testing.T) {
	t.Parallel()
	onEachIdleConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		// The twins, and the Application that comes and goes, differ in nothing but their names.
		kinds := map[string]string{"helm": "helm", "kustomize": "kustomize", "multi": "multi", "twin-a": "multi", "twin-b": "multi"}
		trigger := "first"
		configure := func(suffix, visitor, arguments string) {
			config := fmt.Sprintf("resource \"terraform_data\" \"trigger\" {\ninput = %q\n}\n", trigger)
			for name, kind := range kinds {
				own := strings.ReplaceAll(arguments, "NAME", name)
				config += applicationBlock(name, kind, fmt.Sprintf("name = %q", name+suffix), wiringBlock(serviceImage, ""), own)
			}
			w.Config(t, config+applicationBlock(visitor, "helm", fmt.Sprintf("name = %q", visitor), wiringBlock(serviceImage, "")))
		}
		tags := map[string]string{"helm": "1.1.0", "kustomize": "1.2.0", "multi": "1.3.0", "twin-a": "1.4.0", "twin-b": "1.5.0"}
		renamed := func(suffix string) map[string]string {
			want := map[string]string{}
			for name, tag := range tags {
				want[name+suffix] = tag
			}
			return want
		}
		configure("", "old", "")
		w.Apply(t)

		t.Log("-replace and a taint, where the updater first writes after the plan was saved")
		w.Must(t, "taint", "argoimage_application.kustomize")
		plan := w.Plan(t, "-replace=argoimage_application.helm", "-replace=argoimage_application.multi")
		uids := map[string]any{}
		for name, tag := range tags {
			uids[name] = writeTag(t, ns, name, tag).At("metadata.uid")
		}
		w.Apply(t, plan.File).Refute(t, "running tag")
		expectTags(t, ns, tags)
		for _, name := range []string{"helm", "kustomize", "multi"} {
			if ns.Get(t, "Application", name).At("metadata.uid") == uids[name] {
				t.Fatalf("%s was not replaced", name)
			}
		}

		t.Log("all move to a new name and namespace, beside an unrelated destroy and create")
		writeTag(t, ns, "old", "9.0.0")
		moved := ns.Cluster.Namespace(t)
		namespace := fmt.Sprintf("namespace = %q\n", moved.Name)
		configure("-2", "new", namespace)
		w.Apply(t).Refute(t, "running tag")
		expectTags(t, moved, renamed("-2"))
		expectTags(t, ns, map[string]string{"new": ""})

		t.Log("replace_triggered_by")
		trigger = "changed"
		configure("-2", "new", namespace+"labels = { app = \"NAME\" }\nlifecycle {\nreplace_triggered_by = [terraform_data.trigger]\n}")
		w.Apply(t).Expect(t, "5 added, 1 changed, 5 destroyed")
		expectTags(t, moved, renamed("-2"))

		t.Log("a rename under create_before_destroy, where only a label tells the twins apart")
		configure("-3", "new", namespace+"labels = { app = \"NAME\" }\nlifecycle {\ncreate_before_destroy = true\n}")
		w.Apply(t, w.Plan(t).File).Refute(t, "lost")
		expectTags(t, moved, renamed("-3"))
		w.NoChanges(t)
	})
}

func TestAReplacementNeverGuessesAndSaysWhatItLost(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	const createFirst = "lifecycle {\ncreate_before_destroy = true\n}"
	configure := func(suffix, services, movedPath string) {
		wiring := wiringBlock(serviceImage, "")
		named := func(name string) string { return fmt.Sprintf("name = %q", name+suffix) }
		w.Config(t, fmt.Sprintf("locals {\nservices = %s\n}\nresource \"terraform_data\" \"name\" {\ninput = \"late%s\"\n}\n", services, suffix)+
			applicationBlock("late", "multi", "name = terraform_data.name.output", wiring)+
			applicationBlock("refused", "helm", named("refused"), wiring)+
			applicationBlock("deployed", "kustomize", named("deployed"), wiring, createFirst)+
			strings.ReplaceAll(applicationBlock("moved", "helm", named("moved"), wiring, createFirst), `"api"`,
				fmt.Sprintf("%q", movedPath))+
			applicationBlock("counted", "helm", "count = length(local.services)", "name = local.services[count.index]",
				wiringBlock("registry.invalid/${local.services[count.index]}/app", "")))
	}
	configure("", `["a", "b"]`, "here")
	w.Apply(t)
	for name, tag := range map[string]string{"late": "1.1.0", "refused": "1.2.0", "deployed": "1.3.0", "moved": "1.4.0"} {
		writeTag(t, ns, name, tag)
	}
	for name, tag := range map[string]string{"a": "2.0.0", "b": "3.0.0"} {
		ns.StandIn(t, name, testenv.Update{Image: "registry.invalid/" + name + "/app", Tag: tag})
	}
	ns.Update(t, "Application", "deployed", func(app object.Object) {
		app.Ensure("status").SetChildren("resources", []object.Object{{"kind": "Deployment"}})
	})
	ns.Create(t, `{kind: Application, metadata: {name: refused-2}, spec: {project: default, destination: {}}}`)

	configure("-2", `["z", "b"]`, "there")
	result := w.Fails(t, "apply", "may lose its running tag", "Cannot create Application "+ns.Name+"/refused-2",
		"the create of its replacement failed", "image.tag = 1.2.0",
		"/moved lost its running tag", "image.tag = 1.4.0",
		"/z, deploys other images", "image.tag = 2.0.0", "set pin")
	result.Refute(t, "/late lost", "/deployed lost", "only after its creation")
	expectTags(t, ns, map[string]string{"late-2": "1.1.0", "refused-2": "", "deployed-2": "1.3.0", "moved-2": "", "z": "", "b": "3.0.0"})
	generation := ns.Get(t, "Application", "deployed-2").At("metadata.generation")
	if generation != int64(1) {
		t.Errorf("the Application that took over the workloads did not start with their tag: its generation is %v", generation)
	}
}

func TestTheTagOutlivesAnImageUpdater(t *testing.T) {
	t.Parallel()
	kinds := []string{"helm", "kustomize", "multi"}
	var apps string
	for _, kind := range kinds {
		apps += applicationBlock(kind, kind, fmt.Sprintf("name = %q", kind))
	}
	apps = strings.Replace(apps, `name_prefix = "web-"`, fmt.Sprintf("images = [%q]", serviceImage+":1.0.0"), 1)
	tracker := func(writeBack string) string {
		return updaterBlock("depends_on = [argoimage_application.helm, argoimage_application.kustomize, argoimage_application.multi]\n"+writeBack, "")
	}
	write := func(t *testing.T, ns testenv.Namespace) {
		t.Helper()
		for _, kind := range kinds {
			writeTag(t, ns, kind, "1.5.0")
		}
	}
	savedPlan := func(config string) scenario {
		return func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
			w.Config(t, config)
			plan := w.Plan(t)
			write(t, ns)
			w.Apply(t, plan.File)
		}
	}
	for name, stopTracking := range map[string]scenario{
		"removed":      savedPlan(apps),
		"moved to git": savedPlan(apps + tracker("write_back {\nmethod = \"git\"\n}")),
		"destroyed with -target": func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
			write(t, ns)
			// With depends_on, the destroy would refresh the Applications while they are still tracked.
			w.Config(t, apps+updaterBlock("", ""))
			w.Destroy(t, "-target=argoimage_updater.all")
			w.Config(t, apps)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := sharedUpdaterCluster(t).Namespace(t)
			w := quietWorkspace(t, ns)
			w.Config(t, apps+tracker(""))
			w.Apply(t)
			stopTracking(t, ns, w)

			w.Provider(t, `check_registries = "never"`)
			result := w.Apply(t)
			expectTags(t, ns, map[string]string{"helm": "1.5.0", "kustomize": "1.5.0", "multi": "1.5.0"})
			for _, kind := range kinds {
				warned := func(d testenv.Diagnostic) bool { return d.Summary == "override-orphaned: "+ns.Name+"/"+kind }
				if !slices.ContainsFunc(result.Diagnostics, warned) {
					t.Errorf("%s has no override-orphaned: %s", kind, result)
				}
			}
		})
	}
}
