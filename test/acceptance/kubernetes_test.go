package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestKubernetesConnections(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	w.Config(t, minimal("app", "", ""))
	w.Apply(t)
	cluster, user := ns.Cluster, w.User
	plain := w.Env
	connect := func(block string, env map[string]string) {
		w.Env = maps.Clone(plain)
		maps.Copy(w.Env, env)
		w.Write(t, "provider.tf", "provider \"argoimage\" {\nchecks = \"off\"\nkubernetes {\n"+block+"\n}\n}")
	}
	explicit := fmt.Sprintf("host = %q\ncluster_ca_certificate = %q\n", cluster.URL, cluster.Certificate.PEM)
	testenv.WriteFile(t, w.Home, ".kube/config", testenv.ReadFile(t, user.Kubeconfig))
	script := testenv.WriteProgram(t, w.Dir, "login.sh", `#!/bin/sh
echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$TOKEN'"}}'`)
	dead := "https://" + testenv.FreeAddress(t)
	elsewhere := user.KubeconfigFor(t, dead, "default")

	for name, tc := range map[string]struct {
		block string
		env   map[string]string
	}{
		"a path under ~": {block: `config_path = "~/.kube/config"`},
		"KUBECONFIG":     {env: map[string]string{"KUBECONFIG": "absent" + string(filepath.ListSeparator) + user.Kubeconfig}},
		"a token from a file": {block: explicit + fmt.Sprintf("token = %q", user.Token+"\n"),
			env: map[string]string{"KUBECONFIG": elsewhere}},
		"a client certificate": {block: explicit + fmt.Sprintf("client_certificate = %q\nclient_key = %q",
			cluster.Certificate.PEM, cluster.Certificate.KeyPEM)},
		"indented PEM": {block: fmt.Sprintf("host = %q\ncluster_ca_certificate = indent(4, %q)\n", cluster.URL, cluster.Certificate.PEM) +
			fmt.Sprintf("client_certificate = indent(4, %q)\nclient_key = indent(4, %q)", cluster.Certificate.PEM,
				cluster.Certificate.KeyPEM)},
		"variables, no scheme": {env: map[string]string{"KUBE_HOST": strings.TrimPrefix(cluster.URL, "https://"),
			"KUBE_INSECURE": "true", "KUBE_TOKEN": user.Token}},
		"a credentials program": {block: explicit + fmt.Sprintf("exec {\napi_version = \"client.authentication.k8s.io/v1\"\ncommand = %q\nenv = { TOKEN = %q }\n}", script, user.Token)},
	} {
		t.Log(name)
		connect(tc.block, tc.env)
		w.NoChanges(t)
	}

	notKubernetes := cluster.Certificate.Serve(t, http.NotFoundHandler())
	for block, want := range map[string]string{
		"":                                    "No cluster is configured",
		`config_path = "absent"`:              "absent: no such file",
		fmt.Sprintf("host = %q", dead):        "Cannot reach the cluster at " + dead,
		fmt.Sprintf("host = %q", cluster.URL): "is not trusted",
		explicit + `token = "expired"`:        "refused the credentials",
		fmt.Sprintf("host = %q\ninsecure = true", notKubernetes.URL): "not as a Kubernetes API server",
	} {
		connect(block, nil)
		w.Fails(t, "apply", want)
	}
	if len(w.State(t)) != 1 {
		t.Error("a failed connection dropped the Application from state")
	}
}

func TestPlanWorksWhileTheConnectionIsUnknown(t *testing.T) {
	t.Parallel()
	ns, w := throughKubernetes(t)
	other := ns.Cluster.User(t)
	w.Env["KUBECONFIG"], w.Env["TF_VAR_cluster"] = other.Kubeconfig, "first"
	w.Write(t, "provider.tf", fmt.Sprintf(`
variable "cluster" {}
resource "terraform_data" "cluster" {
  input = { path = %q, namespace = %q, image = "registry.invalid/app", blocks = [], serial = var.cluster }
}
provider "argoimage" {
  namespace        = terraform_data.cluster.output.namespace
  check_registries = "never"
  kubernetes {
    config_path = terraform_data.cluster.output.path
  }
}`, w.User.Kubeconfig, ns.Name))
	w.Config(t, minimal("app", `dynamic "helm" {
  for_each = terraform_data.cluster.output.blocks
  content {}
}`, `image_updater {
  image {
    name = terraform_data.cluster.output.image
  }
}`))
	w.Apply(t)
	ns.StandIn(t, "app", testenv.Update{Image: "registry.invalid/app", Tag: "v2", Tool: testenv.Kustomize})

	w.Env["TF_VAR_cluster"] = "second"
	plan := w.Plan(t)
	if change := plan.Changes["argoimage_application.app"]; change != "update" {
		t.Fatalf("while the connection is unknown the plan is %q", change)
	}
	w.Apply(t, plan.File)
	w.NoChanges(t)
	if got := entriesOf(ns.Get(t, "Application", "app")); len(got) != 1 || got[0] != "0 registry.invalid/app:v2" {
		t.Errorf("the entries are %v", got)
	}
	if requests := other.Requests(t); len(requests) > 0 {
		t.Errorf("it fell back on KUBECONFIG: %v", requests)
	}
}
