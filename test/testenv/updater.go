package testenv

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// An Updater is a real Image Updater program. No package holds one, so ARGOIMAGE_UPDATER_BIN has to name it.
type Updater struct {
	// Controller is true of 1.x, which does nothing without an ImageUpdater.
	Controller bool
	// Version is what the program reports, such as 1.2.0.
	Version string
	// Env holds further variables for its cycles.
	Env  []string
	path string
}

// RealUpdater returns the program that ARGOIMAGE_UPDATER_BIN names, or nil if that is not set.
var RealUpdater = Shared(func(t T) *Updater {
	name := os.Getenv("ARGOIMAGE_UPDATER_BIN")
	if name == "" {
		return nil
	}
	path, err := filepath.Abs(name)
	Must(t, err)
	help := Output(t, exec.Command(path, "run", "--help"))
	version := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(Output(t, exec.Command(path, "version")))
	return &Updater{Controller: strings.Contains(help, "--leader-election"), Version: version, path: path}
})

// NeedUpdater returns RealUpdater, and skips t if there is none.
func NeedUpdater(t T) *Updater {
	t.Helper()
	u := RealUpdater(t)
	if u == nil {
		t.Skipf("this needs ARGOIMAGE_UPDATER_BIN, the path of an Image Updater program")
	}
	return u
}

// RegistriesConf returns a registries.conf that sends the updater to this registry, also for images that name none.
func (r *Registry) RegistriesConf() string {
	return fmt.Sprintf("registries:\n- {name: test, prefix: %q, api_url: %q, insecure: true, default: true}\n", r.Host, r.URL)
}

// DeclareUpdater creates the ConfigMap and the Deployment by which the provider knows an installed, ready updater,
// and lets the namespace's default service account update all Applications. Nothing runs.
func (n Namespace) DeclareUpdater(t T, version, registriesConf string) {
	t.Helper()
	n.Create(t, fmt.Sprintf(`
kind: ConfigMap
metadata: {name: argocd-image-updater-config}
data: {registries.conf: %q}
---
kind: Deployment
metadata: {name: argocd-image-updater, labels: &labels {app.kubernetes.io/name: argocd-image-updater}}
spec:
  selector: {matchLabels: *labels}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
      - name: argocd-image-updater
        image: "argocd-image-updater:v%s"
        args: [run]
        volumeMounts: [{name: image-updater-conf, mountPath: /app/config}, {name: ssh-known-hosts, mountPath: /app/config/ssh}]
      volumes:
      - {name: image-updater-conf, configMap: {name: argocd-image-updater-config}}
      - {name: ssh-known-hosts, configMap: {name: argocd-ssh-known-hosts-cm, optional: true}}
`, registriesConf, version))
	n.Cluster.In("").Create(t, fmt.Sprintf(`
kind: ClusterRole
metadata: {name: updater-in-%[1]s}
rules: [{apiGroups: [argoproj.io], resources: [applications], verbs: [get, list, watch, update, patch]}]
---
kind: ClusterRoleBinding
metadata: {name: updater-in-%[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: updater-in-%[1]s}
subjects: [{kind: ServiceAccount, name: default, namespace: %[1]s}]
`, n.Name))
	n.UpdateStatus(t, "Deployment", "argocd-image-updater", func(deployment object.Object) {
		deployment.SetChild("status", object.Object{"replicas": 1, "readyReplicas": 1, "availableReplicas": 1, "updatedReplicas": 1})
	})
}

// Cycle runs one cycle over a namespace, which is also the updater's own, and returns its log.
// The updater exits with 0 when an image fails; see MustCycle.
func (u *Updater) Cycle(t T, n Namespace, registriesConf string) string {
	t.Helper()
	dir, kubeconfig := TempDir(t), n.Cluster.Admin.KubeconfigFor(t, n.Cluster.URL, n.Name)
	args := []string{"run", "--once", "--kubeconfig", kubeconfig, "--argocd-namespace", n.Name,
		"--registries-conf-path", WriteFile(t, dir, "registries.conf", registriesConf)}
	if u.Controller {
		args = append(args, "--metrics-bind-address", "0", "--health-probe-bind-address", "0", "--leader-election=false")
	} else {
		args = append(args, "--application-namespace", n.Name, "--metrics-port", "0", "--health-port", "0", "--warmup-cache=false")
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, u.path, args...)
	cmd.Env = append(cleanEnv(dir), "KUBECONFIG="+kubeconfig, "POD_NAMESPACE="+n.Name, "IMAGE_UPDATER_WATCH_NAMESPACES="+n.Name,
		"ARGOCD_ASK_PASS_SOCK="+filepath.Join(dir, "askpass.sock"))
	cmd.Env = append(cmd.Env, u.Env...)
	return Output(t, cmd)
}

var cycleErrors = regexp.MustCompile(`Processing results.* errors=[1-9]`)

// MustCycle is Cycle, but fails t if the updater counts any error.
func (u *Updater) MustCycle(t T, n Namespace, registriesConf string) string {
	t.Helper()
	log := u.Cycle(t, n, registriesConf)
	if cycleErrors.MatchString(log) {
		t.Fatalf("the updater's cycle had errors:\n%s", log)
	}
	return log
}
