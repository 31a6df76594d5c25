package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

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
		// The twins differ in nothing but their names. The Application that comes and goes has a destination of its own.
		kinds := map[string]string{"helm": "helm", "kustomize": "kustomize", "multi": "multi", "twin-a": "multi", "twin-b": "multi"}
		trigger := "first"
		configure := func(suffix, visitor, arguments string) {
			config := fmt.Sprintf("resource \"terraform_data\" \"trigger\" {\ninput = %q\n}\n", trigger)
			for name, kind := range kinds {
				own := strings.ReplaceAll(arguments, "NAME", name)
				config += applicationBlock(name, kind, fmt.Sprintf("name = %q", name+suffix), wiringBlock(serviceImage, ""), own)
			}
			other := applicationBlock(visitor, "helm", fmt.Sprintf("name = %q", visitor), wiringBlock(serviceImage, ""))
			w.Config(t, config+strings.Replace(other, `namespace = "shop"`, fmt.Sprintf("namespace = %q", visitor), 1))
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

		t.Log("a rename under create_before_destroy")
		configure("-3", "new", namespace+"labels = { app = \"NAME\" }\nlifecycle {\ncreate_before_destroy = true\n}")
		plan = w.Plan(t)
		plan.Expect(t, "/twin-a-3 starts with the tags of "+moved.Name+"/twin-a-2", "image.tag = 1.4.0")
		w.Apply(t, plan.File).Refute(t, "running tag")
		expectTags(t, moved, renamed("-3"))

		t.Log("-replace together with a rename")
		configure("-4", "new", namespace)
		w.Apply(t, "-replace=argoimage_application.twin-a")
		expectTags(t, moved, renamed("-4"))

		t.Log("the same under create_before_destroy")
		configure("-5", "new", namespace+"lifecycle {\ncreate_before_destroy = true\n}")
		w.Apply(t, "-replace=argoimage_application.twin-a", "-replace=argoimage_application.helm")
		expectTags(t, moved, renamed("-5"))
		w.NoChanges(t)
	})
}

// servicesBlock returns one Application for each service, with the service's own path, namespace and image.
// meta is count or for_each, and name the expression that gives the service.
func servicesBlock(label, meta, name, suffix string) string {
	return applicationConfig{
		label: label, name: "${" + name + "}" + suffix, repository: "https://git.invalid/deploy.git", path: "${" + name + "}",
		source: "helm {}", destination: fmt.Sprintf("server = %q\nnamespace = %s", testenv.InCluster, name),
		top: meta + "\n" + wiringBlock("registry.invalid/acme/${"+name+"}", ""),
	}.String()
}

func countedServices(services []string, suffix string) string {
	return fmt.Sprintf("locals {\nnames = split(\" \", %q)\n}\n", strings.Join(services, " ")) +
		servicesBlock("service", "count = length(local.names)", "local.names[count.index]", suffix)
}

func keyedServices(services []string, suffix string) string {
	return servicesBlock("keyed", fmt.Sprintf("for_each = toset(split(\" \", %q))", strings.Join(services, " ")), "each.key", suffix)
}

// releaseServices creates n services, and has the updater give each a tag of its own.
func releaseServices(t *testing.T, ns testenv.Namespace, w *testenv.Workspace, n int) (services []string, tags map[string]string) {
	t.Helper()
	tags = map[string]string{}
	for i := range n {
		services = append(services, fmt.Sprint("s", i))
	}
	w.Config(t, countedServices(services, ""))
	w.Apply(t)
	for i, service := range services {
		tags[service] = fmt.Sprintf("1.%d.0", i+1)
		ns.StandIn(t, service, testenv.Update{Image: "registry.invalid/acme/" + service, Tool: testenv.Helm, Tag: tags[service]})
	}
	return services, tags
}

// converge applies until that succeeds. A create that comes long before the delete of its name needs a second apply.
func converge(t *testing.T, w *testenv.Workspace) {
	t.Helper()
	if w.Try(t, "apply").ExitCode != 0 {
		w.Apply(t)
	}
}

