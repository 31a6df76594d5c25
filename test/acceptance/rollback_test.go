package acceptance

import (
	"flag"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A release is a history of tags: one that works, a later one that crashes, and a fix.
type release struct{ good, bad, fix, settings string }

// The updater compares with the tag that sorts first among those of the Pods.
var releases = map[string]release{
	"version":    {good: "1.2.0", bad: "1.3.0", fix: "1.4.0", settings: `constraint = "~1"`},
	"good-first": {good: "1a2b3c4", bad: "9f8e7d6", fix: "5d5d5d5", settings: `strategy = "newest-build"`},
	"bad-first":  {good: "c0ffee1", bad: "0123456", fix: "7654321", settings: `strategy = "newest-build"`},
}

// A writeBack is a place for the tag, in the directory of an Application.
type writeBack struct {
	isChart bool
	target  string
	// file is empty for argocd write-back. text has the Application's name, the image and the tag as its arguments.
	file, text string
}

var writeBacks = map[string]writeBack{
	"spec": {},
	"kustomization": {target: "kustomization", file: "kustomization.yaml",
		text: "# The shop\nresources: [deployment.yaml]\n\nimages:\n- name: %[1]s\n  newTag: %[2]q # the updater's\n"},
	"values": {isChart: true, target: "helmvalues", file: "values.yaml",
		text: "# The shop\nimage:\n  repository: %[1]s\n  tag: %[2]q # the updater's\n\ngreeting: hello\n"},
	"helm-override": {isChart: true, file: ".argocd-source-NAME.yaml",
		text: "helm:\n  parameters:\n  - name: image.repository\n    value: %[1]s\n    forcestring: true\n" +
			"  - name: image.tag\n    value: %[2]q\n    forcestring: true\n"},
	"kustomize-override": {file: ".argocd-source-NAME.yaml", text: "kustomize:\n  images:\n  - %[1]s:%[2]s\n"},
}

// An incident is one service whose release crashes.
type incident struct {
	// owner is the resource that has the pin: "application", "updater" or "set".
	owner, writeBack, release string
	overSSH                   bool
}

func (i incident) name() string  { return i.owner + "-" + i.writeBack + "-" + i.release }
func (i incident) image() string { return "acme/" + i.release }
func (i incident) tags() release { return releases[i.release] }

// committed returns the incident's file in git with a tag in it, or nothing for argocd write-back.
func (i incident) committed(tag string) testenv.Files {
	back := writeBacks[i.writeBack]
	if back.file == "" {
		return nil
	}
	return testenv.Files{
		path.Join(i.name(), strings.Replace(back.file, "NAME", i.name(), 1)): fmt.Sprintf(back.text, i.image(), tag),
	}
}

// A badDay is a real Argo CD with a repository on Gitea, in which the incidents happen.
type badDay struct {
	site
	argoCD     *testenv.ArgoCD
	repository *testenv.GiteaRepository
	incidents  []incident
	// updater is nil unless the tests are given a real one.
	updater *testenv.Updater
}

func startBadDay(t *testing.T, incidents []incident) badDay {
	t.Helper()
	argoCD := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
	argoCD.Cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	argoCD.StartSetController(t)
	d := badDay{argoCD: argoCD, updater: testenv.RealUpdater(t), incidents: incidents}
	d.site = site{Namespace: argoCD.Namespace, registry: testenv.StartRegistry(t, testenv.RegistryOptions{})}
	version := "1.3.0"
	if d.updater != nil {
		version = d.updater.Version
	}
	if d.updater != nil && !d.updater.Controller {
		d.incidents = slices.DeleteFunc(slices.Clone(incidents), func(i incident) bool { return i.owner == "updater" })
	}
	kubelet := d.RunPods(t)
	d.DeclareUpdater(t, version, d.registry.RegistriesConf())
	for name, tags := range releases {
		d.push(t, name, tags.good, 1)
		d.push(t, name, tags.bad, 2)
		kubelet.Set(":"+tags.bad, testenv.Crashes)
	}

	files := testenv.Files{}
	for _, i := range d.incidents {
		first := i.image() + ":" + i.tags().good
		if writeBacks[i.writeBack].isChart {
			maps.Copy(files, testenv.HelmChart(i.name(), first))
			template := i.name() + "/templates/deployment.yaml"
			files[template] = strings.Replace(files[template], "strategy: {type: Recreate}", "progressDeadlineSeconds: 600", 1)
		} else {
			maps.Copy(files, rollingApp(i.name(), first, 600))
		}
	}
	gitea := testenv.SharedGitea(t)
	d.repository = gitea.NewRepository(t, files)
	gitea.Trust(t, d.Namespace)
	d.Create(t, fmt.Sprintf(`
kind: Secret
metadata: {name: reader, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {url: %q, username: %q, password: %q, insecure: "true"}
---
kind: Secret
metadata: {name: writer}
stringData: {username: %[2]q, password: %[4]q, sshPrivateKey: %[5]q}`, d.repository.URL, testenv.GiteaUser,
		gitea.Token(t, "read:repository"), gitea.Token(t, "write:repository"), d.repository.DeployKey(t, false)))
	return d
}

func (d badDay) push(t *testing.T, release, tag string, day int) {
	t.Helper()
	d.registry.PushImage(t, "acme/"+release, testenv.Image{Tag: tag, Created: time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC)})
}

