package acceptance

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// servicesConfig has a Helm, a Kustomize and a two-source Application.
const servicesConfig = `
variable "repo" {}
variable "greeting" { default = "hello" }
variable "tracked" { default = true }
variable "pin" { default = null }
variable "prune" { default = false }
variable "order" { default = ["chart", "values"] }

locals {
  sources = {
    chart  = { path = "api", helm = true }
    values = { ref = "values" }
    extra  = { path = "web" }
    helm   = { path = "api", helm = true }
    plain  = { path = "web" }
  }
}

resource "argoimage_application" "app" {
  for_each        = { helm = ["helm"], kustomize = ["plain"], multi = var.order }
  name            = each.key
  labels          = { greeting = var.greeting }
  prune_overrides = var.prune

  dynamic "source" {
    for_each = [for name in each.value : local.sources[name]]
    content {
      repo_url = var.repo
      path     = try(source.value.path, null)
      ref      = try(source.value.ref, null)
      dynamic "helm" {
        for_each = can(source.value.helm) ? [1] : []
        content {
          parameter {
            name  = "greeting"
            value = var.greeting
          }
        }
      }
    }
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = each.key
  }
  dynamic "image_updater" {
    for_each = var.tracked ? [1] : []
    content {
      ignore_tags = ["*-rc*"]
      image {
        alias      = "app"
        name       = "registry.invalid/acme/app"
        constraint = ">=1, <2"
        pin        = var.pin
        dynamic "helm" {
          for_each = each.key == "kustomize" ? [] : [1]
          content {
            image_name = "image.repository"
          }
        }
      }
    }
  }
}
`

// services drives servicesConfig.
type services struct {
	*testing.T
	ns   testenv.Namespace
	w    *testenv.Workspace
	vars map[string]string
}

func startServices(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) services {
	t.Helper()
	repo := testenv.NewRepository(t, testenv.HelmChart("api", serviceImage+":1.0.0"), testenv.KustomizeApp("web", serviceImage+":1.0.0"))
	s := services{t, ns, w, map[string]string{}}
	w.Config(t, servicesConfig)
	s.set("repo", fmt.Sprintf("%q", repo.URL))
	w.Apply(t)
	return s
}

func (s services) set(variable, value string) {
	s.vars[variable] = value
	text := ""
	for name, value := range s.vars {
		text += name + " = " + value + "\n"
	}
	s.w.Write(s, "terraform.tfvars", text)
}

func (s services) update(tag string) {
	for name, tool := range map[string]string{"helm": testenv.Helm, "kustomize": testenv.Kustomize, "multi": testenv.Helm} {
		s.ns.StandIn(s, name, testenv.Update{Image: serviceImage, Tag: tag, Tool: tool})
	}
}

// expect compares the entries of all three Applications. An empty tag means none of the updater's.
func (s services) expect(tag, greeting string, chartAt int) {
	s.Helper()
	helm := func(source int) []string {
		entries := []string{fmt.Sprintf("%d greeting=%s", source, greeting)}
		if tag != "" {
			entries = append(entries, fmt.Sprintf("%d image.repository=%s", source, serviceImage),
				fmt.Sprintf("%d image.tag=%s", source, tag))
		}
		return entries
	}
	want := map[string][]string{"helm": helm(0), "multi": helm(chartAt), "kustomize": nil}
	if tag != "" {
		want["kustomize"] = []string{"0 " + serviceImage + ":" + tag}
	}
	got := map[string][]string{}
	for name := range want {
		got[name] = entriesOf(s.ns.Get(s, "Application", name))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("entries (-want +got):\n%s", diff)
	}
}

