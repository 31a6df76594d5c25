package acceptance

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const rolloutCRD = `
kind: CustomResourceDefinition
apiVersion: apiextensions.k8s.io/v1
metadata: {name: rollouts.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Rollout, plural: rollouts}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// A releaseCase is a chart that gets 1.1.0 over 1.0.0, with the stage and the codes that an audit then gives.
type releaseCase struct {
	parts []part
	// want holds for all sources, unless byStatus is set for the one that has no Pods.
	want, byStatus string
}

func releaseCases(oldDigest string) map[string]releaseCase {
	const behind, failing, unseen = "rolling-out workload-behind", "failing rollout-failing", "unknown not-checked"
	const progressing = "rolling-out update-stuck"
	set := func(kind, strategy string) part { return part{kind: kind, name: "db", spec: strategy} }
	smokeTest := part{kind: "Job", name: "smoke", hook: "PostSync", container: "crashes"}
	return map[string]releaseCase{
		"sound":      {parts: []part{apiPart, set("StatefulSet", "replicas: 2,"), {kind: "DaemonSet", name: "agent"}, migratePart}, want: "live"},
		"leftovers":  {parts: []part{apiPart, nightlyPart}, want: "live", byStatus: unseen},
		"cron":       {parts: []part{nightlyPart}, want: "live"},
		"remote":     {parts: []part{apiPart, workerPart}, want: behind},
		"half":       {parts: []part{apiPart, workerPart, nightlyPart}, want: behind},
		"on-delete":  {parts: []part{set("StatefulSet", "updateStrategy: {type: OnDelete},"), migratePart}, want: behind, byStatus: unseen},
		"daemon":     {parts: []part{set("DaemonSet", "updateStrategy: {type: OnDelete},")}, want: behind},
		"partition":  {parts: []part{set("StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}},")}, want: behind, byStatus: unseen},
		"init":       {parts: []part{{kind: "Deployment", name: "api", image: oldImage, initImage: newImage}}, want: behind},
		"old-digest": {parts: []part{{kind: "Deployment", name: "api", image: strings.TrimSuffix(newImage, `"`) + "@" + oldDigest + `"`}}, want: behind},
		"zero":       {parts: []part{{kind: "Deployment", name: "api", spec: "replicas: 0,"}}, want: unseen},
		"smoke":      {parts: []part{apiPart, smokeTest}, want: "failing sync-failed"},
		"migration":  {parts: []part{apiPart, migratePart.with("crashes")}, want: "failing sync-failed"},
		"crash":      {parts: []part{apiPart.with("crashes")}, want: failing, byStatus: progressing},
		"stumble":    {parts: []part{apiPart.with("stumbles")}, want: failing, byStatus: progressing},
		"pull":       {parts: []part{apiPart.with("unpullable")}, want: failing, byStatus: progressing},
		"hook-pull":  {parts: []part{apiPart, migratePart.with("unpullable")}, want: failing, byStatus: "not-synced update-stuck"},
		"backup":     {parts: []part{apiPart, {kind: "CronJob", name: "backup", image: "backup:1"}}, want: "live", byStatus: unseen},
		"canary":     {parts: []part{{kind: "Rollout", name: "api"}}, want: failing},
	}
}

// auditUntil audits until the summary is the wanted one, since Pods and statuses take a moment to get there.
func auditUntil(t *testing.T, w *testenv.Workspace, source, arguments string, want map[string]string) auditAnswer {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; {
		answer, _ := audit(t, w, arguments)
		got := map[string]string{}
		for name, words := range answer.summary() {
			if want[name] != "" {
				got[name] = strings.Join(words, " ")
			}
		}
		diff := cmp.Diff(want, got)
		if diff != "" && time.Now().After(deadline) {
			t.Errorf("from %s (-want +got):\n%s\n%s", source, diff, answer.Report)
		}
		if diff == "" || t.Failed() {
			return answer
		}
	}
}

// addRemoteCluster registers Argo CD's own cluster once more, under its outside address and the name remote.
func addRemoteCluster(t *testing.T, argoCD *testenv.ArgoCD) {
	t.Helper()
	cluster := argoCD.Cluster
	authority := base64.StdEncoding.EncodeToString([]byte(cluster.Certificate.PEM))
	argoCD.Namespace.Create(t, fmt.Sprintf(`
