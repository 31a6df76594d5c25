package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The audit's Applications share this many image repositories, git repositories and namespaces.
const (
	auditImages       = 100
	auditRepositories = 10
	auditNamespaces   = 20
)

const auditedApplication = `
kind: Application
metadata:
  name: %[1]s
  annotations:
    argocd-image-updater.argoproj.io/image-list: app=%[2]s:~1
    argocd-image-updater.argoproj.io/write-back-method: git:secret:argocd/git
    argocd-image-updater.argoproj.io/write-back-target: kustomization
spec:
  project: default
  source: {repoURL: %[3]q, path: %[1]s, targetRevision: main}
  destination: {server: https://kubernetes.default.svc, namespace: %[4]s}
  syncPolicy: {automated: {}}
`

const auditedDeployment = `
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: %[2]q}]}}
`

const auditedPod = `
kind: Pod
metadata:
  generateName: %[1]s-
  labels: {app: %[1]s, pod-template-hash: 5d9c7b}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s-5d9c7b, uid: "1", controller: true}]
spec: {containers: [{name: app, image: %[2]q}]}
`

// runWorkload creates a Deployment that has rolled an image out to two Pods.
func runWorkload(t testenv.T, ns testenv.Namespace, name, image string) {
	ns.Create(t, fmt.Sprintf(auditedDeployment, name, image))
	setStatus := func(kind, name, status string) {
		ns.UpdateStatus(t, kind, name, func(o object.Object) { o.SetChild("status", testenv.ParseYAML(t, status)[0]) })
	}
	setStatus("Deployment", name, "{observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}")
	for range 2 {
		pod := ns.Create(t, fmt.Sprintf(auditedPod, name, image))
		setStatus("Pod", pod.Ref().Name, `{phase: Running, conditions: [{type: Ready, status: "True"}]}`)
	}
}

// benchmarkAudit times argoimage_applications over Applications that write back to git and run the newest tag.
func benchmarkAudit(t testenv.T, size int) {
	fleet := testenv.NewFleet(t, size)
	r := newRun(t, contenderNamed(t, "argoimage"), fleet)
	var images []string
	for i := range auditImages {
		images = append(images, fleet.Registry.Push(t, fmt.Sprint("acme/image-", i), "0.9.0", "1.0.0"))
	}
	files := make([][]testenv.Files, auditRepositories)
	for i, name := range fleet.Names() {
		app := testenv.KustomizeApp(name, images[i%auditImages]+":1.0.0")
		files[i%auditRepositories] = append(files[i%auditRepositories], app)
	}
	urls, gitRequests := serveRepositories(t, r.namespace, files)
	var namespaces []testenv.Namespace
	for range auditNamespaces {
		namespaces = append(namespaces, r.namespace.Cluster.Namespace(t))
	}
	for i, name := range fleet.Names() {
		fleet.Image = images[i%auditImages]
		destination := namespaces[i%auditNamespaces]
		runWorkload(t, destination, name, fleet.Image+":1.0.0")
		app := testenv.ParseYAML(t, fmt.Sprintf(auditedApplication, name, fleet.Image, urls[i%auditRepositories], destination.Name))[0]
		fleet.SetStatus(app, *statusSize)
		app.Child("status").SetString("sourceType", testenv.Kustomize)
		r.namespace.CreateObject(t, app)
	}

	r.workspace.Config(t, `
data "argoimage_applications" "all" {}
output "live" {
  value = length([for app in data.argoimage_applications.all.applications : app if app.images[0].stage == "live"])
}`)
	registryBefore, gitBefore := len(fleet.Registry.Requests()), gitRequests.Load()
	r.workspace.Apply(t)
	var live int
	r.workspace.Output(t, "live", &live)
	fmt.Printf("\n%d of %d images are live. The audit made %d requests to the registry and %d to git.\n",
		live, size, len(fleet.Registry.Requests())-registryBefore, gitRequests.Load()-gitBefore)

	measurePhase(t, []*run{r}, plan, *rounds, func(*run, int) {}, "plan")
	report(t, fmt.Sprintf("An audit of %d Applications with %d kB of status each, over %d image and %d git repositories and %d namespaces",
		size, *statusSize/1000, auditImages, auditRepositories, auditNamespaces), []*run{r})
	benchmarkCommand(t, r, fleet.Names())
}

// serveRepositories publishes one repository for each set of files, behind a proxy that counts the requests.
func serveRepositories(t testenv.T, ns testenv.Namespace, files [][]testenv.Files) (urls []string, requests *atomic.Int64) {
	gitea := testenv.SharedGitea(t)
	gitea.Trust(t, ns)
	ns.Create(t, fmt.Sprintf("{kind: Secret, metadata: {name: git}, stringData: {username: %s, password: %s}}",
		testenv.GiteaUser, gitea.Token(t, "write:repository")))
	proxy := testenv.StartProxy(t, gitea.Address, gitea.Certificate)
	requests = new(atomic.Int64)
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.Add(1)
		next.ServeHTTP(w, r)
	})
	for _, repository := range files {
		urls = append(urls, strings.Replace(gitea.NewRepository(t, repository...).URL, gitea.Address, proxy.Address, 1))
	}
	return urls, requests
}
