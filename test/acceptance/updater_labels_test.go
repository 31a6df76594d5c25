package acceptance

import (
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The CRD after 1.3.0 allows labels beside the host of a pull request, and the provider has no argument for them.
func TestPullRequestLabelsAreImportedAndKept(t *testing.T) {
	t.Parallel()
	crd := testenv.UpdaterCRD(t, "after-1.3.0")
	cluster := testenv.StartCluster(t, testenv.ArgoCD34)
	cluster.InstallCRD(t, crd)
	ns := cluster.Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", "")
	ns.Create(t, `
kind: ImageUpdater
metadata: {name: web}
spec:
  writeBackConfig: {method: git, gitConfig: {branch: main, pullRequest: {github: {}, labels: [images]}}}
  applicationRefs: [{namePattern: web, images: [{alias: web, imageName: registry.invalid/web}]}]`)

	w := ns.Workspace(t)
	importUpdaters(t, w, ns)
	w.Write(t, "generated.tf", strings.Replace(w.Read(t, "generated.tf"), `"github"`, `"gitlab"`, 1))
	w.Config(t, `
resource "argoimage_application" "api" {
  name = "api"
  source {
    repo_url = "https://git.invalid/deploy.git"
    path     = "api"
  }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    image { name = "registry.invalid/api" }
  }
}`)
	// The checks can tell that no ImageUpdater selects this Application only if they can read the one above.
	w.Apply(t).Expect(t, "annotations-not-read")
	pullRequest := ns.Get(t, "ImageUpdater", "web").Child("spec", "writeBackConfig", "gitConfig", "pullRequest")
	expectUpdaterPart(t, pullRequest, "{gitlab: {}, labels: [images]}")
}