kind: Secret
metadata: {name: remote, labels: {argocd.argoproj.io/secret-type: cluster}}
stringData: {name: remote, server: %q, config: '{"bearerToken": %q, "tlsClientConfig": {"caData": %q}}'}`,
		cluster.URL, cluster.Admin.Token, authority))
}

func toRemoteCluster(spec object.Object) {
	delete(spec.Child("destination"), "server")
	spec.Child("destination").SetString("name", "remote")
}

// setRolloutStatus stands in for the controller of Argo Rollouts, which no package holds.
func (r rollouts) setRolloutStatus(t *testing.T, name, status string) {
	t.Helper()
	r.target.UpdateStatus(t, "Rollout", name, func(rollout object.Object) {
		rollout.SetChild("status", testenv.ParseYAML(t, status)[0])
		rollout.Child("status").SetString("observedGeneration", fmt.Sprint(rollout.At("metadata.generation")))
	})
}

func TestLiveMeansThatTheWorkloadsRunTheTag(t *testing.T) {
	t.Parallel()
	// This test adds a cluster and stops the controller, so it cannot share its Argo CD.
	argoCD := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
	argoCD.Cluster.InstallCRD(t, rolloutCRD)
	addRemoteCluster(t, argoCD)
	r := newRollouts(t, argoCD)
	oldDigest := r.registry.PushImage(t, "acme/api", testenv.Image{Tag: "1.0.0", Platforms: []string{"linux/amd64"}})
	cases := releaseCases(oldDigest)
	charts := map[string][]part{}
	for name, tc := range cases {
		charts[name] = tc.parts
	}
	r.deploy(t, charts, func(name string, spec object.Object) {
		if name == "remote" {
			toRemoteCluster(spec)
		}
	})
	workspaces := r.workspaces(t)
	r.awaitSync(t, "canary", "Succeeded")
	r.setRolloutStatus(t, "canary-api", "{phase: Healthy, stableRS: a, currentPodHash: a}")
	for name := range cases {
		r.await(t, name, "Synced", "Healthy")
	}
	r.evict(t, "leftovers-api")
	r.runOnce(t, "leftovers-nightly")
	r.runOnce(t, "cron-nightly")
	r.target.UpdateStatus(t, "CronJob", "backup-backup", func(cronJob object.Object) {
		cronJob.SetChild("status", object.Object{"lastSuccessfulTime": "2026-01-01T03:01:00Z", "lastScheduleTime": "2026-01-02T03:00:00Z"})
	})
	r.await(t, "backup", "Synced", "Degraded")

	for name := range cases {
		r.release(t, name, "1.1.0")
	}
	r.awaitSync(t, "canary", "Succeeded")
	r.setRolloutStatus(t, "canary-api", "{phase: Degraded, abort: true, stableRS: a, currentPodHash: b}")

	answers := map[string]auditAnswer{}
	for _, source := range []string{fromKubernetes, fromTree, fromStatus} {
		want := map[string]string{}
		for name, tc := range cases {
			want[name] = tc.want
			if source == fromStatus && tc.byStatus != "" {
				want[name] = tc.byStatus
			}
		}
		answers[source] = auditUntil(t, workspaces[source], source, `settle = "0s"`, want)
		for name := range cases {
			if stable := answers[source].image(name).StableTag; stable != "" && (want[name] != "live" || stable != "1.1.0") {
				t.Errorf("from %s, %s has the stable tag %s", source, name, stable)
			}
		}
	}
	if t.Failed() {
		return
	}
	t.Log(answers[fromKubernetes].Report)
	expectWorkloads(t, answers, r.target.Name)
	expectGates(t, workspaces)
	t.Run("a workload that is meant to be behind does not count", func(t *testing.T) {
		for source, w := range workspaces {
			auditUntil(t, w, source, `ignore_checks = ["workload-behind"]`, map[string]string{
				"half": "live", "remote": "live", "zero": "live", "old-digest": "rolling-out image-behind", "daemon": "rolling-out image-behind",
			})
		}
	})
	t.Run("a tree that does not come leaves the status", func(t *testing.T) {
		r.trees.hangs.Store(true)
		defer r.trees.hangs.Store(false)
		before := r.trees.reads.Load()
		answer, _ := audit(t, workspaces[fromTree], "")
		// Ten Applications are audited at a time, and none asks after the first has timed out.
		if reads := r.trees.reads.Load() - before; reads > 10 || answer.image("crash").Stage != "rolling-out" {
			t.Errorf("after %d reads:\n%s", reads, answer.Report)
		}
	})
	t.Run("a hotfix is not blamed for the crash before it", func(t *testing.T) { expectHotfixPasses(t, r, workspaces) })
	t.Run("the controller is dead", func(t *testing.T) { expectStaleStatus(t, r, workspaces) })
}

func expectWorkloads(t *testing.T, answers map[string]auditAnswer, namespace string) {
	t.Helper()
	crashing := func(ready, desired *int, reason string) []auditedWorkload {
		return []auditedWorkload{{"Deployment", namespace, "crash-api", "1.1.0", ready, desired, reason}}
	}
	for source, want := range map[string][]auditedWorkload{
		fromKubernetes: crashing(new(0), new(2), "CrashLoopBackOff"),
		fromTree:       crashing(new(0), nil, "CrashLoopBackOff"),
		fromStatus:     crashing(nil, nil, ""),
	} {
		expectEqual(t, "the crashing workload from "+source, want, answers[source].image("crash").Workloads)
	}
	expectEqual(t, "the workloads of half", []auditedWorkload{
		{"Deployment", namespace, "half-api", "1.1.0", new(2), new(2), ""},
		{"Deployment", namespace, "half-worker", "1.0.0", new(1), new(1), ""},
		{"CronJob", namespace, "half-nightly", "1.1.0", nil, nil, ""},
	}, answers[fromKubernetes].image("half").Workloads)
	for source, answer := range answers {
		if answer.AllLive || answer.image("sound").StableTag != "1.1.0" {
			t.Errorf("from %s, all_live is %t, and the sound image is %+v", source, answer.AllLive, answer.image("sound"))
		}
	}
	if report := answers[fromStatus].Report; !strings.Contains(report, "CronJob/backup-backup may be the cause") {
		t.Errorf("the report does not name the backup:\n%s", report)
	}
}

func expectGates(t *testing.T, workspaces map[string]*testenv.Workspace) {
	t.Helper()
	const data, hopeless, tag = "data.argoimage_application.", "Waiting cannot help", `tag = "1.1.0"`
	want := map[string][]string{
		data + "crash":     {hopeless, "Deployment/crash-api is failing (CrashLoopBackOff)"},
		data + "pull":      {hopeless, "ImagePullBackOff"},
		data + "on-delete": {hopeless, "StatefulSet/on-delete-db keeps 1.0.0"},
		data + "smoke":     {hopeless, "sync-failed", "completed unsuccessfully", "Job/smoke-smoke"},
		data + "canary":    {hopeless, "Rollout/canary-api is failing"},
		data + "leftovers": {hopeless, "keeps 1.1.0"},
		data + "stumble":   {"timeouts.read of 7s has passed"},
	}
	config := gate("backup", tag, "1h") + gate("stumble", tag, "7s") + gate("smoke", `stable_for = "1s"`, "1h") +
		gate("leftovers", fmt.Sprintf(`tag = "1.1.0@sha256:%064d"`, 0), "1h")
	for _, name := range []string{"crash", "pull", "on-delete", "canary"} {
		config += gate(name, tag, "1h")
	}
	for _, source := range []string{fromKubernetes, fromTree} {
		workspaces[source].Config(t, config)
		expectErrors(t, workspaces[source].Try(t, "plan"), want)
	}
}

func expectHotfixPasses(t *testing.T, r rollouts, workspaces map[string]*testenv.Workspace) {
	t.Helper()
	crashing := part{kind: "Deployment", name: "api", container: "crashes", spec: "progressDeadlineSeconds: 1,"}
	r.deploy(t, map[string][]part{"hotfix": {crashing, migratePart.with("slow")}})
	r.await(t, "hotfix", "Synced", "Healthy")
	r.release(t, "hotfix", "1.1.0")
	r.await(t, "hotfix", "Synced", "Degraded")
	r.registry.Push(t, "acme/api", "1.1.1")
	r.kubelet.SetContainer("slow", ":1.1.1", testenv.Hangs)
	r.release(t, "hotfix", "1.1.1")
	r.awaitSync(t, "hotfix", "Running")

	var plans []func(testenv.T)
	for _, w := range workspaces {
		w.Config(t, gate("hotfix", `tag = "1.1.1"`, "7s"))
		plans = append(plans, testenv.Spawn(func(t testenv.T) {
			failure := fmt.Sprint(w.Try(t, "plan").Diagnostics)
			if !strings.Contains(failure, "timeouts.read of 7s has passed") || strings.Contains(failure, "rollout-failing") {
				t.Fatalf("the hotfix is blamed: %s", failure)
			}
		}))
	}
	for _, wait := range plans {
		wait(t)
	}
	r.kubelet.SetContainer("slow", ":1.1.1", testenv.Works)
	for _, w := range workspaces {
		w.Config(t, gate("hotfix", `tag = "1.1.1"`, "3m"))
		w.Plan(t)
	}
}

func expectStaleStatus(t *testing.T, r rollouts, workspaces map[string]*testenv.Workspace) {
	t.Helper()
	r.argoCD.StopController()
	r.target.Delete(t, "Deployment", "sound-api")
	for _, name := range []string{"sound", "leftovers"} {
		r.Update(t, "Application", name, func(app object.Object) {
			app.Child("status").SetString("reconciledAt", time.Now().AddDate(0, -1, 0).UTC().Format(time.RFC3339))
			app.Child("metadata", "annotations").SetString(updaterKey+"ignore-tags", "1.1.1")
		})
	}
	for source, w := range workspaces {
		want := map[string]string{"sound": "unknown status-stale", "leftovers": "unknown status-stale"}
		if source == fromKubernetes {
			want = map[string]string{"sound": "not-synced status-stale", "leftovers": "live status-stale"}
		}
		if answer := auditUntil(t, w, source, `settle = "0s"`, want); answer.image("sound").StableTag != "" {
			t.Errorf("from %s, a Deployment that is gone has a stable tag", source)
		}
	}

	t.Log("beside an argocd block, Kubernetes counts too, since it has the same Applications")
	both := workspaces[fromTree]
	r.target.Grant(t, both.User, rulesText(t, "role-workloads.yaml"))
	auditUntil(t, both, "both connections", `settle = "0s"`, map[string]string{"leftovers": "live status-stale"})
}

// The container images of both CLIs have no zone files, and neither has Windows. A sync window would be read as UTC there.
func TestTheProviderCarriesTheTimeZones(t *testing.T) {
	t.Parallel()
	program := testenv.ReadFile(t, filepath.Join(testenv.ProviderDir(t), "terraform-provider-argoimage"))
	if !strings.Contains(program, "Asia/Tokyo") {
		t.Error("the program does not link time/tzdata")
	}
}

func TestWaitStopsOnASyncThatHasFailedForGood(t *testing.T) {
	t.Parallel()
	onEachSyncingConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		files := rollingApp("invalid", "registry.invalid/app:1", 600)
		files["invalid/deployment.yaml"] += "  replicas: -1\n"
		w.Config(t, fmt.Sprintf(`
