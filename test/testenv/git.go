package testenv

import (
	"fmt"
	"net/http/cgi"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
)

// Files holds the content of files by their path.
type Files map[string]string

// A Repository is a git repository whose default branch is main.
type Repository struct {
	// URL is a file:// address, which Argo CD reads without credentials.
	URL string
	dir string
}

// NewRepository makes a repository with one commit.
func NewRepository(t T, files ...Files) *Repository {
	t.Helper()
	dir := filepath.Join(TempDir(t), "deploy.git")
	r := &Repository{URL: "file://" + dir, dir: dir}
	WriteFile(t, dir, "README", "")
	r.Git(t, "init", "--initial-branch", "main")
	r.Git(t, "config", "receive.denyCurrentBranch", "updateInstead")
	r.Commit(t, files...)
	return r
}

// Commit commits files to main.
func (r *Repository) Commit(t T, files ...Files) {
	t.Helper()
	for _, set := range files {
		for name, content := range set {
			WriteFile(t, r.dir, name, content)
		}
	}
	r.Git(t, "add", "--all")
	r.Git(t, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message", "Change files")
}

// Git runs a git command in the repository, such as "show", "main:api/values.yaml", and returns its output.
func (r *Repository) Git(t T, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.dir, cleanEnv(filepath.Dir(r.dir))
	return Output(t, cmd)
}

// ServeHTTPS serves fetches and pushes behind basic authentication, with a new certificate, and returns the URL.
func (r *Repository) ServeHTTPS(t T, username, password string) string {
	t.Helper()
	return r.ServeWith(t, NewCertificate(t), username, password)
}

// ServeWith is ServeHTTPS with a certificate that the caller can trust.
func (r *Repository) ServeWith(t T, certificate Certificate, username, password string) string {
	t.Helper()
	git, err := exec.LookPath("git")
	Must(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(r.dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + username},
	}
	return certificate.Serve(t, basicAuth(username, password, backend)).URL + "/" + filepath.Base(r.dir)
}

// KustomizeApp is a directory with one Deployment, named after it, that runs image, a reference with a tag.
func KustomizeApp(dir, image string) Files {
	return Files{
		dir + "/kustomization.yaml": "resources: [deployment.yaml]\n",
		dir + "/deployment.yaml":    deployment(path.Base(dir), image, "hello"),
	}
}

// HelmChart is a chart with one Deployment, named after the release, that runs image, a reference with a tag.
// Its values are image.repository, image.tag and greeting, which becomes the variable GREETING.
func HelmChart(dir, image string) Files {
	colon := strings.LastIndex(image, ":")
	return Files{
		dir + "/Chart.yaml":  fmt.Sprintf("{apiVersion: v2, name: %s, version: 1.0.0}\n", path.Base(dir)),
		dir + "/values.yaml": fmt.Sprintf("image:\n  repository: %q\n  tag: %q\ngreeting: hello\n", image[:colon], image[colon+1:]),
		dir + "/templates/deployment.yaml": deployment("{{ .Release.Name }}",
			"{{ .Values.image.repository }}:{{ .Values.image.tag }}", "{{ .Values.greeting }}"),
	}
}

// deployment uses the strategy Recreate, because a rolling update never ends without nodes.
func deployment(name, image, greeting string) string {
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]q}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: %[1]q}}
  template:
    metadata: {labels: {app: %[1]q}}
    spec:
      containers: [{name: app, image: %[2]q, env: [{name: GREETING, value: %[3]q}]}]
`, name, image, greeting)
}
