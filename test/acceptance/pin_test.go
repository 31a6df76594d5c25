package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// The names have no host, because the updater takes all Kustomize images of a host with a port for one image.
const movingImage, sidecarImage = "acme/app", "acme/sidecar"

// digestPinConfig has two Applications with annotations, and two that an ImageUpdater tracks.
func digestPinConfig(pin string) string {
	moving := fmt.Sprintf("alias = \"app\"\nname = %q\nstrategy = \"digest\"\nfollow_tag = \"latest\"\npin = %s", movingImage, pin)
	images := fmt.Sprintf("image {\n%s\n}\nimage {\nalias = \"sidecar\"\nname = %q\nconstraint = \"~1\"\nHELM\n}", moving, sidecarImage)
	forHelm := strings.Replace(images, "HELM", "helm {\nimage_spec = \"sidecar\"\n}", 1)
	forKustomize := "force_update = true\n" + strings.Replace(images, "HELM", "", 1)
	return applicationBlock("helm", "helm", `name = "helm"`, automatedSync, "image_updater {\n"+forHelm+"\n}") +
		applicationBlock("kustomize", "kustomize", `name = "kustomize"`, automatedSync, "image_updater {\n"+forKustomize+"\n}") +
		applicationBlock("cr-helm", "multi", `name = "cr-helm"`, automatedSync) +
		applicationBlock("cr-kustomize", "kustomize", `name = "cr-kustomize"`, automatedSync) + fmt.Sprintf(`
resource "argoimage_updater" "all" {
  name = "all"
  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
  application_ref {
    name_pattern = argoimage_application.cr-helm.name
    %s
  }
  application_ref {
    name_pattern = argoimage_application.cr-kustomize.name
    %s
  }
}`, forHelm, forKustomize)
}

func TestADigestPinRollsAMovingTagBack(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	registry := testenv.StartRegistry(t, testenv.RegistryOptions{})
	const image, sidecar = movingImage, sidecarImage
	registry.Push(t, sidecar, "1.0.0")
	good := "latest@" + registry.PushImage(t, image, testenv.Image{Tag: "latest"})
	bad := "latest@" + registry.PushImage(t, image, testenv.Image{Tag: "latest"})
	ns.DeclareUpdater(t, "1.2.0", registry.RegistriesConf())
	w := ns.Workspace(t)
	w.Provider(t, `check_git = "never"`)

	apps := map[string]string{"helm": "Helm", "kustomize": "Kustomize", "cr-helm": "Helm", "cr-kustomize": "Kustomize"}
	deploy := func(version string) {
		for name := range apps {
			ns.StandIn(t, name, testenv.Update{Image: image, Tag: version})
		}
	}
	podsRun := func(version string) {
		for name, tool := range apps {
			ns.Update(t, "Application", name, func(app object.Object) {
				app.Ensure("status", "summary").SetStrings("images", []string{image + ":" + version, sidecar + ":1.0.0"})
				app.Child("status").SetString("sourceType", tool)
				if name == "cr-helm" {
					app.Child("status").SetStrings("sourceTypes", []string{"Directory", tool})
				}
			})
		}
	}
	expect := func(version string) {
		t.Helper()
		expectTags(t, ns, map[string]string{"helm": version, "kustomize": version, "cr-helm": version, "cr-kustomize": version})
	}
	// cycle runs the real updater, if there is one, and returns the Applications that it reads.
	cycle := func() []string {
		updater := testenv.RealUpdater(t)
		if updater == nil {
			return nil
		}
		updater.MustCycle(t, ns, registry.RegistriesConf())
		if updater.Controller {
			return []string{"helm", "kustomize", "cr-helm", "cr-kustomize"}
		}
		return []string{"helm", "kustomize"}
	}
	w.Config(t, digestPinConfig("null"))
	w.Apply(t)
	deploy(bad)
	podsRun(bad)

	t.Log("a digest that the registry lacks is named at plan")
	w.Config(t, digestPinConfig(fmt.Sprintf("%q", "latest@sha256:"+strings.Repeat("0", 64))))
	w.Plan(t).Expect(t, "image-not-found", "has no digest", "the pin cannot be deployed")

	t.Log("the apply deploys the pin")
	w.Config(t, digestPinConfig(fmt.Sprintf("%q", " "+good+"\n")))
	w.Apply(t).Refute(t, "no-eligible-tag", "image-not-found", "not deployed")
	expect(good)

	t.Log("the updater leaves it alone, before the rollout, and after it while it updates another image")
	cycle()
	expect(good)
	podsRun(good)
	registry.Push(t, sidecar, "1.1.0")
	for _, name := range cycle() {
		entries := strings.Join(entriesOf(ns.Get(t, "Application", name)), " ")
		if !strings.Contains(entries, "sidecar:1.1.0") {
			t.Errorf("the updater did not update the other image of %s: %s", name, entries)
		}
	}
	expect(good)
	w.NoChanges(t)

	t.Log("an import plans no change")
	importer := quietWorkspace(t, ns)
	importer.Config(t, importApplications("helm")+importBlock("argoimage_updater.all", "all"))
	importer.Must(t, "plan", "-generate-config-out=generated.tf").Expect(t, "2 to import, 0 to add, 0 to change")

	t.Log("a write that was under way undoes the pin, and the next apply restores it")
	deploy(bad)
	w.Apply(t).Expect(t, "3 changed")
	expect(good)

	t.Log("without the pin, the plan names what comes next")
	w.Config(t, digestPinConfig("null"))
	w.Apply(t).Expect(t, "pin-released: "+ns.Name+"/helm", "pin-released: "+ns.Name+"/all", "the updater deploys "+bad)
	expect(good)
	for _, name := range cycle() {
		expectTags(t, ns, map[string]string{name: bad})
	}
}

func TestADigestPinNeedsItsTag(t *testing.T) {
	t.Parallel()
	digest := "sha256:" + strings.Repeat("a", 64)
	w := testenv.NewWorkspace(t)
	w.Config(t, applicationBlock("bare", "helm", `name = "c"`, wiringBlock(serviceImage, fmt.Sprintf("pin = %q", digest))))
	w.Fails(t, "validate", `Write "latest@`+digest)
}

func TestAPinThatTurnsNullDuringTheApplyIsReported(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	w := ns.Workspace(t)
	w.Provider(t, `check_registries = "never"`)
	configure := func(tag string) {
		w.Config(t, fmt.Sprintf("resource \"terraform_data\" \"tag\" {\ninput = { tag = %s }\n}\n", tag)+
			applicationBlock("app", "helm", `name = "app"`, wiringBlock(serviceImage, "pin = terraform_data.tag.output.tag")))
	}
	configure(`"1.1.0"`)
	w.Apply(t)
	configure("tostring(null)")
	plan := w.Plan(t)
	plan.Refute(t, "pin-released")
	w.Apply(t, plan.File).Expect(t, "pin-released", "at 1.1.0")

	t.Log("a rename that also removes the pin")
	configure(`"1.2.0"`)
	w.Apply(t)
	w.Config(t, applicationBlock("app", "helm", `name = "renamed"`, wiringBlock(serviceImage, "")))
	w.Plan(t).Expect(t, "pin-released: "+ns.Name+"/renamed", "at 1.2.0")
}
