package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func countSummaries(result testenv.Result, part string) int {
	count := 0
	for _, d := range result.Diagnostics {
		if strings.Contains(d.Summary, part) {
			count++
		}
	}
	return count
}

func TestARunGivesEachWarningOnce(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, `check_registries = "never"`)
	w.Config(t, `
resource "terraform_data" "late" { input = "1.4.2" }
resource "argoimage_application" "app" {
  count      = 3
  name       = "api-${count.index}"
  finalizers = ["resources-finalizer.argocd.argoproj.io"]
  source {
    repo_url = "https://git.invalid/deploy.git"
    path     = "api"
    kustomize {}
  }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    image {
      name       = "registry.invalid/acme/api"
      constraint = count.index == 0 ? terraform_data.late.output : "1.4.2"
    }
  }
}`)
	// The first plan warns of two Applications, and its apply also of the one whose constraint was not known before.
	for _, command := range []string{"apply", "plan"} {
		result := w.Try(t, command)
		if countSummaries(result, "constraint-pins-version") != 3 || countSummaries(result, "updater-not-running") != 1 {
			t.Errorf("want one warning for each Application and one for the updater, but %s", result)
		}
	}
	if result := w.Try(t, "plan", "-destroy"); countSummaries(result, "deletes its workloads") != 1 {
		t.Errorf("want one warning about the workloads, but %s", result)
	}
}

// Under test, one command of the CLI runs many plans.
func TestEachTestFileGetsItsWarnings(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, `check_registries = "never"`)
	w.Config(t, `
resource "argoimage_application" "app" {
  name = "api"
  source { repo_url = "https://git.invalid/deploy.git" }
  destination { server = "https://kubernetes.default.svc" }
  image_updater {
    image {
      name       = "registry.invalid/acme/api"
      constraint = "1.4.2"
    }
  }
}`)
	for _, name := range []string{"first", "second"} {
		testenv.WriteFile(t, w.Dir, name+".tftest.hcl", `run "plan" { command = plan }`)
	}
	if result := w.Must(t, "test", "-json"); countSummaries(result, "constraint-pins-version") != 2 {
		t.Errorf("want a warning for each file, but %s", result)
	}
}

func TestMovingFromAnnotationsToAnUpdaterIsNoOverlap(t *testing.T) {
	t.Parallel()
	ns, w := checkedWorkspace(t, "1.3.0", "")
	ns.Create(t, annotationsUpdaterYAML)
	annotated, plain := wired("", "", ""), minimal("api", `helm { release_name = "api" }`, "")
	own := func(pattern string) string {
		return fmt.Sprintf(`
resource "argoimage_updater" "own" {
  name = "own"
  application_ref {
    name_pattern = %s
    image { name = "registry.invalid/acme/api" }
  }
}`, pattern)
	}
	w.Config(t, annotated)
	w.Apply(t)

	// Keeping the annotations is a real overlap.
	w.Config(t, annotated+own("argoimage_application.app.name"))
	w.Try(t, "plan").Expect(t, "cr-overlap")
	w.Config(t, plain+own("argoimage_application.app.name"))
	w.Try(t, "plan").Refute(t, "cr-overlap")

	// With no reference between them, the two objects are planned and written in either order.
	w.Config(t, plain+own(`"api"`))
	w.Apply(t).Refute(t, "cr-overlap")
	w.Config(t, annotated)
	w.Apply(t).Refute(t, "cr-overlap")
}