func TestTagsStayWithTheirServicesWhenNamesMoveBetweenAddresses(t *testing.T) {
	t.Parallel()
	onEachNewIdleConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		services, tags := releaseServices(t, ns, w, 12)

		t.Log("a new first name")
		services, tags["auth"] = append([]string{"auth"}, services...), ""
		w.Config(t, countedServices(services, ""))
		plan := w.Plan(t)
		w.Apply(t, plan.File)
		expectTags(t, ns, tags)
		plan.Expect(t, "/auth does not get the running tag of "+ns.Name+"/s0", "/s0 starts with the tags of the earlier one")

		t.Log("the reverse order")
		slices.Reverse(services)
		w.Config(t, countedServices(services, ""))
		converge(t, w)
		expectTags(t, ns, tags)

		t.Log("from count to for_each, without moved blocks")
		w.Config(t, keyedServices(services, ""))
		converge(t, w)
		expectTags(t, ns, tags)
		w.NoChanges(t)

		t.Log("the resources are removed, and come back in another apply")
		w.Config(t, "")
		w.Apply(t)
		w.Config(t, keyedServices(services, ""))
		w.Apply(t).Expect(t, "/s0 starts with the tags of the earlier one")
		expectTags(t, ns, tags)

		t.Log("nothing is saved from a destroy of everything")
		w.Destroy(t)
		w.Plan(t).Refute(t, "starts with")
	})
}

func TestAStoppedReplacementLosesNoTag(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		signal  syscall.Signal
		limited bool
	}{
		"Ctrl-C":  {signal: syscall.SIGINT},
		"kill -9": {signal: syscall.SIGKILL},
		"kill -9, with a role that cannot save in the cluster": {signal: syscall.SIGKILL, limited: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns, w := throughKubernetes(t)
			roles := []string{"role-applications.yaml"}
			if !tc.limited {
				roles = append(roles, "role-saved-tags.yaml")
			}
			w.User = userWithRoles(t, ns, roles...)
			proxy, kubeconfig := w.User.StartProxy(t)
			w.User.Kubeconfig = kubeconfig
			w.Provider(t, `checks = "off"`)
			services, tags := releaseServices(t, ns, w, 6)

			slices.Reverse(services)
			w.Config(t, countedServices(services, ""))
			if said := w.Plan(t).Says("saved only on this machine"); said != tc.limited {
				t.Errorf("whether the plan names the risk: got %t, want %t", said, tc.limited)
			}
			stopApply(t, w, proxy, tc.signal, 2)
			if !tc.limited {
				// The next apply may run on another machine.
				w.Home = t.TempDir()
			}
			converge(t, w)
			expectTags(t, ns, tags)

			w.Config(t, countedServices(services, "-2"))
			stopApply(t, w, proxy, tc.signal, 2)
			w.Apply(t)
			for _, service := range services {
				expectTags(t, ns, map[string]string{service + "-2": tags[service]})
			}
			expectEqual(t, "the number of Applications", len(services), len(ns.List(t, "Application")))
			w.NoChanges(t)
		})
	}
}

// forgetsFinishedCreates reports whether a signal leaves every finished create to be imported.
// That is so for a kill of OpenTofu, which does not store its state after each resource.
func forgetsFinishedCreates(w *testenv.Workspace, signal syscall.Signal) bool {
	return signal == syscall.SIGKILL && w.CLI == testenv.OpenTofu
}

