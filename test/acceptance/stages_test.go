package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestEveryStageWithRealArgoCD(t *testing.T) {
	t.Parallel()
	argoCD := sharedArgoCD(t)
	s := newSite(t, argoCD.Cluster.Namespace(t), "0.18.0")
	api := s.registry.Push(t, "acme/api", "1.0.0", "1.1.0", crashingTag)
	oldBuild := s.registry.PushImage(t, "acme/api", testenv.Image{Tag: "main", Platforms: []string{"linux/amd64"}})
	files := rollingApp("crashing", api+":1.0.0", 1)
	for _, name := range []string{"live", "unwritten", "manual", "frozen", "slow", "unlisted", "digest"} {
		maps.Copy(files, rollingApp(name, api+":1.0.0", 600))
	}
	files["slow/deployment.yaml"] = strings.Replace(files["slow/deployment.yaml"], "name: app", "name: slow", 1)
	repo := testenv.NewRepository(t, files)
	argoCD.Project(t, s.Name)

	for _, name := range []string{"live", "unwritten", "manual"} {
		s.track(t, name, repo.URL, api+":~1.1", nil)
	}
	s.track(t, "frozen", repo.URL, api+":~1.1", nil, func(spec object.Object) { spec.SetString("project", s.Name) })
	s.kubelet.SetContainer("slow", ":"+crashingTag, testenv.Hangs)
	s.track(t, "slow", repo.URL, api+":~1", nil)
	s.track(t, "crashing", repo.URL, api+":~1", nil)
	s.track(t, "unlisted", repo.URL, api+":~2", nil)
	s.track(t, "digest", repo.URL, api+":main", map[string]string{"update-strategy": "digest"})
	for _, app := range s.List(t, "Application") {
		s.awaitLive(t, app.Ref().Name, api+":1.0.0")
	}

	s.Update(t, "Application", "manual", func(app object.Object) { delete(app.Child("spec"), "syncPolicy") })
	argoCD.Namespace.Update(t, "AppProject", s.Name, func(project object.Object) {
		window := testenv.ParseYAML(t, `{kind: deny, schedule: "* * * * *", duration: 1h, applications: ["*"]}`)
		project.Child("spec").SetChildren("syncWindows", window)
	})
	written := map[string]string{"live": "1.1.0", "manual": "1.1.0", "slow": crashingTag, "crashing": crashingTag,
		"digest": "main@" + oldBuild}
	for name, tag := range written {
		s.StandIn(t, name, testenv.Update{Image: api, Tag: tag})
	}
	s.awaitLive(t, "live", api+":1.1.0")
	s.awaitLive(t, "digest", api+":main@"+oldBuild)
	// By now the controller has seen the window.
	s.StandIn(t, "frozen", testenv.Update{Image: api, Tag: "1.1.0"})
	for name, health := range map[string]string{"slow": "Progressing", "crashing": "Degraded"} {
		s.AwaitRunning(t, name, api+":1.0.0", api+":"+crashingTag)
		s.await(t, name, "Synced", health)
	}
	s.await(t, "manual", "OutOfSync", "Healthy")
	s.await(t, "frozen", "OutOfSync", "Healthy")

	want := map[string][]string{
		"live":      {"live"},
		"digest":    {"live"},
		"unwritten": {"not-written", "update-stuck"},
		"manual":    {"not-synced", "no-auto-sync", "update-stuck"},
		"frozen":    {"not-synced", "sync-window-closed", "image-behind"},
		"slow":      {"rolling-out", "update-stuck"},
		"crashing":  {"failing", "rollout-failing"},
		"unlisted":  {"unknown", "no-eligible-tag"},
	}
	w, throughAPI := s.workspace(t), s.workspace(t)
	token := argoCD.Account(t, "p, terraform, applications, get, *, allow\np, terraform, projects, get, "+s.Name+", allow\n"+
		testenv.Example(t, "permissions/policy-checks.csv"))
	bothBlocks := newestAPI.block(t, token) + fmt.Sprintf("\nkubernetes { config_path = %q }", w.User.Kubeconfig)
	writeProvider(t, throughAPI, s.Namespace, namesakesIgnored, bothBlocks)
	for connection, w := range map[string]*testenv.Workspace{"Kubernetes": w, "Argo CD's API": throughAPI} {
		got, result := audit(t, w, `settle = "1s"`)
		result.Refute(t, "not-checked")
		if diff := cmp.Diff(want, got.summary()); diff != "" {
			t.Errorf("through %s (-want +got):\n%s\n%+v", connection, diff, got.Causes)
		}
		live, crashing := got.image("live"), got.image("crashing")
		since, err := time.Parse(time.RFC3339, live.StableSince)
		if live.StableTag != "1.1.0" || err != nil || time.Since(since) > time.Hour {
			t.Errorf("through %s, the live image is %+v", connection, live)
		}
		if crashing.StableTag != "" || !slices.Equal(crashing.RunningTags, []string{"1.0.0", crashingTag}) {
			t.Errorf("through %s, the crashing image is %+v", connection, crashing)
		}
	}

	t.Log("the nightly audit fails, with the causes")
	w.Config(t, testenv.Example(t, "audit/main.tf"))
	w.Fails(t, "plan -var settle=0s", "rollout-failing in "+s.Name+"/crashing", "update-stuck", "no-eligible-tag in "+s.Name+"/unlisted",
		s.Name+"/crashing app failing 1.10.0 1.0.0 1.10.0")

	t.Log("a gate fails at once where waiting cannot help, and otherwise at its timeout")
	s.registry.PushImage(t, "acme/api", testenv.Image{Tag: "main", Platforms: []string{"linux/amd64"}})
	w.Config(t, gate("live", `tag = "1.1.0"`, "1h")+gate("crashing", `tag = "1.10.0"`, "1h")+gate("unwritten", `tag = "1.10.0"`, "1h")+
		gate("slow", "", "3s")+gate("frozen", `tag = "1.1.0"`, "3s")+gate("digest", `tag = "main"`, "3s"))
	const data = "data.argoimage_application."
	expectErrors(t, w.Try(t, "plan"), map[string][]string{
		data + "crashing":  {"Waiting cannot help", "is failing", "rollout-failing"},
		data + "unwritten": {"Waiting cannot help", "outside the constraint ~1.1"},
		data + "slow":      {"timeouts.read of 3s has passed", "is rolling-out"},
		data + "frozen":    {"is not-synced", "sync-window-closed"},
		data + "digest":    {"is not-written"},
	})

	t.Log("a gate that names its tag needs only Argo CD's API")
	writeProvider(t, throughAPI, s.Namespace, `check_registries = "never"`, newestAPI.block(t, token))
	throughAPI.Config(t, testenv.Example(t, "wait/main.tf"))
	throughAPI.Apply(t, "-var=application=live", "-var=tag=1.1.0")
}

