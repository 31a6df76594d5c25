package main

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The repository has this many files of 1 KiB, and at least this many branches.
const (
	monorepoFiles    = 20_000
	monorepoBranches = 5_000
)

const applicationOnBranch = `
kind: Application
metadata:
  name: %[1]s
  annotations: {argocd-image-updater.argoproj.io/image-list: "app=%[2]s:~1"}
spec:
  project: default
  source: {repoURL: %[3]q, path: api, targetRevision: %[1]s}
  destination: {server: https://kubernetes.default.svc, namespace: %[1]s}
  syncPolicy: {automated: {}}
`

// benchmarkBranches times argoimage_applications over Applications that each follow their own branch of a monorepo.
func benchmarkBranches(t testenv.T, size int) {
	fleet := testenv.NewFleet(t, size)
	r := newRun(t, contenderNamed(t, "argoimage"), fleet)
	url := newMonorepo(t, fleet).ServeHTTPS(t, "bot", "secret")
	r.namespace.Create(t, fmt.Sprintf(`
kind: Secret
metadata: {name: git, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {url: %q, username: bot, password: secret, insecure: "true"}`, url))
	for _, name := range fleet.Names() {
		app := testenv.ParseYAML(t, fmt.Sprintf(applicationOnBranch, name, fleet.Image, url))[0]
		fleet.SetStatus(app, *statusSize)
		app.Child("status").SetString("sourceType", testenv.Kustomize)
		r.namespace.CreateObject(t, app)
	}

	// Every branch has a leftover override file. Finding them all shows that each was read.
	r.workspace.Config(t, `
data "argoimage_applications" "all" {}
output "read" {
  value = length([for app in data.argoimage_applications.all.applications : app if contains(app.findings[*].code, "override-file-leftover")])
}`)
	r.workspace.Apply(t)
	var read int
	r.workspace.Output(t, "read", &read)
	fmt.Printf("\nThe audit read %d of %d branches.\n", read, size)

	measurePhase(t, []*run{r}, plan, *rounds, func(*run, int) {}, "plan")
	report(t, fmt.Sprintf("An audit of %d Applications, each on its own branch of a repository with %d files", size, monorepoFiles), []*run{r})
}

// newMonorepo makes a repository in which each Application has a branch that differs from main in one file.
func newMonorepo(t testenv.T, fleet *testenv.Fleet) *testenv.Repository {
	files := testenv.KustomizeApp("api", fleet.Image+":1.0.0")
	for i := range monorepoFiles {
		var text strings.Builder
		for line := 0; text.Len() < 1024; line++ {
			fmt.Fprintf(&text, "key%d: %s\n", line, rand.Text())
		}
		files[fmt.Sprintf("services/%d/%d.yaml", i/100, i)] = text.String()
	}
	repo := testenv.NewRepository(t, files)
	repo.Git(t, "config", "uploadpack.allowFilter", "true")
	for _, name := range fleet.Names() {
		repo.Git(t, "switch", "--create", name, "main")
		repo.Commit(t, testenv.Files{"api/.argocd-source.yaml": fmt.Sprintf("# %s\nkustomize: {images: ['%s:1.0.0']}\n", name, fleet.Image)})
	}
	unused := []string{"fetch", "."}
	for i := range monorepoBranches - len(fleet.Names()) {
		unused = append(unused, fmt.Sprint("main:refs/heads/unused-", i))
	}
	repo.Git(t, unused...)
	repo.Git(t, "gc")
	return repo
}
