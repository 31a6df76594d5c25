package acceptance

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A site is a namespace in which a real Argo CD deploys Pods that become Ready, or crash if their tag is crashingTag.
// An updater of version 0.18 is declared there, and does not run.
type site struct {
	testenv.Namespace
	registry *testenv.Registry
	kubelet  *testenv.Kubelet
}

const crashingTag = "1.10.0"

func newSite(t *testing.T, ns testenv.Namespace, version string) site {
	t.Helper()
	s := site{ns, testenv.StartRegistry(t, testenv.RegistryOptions{}), ns.RunPods(t, ":"+crashingTag)}
	s.DeclareUpdater(t, version, s.registry.RegistriesConf())
	// The Deployment's controller replaces the declared status with that of a Pod.
	testenv.Eventually(t, "a ready Pod of the updater", func() bool {
		status := s.Get(t, "Deployment", "argocd-image-updater").Child("status")
		return status["observedGeneration"] != nil && status["readyReplicas"] != nil
	})
	return s
}

// rollingApp is a Kustomize directory with a Deployment that keeps its old Pod until the new one is Ready.
// It is Degraded once a rollout has taken deadline seconds.
func rollingApp(dir, image string, deadline int) testenv.Files {
	return testenv.Files{
		dir + "/kustomization.yaml": "resources: [deployment.yaml]\n",
		dir + "/deployment.yaml": fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]q}
spec:
  progressDeadlineSeconds: %[3]d
  selector: {matchLabels: {app: %[1]q}}
  template:
    metadata: {labels: {app: %[1]q}}
    spec: {containers: [{name: app, image: %[2]q}]}
`, filepath.Base(dir), image, deadline),
	}
}

func cronJobApp(dir, image string) testenv.Files {
	return testenv.Files{
		dir + "/kustomization.yaml": "resources: [job.yaml]\n",
		dir + "/job.yaml": fmt.Sprintf(`apiVersion: batch/v1
kind: CronJob
metadata: {name: %q}
spec:
  schedule: "0 3 * * *"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: %q}]}}}}
`, dir, image),
	}
}

// track creates an Application that syncs the directory of its name, and tracks an image under the alias app.
// settings are further annotations of the updater, without their prefix.
func (s site) track(t *testing.T, name, repository, image string, settings map[string]string, edits ...func(spec object.Object)) {
	t.Helper()
	app := testenv.ParseYAML(t, fmt.Sprintf(`
kind: Application
metadata: {name: %[1]s}
spec:
  project: default
  source: {repoURL: %[2]q, path: %[1]s, targetRevision: main}
  destination: {server: %[3]q, namespace: %[4]s}
  syncPolicy: {automated: {}}`, name, repository, testenv.InCluster, s.Name))[0]
	annotations := app.Ensure("metadata", "annotations")
	annotations.SetString(updaterKey+"image-list", "app="+image)
	for key, value := range settings {
		annotations.SetString(updaterKey+key, value)
	}
	for _, edit := range edits {
		edit(app.Child("spec"))
	}
	s.CreateObject(t, app)
}

// await waits until Argo CD has compared an Application's spec, has no sync under way, and reports this sync and health.
func (s site) await(t testenv.T, name, sync, health string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("%s to be %s and %s", name, sync, health), func() bool {
		app := s.Get(t, "Application", name)
		status := app.Child("status")
		return application.Compared(app) && app["operation"] == nil && status.Child("operationState").GetString("phase") != "Running" &&
			status.Child("sync").GetString("status") == sync && status.Child("health").GetString("status") == health
	})
}

// awaitLive waits until an Application is Synced and Healthy, and its Pods run exactly these images.
func (s site) awaitLive(t testenv.T, name string, images ...string) {
	t.Helper()
	s.AwaitRunning(t, name, images...)
	s.await(t, name, "Synced", "Healthy")
}

func (s site) workspace(t *testing.T) *testenv.Workspace {
	t.Helper()
	w := s.Workspace(t)
	w.Provider(t, namesakesIgnored)
	return w
}

type auditedImage struct {
	Stage       string
	Committed   string   `json:"committed_tag"`
	RunningTags []string `json:"running_tags"`
	StableTag   string   `json:"stable_tag"`
	StableSince string   `json:"stable_since"`
	Workloads   []auditedWorkload
}

type auditedWorkload struct {
	Kind, Namespace, Name, Tag string
	Ready, Desired             *int
	Reason                     string
}

type auditedApplication struct {
	Name, Sync, Health string
	Images             []auditedImage
	Findings           []reportedFinding
}

type auditAnswer struct {
	Applications []auditedApplication
	AllLive      bool `json:"all_live"`
	Report       string
	Causes       []struct {
		Code, Severity, Message string
		Applications            []string
	}
}

// audit reads argoimage_applications with these arguments.
func audit(t *testing.T, w *testenv.Workspace, arguments string) (auditAnswer, testenv.Result) {
	t.Helper()
	w.Config(t, "data \"argoimage_applications\" \"all\" {\n"+arguments+"\n}\noutput \"all\" { value = data.argoimage_applications.all }")
	result := w.Apply(t)
	var answer auditAnswer
	w.Output(t, "all", &answer)
	return answer, result
}

// summary gives, for each Application, the stages of its images and then the codes of its findings.
func (a auditAnswer) summary() map[string][]string {
	summary := map[string][]string{}
	for _, app := range a.Applications {
		for _, image := range app.Images {
			summary[app.Name] = append(summary[app.Name], image.Stage)
		}
		summary[app.Name] = append(summary[app.Name], reportedCodes(app.Findings)...)
	}
	return summary
}

func (a auditAnswer) image(name string) auditedImage {
	for _, app := range a.Applications {
		if app.Name == name {
			return app.Images[0]
		}
	}
	return auditedImage{}
}

// gate is a data source that waits for an Application, with these arguments in its wait_for.
func gate(application, goal, timeout string) string {
	return fmt.Sprintf(`
data "argoimage_application" %[1]q {
  name = %[1]q
  wait_for {
    %s
  }
  timeouts { read = %q }
}
`, application, goal, timeout)
}