func TestSoundApplicationsGiveNoFinding(t *testing.T) {
	t.Parallel()
	// A second cluster would show in the findings of other tests, so this one has an Argo CD of its own.
	argoCD := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
	addRemoteCluster(t, argoCD)
	r := newRollouts(t, argoCD)
	r.registry.Push(t, "acme/api", "1.0.0")
	shapes := [][]part{
		{apiPart}, {apiPart, migratePart}, {nightlyPart}, {apiPart, nightlyPart},
		{{kind: "StatefulSet", name: "db", initImage: newImage}, {kind: "DaemonSet", name: "agent"}},
	}
	charts, want := map[string][]part{}, map[string]string{}
	for i := range 30 {
		name := fmt.Sprint([]string{"local-", "remote-"}[i%2], i)
		charts[name], want[name] = shapes[i%len(shapes)], "live"
	}
	r.deploy(t, charts, func(name string, spec object.Object) {
		spec.Child("source", "helm").SetChildren("parameters", testenv.ParseYAML(t, "{name: image.tag, value: 1.1.0}"))
		if strings.HasPrefix(name, "remote-") {
			toRemoteCluster(spec)
		}
	})
	workspaces := r.workspaces(t)
	for name := range charts {
		r.awaitSync(t, name, "Succeeded")
		r.await(t, name, "Synced", "Healthy")
	}

	for source, w := range workspaces {
		auditUntil(t, w, source, "", want)
		trees := r.trees.reads.Load()
		// With nothing behind, the recipe does not wait for its ten minutes.
		w.Config(t, testenv.Example(t, "audit/main.tf")+`output "causes" { value = data.argoimage_applications.all.causes }`)
		asked := len(r.registry.Requests())
		requests := w.User.RequestsDuring(t, func() { w.Apply(t).Refute(t, "warning:") })
		var table string
		var causes []reportedFinding
		w.Output(t, "what_runs_where", &table)
		w.Output(t, "causes", &causes)
		if len(causes) > 0 || strings.Count(table, " live ") != 30 {
			t.Errorf("from %s, got the causes %+v, and\n%s", source, causes, table)
		}
		if requests := strings.Join(r.registry.Requests()[asked:], " "); strings.Count(requests, "/tags/list") != 1 {
			t.Errorf("from %s, 30 Applications on one repository cost %s", source, requests)
		}
		if reads := r.trees.reads.Load() - trees; reads > 0 {
			t.Errorf("from %s, %d trees were read that could not change the answer", source, reads)
		}
		// That is one list for the Pods, and one for each kind.
		requests = slices.DeleteFunc(requests, func(request testenv.Request) bool { return !strings.Contains(request.URI, r.target.Name+"/") })
		if len(requests) > 5 {
			t.Errorf("from %s, one namespace of workloads cost %+v", source, requests)
		}
	}
}

