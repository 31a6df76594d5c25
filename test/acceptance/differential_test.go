package acceptance

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var (
	differentialSize = flag.Int("applications", trialSize, "how many Applications TestFindingsAgreeWithTheRealUpdater generates")
	differentialSeed = flag.Uint64("seed", 1, "the seed of those Applications")
)

// namesNoCause lists the codes that do not count as an explanation. They say only that something failed or was not
// seen, or they are given just as well when all images move.
var namesNoCause = []string{
	"image-behind", "updater-reports-error", "not-checked",
	"floating-tag-wins", "override-file-copies-parameters", "override-file-masks-spec",
}

// hostWithoutPort is another name of the trial's registry. The updater treats a name with a port differently.
const hostWithoutPort = "registry.invalid"

// trialSize keeps one cycle of the updater short. It commits to a repository for one Application at a time.
const trialSize = 20

// A trial is a namespace of generated Applications, with the registry and the git repository that they use.
type trial struct {
	updater    *testenv.Updater
	ns         testenv.Namespace
	registry   *testenv.Registry
	repository *testenv.Repository
	workspace  *testenv.Workspace
	apps       []*generatedApp
	// digests holds the digest that the tag of the strategy digest points to, by the repository's last segment.
	digests map[string]string
}

// The real updater is the judge. If it does not deploy every new tag to the right container, a finding must name a
// cause. If it does, no finding may be an error, before the update or after it.
func TestFindingsAgreeWithTheRealUpdater(t *testing.T) {
	t.Parallel()
	updater := testenv.NeedUpdater(t)
	cluster := testenv.StartCluster(t, testenv.ArgoCD34)
	if updater.Controller {
		cluster.InstallCRD(t, testenv.NewestUpdaterCRD(t))
	}
	var mu sync.Mutex
	counts := map[string]int{}
	t.Cleanup(func() {
		for _, verdict := range slices.Sorted(maps.Keys(counts)) {
			t.Logf("updater %s, seed %d: %d %s", updater.Version, *differentialSeed, counts[verdict], verdict)
		}
	})
	for first := 0; first < *differentialSize; first += trialSize {
		t.Run(fmt.Sprint("from-", first), func(t *testing.T) {
			t.Parallel()
			verdicts := newTrial(t, updater, cluster, first, min(first+trialSize, *differentialSize)).run(t)
			mu.Lock()
			defer mu.Unlock()
			for _, verdict := range verdicts {
				counts[verdict]++
			}
		})
	}
}

// run audits before and after one cycle of the updater, and returns the verdict on each Application.
func (tr *trial) run(t *testing.T) (verdicts []string) {
	tr.reconcile(t)
	before := tr.audit(t)
	log := tr.updater.Cycle(t, tr.ns, tr.registriesConf())
	running := tr.reconcile(t)
	after := tr.audit(t)

	for _, app := range tr.apps {
		wrong := tr.wrongContainers(app, running[app.name])
		verdict, agrees := judge(len(wrong) == 0, before[app.name], after[app.name])
		verdicts = append(verdicts, verdict)
		t.Logf("%s %s: %q, before %v, after %v", app.name, verdict, wrong,
			reportedCodes(before[app.name]), reportedCodes(after[app.name]))
		if !agrees {
			t.Errorf("%s %s\n%#v\n%#v\n%s", app.name, verdict, before[app.name], after[app.name], tr.describe(t, app, log))
		}
	}
	return verdicts
}

func judge(allMoved bool, before, after []reportedFinding) (verdict string, agrees bool) {
	isError := func(f reportedFinding) bool { return f.Severity == "error" }
	namesCause := func(f reportedFinding) bool { return !slices.Contains(namesNoCause, f.Code) }
	switch {
	case allMoved && slices.ContainsFunc(slices.Concat(before, after), isError):
		return "moved rightly, with a false error", false
	case allMoved:
		return "moved rightly, with no error", true
	case !slices.ContainsFunc(after, namesCause):
		return "went wrong, and no finding says why", false
	case slices.ContainsFunc(before, namesCause):
		return "went wrong, with a finding before and after", true
	}
	return "went wrong, with a finding only after", true
}

