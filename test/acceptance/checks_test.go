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

// caseSecrets are those that the working cases name. "bot:secret" is Ym90OnNlY3JldA==.
const caseSecrets = `
kind: Secret
metadata: {name: registry-pull}
stringData: {.dockerconfigjson: '{"auths": {"registry.example.com": {"auth": "Ym90OnNlY3JldA=="}}}'}
---
kind: Secret
metadata: {name: registry-login}
stringData: {creds: "bot:secret"}
---
kind: Secret
metadata: {name: git-ssh}
stringData: {sshPrivateKey: key}
---
kind: Secret
metadata: {name: git-https, labels: {argocd.argoproj.io/secret-type: repo-creds}}
stringData: {url: "https://git.example.com/acme", username: bot, password: secret}
`

// brokenCases has the code of each broken case that needs no registry.
var brokenCases = map[string][]string{
	"alias-mismatch":              {"alias-unknown"},
	"allow-tags-no-prefix":        {"allow-tags-no-prefix"},
	"digest-without-tag":          {"digest-needs-tag"},
	"list-without-commas":         {"image-malformed"},
	"shared-helm-parameters":      {"helm-parameter-collision"},
	"git-into-chart-repository":   {"git-repository-not-git"},
	"directory-source":            {"source-type-unsupported"},
	"invented-key":                {"annotation-unknown"},
	"secret-without-field":        {"credentials-ref-invalid"},
	"git-settings-without-method": {"git-settings-ignored"},
	"missing-pull-secret":         {"secret-unreadable"},
	"image-not-running":           {"image-spelling-mismatch"},
	"chart-ignores-parameter":     {"override-not-deployed"},
}

func TestEachCaseGetsItsCodeAndNoOther(t *testing.T) {
	t.Parallel()
	// The cases name their Secrets in this namespace.
	ns := sharedUpdaterCluster(t).NamedNamespace(t, "argocd")
	ns.Create(t, caseSecrets)
	ns.Create(t, annotationsUpdaterYAML)
	ns.DeclareUpdater(t, "1.3.0", "")
	names := loadApplications(t, ns, "*.yaml")
	ns.StandIn(t, "chart-ignores-parameter", testenv.Update{Image: "ghcr.io/acme/gallery", Tag: "1.5.0"})
	ns.Update(t, "Application", "chart-ignores-parameter", func(app object.Object) { syncedTo(app, "ghcr.io/acme/gallery:1.4.2") })

	w := ns.Workspace(t)
	w.Provider(t, `checks = "off"`)
	w.Config(t, importApplications(names...))
	w.Must(t, "plan", "-generate-config-out=generated.tf")
	w.Write(t, "audit.tf", auditedCodes)

	for version, only := range map[string]map[string][]string{
		"0.18.0": {"source-hydrator": {"source-type-unsupported"}},
		"1.3.0":  {"legacy-keys": {"alias-invalid", "annotation-unknown"}},
	} {
		want := maps.Clone(brokenCases)
		maps.Copy(want, only)
		maps.DeleteFunc(want, func(name string, _ []string) bool { return !slices.Contains(names, name) })
		w.Provider(t, fmt.Sprintf("check_registries = \"never\"\nupdater_version = %q\n%s", version, namesakesIgnored))

		expectEqual(t, "the plan under "+version, want, codesByName(w.Apply(t)))
		var audited map[string][]string
		w.Output(t, "codes", &audited)
		// Only an audit minds the age of a status, and no controller has looked at this one since its export.
		want["exported-live-object"] = []string{"status-stale"}
		expectEqual(t, "the data source under "+version, want, audited)
	}

	w.Provider(t, "check_registries = \"never\"\nchecks = \"error\"")
	strict := w.Try(t, "plan")
	for name, want := range map[string]string{"invented-key": "error annotation-unknown", "missing-pull-secret": "warning secret-unreadable"} {
		if got := findingsOf(strict)["argoimage_application."+name]; !slices.Equal(got, []string{want}) {
			t.Errorf("%s has %q, want %s", name, got, want)
		}
	}
	expectOnLine(t, strict, "annotation-unknown: argocd/invented-key", "api.semver-constraint")
	expectOnLine(t, strict, "secret-unreadable", "pullsecret:argocd/never-created")
	expectOnLine(t, strict, "image-spelling-mismatch", `"acme/kiosk"`)
	expectOnLine(t, strict, "source-type-unsupported", `"manifests"`)

	audit := ns.Workspace(t)
	audit.Provider(t, `check_registries = "never"`)
	audit.Config(t, testenv.Example(t, "check/main.tf"))
	audit.Must(t, "plan").Expect(t, "Check block assertion failed", "argocd/missing-pull-secret: secret-unreadable")
	audit.Fails(t, "plan -var in_ci=true", "findings keep images from updating")
}

