package acceptance

import (
	"fmt"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestAPlanRendersEveryApplicationThatAReferenceSelects(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", "")
	gitea := testenv.SharedGitea(t)
	gitea.Trust(t, ns)
	fixed := testenv.HelmChart("fixed", gitImage+":1.0.0")
	fixed["fixed/templates/deployment.yaml"] = testenv.KustomizeApp("fixed", gitImage+":1.0.0")["fixed/deployment.yaml"]
	repo := gitea.NewRepository(t, testenv.HelmChart("api", gitImage+":1.0.0"), fixed)
	ns.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: deploy, labels: {argocd.argoproj.io/secret-type: repository}}\n"+
		"stringData: {url: %q, username: %s, password: %s}", repo.URL, testenv.GiteaUser, testenv.GiteaPassword))
	const last = 12
	for i := 1; i <= last; i++ {
		path := "api"
		if i == last {
			path = "fixed"
		}
		ns.Create(t, fmt.Sprintf("kind: Application\nmetadata: {name: app-%02d}\n"+
			"spec: {project: default, source: {repoURL: %q, path: %s}, destination: {server: %q}}", i, repo.URL, path, testenv.InCluster))
	}
	w := ns.Workspace(t)
	w.Provider(t, onlyGit)
	w.Config(t, fmt.Sprintf(`
resource "argoimage_updater" "all" {
  name = "all"
  application_ref {
    name_pattern = "app-*"
    image {
      alias = "app"
      name  = %q
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
  }
}`, gitImage))
	plan := w.Plan(t)
	plan.Expect(t, "helm-parameter-unused", "app-12")
}
