package acceptance

import (
	"fmt"
	"maps"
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
