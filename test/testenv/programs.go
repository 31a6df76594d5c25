package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
)

// A Program is an executable at a pinned version.
type Program struct {
	Name    string
	Version string
	// conda is the conda-forge package that holds it.
	conda string
	// versionArgs holds the arguments that make it print its version.
	versionArgs string
}

// The CLIs that a Workspace can run.
var (
	OpenTofu    = Program{"tofu", "1.11.5", "opentofu", "version"}
	OldOpenTofu = Program{"tofu", "1.9.1", "opentofu", "version"}
	Terraform   = Program{"terraform", "1.15.5", "terraform", "version"}
)

// Kubectl is for tests that run a command from the docs.
var Kubectl = Program{"kubectl", kubernetesVersion, "kubernetes-client", "version --client"}

// The programs that check and release the project.
var (
	GolangciLint = Program{"golangci-lint", "2.12.2", "golangci-lint", "version"}
	Actionlint   = Program{"actionlint", "1.7.12", "actionlint", "-version"}
	ShellCheck   = Program{"shellcheck", "0.11.0", "shellcheck", "--version"}
	GoReleaser   = Program{"goreleaser", "2.11.2", "goreleaser", "--version"}
)

const kubernetesVersion = "1.34.3"

var (
	etcd              = Program{"etcd", "3.4.16", "etcd", "--version"}
	apiServer         = Program{"kube-apiserver", kubernetesVersion, "kubernetes-server", "--version"}
	controllerManager = Program{"kube-controller-manager", kubernetesVersion, "kubernetes-server", "--version"}
	redis             = Program{"redis-server", "8.8.0", "redis-server", "--version"}
	helm              = Program{"helm", "3.19.0", "kubernetes-helm", "version --short"}
	kustomize         = Program{"kustomize", "5.8.1", "kustomize", "version"}
	gitea             = Program{"gitea", "1.25.5", "gitea", "--version"}
)

func argoCD(version string) Program {
	return Program{"argocd", version, "argocd-cli", "version --client --short"}
}

var programPaths sync.Map // Program → func(T) string

// Path returns the program on PATH if that has the pinned minor version.
// Otherwise it installs the pinned version from conda-forge into the user's cache, once.
func (p Program) Path(t T) string {
	t.Helper()
	path, _ := programPaths.LoadOrStore(p, Shared(func(t T) string {
		if path, err := exec.LookPath(p.Name); err == nil && p.hasPinnedVersion(t, path) {
			return path
		}
		return p.install(t)
	}))
	return path.(func(T) string)(t)
}

var minorVersion = regexp.MustCompile(`\d+\.\d+\.`)

func (p Program) hasPinnedVersion(t T, path string) bool {
	cmd := exec.Command(path, strings.Fields(p.versionArgs)...)
	cmd.Env = cleanEnv(TempDir(t))
	out, err := cmd.Output()
	return err == nil && minorVersion.FindString(string(out)) == minorVersion.FindString(p.Version)
}

func (p Program) install(t T) string {
	prefix := installOnce(t, p.conda+"-"+p.Version, func(prefix string) {
		if _, err := exec.LookPath("micromamba"); err != nil {
			t.Fatalf("%s %s is needed. Put it on PATH, or install micromamba, "+
				"which then gets it and every other program from conda-forge", p.Name, p.Version)
		}
		Output(t, exec.Command("micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
			"--channel", "conda-forge", p.conda+"="+p.Version))
	})
	return filepath.Join(prefix, "bin", p.Name)
}

// installOnce returns a directory in the user's cache. It calls install to create it, unless that has been done.
func installOnce(t T, name string, install func(prefix string)) string {
	cache, err := os.UserCacheDir()
	Must(t, err)
	cache = filepath.Join(cache, "argoimage")
	prefix := filepath.Join(cache, name)

	// Test packages run as separate processes, side by side.
	lock, err := os.Open(WriteFile(t, cache, "lock", ""))
	Must(t, err)
	defer lock.Close()
	Must(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

	if _, err := os.Stat(filepath.Join(prefix, "complete")); err != nil {
		Must(t, os.RemoveAll(prefix))
		install(prefix)
		WriteFile(t, prefix, "complete", "")
	}
	return prefix
}
