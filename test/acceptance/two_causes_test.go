package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// fleetWithTwoFaults has 25 Applications. Five name a pull Secret that does not exist, and one has a constraint that
// allows a single version. The locals say how the Applications 22 to 24 are named and wired.
const fleetWithTwoFaults = `
resource "argoimage_application" "app" {
  count           = 25
  name            = count.index == 22 && local.renamed ? "renamed" : "app-${count.index}"
  prune_overrides = count.index == 24 && local.prune
  source {
    repo_url        = local.url
    path            = "app-${count.index}"
    target_revision = "main"
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = local.namespace
  }
  sync_policy {
    automated {}
  }
  dynamic "image_updater" {
    for_each = count.index == 23 && local.moved ? [] : [1]
    content {
      image {
        alias       = "app"
        name        = count.index == 24 ? local.moving_image : local.image
        constraint  = count.index == 5 ? "1.0.0" : "~1"
        pull_secret = count.index < 5 ? "pullsecret:${local.namespace}/missing" : null
      }
      dynamic "write_back" {
        for_each = count.index == 24 && local.in_git ? [1] : []
        content {
          method      = "git"
          credentials = "secret:${local.namespace}/token"
          target      = "kustomization"
        }
      }
    }
  }
}
resource "argoimage_updater" "all" {
  count = local.upgraded ? 1 : 0
  name  = "all"
  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
  dynamic "application_ref" {
    for_each = local.moved ? [1] : []
    content {
      name_pattern = "app-23"
      image {
        alias      = "app"
        name       = local.image
        constraint = "~1"
      }
    }
  }
}
`

func TestTwoFaultsAreReportedAsTwoCausesAlsoAfterEachGuide(t *testing.T) {
	t.Parallel()
	argocd := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
	s := newSite(t, argocd.Namespace, "0.18.0")
	image, moving := s.registry.Push(t, "acme/api", "1.0.0"), s.registry.Push(t, "acme/moving", "1.0.0", "1.1.0")
	forge := newGitForge(t, s.Namespace, image, map[string]gitCase{"unused": {}})
	files := rollingApp("app-24", moving+":1.0.0", 600)
	for i := range 24 {
		maps.Copy(files, rollingApp(fmt.Sprint("app-", i), image+":1.0.0", 600))
	}
	forge.Commit(t, files)

	w, auditor := s.workspace(t), s.workspace(t)
	var done []string
	apply := func(steps ...string) {
		done = steps
		locals := fmt.Sprintf("url = %q\nnamespace = %q\nimage = %q\nmoving_image = %q\n", forge.URL, s.Name, image, moving)
		for _, step := range []string{"upgraded", "moved", "in_git", "prune", "renamed"} {
			locals += fmt.Sprintf("%s = %t\n", step, slices.Contains(steps, step))
		}
		w.Config(t, "locals {\n"+locals+"}\n"+fleetWithTwoFaults)
		w.Apply(t)
	}
	expectCauses := func(further ...string) {
		t.Helper()
		want := slices.Sorted(slices.Values(append(further, "constraint-pins-version", "secret-unreadable")))
		var planned, audited []string
		plan := w.NoChanges(t)
		for _, findings := range findingsOf(plan) {
			for _, finding := range findings {
				planned = append(planned, strings.TrimPrefix(finding, "warning "))
			}
		}
		answer, result := audit(t, auditor, "")
		for _, cause := range answer.Causes {
			audited = append(audited, cause.Code)
		}
		slices.Sort(planned)
		slices.Sort(audited)
		if !slices.Equal(planned, want) || !slices.Equal(audited, want) || len(findingsOf(result)) > 0 {
			t.Errorf("after %q, the plan has %q and the audit %q, want %q:\n%s\n%+v\n%s", done, planned, audited, want, plan, answer.Causes, result)
		}
	}
	awaitMoving := func(tag string) {
		forge.awaitHead(t, "app-24")
		s.awaitLive(t, "app-24", moving+":"+tag)
	}

	apply()
	for i := range 24 {
		s.awaitLive(t, fmt.Sprint("app-", i), image+":1.0.0")
	}

	t.Log("a file that git write-back left behind hides the updater's write")
	const leftover = "app-24/.argocd-source-app-24.yaml"
	forge.Commit(t, testenv.Files{leftover: fmt.Sprintf("kustomize: {images: ['%s:1.0.0']}", moving)})
	s.StandIn(t, "app-24", testenv.Update{Image: moving, Tag: "1.1.0", Tool: testenv.Kustomize})
	awaitMoving("1.0.0")
	testenv.Eventually(t, "the plan to name the file", func() bool { return w.NoChanges(t).Says("override-file-leftover") })
	expectCauses("override-file-leftover")
	forge.Clone.Git(t, "rm", leftover)
	forge.Commit(t)
	awaitMoving("1.1.0")
	expectCauses()

	t.Log("upgrade the updater")
	w.Provider(t, `updater_version = "1.3.0"`)
	expectFindings(t, w.NoChanges(t), "warning annotations-not-read", "warning constraint-pins-version", "warning secret-unreadable")
	w.Provider(t, "")
	s.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	setUpdaterVersion(t, s.Namespace, "1.3.0")
	apply("upgraded")
	expectCauses()

	t.Log("move an image into the ImageUpdater")
	apply("upgraded", "moved")
	expectCauses()

	t.Log("switch to git write-back, and back")
	apply("upgraded", "moved", "in_git")
	forge.Commit(t, testenv.Files{
		"app-24/kustomization.yaml": fmt.Sprintf("resources: [deployment.yaml]\nimages: [{name: %q, newTag: 1.1.0}]\n", moving),
	})
	awaitMoving("1.1.0")
	apply("upgraded", "moved", "in_git", "prune")
	apply("upgraded", "moved", "in_git")
	awaitMoving("1.1.0")
	expectCauses()
	apply("upgraded", "moved")
	awaitMoving("1.1.0")
	expectCauses()

	t.Log("rename an Application")
	apply("upgraded", "moved", "renamed")
	s.awaitLive(t, "renamed", image+":1.0.0")
	expectCauses()
}
