package acceptance

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const chartsWithValues = `
resource "argoimage_application" "app" {
  for_each = toset([%s])
  name     = "app-${replace(each.key, "/[./]/", "-")}"
  source {
    repo_url        = %q
    path            = dirname(each.key)
    target_revision = "main"
    helm { value_files = [basename(each.key)] }
  }
  destination { server = "https://kubernetes.default.svc" }
  sync_policy {
    automated {}
  }
  image_updater {
    image {
      alias = "app"
      name  = %q
      helm {
        image_name = "image.repository"
        image_tag  = "image.tag"
      }
    }
    write_back {
      method      = "git"
      credentials = "secret:%s/git"
      target      = "helmvalues"
      path        = basename(each.key)
    }
  }
}`

func TestValuesFilesInGitFitUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	list := func(length int) string { return "a: [" + strings.Repeat("1,", length) + "1]\n" }
	values := map[string]string{
		"wider/prod.yaml": list(480_000),
		"json/prod.json":  list(480_000),
		"bare/prod":       list(480_000),
		"deep/prod.yaml":  "a: " + strings.Repeat("{"+strings.Repeat("k", 38)+": ", 2000) + "1" + strings.Repeat("}", 2000) + "\n",
	}
	// A plan checks ten Applications at once.
	for i := range 10 {
		values[fmt.Sprintf("wide%d/prod.yaml", i)] = list(19_900 - i)
	}
	files, names := testenv.Files{}, ""
	for name, text := range values {
		dir, _, _ := strings.Cut(name, "/")
		maps.Copy(files, testenv.HelmChart(dir, gitImage+":1.0.0"))
		files[name] = text
		names += fmt.Sprintf("%q,", name)
	}
	url := testenv.NewRepository(t, files).ServeHTTPS(t, "bot", "secret")
	ns, w := gitWorkspace(t)
	capMemory(t, w)
	ns.Create(t, "kind: Secret\nmetadata: {name: git}\nstringData: {username: bot, password: secret, insecure: 'true'}")
	w.Config(t, fmt.Sprintf(chartsWithValues, names, url, gitImage, ns.Name))
	w.Plan(t).Expect(t, "14 to add", "is past the limit")
}

func TestWhatThisMachineCannotReadOfGitIsNotChecked(t *testing.T) {
	t.Parallel()
	ns, w := gitWorkspace(t)
	gitea := testenv.SharedGitea(t)
	gitea.Trust(t, ns)
	chart := testenv.HelmChart("api", gitImage+":1.0.0")
	chart["api/templates/deployment.yaml"] += strings.Repeat("# A long comment.\n", 70_000)
	repo := gitea.NewRepository(t, chart)
	ns.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: bot}\nstringData: {username: %s, password: %s}",
		testenv.GiteaUser, testenv.GiteaPassword))
	ingress := testenv.StartProxy(t, gitea.Address, gitea.Certificate)
	ingress.Inject(testenv.Status(http.StatusForbidden))

	for url, reason := range map[string]string{
		repo.URL: "api/templates/deployment.yaml is larger than 1 MiB",
		strings.Replace(repo.URL, gitea.Address, ingress.Address, 1): "does not admit this machine's address",
	} {
		w.Config(t, fleetOnGit("api", 1, url, ns.Name+"/bot"))
		plan := w.Plan(t)
		expectFindings(t, plan.Result, "warning not-checked")
		plan.Expect(t, reason)
	}
}
