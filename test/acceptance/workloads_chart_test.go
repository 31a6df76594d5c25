package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// These are the images that a container of a chart can have.
const (
	newImage = `"{{ .Values.image.repository }}:{{ .Values.image.tag }}"`
	oldImage = `"{{ .Values.image.repository }}:1.0.0"`
)

// A part is one manifest of a chart. Its container does what its name says, once it has the tag 1.1.0: see newRollouts.
type part struct {
	kind, name string
	// container and image default to app and newImage. initImage adds an init container.
	container, image, initImage string
	// spec holds more fields of the spec, each with a comma after it. hook makes it a hook of that phase.
	spec, hook string
}

func (p part) manifest() string {
	container, image := "app", newImage
	if p.container != "" {
		container = p.container
	}
	if p.image != "" {
		image = p.image
	}
	pod := fmt.Sprintf("containers: [{name: %s, image: %s}]", container, image)
	if p.initImage != "" {
		pod += fmt.Sprintf(", initContainers: [{name: init, image: %s}]", p.initImage)
	}
	name := `"{{ .Release.Name }}-` + p.name + `"`
	job := fmt.Sprintf("backoffLimit: 0, template: {spec: {restartPolicy: Never, %s}}", pod)
	version := "apps/v1"
	spec := fmt.Sprintf("selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}", name, pod)
	switch p.kind {
	case "Job":
		version, spec = "batch/v1", job
	case "CronJob":
		version, spec = "batch/v1", fmt.Sprintf(`schedule: "0 3 * * *", jobTemplate: {spec: {%s}}`, job)
	case "Rollout":
		version = "argoproj.io/v1alpha1"
	}
	var annotations string
	if p.hook != "" {
		annotations = "argocd.argoproj.io/hook: " + p.hook
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {%s}}\nspec: {%s %s}\n",
		version, p.kind, name, annotations, p.spec, spec)
}

var (
	apiPart     = part{kind: "Deployment", name: "api", spec: "replicas: 2,"}
	workerPart  = part{kind: "Deployment", name: "worker", image: oldImage}
	nightlyPart = part{kind: "CronJob", name: "nightly"}
	migratePart = part{kind: "Job", name: "migrate", hook: "PreSync"}
)

func (p part) with(container string) part {
	p.container = container
	return p
}

// rollouts is a site whose Applications deploy charts to another namespace, where the released roles give no rights.
type rollouts struct {
	site
	argoCD *testenv.ArgoCD
	target testenv.Namespace
	image  string
	// trees is between the provider and Argo CD's API.
	trees *treeProxy
}

// A treeProxy counts the reads of resource trees, and can leave them unanswered as a server without its controller does.
type treeProxy struct {
	*testenv.Proxy
	reads atomic.Int64
	hangs atomic.Bool
}

func startTreeProxy(t *testing.T, argoCD *testenv.ArgoCD) *treeProxy {
	t.Helper()
	p := &treeProxy{Proxy: testenv.StartProxy(t, argoCD.Address, argoCD.Certificate)}
	p.Inject(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if strings.HasSuffix(req.URL.Path, "/resource-tree") {
			p.reads.Add(1)
			if p.hangs.Load() {
				<-req.Context().Done()
				return
			}
		}
		server.ServeHTTP(w, req)
	})
	return p
}

func newRollouts(t *testing.T, argoCD *testenv.ArgoCD) rollouts {
	t.Helper()
	r := rollouts{site: newSite(t, argoCD.Cluster.Namespace(t), "0.18.0"), argoCD: argoCD, target: argoCD.Cluster.Namespace(t)}
	r.trees = startTreeProxy(t, argoCD)
	r.image = r.registry.Push(t, "acme/api", "1.1.0")
	r.kubelet = r.target.RunPods(t)
	for container, behavior := range map[string]testenv.Behavior{
		"crashes": testenv.Crashes, "stumbles": testenv.CrashedOnce, "unpullable": testenv.FailsToPull, "hangs": testenv.Hangs,
	} {
		r.kubelet.SetContainer(container, ":1.1.0", behavior)
	}
	argoCD.Cluster.AddNode(t, "node")
	return r
}