// syncedTo gives an Application the status of one that Argo CD has synced, with Pods that run the images.
func syncedTo(app object.Object, images ...string) {
	spec, status := app.Child("spec"), app.Ensure("status")
	status.SetChild("sync", object.Object{"status": "Synced",
		"comparedTo": map[string]any{"source": spec["source"], "destination": spec["destination"]}})
	status.SetChild("health", object.Object{"status": "Healthy"})
	status.Ensure("summary").SetStrings("images", images)
}

// confine sets the updater's flags. Without one for its namespace, 0.x would see the namesakes of other tests.
func confine(t *testing.T, ns testenv.Namespace, flags ...string) {
	t.Helper()
	ns.Update(t, "Deployment", "argocd-image-updater", func(deployment object.Object) {
		deployment.Child("spec", "template", "spec").Children("containers")[0].SetStrings("args", append([]string{"run"}, flags...))
	})
}

func checkedWorkspace(t *testing.T, version, arguments string) (testenv.Namespace, *testenv.Workspace) {
	t.Helper()
	ns := sharedUpdaterCluster(t).Namespace(t)
	ns.DeclareUpdater(t, version, "")
	confine(t, ns, "--application-namespace="+ns.Name)
	w := ns.Workspace(t)
	w.Provider(t, "check_registries = \"never\"\n"+arguments)
	return ns, w
}

func TestFirstApplyIsQuietUnlessSomethingIsForgotten(t *testing.T) {
	t.Parallel()
	app := func(ns testenv.Namespace) string {
		// A literal reference, so that the Secret is created beside the Application and not before it.
		return wired("", fmt.Sprintf(`pull_secret = "pullsecret:%s/pull"`, ns.Name), "")
	}

	ns, w := checkedWorkspace(t, "1.3.0", `checks = "error"`)
	w.Config(t, pullCredentials+annotationsUpdater+app(ns))
	expectFindings(t, w.Try(t, "plan"))
	applied := w.Try(t, "apply")
	expectFindings(t, applied)
	if applied.ExitCode != 0 {
		t.Fatal(applied)
	}
	expectFindings(t, w.Try(t, "plan"))

	ns, w = checkedWorkspace(t, "1.3.0", `checks = "error"`)
	w.Config(t, app(ns))
	expectFindings(t, w.Try(t, "plan"))
	applied = w.Try(t, "apply")
	expectFindings(t, applied, "warning annotations-not-read", "warning secret-unreadable")
	expectOnLine(t, applied, "secret-unreadable", "pull_secret")
	expectFindings(t, w.Try(t, "plan"), "warning annotations-not-read", "warning secret-unreadable")
	w.NoChanges(t)
}

