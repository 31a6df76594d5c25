package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The audit's Applications share this many image repositories and git repositories.
const (
	auditImages       = 100
	auditRepositories = 10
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
  destination: {server: https://kubernetes.default.svc, namespace: %[1]s}
  syncPolicy: {automated: {}}
`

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
	for i, name := range fleet.Names() {
		fleet.Image = images[i%auditImages]
		app := testenv.ParseYAML(t, fmt.Sprintf(auditedApplication, name, fleet.Image, urls[i%auditRepositories]))[0]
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
	report(t, fmt.Sprintf("An audit of %d Applications with %d kB of status each, over %d image and %d git repositories",
		size, *statusSize/1000, auditImages, auditRepositories), []*run{r})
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