// deploy creates an Application for each chart, with 1.0.0 in its values, and without waiting for it.
func (r rollouts) deploy(t *testing.T, charts map[string][]part, edits ...func(name string, spec object.Object)) {
	t.Helper()
	files := testenv.Files{}
	for name, parts := range charts {
		maps.Copy(files, testenv.HelmChart(name, r.image+":1.0.0"))
		var manifests []string
		for _, p := range parts {
			manifests = append(manifests, p.manifest())
		}
		files[name+"/templates/deployment.yaml"] = strings.Join(manifests, "---\n")
	}
	repository := testenv.NewRepository(t, files)
	settings := map[string]string{"app.helm.image-name": "image.repository", "app.helm.image-tag": "image.tag", "force-update": "true"}
	for name := range charts {
		r.track(t, name, repository.URL, r.image+":~1", settings, func(spec object.Object) {
			spec.Child("destination").SetString("namespace", r.target.Name)
			spec.Ensure("source", "helm").SetString("releaseName", name)
			spec.Child("syncPolicy").Ensure("retry")
			for _, edit := range edits {
				edit(name, spec)
			}
		})
	}
}

// awaitSync waits until an Application's last sync is of its spec, is in a phase, and has been looked at.
func (r rollouts) awaitSync(t *testing.T, name, phase string) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("a sync of %s to be %s", name, phase), func() bool {
		app := r.Get(t, "Application", name)
		operation := app.Child("status", "operationState")
		synced := object.Object{"spec": operation["syncResult"]}
		return operation.GetString("phase") == phase && testenv.HelmParameter(synced, "image.tag") == testenv.HelmParameter(app, "image.tag")
	})
}

func (r rollouts) release(t *testing.T, name, tag string) {
	t.Helper()
	r.StandIn(t, name, testenv.Update{Image: r.image, Tag: tag})
}

// The sources of evidence, as the keys of workspaces.
const (
	fromKubernetes = "Kubernetes"
	fromTree       = "the tree"
	fromStatus     = "the status"
)

// workspaces returns one for each source of evidence. Only the first may list the Pods that the Applications deploy.
func (r rollouts) workspaces(t *testing.T) map[string]*testenv.Workspace {
	t.Helper()
	workspaces := map[string]*testenv.Workspace{}
	for _, source := range []string{fromKubernetes, fromTree, fromStatus} {
		w := r.Workspace(t)
		w.User = userWithRoles(t, r.Namespace, "role-checks.yaml")
		blocks := fmt.Sprintf("kubernetes { config_path = %q }\n", w.User.Kubeconfig)
		switch source {
		case fromKubernetes:
			r.target.Grant(t, w.User, rulesText(t, "role-workloads.yaml"))
		case fromTree:
			token := r.argoCD.Account(t, "p, terraform, applications, get, *, allow\n"+testenv.Example(t, "permissions/policy-checks.csv"))
			blocks += fmt.Sprintf("argocd {\n server_addr = %q\n cert_file = %q\n auth_token = %q\n}", r.trees.Address, r.argoCD.Certificate.File, token)
		}
		writeProvider(t, w, r.Namespace, namesakesIgnored+"\ncheck_git = \"never\"", blocks)
		workspaces[source] = w
	}
	return workspaces
}

// evict ends a running Pod of a workload as a node under pressure does. Its controller replaces it, and leaves it there.
func (r rollouts) evict(t *testing.T, workload string) {
	t.Helper()
	for _, pod := range r.target.List(t, "Pod") {
		if pod.Metadata().Labels["app"] == workload && pod.At("status.phase") == "Running" {
			r.target.UpdateStatus(t, "Pod", pod.Ref().Name, func(pod object.Object) {
				pod.SetChild("status", object.Object{"phase": "Failed", "reason": "Evicted", "message": "The node was low on memory."})
			})
			return
		}
	}
	t.Fatalf("%s has no running Pod", workload)
}

// runOnce starts a Job from a CronJob as it is now, and waits until that has succeeded.
func (r rollouts) runOnce(t *testing.T, cronJob string) {
	t.Helper()
	owner := r.target.Get(t, "CronJob", cronJob)
	job := testenv.ParseYAML(t, fmt.Sprintf(`{kind: Job, metadata: {name: %[1]s-1,
  ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: %[1]s, uid: %[2]s, controller: true}]}}`, cronJob, owner.At("metadata.uid")))[0]
	job.SetChild("spec", owner.Child("spec", "jobTemplate", "spec"))
	r.target.CreateObject(t, job)
	testenv.Eventually(t, "a run of "+cronJob, func() bool { return r.target.Get(t, "Job", cronJob+"-1").At("status.succeeded") != nil })
}