// config declares every incident. pin gives each its pin, or "".
func (d badDay) config(pin func(incident) string) string {
	var config, refs strings.Builder
	for _, i := range d.incidents {
		back, tool, imagePin := writeBacks[i.writeBack], "kustomize {}", pin(i)
		image := fmt.Sprintf("alias = \"app\"\nname = %q\n%s\n", i.image(), i.tags().settings)
		if back.isChart {
			tool, image = "helm {}", image+"helm {\nimage_name = \"image.repository\"\nimage_tag = \"image.tag\"\n}\n"
		}
		if imagePin != "" && i.owner != "set" {
			image += fmt.Sprintf("pin = %q\n", imagePin)
		}
		wiring := "image {\n" + image + "}\n"
		if back.file != "" {
			url := d.repository.URL
			if i.overSSH {
				url = d.repository.SSHURL
			}
			wiring += fmt.Sprintf("write_back {\nmethod = \"git\"\ncredentials = \"secret:argocd/writer\"\nrepository = %q\n"+
				"branch = \"main\"\ntarget = %q\n}\n", url, back.target)
		}
		switch i.owner {
		case "application":
			top := fmt.Sprintf("wait = %t\n%simage_updater {\n%s}", imagePin != "", automatedSync, wiring)
			config.WriteString(deployed(i.name(), d.repository.URL, i.name(), d.Namespace, tool, top))
		case "updater":
			config.WriteString(deployed(i.name(), d.repository.URL, i.name(), d.Namespace, tool, automatedSync))
			fmt.Fprintf(&refs, "application_ref {\nname_pattern = %q\n%s}\n", i.name(), wiring)
		case "set":
			config.WriteString(d.set(i, tool, wiring, imagePin))
		}
	}
	if d.updater != nil && !d.updater.Controller {
		return config.String()
	}
	return config.String() + strings.Replace(annotationsUpdater, "application_ref {", refs.String()+"application_ref {", 1)
}

// set declares an ApplicationSet that generates the incident's Application.
func (d badDay) set(i incident, tool, wiring, pin string) string {
	if pin != "" {
		pin = fmt.Sprintf("pin {\napplication = %q\ntag = %q\n}", i.name(), pin)
	}
	return fmt.Sprintf(`
resource "argoimage_application_set" %[1]q {
  name        = %[1]q
  go_template = true
  generator {
    list { elements = jsonencode([{ service = %[1]q }]) }
  }
  %s
  template {
    name = "{{ .service }}"
    source {
      repo_url = %q
      path     = "{{ .service }}"
      %s
    }
    destination {
      server    = %q
      namespace = %q
    }
    %s
    image_updater {
      %s
    }
  }
}
`, i.name(), pin, d.repository.URL, tool, testenv.InCluster, d.Name, automatedSync, wiring)
}

func unpinned(incident) string  { return "" }
func goodTag(i incident) string { return i.tags().good }

// crash deploys the good tag and then the bad one, until the Pods of both run. The real updater does that if there is one.
func (d badDay) crash(t *testing.T, w *testenv.Workspace) {
	t.Helper()
	w.Config(t, d.config(unpinned))
	w.Apply(t)
	testenv.Eventually(t, "the sets' Applications", func() bool { return len(d.List(t, "Application")) == len(d.incidents) })
	d.awaitOnly(t, goodTag)
	files := testenv.Files{}
	for _, i := range d.incidents {
		maps.Copy(files, i.committed(i.tags().bad))
		if i.writeBack == "spec" && d.updater == nil {
			d.StandIn(t, i.name(), testenv.Update{Image: i.image(), Tag: i.tags().bad})
		}
	}
	if d.updater == nil {
		d.repository.Commit(t, files)
	} else {
		d.cycle(t)
	}
	for _, i := range d.incidents {
		d.Refresh(t, i.name())
	}
	for _, i := range d.incidents {
		d.AwaitRunning(t, i.name(), slices.Sorted(slices.Values([]string{i.image() + ":" + i.tags().good, i.image() + ":" + i.tags().bad}))...)
	}
}

// cycle runs the real updater. It takes the two addresses of the repository for two repositories, so its pushes can collide.
func (d badDay) cycle(t *testing.T) {
	t.Helper()
	for range d.incidents {
		if !strings.Contains(d.updater.Cycle(t, d.Namespace, d.registry.RegistriesConf()), "could not push") {
			return
		}
	}
	t.Fatal("the updater cannot push")
}

func (d badDay) awaitOnly(t *testing.T, tag func(incident) string) {
	t.Helper()
	for _, i := range d.incidents {
		d.awaitLive(t, i.name(), i.image()+":"+tag(i))
	}
}

// fileOf returns what the forge has in an incident's file.
func (d badDay) fileOf(t *testing.T, i incident) string {
	t.Helper()
	d.repository.Clone.Git(t, "fetch", "origin")
	for name := range i.committed("") {
		return d.repository.Clone.Git(t, "show", "origin/main:"+name)
	}
	return ""
}