resource "argoimage_application" "app" {
  name = "invalid"
  wait = true
  source {
    repo_url = %q
    path     = "invalid"
  }
  destination {
    server    = %q
    namespace = %q
  }
  sync_policy {
    automated {}
    retry {
      limit = 1
      backoff { duration = "1s" }
    }
  }
  timeouts { create = "1h" }
}`, testenv.NewRepository(t, files).URL, testenv.InCluster, ns.Name))
		w.Apply(t).Expect(t, "was created, but is not ready", "Waiting cannot help", "Invalid value: -1")
	})
}

func TestAnAuditThatSeesNothingIsNotGreen(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	private := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "robot", Password: "secret"})
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", routeTo(registry)+fmt.Sprintf("- {name: private, prefix: private.example.com, api_url: %q}\n", private.URL))
	w := ns.Workspace(t)
	w.Config(t, testenv.Example(t, "audit/main.tf"))
	w.Fails(t, "plan", "not-checked", "No Application was found")

	t.Log("the ImageUpdater that wrote an entry is gone")
	ns.Create(t, deployedApplication("left", "default", "", declaredImage+":1.0.0"))
	ns.StandIn(t, "left", testenv.Update{Image: declaredImage, Tag: "1.1.0"})
	w.Fails(t, "plan", "No image is tracked", "override-orphaned in "+ns.Name+"/left")

	t.Log("a private image has no login")
	ns.Create(t, `{kind: ImageUpdater, metadata: {name: media}, spec: {applicationRefs: [{namePattern: media,
  images: [{alias: app, imageName: "private.example.com/acme/media:~1"}]}]}}`)
	ns.Create(t, deployedApplication("media", "default", "", "private.example.com/acme/media:1.0.0"))
	w.Fails(t, "plan", "error: registry-unreachable in "+ns.Name+"/media", "without a login", "pullSecret")
}

func TestATagOnAPushBranchAwaitsItsMerge(t *testing.T) {
	t.Parallel()
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	image := registry.Push(t, "acme/api", "1.0.0", "1.1.0")
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", registry.RegistriesConf())
	repository, certificate := testenv.NewRepository(t, testenv.KustomizeApp("app", image+":1.0.0")), testenv.NewCertificate(t)
	url := repository.ServeWith(t, certificate, "bot", "secret")
	ns.Create(t, fmt.Sprintf(`{kind: ConfigMap, metadata: {name: argocd-tls-certs-cm}, data: {127.0.0.1: %q}}`, certificate.PEM))
	ns.Create(t, `{kind: Secret, metadata: {name: git}, stringData: {username: bot, password: secret}}`)
	app := testenv.ParseYAML(t, fmt.Sprintf(`
