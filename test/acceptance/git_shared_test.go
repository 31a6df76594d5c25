package acceptance

import (
	"fmt"
	"strings"
	"testing"
)

func TestTwoApplicationsThatCommitToOneEntryAreNamed(t *testing.T) {
	t.Parallel()
	ns := sharedCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "0.18.0", "")
	w := ns.Workspace(t)
	w.Provider(t, "check_registries = \"never\"\ncheck_git = \"never\"\n"+`ignore_checks = ["git-credentials-missing"]`)
	// The CLI plans an Application after those that it depends on, and otherwise in any order.
	committing := func(name, source, image, writeBack string, after ...string) string {
		for i := range after {
			after[i] = "argoimage_application." + after[i]
		}
		return labelled(name, name, source, fmt.Sprintf(
			"image_updater {\nimage {\nalias = \"app\"\nname = %q\n%s\n}\nwrite_back {\nmethod = \"git\"\n%s\n}\n}\ndepends_on = [%s]",
			serviceImage, image, writeBack, strings.Join(after, ", ")))
	}
	const (
		values, base = `target = "helmvalues"`, "target = \"kustomization\"\npath = \"/base\""
		parameters   = "\nhelm {\nimage_name = \"image.repository\"\nimage_tag = \"image.tag\"\n}"
	)
	staging := committing("staging", "helm {}", `constraint = "2.x"`+parameters, values)
	overlays := committing("east", "kustomize {}", `constraint = "~1.0"`, base) + committing("west", "kustomize {}", `constraint = "~1.0"`, base)

	t.Log("two overlays that always choose the same tag")
	w.Config(t, staging+overlays)
	w.Apply(t).Refute(t, "git-entry-shared")

	t.Log("a pin on the same values, and an overlay without a constraint")
	w.Config(t, staging+overlays+committing("prod", "helm {}", `pin = "1.0.0"`+parameters, values)+committing("edge", "kustomize {}", "", base))
	w.Plan(t).Expect(t, "git-entry-shared: "+ns.Name+"/prod", `image.tag in "/app/values.yaml", and does the same for `+ns.Name+"/staging",
		"git-entry-shared: "+ns.Name+"/edge", ns.Name+"/east and "+ns.Name+"/west")

	t.Log("an audit of the same")
	w.Apply(t)
	auditor := ns.Workspace(t)
	auditor.Provider(t, "check_registries = \"never\"\ncheck_git = \"never\"")
	auditor.Config(t, `
data "argoimage_applications" "all" {}
output "sharing" {
  value = join(",", [for app in data.argoimage_applications.all.applications : app.name if contains(app.findings[*].code, "git-entry-shared")])
}`)
	auditor.Apply(t)
	var sharing string
	auditor.Output(t, "sharing", &sharing)
	expectEqual(t, "the Applications that share an entry", "east,edge,prod,staging,west", sharing)

	t.Log("a plan with no changes")
	w.NoChanges(t).Expect(t, "git-entry-shared", `image.tag in "/app/values.yaml"`)

	t.Log("the advice, with the Applications that stay as they are planned first, and then last")
	prod := func(after ...string) string {
		return committing("prod", `helm { value_files = ["prod.yaml"] }`, `pin = "1.0.0"`+parameters, values+"\npath = \"prod.yaml\"", after...)
	}
	w.Config(t, staging+overlays+prod("staging")+committing("edge", "kustomize {}", "", "", "east", "west"))
	w.Plan(t).Refute(t, "git-entry-shared")
	w.Config(t, committing("staging", "helm {}", `constraint = "2.x"`+parameters, values, "prod")+overlays+prod()+
		committing("edge", "kustomize {}", "", ""))
	w.Plan(t).Refute(t, "git-entry-shared")
}

func TestThePlanOfAnImageUpdaterThatEndsASharedEntryDoesNotNameIt(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, "1.3.0", "")
	w := ns.Workspace(t)
	w.Provider(t, "check_registries = \"never\"\ncheck_git = \"never\"\n"+`ignore_checks = ["git-credentials-missing"]`)
	const afterApplications = "depends_on = [argoimage_application.prod, argoimage_application.staging]"
	configure := func(prodPath, inApplications, inUpdater string) {
		ref := func(name, constraint, path string) string {
			return fmt.Sprintf("application_ref {\nname_pattern = %q\nwrite_back {\nmethod = \"git\"\ntarget = \"kustomization\"\npath = %q\n}\n"+
				"image {\nalias = \"app\"\nname = %q\nconstraint = %q\n}\n}\n", name, path, serviceImage, constraint)
		}
		w.Config(t, labelled("prod", "prod", "kustomize {}", inApplications)+labelled("staging", "staging", "kustomize {}", inApplications)+
			fmt.Sprintf("resource \"argoimage_updater\" \"all\" {\nname = \"all\"\n%s\n%s}\n",
				inUpdater, ref("staging", "2.x", "/base")+ref("prod", "1.x", prodPath)))
	}
	configure("/base", "", afterApplications)
	w.Apply(t)
	w.NoChanges(t).Expect(t, "git-entry-shared")

	configure("/prod", "", afterApplications)
	w.Plan(t).Refute(t, "git-entry-shared")
	configure("/prod", "depends_on = [argoimage_updater.all]", "")
	w.Plan(t).Refute(t, "git-entry-shared")
}