// everyIncident has each owner with each write-back. The releases and the protocols take turns, unless -every-release is set.
func everyIncident() []incident {
	var incidents []incident
	names := slices.Sorted(maps.Keys(releases))
	for o, owner := range []string{"application", "updater", "set"} {
		for b, back := range slices.Sorted(maps.Keys(writeBacks)) {
			for r, name := range names {
				if *everyRelease || r == (o+b)%len(names) {
					incidents = append(incidents, incident{owner, back, name, len(incidents)%2 == 1})
				}
			}
		}
	}
	return incidents
}

var (
	everyRelease = flag.Bool("every-release", false, "roll back every kind of release under every owner and write-back")
	throughAPI   = flag.Bool("roll-back-through-api", false, "roll back through Argo CD's API, beside the Kubernetes connection")
)

func TestOneApplyRollsBackACrashingRelease(t *testing.T) {
	t.Parallel()
	d := startBadDay(t, everyIncident())
	w := d.Workspace(t)
	if *throughAPI {
		connection := api{server: func(testenv.T) *testenv.ArgoCD { return d.argoCD }}
		w.Provider(t, connection.block(t, d.argoCD.Login(t, "admin", d.argoCD.Password)))
	}
	d.crash(t, w)
	crashing := map[incident]string{}
	for _, i := range d.incidents {
		crashing[i] = d.fileOf(t, i)
	}
	refs := d.repository.Refs(t)
	inGit := len(slices.DeleteFunc(slices.Clone(d.incidents), func(i incident) bool { return i.writeBack == "spec" }))

	t.Log("the plan announces each commit, and makes none")
	w.Config(t, d.config(goodTag))
	plan := w.Plan(t)
	expectEqual(t, "announced commits", inGit, countDiagnostics(plan.Result, "The apply commits a pin to git"))
	expectEqual(t, "the references", refs, d.repository.Refs(t))

	t.Log("the apply brings the good tag back, and changes nothing else in git")
	w.Apply(t, plan.File).Refute(t, "pin-not-deployed")
	d.awaitOnly(t, goodTag)
	unquoted := strings.NewReplacer(`"`, "").Replace
	for i, text := range crashing {
		expectEqual(t, i.name(), unquoted(strings.Replace(text, i.tags().bad, i.tags().good, 1)), unquoted(d.fileOf(t, i)))
	}
	log := d.repository.Clone.Git(t, "log", "--author=argoimage", "--format=%B", "origin/main")
	expectEqual(t, "the provider's commits", inGit, strings.Count(log, "some Pods still run that tag"))
	w.NoChanges(t)
	if d.updater == nil {
		return
	}

	t.Log("the updater leaves it there, and moves on once the pin goes")
	for name, tags := range releases {
		d.push(t, name, tags.fix, 3)
	}
	refs = d.repository.Refs(t)
	d.cycle(t)
	expectEqual(t, "the references", refs, d.repository.Refs(t))
	d.awaitOnly(t, goodTag)
	w.Config(t, d.config(unpinned))
	w.Apply(t)
	d.cycle(t)
	for _, i := range d.incidents {
		d.Refresh(t, i.name())
	}
	d.awaitOnly(t, func(i incident) string { return i.tags().fix })
}

func TestThePausedUpdaterCommitsNothingAndADigestPinIsStillDeployed(t *testing.T) {
	t.Parallel()
	if testenv.RealUpdater(t) == nil {
		t.Skip("it needs a real updater")
	}
	d := startBadDay(t, []incident{
		{owner: "application", writeBack: "kustomization", release: "version", overSSH: true},
		{owner: "application", writeBack: "kustomize-override", release: "version"},
		{owner: "set", writeBack: "values", release: "version"},
		{owner: "updater", writeBack: "helm-override", release: "version"},
	})
	w := d.Workspace(t)
	pause := func(pin func(incident) string) {
		t.Helper()
		w.Config(t, strings.ReplaceAll(d.config(pin), "image {\n", "image {\npaused = true\n"))
		w.Apply(t).Refute(t, "pin-not-deployed")
		testenv.Eventually(t, "the set's Application", func() bool { return len(d.List(t, "Application")) == len(d.incidents) })
	}
	expectNoCommit := func() {
		t.Helper()
		refs := d.repository.Refs(t)
		d.cycle(t)
		expectEqual(t, "the references", refs, d.repository.Refs(t))
	}
	pause(unpinned)
	d.awaitOnly(t, goodTag)
	expectNoCommit()

	build := "1.2.1@" + d.registry.PushImage(t, "acme/version", testenv.Image{Tag: "1.2.1"})
	pause(func(incident) string { return build })
	d.awaitOnly(t, func(incident) string { return build })
	expectNoCommit()
	w.NoChanges(t)
}

func countDiagnostics(result testenv.Result, summary string) int {
	count := 0
	for _, diagnostic := range result.Diagnostics {
		if strings.Contains(diagnostic.Summary, summary) {
			count++
		}
	}
	return count
}