func TestFindingsFollowTheSettingsOfTheChecks(t *testing.T) {
	t.Parallel()
	ns, w := checkedWorkspace(t, "0.18.0", "checks = \"error\"\n"+namesakesIgnored)
	pinned := func(constraint, top string) string {
		return strings.Replace(wired("", "", top), `"1.x"`, constraint, 1)
	}
	w.Config(t, pinned(`"1.4.2"`, ""))
	refused := w.Try(t, "apply")
	expectFindings(t, refused, "error constraint-pins-version")
	expectOnLine(t, refused, "constraint-pins-version: "+ns.Name+"/api, image app", "constraint")

	w.Config(t, pinned(`"1.4.2"`, `ignore_checks = ["constraint-pins-version"]`))
	expectFindings(t, w.Try(t, "plan"))
	w.Config(t, pinned(`"1.4.2"`, `ignore_checks = ["constraint-pin-version"]`))
	w.Fails(t, "validate", `Did you mean "constraint-pins-version"?`)

	w.Config(t, pinned(`"1.4.2"`, ""))
	for _, silent := range []string{`checks = "off"`, "check_registries = \"never\"\nignore_checks = [\"constraint-pins-version\"]"} {
		w.Provider(t, silent)
		expectFindings(t, w.Try(t, "plan"))
	}
	w.Provider(t, `ignore_checks = ["no-autosync"]`)
	w.Fails(t, "plan", `Did you mean "no-auto-sync"?`)

	// What becomes known only during an approved apply does not stop it half way.
	w.Provider(t, "check_registries = \"never\"\nchecks = \"error\"")
	w.Config(t, pullCredentials+`
resource "terraform_data" "version" {
  input      = "1.4.2"
  depends_on = [argoimage_registry_credentials.pull]
}`+pinned("terraform_data.version.output", ""))
	expectFindings(t, w.Try(t, "plan"))
	expectFindings(t, w.Try(t, "apply"), "warning constraint-pins-version")
	ns.Get(t, "Application", "api")
}

func TestPlansThatChangeWhoOwnsTheTag(t *testing.T) {
	t.Parallel()
	ns, w := checkedWorkspace(t, "0.18.0", namesakesIgnored)
	ns.Create(t, "kind: Secret\nmetadata: {name: git}\nstringData: {username: bot, password: secret}")
	starting := func(tag string) string { return fmt.Sprintf("parameter {\nname = \"image.tag\"\nvalue = %q\n}", tag) }
	git := fmt.Sprintf("write_back {\nmethod = \"git\"\ncredentials = \"secret:%s/git\"\n", ns.Name)

	w.Config(t, wired("", git+"}", ""))
	expectFindings(t, w.Try(t, "apply"))
	w.Config(t, wired(starting("1.0.0"), "", ""))
	leaving := w.Try(t, "plan")
	expectFindings(t, leaving, "warning override-file-masks-spec")
	leaving.Expect(t, "Delete the file app/.argocd-source-api.yaml")
	w.Apply(t)

	ns.StandIn(t, "api", testenv.Update{Image: "registry.invalid/acme/api", Tag: "1.1.0"})
	ns.Update(t, "Application", "api", func(app object.Object) { syncedTo(app, "registry.invalid/acme/api:1.1.0") })
	expectFindings(t, w.Try(t, "plan"))
	w.Config(t, wired(starting("2.0.0"), "", ""))
	expectFindings(t, w.Try(t, "plan"), "warning starting-value-ignored")

	values := git + "target = \"helmvalues\"\n}"
	w.Config(t, wired("", values, ""))
	expectFindings(t, w.Try(t, "plan"), "warning helmvalues-masked-by-spec", "warning override-orphaned")
	w.Apply(t)
	w.Config(t, wired("", values, "prune_overrides = true"))
	expectFindings(t, w.Try(t, "apply"), "warning prune-rolls-back")
}

func TestImageUpdaterIsCheckedAgainstItsApplications(t *testing.T) {
	t.Parallel()
	ns, w := checkedWorkspace(t, "1.3.0", "")
	for _, name := range []string{"shop-eu", "shop-us"} {
		ns.Create(t, "kind: Application\nmetadata: {name: "+name+"}\nspec: {project: default, destination: {name: in-cluster}, source: {repoURL: 'https://git.invalid/shop.git', path: shop}}")
		ns.Update(t, "Application", name, func(app object.Object) { syncedTo(app, "docker.io/acme/shop:1.0.0") })
	}
	updater := func(pattern, image, top string) string {
		return fmt.Sprintf(`
resource "argoimage_updater" "shop" {
  name = "shop"
  %s
  application_ref {
    name_pattern = %q
    image {
      name = %q
    }
  }
}`, top, pattern, image)
	}

	w.Config(t, updater("shop-ue", "acme/shop", ""))
	expectFindings(t, w.Try(t, "plan"))
	applied := w.Try(t, "apply")
	expectFindings(t, applied, "warning selector-matches-nothing")
	expectOnLine(t, applied, "selector-matches-nothing", "name_pattern")

	w.Config(t, updater("shop-*", "acme/shop", `pull_secret = "pullsecret:elsewhere/pull"`))
	planned := w.Try(t, "plan")
	expectFindings(t, planned, "warning image-spelling-mismatch", "warning secret-cross-namespace")
	planned.Expect(t, "The same holds for shop-us.")
	expectOnLine(t, planned, "image-spelling-mismatch", `"acme/shop"`)
	expectOnLine(t, planned, "secret-cross-namespace", "pull_secret")

	w.Config(t, updater("shop-*", "docker.io/acme/shop", ""))
	expectFindings(t, w.Try(t, "apply"))
	ns.Create(t, "kind: ImageUpdater\nmetadata: {name: other}\nspec: {applicationRefs: [{namePattern: shop-eu, images: [{alias: a, imageName: docker.io/acme/shop}]}]}")
	expectFindings(t, w.Try(t, "plan"), "warning cr-overlap")
}