// stopApply applies, and signals the CLI and its provider once the server has deleted so many Applications.
func stopApply(t *testing.T, w *testenv.Workspace, proxy *testenv.Proxy, signal syscall.Signal, deletes int32, args ...string) {
	t.Helper()
	if forgetsFinishedCreates(w, signal) {
		// By a later delete, the create that follows the first may have finished.
		deletes = 1
	}
	cmd := w.Command(t, append([]string{"apply", "-auto-approve", "-lock=false"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testenv.Must(t, cmd.Start())
	var seen atomic.Int32
	var frozen sync.RWMutex
	var killed bool
	proxy.Inject(func(reply http.ResponseWriter, r *http.Request, server http.Handler) {
		frozen.RLock()
		// No provider survives a kill between its last write and the CLI's record of it. That write is an update.
		if !killed || r.Method != http.MethodPut {
			server.ServeHTTP(reply, r)
		}
		frozen.RUnlock()
		if r.Method == http.MethodDelete && seen.Add(1) == deletes {
			// The CLI is given time to record what has finished. What it cannot record has to be imported, as with any provider.
			frozen.Lock()
			defer frozen.Unlock()
			time.Sleep(2 * time.Second)
			_ = syscall.Kill(-cmd.Process.Pid, signal) // The apply may have ended.
			killed = signal == syscall.SIGKILL
		}
	})
	_ = cmd.Wait() // It fails if it was stopped in time.
	proxy.Inject(testenv.Pass)
}

func TestARenameThatIsRefusedKeepsTheOldApplication(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	configure := func(first, second, late string) {
		wiring := wiringBlock(serviceImage, "")
		w.Config(t, fmt.Sprintf("resource \"terraform_data\" \"name\" {\ninput = %q\n}\n", late)+
			applicationBlock("first", "helm", first, wiring)+applicationBlock("second", "helm", second, wiring)+
			applicationBlock("late", "multi", "name = terraform_data.name.output", wiring))
	}
	configure(`name = "first"`, `name = "second"`, "late")
	w.Apply(t)
	for name, tag := range map[string]string{"first": "1.1.0", "second": "1.2.0", "late": "1.3.0"} {
		writeTag(t, ns, name, tag)
	}
	ns.Create(t, `{kind: Application, metadata: {name: taken}, spec: {project: default, destination: {}}}`)

	configure(`name = "taken"`, `name = "second"`, "late")
	w.Fails(t, "plan", "The name "+ns.Name+"/taken is taken", "Another tool")

	configure(`name = "second"`, `name = "second"`, "late")
	w.Fails(t, "plan", "The name "+ns.Name+"/second is taken", "Two resources")

	configure(`name = "second"`, "name = \"second\"\nnamespace = \"missing\"", "late-2")
	w.Fails(t, "plan -replace=argoimage_application.second", "/second cannot be renamed and replaced at once", "does not exist")
	w.Fails(t, "apply", "The name "+ns.Name+"/second is taken", "The namespace of Application missing/second does not exist",
		"cannot tell which tags of Application "+ns.Name+"/late",
		"Cannot create Application "+ns.Name+"/second", "Cannot create Application missing/second")
	expectTags(t, ns, map[string]string{"first": "1.1.0", "second": "1.2.0", "late-2": "1.3.0", "taken": ""})

	configure(`name = "first"`, `name = "second"`, "late-2")
	w.NoChanges(t)

	t.Log("the CLI shows the warnings of a taint's replacement, but not those of -replace")
	w.Plan(t, "-replace=argoimage_application.first").Refute(t, "starts with the tags")
	w.Must(t, "taint", "argoimage_application.first")
	w.Plan(t).Expect(t, "/first starts with the tags")
	w.Must(t, "untaint", "argoimage_application.first")

	w.Apply(t, "-refresh-only")
	ns.Delete(t, "Application", "first")
	w.Plan(t).Expect(t, "/first was deleted", "image.tag = 1.1.0", "set pin")
}

func TestEntriesFollowAnImageToAnotherRegistry(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	w.Config(t, applicationBlock("api", "helm", `name = "api"`, wiringBlock("old.invalid/shop", "")))
	w.Apply(t)
	ns.StandIn(t, "api", testenv.Update{Image: "old.invalid/shop", Tag: "1.5.0"})

	w.Config(t, applicationBlock("api", "helm", `name = "api"`, wiringBlock(serviceImage, "")))
	plan := w.Plan(t)
	shown := plan.Show(t)
	w.Apply(t, plan.File)
	expectEqual(t, "the image's name", serviceImage, testenv.HelmParameter(ns.Get(t, "Application", "api"), "image.name"))
	expectTags(t, ns, map[string]string{"api": "1.5.0"})
	shown.Expect(t, `value = "old.invalid/shop" -> "`+serviceImage)
}

func TestEntriesFollowTheirTracking(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, "check_registries = \"never\"\n"+`ignore_checks = ["annotations-not-read", "selector-matches-nothing"]`)
	w.Config(t, applicationBlock("api", "helm", `name = "api"`, wiringBlock(serviceImage, "")))
	w.Apply(t)
	writeTag(t, ns, "api", "1.5.0")

	t.Log("its settings move into an ImageUpdater, which then follows a rename")
	tracker := strings.Replace(updaterBlock(""), `"*"`, "argoimage_application.api.name", 1)
	for _, name := range []string{"api", "shop"} {
		w.Config(t, applicationBlock("api", "helm", fmt.Sprintf("name = %q", name))+tracker)
		w.Apply(t).Refute(t, "override-orphaned")
		w.NoChanges(t).Refute(t, "override-orphaned")
		expectTags(t, ns, map[string]string{name: "1.5.0"})
	}

	t.Log("the image moves to another registry, in the ImageUpdater")
	w.Config(t, applicationBlock("api", "helm", `name = "shop"`)+strings.ReplaceAll(tracker, serviceImage, "new.invalid/shop"))
	plan := w.Plan(t)
	plan.Expect(t, "/shop: "+serviceImage+" becomes new.invalid/shop")
	w.Apply(t, plan.File).Refute(t, "could not be changed")
	expectEqual(t, "the image's name", "new.invalid/shop", testenv.HelmParameter(ns.Get(t, "Application", "shop"), "image.name"))
	expectTags(t, ns, map[string]string{"shop": "1.5.0"})
	w.NoChanges(t)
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
		return updaterBlock("depends_on = [argoimage_application.helm, argoimage_application.kustomize, argoimage_application.multi]\n" + writeBack)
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
			w.Config(t, apps+updaterBlock(""))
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

func TestARenameWaitsForItsOverrideFile(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	w := ns.Workspace(t)
	w.Provider(t, onlyGit)
	path := "shop"
	overrideFile := func(name, tag string) testenv.Files {
		return testenv.Files{path + "/.argocd-source-" + name + ".yaml": fmt.Sprintf("kustomize: {images: ['%s:%s']}\n", gitImage, tag)}
	}
	gitea := testenv.SharedGitea(t)
	repository := gitea.NewRepository(t, testenv.KustomizeApp("shop", gitImage+":1.0.0"), overrideFile("shop", "1.3.0"))
	gitea.Trust(t, ns)
	ns.Create(t, fmt.Sprintf("{kind: Secret, metadata: {name: git}, stringData: {username: %s, password: %s}}",
		testenv.GiteaUser, testenv.GiteaPassword))
	label := "shop"
	configure := func(name string) {
		wiring := fmt.Sprintf("image_updater {\nimage {\nalias = \"app\"\nname = %q\n}\n"+
			"write_back {\nmethod = \"git\"\ncredentials = \"secret:%s/git\"\n}\n}", gitImage, ns.Name)
		w.Config(t, applicationConfig{
			label: label, name: name, repository: repository.URL, path: path, source: "kustomize {}",
			destination: fmt.Sprintf("server = %q\nnamespace = %q", testenv.InCluster, ns.Name), top: wiring,
		}.String())
	}
	configure("shop")
	w.Apply(t)

	configure("store")
	w.Fails(t, "plan", "override-file-leftover: "+ns.Name+"/shop", gitImage+" at 1.3.0", "shop/.argocd-source-store.yaml")

	t.Log("the file is copied, and the updater commits again before the apply")
	repository.Commit(t, overrideFile("store", "1.3.0"))
	plan := w.Plan(t)
	plan.Refute(t, "running tag")
	repository.Commit(t, overrideFile("shop", "1.4.0"))
	w.Fails(t, "apply "+plan.File, gitImage+" at 1.4.0")
	ns.Get(t, "Application", "shop")

	repository.Commit(t, overrideFile("store", "1.4.0"))
	w.Apply(t).Refute(t, "running tag")
	ns.Get(t, "Application", "store")

	t.Log("a new address and a new name")
	label = "market"
	configure("market")
	w.Fails(t, "plan", gitImage+" at 1.4.0", "shop/.argocd-source-market.yaml")

	t.Log("a new path and a new name")
	label, path = "shop", "apps/market"
	repository.Commit(t, testenv.KustomizeApp(path, gitImage+":1.0.0"))
	configure("market")
	w.Fails(t, "plan", gitImage+" at 1.4.0", "apps/market/.argocd-source-market.yaml")
	repository.Commit(t, overrideFile("market", "1.4.0"))
	w.Plan(t).Refute(t, "running tag")

	t.Log("git is not read")
	w.Provider(t, `checks = "off"`)
	w.Fails(t, "plan", "has not read git", "ignore_checks")
	w.Provider(t, "checks = \"off\"\n"+`ignore_checks = ["override-file-leftover"]`)
	w.Apply(t)
}