kind: Application
metadata:
  name: reviewed
  annotations:
    argocd-image-updater.argoproj.io/image-list: app=%s:~1
    argocd-image-updater.argoproj.io/write-back-method: git:secret:%s/git
    argocd-image-updater.argoproj.io/write-back-target: kustomization
    argocd-image-updater.argoproj.io/git-branch: "main:bump-{{.SHA256}}"
spec:
  project: default
  source: {repoURL: %q, path: app, targetRevision: main}
  destination: {server: %q, namespace: app}
  syncPolicy: {automated: {}}`, image, ns.Name, url, testenv.InCluster))[0]
	repository.Reconcile(t, app)
	ns.CreateObject(t, app)
	w := ns.Workspace(t)
	w.Provider(t, namesakesIgnored)
	before, _ := audit(t, w, `settle = "0s"`)
	expectEqual(t, "before the push", []string{"not-written", "update-stuck"}, before.summary()["reviewed"])

	branch := fmt.Sprintf("bump-%x", sha256.Sum256([]byte("acme/api-1.0.0-1.1.0,")))
	repository.Git(t, "switch", "--create", branch)
	repository.Commit(t, testenv.Files{
		"app/kustomization.yaml": fmt.Sprintf("resources: [deployment.yaml]\nimages: [{name: %q, newTag: 1.1.0}]\n", image),
	})
	repository.Git(t, "switch", "main")
	after, _ := audit(t, w, `settle = "1h"`)
	expectEqual(t, "after the push", []string{"not-written", "awaiting-merge"}, after.summary()["reviewed"])
	if !after.AllLive || !slices.ContainsFunc(after.Applications[0].Findings, func(f reportedFinding) bool { return strings.Contains(f.Message, branch) }) {
		t.Errorf("all_live is %t, and the report is\n%s", after.AllLive, after.Report)
	}
}
