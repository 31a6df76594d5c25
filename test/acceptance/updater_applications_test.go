package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestUpdaterOwnsWhatItWritesIntoAnUnwiredApplication(t *testing.T) {
	t.Parallel()
	for name, rules := range map[string]string{
		"listed":    `[{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`,
		"forbidden": `[{apiGroups: [argoproj.io], resources: [applications], verbs: ["*"]}]`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := sharedUpdaterCluster(t).Namespace(t)
			// The second reference is the more specific, so the first one's parameter is not the updater's.
			ns.Create(t, `
kind: ImageUpdater
metadata: {name: theirs}
spec:
  applicationRefs:
    - {namePattern: "*", images: [{alias: api, imageName: ghcr.io/acme/api, manifestTargets: {helm: {spec: shadowed}}}]}
    - {namePattern: api, images: [{alias: api, imageName: ghcr.io/acme/api, manifestTargets: {helm: {name: api.name, tag: api.tag}}}]}`)
			w := ns.Workspace(t)
			w.User = ns.LimitedUser(t, rules)
			w.Provider(t, `check_registries = "never"`)
			configure := func(replicas string) {
				w.Config(t, minimal("api", fmt.Sprintf("helm {\nparameter {\nname = \"replicas\"\nvalue = %q\n}\n}", replicas), ""))
			}
			write := func(tag string, target testenv.Target) {
				ns.StandIn(t, "api", testenv.Update{Image: "ghcr.io/acme/api", Tag: tag, Tool: testenv.Helm, Target: target})
			}
			configure("1")
			w.Apply(t)
			write("1.1.0", testenv.Target{Name: "api.name", Tag: "api.tag"})
			w.NoChanges(t)

			configure("2")
			plan := w.Plan(t)
			write("1.2.0", testenv.Target{Name: "api.name", Tag: "api.tag"})
			w.Apply(t, plan.File)
			app := ns.Get(t, "Application", "api")
			tag, replicas := testenv.HelmParameter(app, "api.tag"), testenv.HelmParameter(app, "replicas")
			if tag != "1.2.0" || replicas != "2" {
				t.Errorf("api.tag = %q and replicas = %q, want 1.2.0 and 2", tag, replicas)
			}

			write("9", testenv.Target{Spec: "shadowed"})
			if drift := len(w.Plan(t).Changes) > 0; drift != (name == "listed") {
				t.Errorf("another parameter is drift: %v", drift)
			}
		})
	}
}

func TestUpdaterVersionIsDetected(t *testing.T) {
	t.Parallel()
	const (
		upTo12 = "helmvalues-needs-paths"
		from13 = "secret-cross-namespace"
	)
	deployment := func(name, labels, image string) string {
		return fmt.Sprintf(`
kind: Deployment
metadata: {name: %s, labels: {%s}}
spec:
  selector: {matchLabels: {app: updater}}
  template:
    metadata: {labels: {app: updater}}
    spec: {containers: [{name: argocd-image-updater-controller, image: "quay.io/argoprojlabs/argocd-image-updater%s"}]}`,
			name, labels, image)
	}
	upstream := deployment("argocd-image-updater-controller", "app.kubernetes.io/name: argocd-image-updater-controller", ":v1.2.2")
	chart := deployment("cd-argocd-image-updater-controller",
		"app.kubernetes.io/name: argocd-image-updater, app.kubernetes.io/version: v1.1.1", "@sha256:"+strings.Repeat("0", 64))
	for name, tc := range map[string]struct{ installed, argument, want, unwanted string }{
		"from the CRD":            {"", "", from13, upTo12},
		"from the image's tag":    {upstream, "", upTo12, from13},
		"from the chart's label":  {chart, "", upTo12, from13},
		"updater_version decides": {upstream, `updater_version = "1.3.0"`, from13, upTo12},
	} {
		t.Run(name, func(t *testing.T) {
			ns := sharedUpdaterCluster(t).Namespace(t)
			if tc.installed != "" {
				ns.Create(t, tc.installed)
			}
			w := ns.Workspace(t)
			w.Provider(t, `check_registries = "never"`+"\n"+tc.argument)
			w.Config(t, `
resource "argoimage_updater" "test" {
  name = "test"
  write_back {
    method = "git"
    target = "helmvalues"
  }
  application_ref {
    name_pattern = "*"
    image {
      name        = "ghcr.io/acme/api"
      constraint  = "1.x"
      pull_secret = "pullsecret:elsewhere/pull"
    }
  }
}`)
			plan := w.Plan(t)
			plan.Expect(t, tc.want)
			plan.Refute(t, tc.unwanted)
		})
	}
}

func TestUpdaterDrivesTheRealController(t *testing.T) {
	t.Parallel()
	controller := testenv.NeedUpdater(t)
	if !controller.Controller {
		t.Skip("this needs Image Updater 1.x")
	}
	argoCD := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
	argoCD.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	ns, registry := argoCD.Namespace, testenv.StartRegistry(t, testenv.RegistryOptions{})
	api, web := registry.Push(t, "acme/api", "1.0.0", "1.1.0", "2.0.0"), registry.Push(t, "acme/web", "a", "c", "b", "b-debug")
	repo := testenv.NewRepository(t, testenv.HelmChart("api", api+":1.0.0"), testenv.KustomizeApp("web", web+":a"))

	w := ns.Workspace(t)
	w.Provider(t, `check_registries = "never"`)
	configure := func(pin string) {
		w.Config(t, fmt.Sprintf(`
resource "argoimage_application" "app" {
  for_each = toset(["api", "web"])
  name     = each.key
  project  = "default"
  source {
    repo_url = %[1]q
    path     = each.key
  }
  destination {
    server    = %[2]q
    namespace = "argocd"
  }
  sync_policy {
    automated {}
  }
  dynamic "image_updater" {
    for_each = each.key == "api" ? [1] : []
    content {
      image {
        alias      = "api"
        name       = %[3]q
        constraint = "1.x"
        helm { image_name = "image.repository" }
      }
    }
  }
}
resource "argoimage_updater" "all" {
  name        = "all"
  strategy    = "newest-build"
  ignore_tags = ["*-debug"]
  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
  application_ref {
    name_pattern = "web"
    image {
      name       = %[4]q
      allow_tags = "^[a-c]"
      pin        = %[5]s
    }
  }
}`, repo.URL, testenv.InCluster, api, web, pin))
		w.Apply(t)
	}
	cycle := func(webTag string) {
		t.Helper()
		controller.MustCycle(t, ns, registry.RegistriesConf())
		ns.AwaitRunning(t, "api", api+":1.1.0")
		ns.AwaitRunning(t, "web", web+":"+webTag)
		w.NoChanges(t)
	}
	configure("null")
	ns.AwaitRunning(t, "api", api+":1.0.0")
	ns.AwaitRunning(t, "web", web+":a")
	cycle("b")

	// The updater rewrites the spec when it adds its finalizer, and the pin has to survive that.
	configure(`"b-debug"`)
	ns.Update(t, "ImageUpdater", "all", func(o object.Object) { o.Child("metadata").SetStrings("finalizers", nil) })
	cycle("b-debug")
	if len(ns.Get(t, "ImageUpdater", "all").Metadata().Finalizers) == 0 {
		t.Error("the updater has not added its finalizer")
	}
}