func TestWhatAFleetSharesIsReadAndSaidOnce(t *testing.T) {
	t.Parallel()
	const size = 24
	ns := sharedUpdaterCluster(t).Namespace(t)
	for i := range size {
		ns.Create(t, fmt.Sprintf("kind: Secret\nmetadata: {name: login-%d}\nstringData: {creds: 'bot:secret'}", i))
	}
	w := ns.Workspace(t)
	w.Provider(t, `check_registries = "never"`)
	ownSecret := fmt.Sprintf(`pull_secret = "secret:%s/login-${count.index}#creds"`, ns.Name)
	fleet := wired("", ownSecret, fmt.Sprint("count = ", size))
	w.Config(t, strings.Replace(fleet, `name = "api"`, `name = "api-${count.index}"`, 1))
	expectFindings(t, w.Try(t, "apply"), "warning annotations-not-read", "warning updater-not-running")

	requests := w.User.RequestsDuring(t, func() {
		expectFindings(t, w.Try(t, "plan"), "warning annotations-not-read", "warning updater-not-running")
	})
	if len(requests) > 20 {
		t.Errorf("a plan with no changes made %d requests: %v", len(requests), requests)
	}

	w.User = ns.LimitedUser(t, `[{apiGroups: [argoproj.io], resources: [applications], verbs: [get, list]}]`)
	w.Provider(t, "check_registries = \"never\"\nchecks = \"error\"")
	blind := w.Try(t, "plan")
	expectFindings(t, blind, "warning not-checked")
	blind.Expect(t, "the Secrets of "+ns.Name, "updater_version")
}

func TestAnUnreachableClusterCostsAPlanOneWarning(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t)
	w.Write(t, "provider.tf", fmt.Sprintf("provider \"argoimage\" {\nchecks = \"error\"\nkubernetes {\nhost = %q\n}\n}",
		"https://"+testenv.FreeAddress(t)))
	w.Config(t, wired("", `pull_secret = "secret:team-${count.index}/login#creds"`,
		"count = 30\nnamespace = \"team-${count.index}\"")+annotationsUpdater+`
resource "argoimage_registry" "a" {
  name    = "a"
  prefix  = "a.invalid"
  api_url = "https://a.invalid"
}`)
	planned := w.Try(t, "plan")
	expectFindings(t, planned, "warning not-checked")
	planned.Expect(t, "cannot reach the cluster", "32 to add")
}