func (s services) expectAnnotations(name string, want map[string]string) {
	s.Helper()
	got := map[string]string{}
	for key, value := range s.ns.Get(s, "Application", name).Metadata().Annotations {
		setting, found := strings.CutPrefix(key, updaterKey)
		if found {
			got[setting] = value
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		s.Fatalf("annotations of %s (-want +got):\n%s", name, diff)
	}
}

var trackedKustomize = map[string]string{"image-list": "app=" + serviceImage + ":>=1 <2", "ignore-tags": "*-rc*"}

func TestApplicationNeverUndoesTheUpdater(t *testing.T) {
	t.Parallel()
	onEachConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		s := startServices(t, ns, w)
		s.expectAnnotations("kustomize", trackedKustomize)

		t.Log("the updater's first write lands between plan and apply")
		s.set("greeting", `"hi"`)
		plan := w.Plan(t)
		s.update("1.1.0")
		w.Apply(t, plan.File)
		s.expect("1.1.0", "hi", 0)

		t.Log("a write is no diff")
		s.update("1.2.0")
		w.NoChanges(t)

		t.Log("overrides travel with their source, through an insertion and a reorder")
		s.set("order", `["values", "extra", "chart"]`)
		s.set("greeting", `"hey"`)
		w.Apply(t)
		s.expect("1.2.0", "hey", 2)
		want := testenv.ParseYAML(t, `updater_overrides:
- {source: 2, kind: helm, name: image.repository, value: `+serviceImage+`}
- {source: 2, kind: helm, name: image.tag, value: 1.2.0}`)[0]
		expectEqual(t, "updater_overrides", want["updater_overrides"],
			w.State(t)[`argoimage_application.app["multi"]`]["updater_overrides"])

		t.Log("a pin rolls back and holds, and without it updates resume")
		s.set("order", `["chart", "values"]`)
		s.set("pin", `"1.1.0"`)
		w.Apply(t)
		s.expect("1.1.0", "hey", 0)
		s.expectAnnotations("kustomize", map[string]string{
			"image-list": "app=" + serviceImage, "ignore-tags": "*-rc*",
			"app.update-strategy": "alphabetical", "app.allow-tags": `regexp:^1\.1\.0$`, "app.ignore-tags": "",
		})
		w.NoChanges(t)
		s.set("pin", "null")
		w.Apply(t)
		s.expect("1.1.0", "hey", 0)
		s.expectAnnotations("kustomize", trackedKustomize)

		t.Log("ending the tracking keeps the running version, until it is pruned")
		s.set("tracked", "false")
		plan = w.Plan(t)
		s.update("1.3.0")
		w.Apply(t, plan.File)
		s.expect("1.3.0", "hey", 0)
		s.expectAnnotations("helm", map[string]string{})
		w.NoChanges(t)
		s.set("prune", "true")
		w.Apply(t)
		s.expect("", "hey", 0)
		w.NoChanges(t)

		w.Destroy(t)
		if left := ns.List(t, "Application"); len(left) > 0 {
			t.Errorf("%d Applications are left", len(left))
		}
	})
}

func TestApplicationDriftAndOthersKeys(t *testing.T) {
	t.Parallel()
	onEachConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		s := startServices(t, ns, w)
		s.update("1.1.0")
		foreign := object.Metadata{Labels: map[string]string{"owner": "others"}, Annotations: map[string]string{"example.com/note": "kept"}}
		for _, name := range []string{"helm", "kustomize"} {
			ns.Update(t, "Application", name, func(app object.Object) { app.MergeMetadata(object.Metadata{}, foreign) })
		}
		w.NoChanges(t)

		ns.Update(t, "Application", "kustomize", func(app object.Object) {
			annotations := app.Child("metadata", "annotations")
			annotations[updaterKey+"app.update-strategy"] = "newest-build"
			annotations[updaterKey+"app.alow-tags"] = "regexp:^v"
		})
		ns.Update(t, "Application", "helm", func(app object.Object) {
			app.Child("spec", "source", "helm").Children("parameters")[0]["value"] = "edited"
		})
		ns.Delete(t, "Application", "multi")
		plan := w.Plan(t)
		address := func(name string) string { return fmt.Sprintf("argoimage_application.app[%q]", name) }
		want := map[string]string{address("helm"): "update", address("kustomize"): "update", address("multi"): "create"}
		if !maps.Equal(plan.Changes, want) {
			t.Fatalf("the plan has %v, want %v", plan.Changes, want)
		}
		w.Apply(t, plan.File)
		s.expectAnnotations("kustomize", trackedKustomize)
		ns.StandIn(t, "multi", testenv.Update{Image: serviceImage, Tag: "1.1.0", Tool: testenv.Helm})
		s.expect("1.1.0", "hello", 0)
		for _, name := range []string{"helm", "kustomize"} {
			meta := ns.Get(t, "Application", name).Metadata()
			if meta.Labels["owner"] != "others" || meta.Annotations["example.com/note"] != "kept" {
				t.Errorf("%s lost the keys of others: %v", name, meta)
			}
		}
		w.NoChanges(t)
	})
}