// newTrial sets up the Applications with the numbers from first up to end.
func newTrial(t *testing.T, updater *testenv.Updater, cluster *testenv.Cluster, first, end int) *trial {
	tr := &trial{updater: updater, registry: testenv.StartRegistry(t, testenv.RegistryOptions{}), digests: map[string]string{}}
	for _, alias := range generatedAliases {
		for _, strategy := range strategyCases {
			tr.registry.Push(t, "acme/"+alias, strategy.oldTag, strategy.newTag)
		}
		tr.registry.Push(t, "acme/"+alias, "2.0.0")
		tr.digests[alias] = tr.registry.PushImage(t, "acme/"+alias, testenv.Image{Tag: "stable"})
	}
	tr.repository = testenv.NewRepository(t)
	certificate := testenv.NewCertificate(t)
	repoURL := tr.repository.ServeWith(t, certificate, "bot", "bot-password")

	tr.ns = cluster.Namespace(t)
	tr.ns.DeclareUpdater(t, updater.Version, tr.registriesConf())
	tr.ns.Create(t, fmt.Sprintf(`
kind: AppProject
metadata: {name: default}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}]}
---
kind: ConfigMap
metadata: {name: argocd-tls-certs-cm}
data: {127.0.0.1: %q}
---
kind: Secret
metadata: {name: git, labels: {argocd.argoproj.io/secret-type: repository}}
stringData: {url: %q, username: bot, password: bot-password}
---
kind: Role
metadata: {name: secrets}
rules: [{apiGroups: [""], resources: [secrets, configmaps], verbs: [get, list, watch]}]
---
kind: RoleBinding
metadata: {name: secrets}
roleRef: {kind: Role, name: secrets}
subjects: [{kind: ServiceAccount, name: default, namespace: %s}]`, certificate.PEM, repoURL, tr.ns.Name))
	tr.createApplications(t, repoURL, first, end)

	tr.workspace = tr.ns.Workspace(t)
	tr.workspace.Config(t, `
data "argoimage_applications" "all" {}
output "findings" {
  value = { for app in data.argoimage_applications.all.applications : app.name => app.findings }
}`)
	return tr
}

func (tr *trial) registriesConf() string {
	return tr.registry.RegistriesConf() + fmt.Sprintf("- {name: other, prefix: %s, api_url: %q}\n", hostWithoutPort, tr.registry.URL)
}

// createApplications wires them by annotations, but for a 1.x updater wires half in an ImageUpdater.
func (tr *trial) createApplications(t *testing.T, repoURL string, first, end int) {
	files := testenv.Files{}
	var refs []object.Object
	for i := first; i < end; i++ {
		random := rand.New(rand.NewPCG(*differentialSeed, uint64(i)))
		host := hostWithoutPort
		if random.IntN(5) == 0 {
			host = tr.registry.Host
		}
		app := &generatedApp{
			random: random, name: fmt.Sprintf("app-%03d", i), namespace: tr.ns.Name, repoURL: repoURL, registry: host,
		}
		app.generate()
		tr.apps = append(tr.apps, app)
		maps.Copy(files, app.files)
		manifest := app.manifest()
		if tr.updater.Controller && (i%2 == 0 || strings.HasPrefix(tr.updater.Version, "1.0.")) {
			refs = append(refs, app.applicationRef())
		} else {
			manifest.Child("metadata").SetChild("annotations", app.annotations())
			refs = append(refs, object.Object{"namePattern": app.name, "useAnnotations": true})
		}
		tr.ns.CreateObject(t, manifest)
	}
	tr.repository.Commit(t, files)
	if tr.updater.Controller {
		imageUpdater := object.New("", "ImageUpdater", object.Ref{Name: "all"})
		imageUpdater.Ensure("spec").SetChildren("applicationRefs", refs)
		tr.ns.CreateObject(t, imageUpdater)
	}
}

// reconcile syncs every Application, and returns the images of each one's containers.
func (tr *trial) reconcile(t *testing.T) map[string]map[string]string {
	running := map[string]map[string]string{}
	for _, app := range tr.apps {
		tr.ns.Update(t, "Application", app.name, func(live object.Object) { running[app.name] = tr.repository.Reconcile(t, live) })
	}
	return running
}

func (tr *trial) audit(t *testing.T) (findings map[string][]reportedFinding) {
	for _, d := range tr.workspace.Apply(t).Diagnostics {
		t.Errorf("the audit was not complete: %s", d)
	}
	tr.workspace.Output(t, "findings", &findings)
	return findings
}

// wrongContainers describes the containers that do not run what they should after the update.
func (tr *trial) wrongContainers(app *generatedApp, running map[string]string) []string {
	if running == nil {
		return []string{"the sources cannot be rendered"}
	}
	var wrong []string
	for container, got := range running {
		accepted := []string{app.untrackedImage() + ":1.0.0"}
		for _, image := range app.images {
			if image.alias != container {
				continue
			}
			accepted = []string{image.name + ":" + image.strategy.newTag}
			if image.strategy.name == "digest" {
				digest := "@" + tr.digests[path.Base(image.name)]
				accepted = []string{accepted[0] + digest, image.name + digest}
			}
		}
		if !slices.Contains(accepted, got) {
			wrong = append(wrong, container+" runs "+got)
		}
	}
	return wrong
}

var problemInLog = regexp.MustCompile(`level\W+(warn|error)`)

// describe returns an Application's wiring, its sources and files as they are now, and what the updater logged of it.
func (tr *trial) describe(t *testing.T, app *generatedApp, log string) string {
	spec := tr.ns.Get(t, "Application", app.name).Child("spec")
	description := toYAML(app.annotations()) + toYAML(object.Object{"source": spec["source"], "sources": spec["sources"]})
	description += tr.repository.Git(t, "grep", "--heading", "", "--", app.name, ":!*/Chart.yaml")
	for line := range strings.Lines(log) {
		if strings.Contains(line, app.name) && problemInLog.MatchString(line) {
			description += line
		}
	}
	return description
}