func TestFindingsAboutTheUpdatersOwnSetUp(t *testing.T) {
	t.Parallel()
	ns, w := checkedWorkspace(t, "0.18.0", "")
	other := ns.Cluster.Namespace(t)
	other.Create(t, "kind: Secret\nmetadata: {name: login}\nstringData: {creds: 'bot:secret'}")
	w.Config(t, wired("", fmt.Sprintf(`pull_secret = "secret:%s/login#creds"`, other.Name), ""))
	applied := w.Try(t, "apply")
	expectFindings(t, applied, "warning secret-unreadable")
	applied.Expect(t, "service account may not read")

	other.Grant(t, testenv.User{Name: "system:serviceaccount:" + ns.Name + ":default"},
		`[{apiGroups: [""], resources: [secrets], resourceNames: [login], verbs: [get]}]`)
	expectFindings(t, w.Try(t, "plan"))

	ns.Create(t, "kind: Pod\nmetadata: {name: updater, labels: {app.kubernetes.io/name: argocd-image-updater}}\nspec: {containers: [{name: a, image: a}]}")
	ns.UpdateStatus(t, "Pod", "updater", func(pod object.Object) { pod.Ensure("status").SetString("startTime", "2020-01-01T00:00:00Z") })
	ns.Update(t, "ConfigMap", "argocd-image-updater-config", func(configMap object.Object) {
		configMap.Child("data").SetString("registries.conf", "registries: [{name: a, prefix: a.invalid, api_url: 'https://a.invalid'}]")
	})
	expectFindings(t, w.Try(t, "plan"), "warning registries-conf-not-loaded")
	// No Pod has yet come of the restart that this apply asks for.
	w.Write(t, "other.tf", `
resource "argoimage_registry" "b" {
  name    = "b"
  prefix  = "b.invalid"
  api_url = "https://b.invalid"
}`)
	w.Apply(t)
	expectFindings(t, w.Try(t, "plan"))
	ns.Delete(t, "Pod", "updater")

	// A namesake in another namespace, which the first Application deploys.
	other.Create(t, `
kind: Application
metadata:
  name: api
  annotations: {argocd-image-updater.argoproj.io/image-list: nginx, argocd.argoproj.io/tracking-id: "`+ns.Name+`_api:argoproj.io/Application:x/api"}
spec: {project: default, destination: {name: in-cluster}, sources: [{repoURL: 'https://git.invalid/a.git', path: a, kustomize: {}}]}`)
	confine(t, ns, "--dry-run")
	w.Write(t, "other.tf", fmt.Sprintf(`
data "argoimage_application" "other" {
  name = "%s/api"
}
output "codes" {
  value = sort(data.argoimage_application.other.findings[*].code)
}`, other.Name))
	expectFindings(t, w.Try(t, "plan"), "warning updater-not-running")
	w.Apply(t)
	var codes []string
	w.Output(t, "codes", &codes)
	if !slices.Equal(codes, []string{"app-name-ambiguous", "updater-not-running", "write-back-reverted"}) {
		t.Errorf("got %q", codes)
	}
}

func TestFindingsAgainstRealArgoCD(t *testing.T) {
	t.Parallel()
	ns := sharedArgoCD(t).Cluster.Namespace(t)
	const image = "registry.invalid/acme/api"
	repo := testenv.NewRepository(t, testenv.HelmChart("chart", image+":1.0.0"))
	app := func(name, path, tagParameter, sync string) string {
		return deployed(name, repo.URL, path, ns, "", sync+fmt.Sprintf(`
  image_updater {
    image {
      alias = "app"
      name  = %q
      helm {
        image_name = "image.repository"
        image_tag  = %q
      }
    }
  }`, image, tagParameter))
	}
	config := func(sync string) string {
		return app("works", "chart", "image.tag", automatedSync) + app("unread", "chart", "app.image.tag", automatedSync) +
			app("manual", "chart", "image.tag", sync) + app("misplaced", "charts", "image.tag", automatedSync)
	}
	w := ns.Workspace(t)
	// With a real 1.x updater, other tests give this cluster its CRD.
	w.Provider(t, "check_registries = \"never\"\n"+`ignore_checks = ["updater-not-running", "annotations-not-read"]`)
	w.Config(t, config(automatedSync))
	expectFindings(t, w.Apply(t))
	for _, name := range []string{"works", "unread", "manual"} {
		ns.AwaitRunning(t, name, image+":1.0.0")
	}
	w.Config(t, config(""))
	w.Apply(t)
	for _, name := range []string{"works", "unread", "manual"} {
		ns.StandIn(t, name, testenv.Update{Image: image, Tag: "1.1.0"})
		ns.Refresh(t, name)
	}
	ns.AwaitRunning(t, "works", image+":1.1.0")

	expectEqual(t, "the findings", map[string][]string{
		"argoimage_application.unread":    {"warning override-not-deployed"},
		"argoimage_application.manual":    {"warning no-auto-sync"},
		"argoimage_application.misplaced": {"warning application-error"},
	}, findingsOf(w.Try(t, "plan")))
	t.Log(w.Must(t, "plan").Stdout)
}
