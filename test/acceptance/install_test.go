package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const (
	releaseVersion = "0.9.8"
	releasePrefix  = "terraform-provider-argoimage_" + releaseVersion
	releaseZip     = releasePrefix + "_" + runtime.GOOS + "_" + runtime.GOARCH + ".zip"
)

func TestInstallFromTheCheckout(t *testing.T) {
	t.Parallel()
	dist, home, mirror := testenv.TempDir(t), testenv.TempDir(t), testenv.TempDir(t)
	// A static build would compile every dependency a second time.
	testenv.Output(t, exec.Command("make", "-C", testenv.Checkout(t), "install", "snapshot",
		"STATIC=", "BINDIR="+filepath.Join(home, "bin"), "VERSION="+releaseVersion, "DIST="+dist, "MIRROR="+filepath.Join(home, ".terraform.d", "plugins")))
	for _, host := range []string{"registry.opentofu.org", "registry.terraform.io"} {
		dir := filepath.Join(mirror, host, "argoimage", "argoimage")
		testenv.Must(t, os.MkdirAll(dir, 0o700))
		testenv.Must(t, os.Link(filepath.Join(dist, releaseZip), filepath.Join(dir, releaseZip)))
	}

	for _, cli := range []testenv.Program{testenv.DefaultCLI(t), testenv.OldOpenTofu} {
		t.Run("make install on "+cli.Name+" "+cli.Version, func(t *testing.T) {
			w, ns := installingWorkspace(t, cli)
			w.Home = home
			w.Must(t, "init").Expect(t, "argoimage/argoimage v"+releaseVersion)
			expectBasicsToWork(t, w, ns)
		})
	}
	t.Run("the command as a plugin of kubectl", func(t *testing.T) {
		ns := sharedCluster(t).Namespace(t)
		declareTracked(t, ns, "", "api")
		w := ns.Workspace(t)
		w.CLI = testenv.Kubectl
		w.Env["PATH"], w.Env["KUBECONFIG"] = filepath.Join(home, "bin"), w.User.Kubeconfig
		w.Run(t, "argoimage", "status", "-n", ns.Name).Expect(t, "APPLICATION IMAGE STAGE", ns.Name+"/api app")
		w.Must(t, "argoimage", "version").Expect(t, releaseVersion)
		w.Must(t, "argoimage", "wait", "--help").Expect(t, "kubectl argoimage wait NAME")
	})
	t.Run("make snapshot in a filesystem mirror", func(t *testing.T) {
		w, ns := installingWorkspace(t, testenv.DefaultCLI(t))
		testenv.WriteFile(t, w.Home, ".terraformrc", fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror))
		w.Must(t, "init").Expect(t, "argoimage/argoimage v"+releaseVersion)
		expectBasicsToWork(t, w, ns)
	})
}

// installingWorkspace has to install the provider, as a user's does.
func installingWorkspace(t *testing.T, cli testenv.Program) (*testenv.Workspace, testenv.Namespace) {
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.CLI = cli
	delete(w.Env, "TF_CLI_CONFIG_FILE")
	// Should it look for the provider in a public registry after all, it gets no further than this.
	w.Env["HTTPS_PROXY"] = "http://" + testenv.FreeAddress(t)
	return w, ns
}

func expectBasicsToWork(t *testing.T, w *testenv.Workspace, ns testenv.Namespace) {
	t.Helper()
	fleet := testenv.NewFleet(t, 1)
	w.Config(t, fleet.Config()+`
resource "argoimage_registry_credentials" "registry" {
  name     = "registry"
  registry = "registry.example.com"
  username = "robot"
  password = "not-a-secret"
}`)
	w.Apply(t)
	ns.Get(t, "Secret", "registry")
	ns.StandIn(t, fleet.Names()[0], testenv.Update{Image: fleet.Image, Tag: "1.1.0"})
	w.NoChanges(t)
	w.Destroy(t)
	if left := append(ns.List(t, "Application"), ns.List(t, "Secret")...); len(left) > 0 {
		t.Errorf("destroy left %s", left[0].Ref())
	}
}
