package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// pauseConfig has an Application with annotations, and one that an ImageUpdater tracks. Each has the images app and sidecar.
// paused names what is paused: "image", "wiring" (the image_updater block and the ImageUpdater), "updater" or nothing.
func pauseConfig(paused, pin string) string {
	images := fmt.Sprintf(`
    force_update = true
    image {
      alias      = "app"
      name       = %q
      constraint = "~1"
      paused     = %t
      pin        = %q
      helm { image_spec = "app" }
    }
    image {
      alias      = "sidecar"
      name       = %q
      constraint = "~1"
      helm { image_spec = "sidecar" }
    }`, movingImage, paused == "image", pin, sidecarImage)
	wiring := fmt.Sprintf("image_updater {\npaused = %t\n%s\n}", paused == "wiring", images)
	return applicationBlock("annotated", "helm", `name = "annotated"`, automatedSync, wiring) +
		applicationBlock("selected", "helm", `name = "selected"`, automatedSync) + fmt.Sprintf(`
resource "argoimage_updater" "adopting" {
  name   = "adopting"
  paused = %t
  application_ref {
    name_pattern    = argoimage_application.annotated.name
    use_annotations = true
  }
}
resource "argoimage_updater" "typed" {
  name   = "typed"
  paused = %t
  application_ref {
    name_pattern = argoimage_application.selected.name
    %s
  }
}`, paused == "updater", paused == "updater" || paused == "wiring", images)
}

func TestWhilePausedNothingMovesAndNoTagIsLost(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	registry.Push(t, movingImage, "1.0.0", "1.1.0", "1.2.0")
	registry.Push(t, sidecarImage, "1.0.0")
	ns.DeclareUpdater(t, "1.3.0", registry.RegistriesConf())
	w := ns.Workspace(t)
	w.Provider(t, `check_git = "never"`)
	w.Config(t, pauseConfig("", ""))
	w.Apply(t)

	// The app is in a rollout from 1.0.0 to 1.1.0, and 1.2.0 is waiting.
	want := map[string]map[string]string{}
	for _, name := range []string{"annotated", "selected"} {
		ns.StandIn(t, name, testenv.Update{Image: sidecarImage, Tag: "1.0.0", Target: testenv.Target{Spec: "sidecar"}})
		ns.StandIn(t, name, testenv.Update{Image: movingImage, Tag: "1.1.0", Target: testenv.Target{Spec: "app"}})
		ns.Update(t, "Application", name, func(app object.Object) {
			app.Ensure("status", "summary").SetStrings("images", []string{movingImage + ":1.0.0", movingImage + ":1.1.0", sidecarImage + ":1.0.0"})
			app.Child("status").SetString("sourceType", "Helm")
		})
		want[name] = map[string]string{"app": movingImage + ":1.1.0", "sidecar": sidecarImage + ":1.0.0"}
	}
	updater := testenv.RealUpdater(t)
	// cycle runs the real updater, if there is one, and expects it to have written only the given parameters.
	cycle := func(written map[string]string) {
		t.Helper()
		if updater != nil {
			updater.MustCycle(t, ns, registry.RegistriesConf())
			maps.Copy(want["annotated"], written)
			if updater.Controller {
				maps.Copy(want["selected"], written)
			}
		}
		for name, parameters := range want {
			got := map[string]string{}
			for _, parameter := range ns.Get(t, "Application", name).Child("spec", "source", "helm").Children("parameters") {
				got[parameter.GetString("name")] = parameter.GetString("value")
			}
			expectEqual(t, "the parameters of "+name, parameters, got)
		}
	}

	levels := []string{"image", "wiring", "updater"}
	if updater != nil && !updater.Controller {
		levels = levels[:2]
	}
	for n, level := range levels {
		t.Log("paused on the", level)
		w.Config(t, pauseConfig(level, ""))
		w.Apply(t)
		warnings := slices.Concat(slices.Collect(maps.Values(findingsOf(w.NoChanges(t))))...)
		expectEqual(t, "the findings", []string{"warning updates-paused"}, warnings)
		sidecar := fmt.Sprintf("1.%d.0", n+1)
		registry.Push(t, sidecarImage, sidecar)
		if level == "image" {
			cycle(map[string]string{"sidecar": sidecarImage + ":" + sidecar})
		} else {
			cycle(nil)
		}

		importer := quietWorkspace(t, ns)
		importer.Config(t, importApplications("annotated")+importBlock("argoimage_updater.typed", "typed"))
		importer.Must(t, "plan", "-generate-config-out=generated.tf").Expect(t, "2 to import, 0 to add, 0 to change")
		generated := strings.Join(strings.Fields(importer.Read(t, "generated.tf")), " ")
		if !strings.Contains(generated, "paused = true") || strings.Contains(generated, "nothing") || strings.Count(generated, `constraint = "~1"`) != 4 {
			t.Errorf("the import gave\n%s", importer.Read(t, "generated.tf"))
		}
	}

	t.Log("a pin is still deployed")
	w.Config(t, pauseConfig(levels[len(levels)-1], "1.0.0"))
	w.Apply(t)
	for name := range want {
		want[name]["app"] = movingImage + ":1.0.0"
	}
	cycle(nil)

	t.Log("updates resume")
	w.Config(t, pauseConfig("", ""))
	w.Apply(t)
	w.NoChanges(t).Refute(t, "updates-paused")
	cycle(map[string]string{"app": movingImage + ":1.2.0", "sidecar": fmt.Sprintf("%s:1.%d.0", sidecarImage, len(levels))})
}

func TestImagesArePromotedTogetherOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := newSite(t, sharedArgoCD(t).Cluster.Namespace(t), "0.18.0")
	// The names have no host, because the updater takes all Kustomize images of a host with a port for one image.
	const api, worker = "acme/api", "acme/worker"
	s.registry.Push(t, api, "1.0.0", "1.1.0")
	s.registry.Push(t, worker, "1.0.0", "1.1.0")
	files := testenv.Files{}
	for dir, tag := range map[string]string{"shop-staging": "1.1.0", "shop/production": "1.0.0"} {
		maps.Copy(files, rollingApp(dir+"/api-"+tag[2:3], api+":"+tag, 600))
		maps.Copy(files, rollingApp(dir+"/worker-"+tag[2:3], worker+":"+tag, 600))
		files[dir+"/kustomization.yaml"] = fmt.Sprintf("resources: [api-%[1]s, worker-%[1]s]\n", tag[2:3])
	}
	repo := testenv.NewRepository(t, files)
	s.track(t, "shop-staging", repo.URL, api, map[string]string{"image-list": "api=" + api + ":~1,worker=" + worker + ":~1"})

	w := s.workspace(t)
	w.Config(t, testenv.Example(t, "promotion-together/main.tf"))
	w.Write(t, "terraform.tfvars", fmt.Sprintf("repository = %q\nnamespace = %q\nsoak = \"1s\"\n", repo.URL, s.Name))
	w.Apply(t).Refute(t, "warning:")
	s.awaitLive(t, "shop-production", api+":1.1.0", worker+":1.1.0")

	t.Log("one image works in staging, and the other crashes")
	release := func(image, tag string) {
		s.registry.Push(t, image, tag)
		s.Update(t, "Application", "shop-staging", func(app object.Object) {
			kustomize := app.Ensure("spec", "source", "kustomize")
			others := slices.DeleteFunc(kustomize.GetStrings("images"), func(entry string) bool { return strings.HasPrefix(entry, image) })
			kustomize.SetStrings("images", append(others, image+":"+tag))
		})
	}
	release(api, "1.2.0")
	release(worker, crashingTag)
	s.AwaitRunning(t, "shop-staging", api+":1.2.0", worker+":1.1.0", worker+":"+crashingTag)
	w.Write(t, "short_override.tf", "data \"argoimage_application\" \"staging\" {\n  timeouts { read = \"3s\" }\n}")
	w.Fails(t, "apply", crashingTag)
	w.Remove(t, "short_override.tf")
	expectEqual(t, "production's images", []string{api + ":1.1.0", worker + ":1.1.0"},
		s.Get(t, "Application", "shop-production").Child("spec", "source", "kustomize").GetStrings("images"))

	t.Log("both work")
	release(worker, "1.11.0")
	s.awaitLive(t, "shop-staging", api+":1.2.0", worker+":1.11.0")
	w.Apply(t)
	s.awaitLive(t, "shop-production", api+":1.2.0", worker+":1.11.0")
}
