package acceptance

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const toShop = "name = \"in-cluster\"\nnamespace = \"shop\""

func TestRealArgoCDRejectsWhatTheChecksSayItWill(t *testing.T) {
	t.Parallel()
	argoCD := sharedArgoCD(t)
	ns := argoCD.Cluster.Namespace(t)
	repo := testenv.NewRepository(t, testenv.Files{"app/settings.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}"})
	argoCD.Project(t, ns.Name+"-closed")
	argoCD.Project(t, ns.Name)
	argoCD.Namespace.Update(t, "AppProject", ns.Name+"-closed", func(o object.Object) { delete(o.Child("spec"), "sourceNamespaces") })
	argoCD.Namespace.Update(t, "AppProject", ns.Name, func(o object.Object) {
		o.Child("spec").SetStrings("sourceRepos", []string{repo.URL})
		o.Child("spec").SetChildren("destinations", []object.Object{{"server": testenv.InCluster, "namespace": "shop"}})
	})
	inProject := fmt.Sprintf("project = %q", ns.Name)
	config := destinedFor("sound", repo.URL, toShop, inProject) +
		destinedFor("repository", missingRepository, toShop, inProject) +
		destinedFor("destination", repo.URL, "name = \"in-cluster\"\nnamespace = \"other\"", inProject) +
		destinedFor("namespace", repo.URL, toShop, fmt.Sprintf(`project = "%s-closed"`, ns.Name)) +
		destinedFor("neither", repo.URL, `namespace = "shop"`, "") +
		destinedFor("both", repo.URL, toShop+fmt.Sprintf("\nserver = %q", testenv.InCluster), "") +
		destinedFor("misspelt", repo.URL, toShop, `project = "defualt"`) +
		destinedFor("cluster", repo.URL, `name = "in-clustre"`, "")
	const app = "argoimage_application."
	forbids, invalid := []string{"warning project-forbids"}, []string{"warning destination-invalid"}
	want := map[string][]string{
		app + "repository": forbids, app + "destination": forbids, app + "namespace": forbids, app + "misspelt": forbids,
		app + "neither": invalid, app + "both": invalid,
	}

	t.Log("a plan leaves to the apply what that may create, unless it looks misspelt")
	w, throughAPI := ns.Workspace(t), ns.Workspace(t)
	writeProvider(t, throughAPI, ns, "", newestAPI.block(t, argoCD.Login(t, "admin", argoCD.Password)))
	for connection, w := range map[string]*testenv.Workspace{"Kubernetes": w, "Argo CD's API": throughAPI} {
		w.Config(t, config)
		result := w.Try(t, "plan")
		if diff := cmp.Diff(want, findingsOf(result)); diff != "" {
			t.Fatalf("through %s (-want +got):\n%s", connection, diff)
		}
		expectOnLine(t, result, "project-forbids: "+ns.Name+"/repository", missingRepository)
	}
	w.Apply(t).Expect(t, `The project "defualt" does not exist`, `Did you mean "default"?`, `no cluster with the name "in-clustre"`)

	want[app+"cluster"] = invalid
	for address := range want {
		testenv.Eventually(t, "Argo CD to reject "+address, func() bool {
			return len(ns.Get(t, "Application", address[len(app):]).Child("status").Children("conditions")) > 0
		})
	}
	site{Namespace: ns}.await(t, "sound", "OutOfSync", "Missing")
	expectEqual(t, "after Argo CD has rejected them", want, findingsOf(w.Try(t, "plan")))
	got, _ := audit(t, throughAPI, "")
	summary := got.summary()
	if !cmp.Equal(summary["misspelt"], []string{"project-forbids"}) ||
		!cmp.Equal(summary["cluster"], []string{"destination-invalid"}) {
		t.Errorf("through Argo CD's API, the audit gives %v", summary)
	}
}

func TestChecksOfArgoCDsSettingsFollowTheApply(t *testing.T) {
	t.Parallel()
	home, team, ignored := sharedCluster(t).Namespace(t), sharedCluster(t).Namespace(t), sharedCluster(t).Namespace(t)
	const repository = "https://git.example.com/acme/deploy.git"
	const anything = `spec: {sourceRepos: ["*"], sourceNamespaces: ["*"], destinations: [{server: "*", namespace: "*"}]}`
	w := home.Workspace(t)
	config := destinedFor("team", repository, toShop, fmt.Sprintf("namespace = %q", team.Name)) +
		destinedFor("ignored", repository, toShop, fmt.Sprintf("namespace = %q", ignored.Name))

	t.Log("without Argo CD there is nothing to say")
	w.Config(t, config)
	expectFindings(t, w.Try(t, "plan"))

	t.Log("a project that the same apply creates raises nothing")
	home.Create(t, "{kind: AppProject, metadata: {name: default}, "+anything+"}")
	home.Create(t, fmt.Sprintf("{kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {application.namespaces: 'ci, %s'}}", team.Name))
	w.Write(t, "project.yaml", fmt.Sprintf("{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: shop, namespace: %s}, %s}", home.Name, anything))
	w.Config(t, config+destinedFor("later", repository, toShop, "project = \"shop\"\ndepends_on = [terraform_data.project]")+fmt.Sprintf(`
resource "terraform_data" "project" {
  depends_on = [argoimage_application.team]
  provisioner "local-exec" {
    interpreter = [%q, "--kubeconfig", %q, "create", "--validate=false", "--filename"]
    command     = "project.yaml"
  }
}`, testenv.Kubectl.Path(t), w.User.Kubeconfig))
	result := w.Apply(t)
	result.Expect(t, "namespace-not-enabled: namespace "+ignored.Name)
	result.Refute(t, "project-forbids", "namespace-not-enabled: namespace "+team.Name)

	t.Log("a flag of the controller beats the ConfigMap")
	home.Create(t, `
kind: StatefulSet
metadata: {name: gitops-application-controller}
spec:
  selector: {matchLabels: {app: controller}}
  template:
    metadata: {labels: {app: controller}}
    spec: {containers: [{name: controller, image: argocd, command: [controller, --application-namespaces, "test-*"]}]}`)
	expectFindings(t, w.NoChanges(t))
}