// TestSettleTellsAStoppedUpdaterFromARunningOne uses the real updater if there is one.
func TestSettleTellsAStoppedUpdaterFromARunningOne(t *testing.T) {
	t.Parallel()
	program := testenv.RealUpdater(t)
	var s site
	if program != nil && program.Controller {
		argoCD := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
		argoCD.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
		s = newSite(t, argoCD.Namespace, "1.2.0")
		s.Create(t, annotationsUpdaterYAML)
	} else {
		s = newSite(t, sharedArgoCD(t).Cluster.Namespace(t), "0.18.0")
	}
	api := s.registry.Push(t, "acme/api", "1.0.0")
	s.track(t, "settling", testenv.NewRepository(t, rollingApp("settling", api+":1.0.0", 600)).URL, api+":~1", nil)
	s.awaitLive(t, "settling", api+":1.0.0")
	s.registry.Push(t, "acme/api", "1.1.0")

	w := s.workspace(t)
	stopped, _ := audit(t, w, `settle = "3s"`)
	expectEqual(t, "with the updater stopped", []string{"not-written", "update-stuck"}, stopped.summary()["settling"])

	// The cycle comes only once the audit has seen that the image is behind.
	cycleAfterListing := func(tag string) func(testenv.T) {
		asked := len(s.registry.Requests())
		return testenv.Spawn(func(t testenv.T) {
			testenv.Eventually(t, "the provider to list the tags", func() bool { return len(s.registry.Requests()) > asked })
			s.registry.Push(t, "acme/api", tag)
			if program == nil {
				s.StandIn(t, "settling", testenv.Update{Image: api, Tag: tag})
			} else {
				program.MustCycle(t, s.Namespace, s.registry.RegistriesConf())
			}
		})
	}
	cycle := cycleAfterListing("1.1.0")
	running, _ := audit(t, w, `settle = "5m"`)
	cycle(t)
	expectEqual(t, "with the updater running", []string{"live"}, running.summary()["settling"])

	t.Log("a pipeline waits for a tag whose push ends after the wait began")
	cycle = cycleAfterListing("1.2.0")
	w.Config(t, testenv.Example(t, "wait/main.tf")+`output "stage" { value = data.argoimage_application.deployed.images[0].stage }`)
	w.Apply(t, "-var=application=settling", "-var=tag=1.2.0")
	cycle(t)
	var tags []string
	var stage string
	w.Output(t, "running", &tags)
	w.Output(t, "stage", &stage)
	if !slices.Equal(tags, []string{"1.2.0"}) || stage != "live" {
		t.Errorf("after the wait, %q run, and the stage is %s", tags, stage)
	}
}