const estateConfig = `
variable "repo" {}
variable "method" {}
locals {
  services = { api = true, auth = true, billing = true, cron = true, search = true, web = true, redis = false }
}
resource "argoimage_application" "service" {
  for_each    = local.services
  name        = each.key
  annotations = {}
  source {
    repo_url        = var.repo
    path            = "api"
    target_revision = "main"
    helm {
      value_files   = []
      values_object = yamlencode({ replicas = 2 })
    }
  }
  destination {
    server    = "https://kubernetes.default.svc"
    namespace = each.key
  }
  dynamic "image_updater" {
    for_each = each.value ? [1] : []
    content {
      image {
        alias      = "app"
        name       = "registry.invalid/acme/${each.key}"
        strategy   = "newest-build"
        allow_tags = "regexp:^[0-9a-f]{40}$"
        helm {
          image_name = "image.repository"
          image_tag  = "image.tag"
        }
      }
      write_back {
        method      = var.method
        credentials = var.method == "git" ? "secret:argocd/git" : null
        branch      = var.method == "git" ? "main" : null
      }
    }
  }
}
`

func TestEstateSurvivesAMoveFromGitAndAReimport(t *testing.T) {
	t.Parallel()
	onEachConnection(t, func(t *testing.T, ns testenv.Namespace, w *testenv.Workspace) {
		const commit = "8c1d5e7a90b34f26d8e1a7c05b9f3246e7d0a1b8"
		w.Env["TF_VAR_repo"], w.Env["TF_VAR_method"] = testenv.NewRepository(t, testenv.HelmChart("api", serviceImage+":1.0.0")).URL, "git"
		w.Config(t, estateConfig)
		w.Apply(t)
		if got := ns.Get(t, "Application", "api").Metadata().Annotations[updaterKey+"write-back-method"]; got != "git:secret:argocd/git" {
			t.Errorf("the method is %q", got)
		}
		w.Env["TF_VAR_method"] = "argocd"
		w.Apply(t)
		for _, name := range []string{"api", "web"} {
			ns.StandIn(t, name, testenv.Update{Image: "registry.invalid/acme/" + name, Tag: commit})
		}

		w.Must(t, "state", "rm", "argoimage_application.service")
		w.Import(t, `argoimage_application.service["api"]`, ns.Name+"/api")
		w.Write(t, "import.tf", fmt.Sprintf(`import {
  for_each = { auth = "auth", billing = "billing:%[1]s", cron = " %[1]s/cron\n", search = "search:", web = "web", redis = "redis" }
  to       = argoimage_application.service[each.key]
  id       = each.value
}`, ns.Name))
		w.Apply(t).Expect(t, "6 imported, 0 added, 0 changed")
		w.NoChanges(t)
		if got := testenv.HelmParameter(ns.Get(t, "Application", "web"), "image.tag"); got != commit {
			t.Errorf("the tag is %q", got)
		}
	})
}
