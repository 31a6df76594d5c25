package check

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A scene is the Application argocd/api and its surroundings. Each text is YAML without its outer braces.
type scene struct {
	// versionOf is 0.18.0 by default, or 1.3.0 if there are updaters.
	version string
	// list is the image list, by default one image under the alias app. keys are the other annotations, without their prefix.
	list, keys string
	// source adds to a source in git, unless spec has sources of its own.
	metadata, source, spec, status string
	// updaters are the specs of ImageUpdaters. If declared is set, the first is checked as a resource, by itself.
	updaters []string
	declared bool
	edit     func(*Facts)
}

// A ruleCase has a scene with exactly one finding, and a near miss, given as what differs, with none.
type ruleCase struct {
	code, says  string
	fires, miss scene
	// beside is the code of a finding that comes with it, in either scene.
	beside string
}

const (
	none     = "none"
	image    = "ghcr.io/acme/api"
	repo     = "https://git.example.com/acme/deploy.git"
	helm     = "helm: {releaseName: api}"
	helmKeys = "app.helm.image-name: image.repository, app.helm.image-tag: image.tag"
	inGit    = "write-back-method: git"
	adopter  = "applicationRefs: [{namePattern: '*', useAnnotations: true}]"
)

func synced(images ...string) string {
	return "sync: {status: Synced}, health: {status: Healthy}, summary: {images: ['" + strings.Join(images, "', '") + "']}"
}

func parse(t testing.TB, fields string) object.Object {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
	if err != nil {
		t.Fatalf("%v in %s", err, fields)
	}
	return must(object.Parse(data))(t)
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func (s scene) with(other scene) scene {
	s.version, s.list, s.keys = cmp.Or(other.version, s.version), cmp.Or(other.list, s.list), cmp.Or(other.keys, s.keys)
	s.metadata, s.source = cmp.Or(other.metadata, s.metadata), cmp.Or(other.source, s.source)
	s.spec, s.status = cmp.Or(other.spec, s.spec), cmp.Or(other.status, s.status)
	if other.updaters != nil {
		s.updaters = other.updaters
	}
	if other.edit != nil {
		s.edit = other.edit
	}
	return s
}

func (s scene) application(t testing.TB) object.Object {
	t.Helper()
	o := parse(t, "metadata: {"+s.metadata+"}, spec: {"+s.spec+"}, status: {"+s.status+"}")
	meta, spec := o.Child("metadata"), o.Child("spec")
	meta["name"], meta["namespace"], spec["project"] = "api", cmp.Or(meta.GetString("namespace"), "argocd"), "default"
	if spec["sources"] == nil && spec["sourceHydrator"] == nil {
		source := parse(t, s.source)
		source["repoURL"], source["targetRevision"] = cmp.Or(source.GetString("repoURL"), repo), cmp.Or(source.GetString("targetRevision"), "main")
		if source["chart"] == nil {
			source["path"] = "api"
		}
		spec.SetChild("source", source)
	}
	own := updater.Annotations(parse(t, "keys: {"+s.keys+"}").GetStringMap("keys"))
	if s.list != none {
		own[updater.KeyImageList] = cmp.Or(s.list, "app="+image+":1.x")
	}
	meta.SetStringMap("annotations", own.Join(meta.GetStringMap("annotations")))
	return o
}

func (s scene) facts(t *testing.T) []*Facts {
	t.Helper()
	version, _ := updater.ParseVersion(cmp.Or(s.version, map[bool]string{false: "0.18.0", true: "1.3.0"}[s.updaters != nil]))
	var updaters []*updater.Resource
	if s.updaters != nil {
		updaters = []*updater.Resource{}
	}
	for i, text := range s.updaters {
		o := parse(t, text)
		if o["spec"] == nil {
			o = object.Object{"spec": map[string]any(o)}
		}
		r := must(object.As[updater.Resource](o))(t)
		r.Metadata.Name, r.Metadata.Namespace = []string{"one", "two"}[i], cmp.Or(r.Metadata.Namespace, "argocd")
		updaters = append(updaters, &r)
	}

	app := must(ApplicationOf(s.application(t)))(t)
	references := app.SelectAmong(slices.Clone(updaters), version)
	wirings := []*Facts{OfAnnotations(app, version, slices.ContainsFunc(app.Selections, Selection.Adopts))}
	for _, reference := range references {
		wirings = append(wirings, OfReference(reference, app, version))
	}
	if s.declared {
		wirings = nil
		for _, reference := range DeclaredReferences(updaters[0], []object.Object{app.Raw}, true) {
			selected := app
			if len(reference.Selected()) == 0 {
				selected = nil
			}
			wirings = append(wirings, OfReference(reference, selected, version))
		}
	}
	for _, f := range wirings {
		f.Now = time.Now()
		if s.edit != nil {
			s.edit(f)
		}
	}
	return wirings
}

func (s scene) findings(t *testing.T) []finding.Finding {
	t.Helper()
	var findings []finding.Finding
	for _, f := range s.facts(t) {
		findings = append(findings, f.Check()...)
	}
	return findings
}

func allCases() []map[string]ruleCase {
	return []map[string]ruleCase{
		annotationCases, settingCases, selectionCases, sourceCases, runningCases, specCases,
		gitCases, gitFileCases, trialCases, targetCases, versionCases, installationCases, deploymentCases, credentialCases, rollbackCases,
	}
}

func TestRules(t *testing.T) {
	for _, cases := range allCases() {
		for name, tc := range cases {
			t.Run(name, func(t *testing.T) {
				beside := func(f finding.Finding) bool { return string(f.Code) == tc.beside }
				got := slices.DeleteFunc(tc.fires.findings(t), beside)
				if len(got) != 1 || string(got[0].Code) != tc.code || !strings.Contains(got[0].Message, tc.says) || strings.Contains(got[0].Message, "%!") {
					t.Fatalf("got %+v, want one %s that says %q", got, tc.code, tc.says)
				}
				t.Log(got[0].Message)
				if got := slices.DeleteFunc(tc.fires.with(tc.miss).findings(t), beside); len(got) > 0 {
					t.Errorf("the near miss got %+v", got)
				}
			})
		}
	}
}

// The rules that need a registry or Argo CD's API have tables of their own.
func TestEveryRuleHasACase(t *testing.T) {
	var scenes []*Facts
	for _, cases := range allCases() {
		for _, tc := range cases {
			scenes = append(scenes, tc.fires.facts(t)...)
		}
	}
	for _, set := range append(slices.Clone(ruleSets), ruleSet{rules: slices.Concat(misreadingRules, whitespaceRules), applies: func(*Facts) bool { return true }}) {
		if len(set.rules) == 0 || &set.rules[0] == &registryRules[0] || len(renderedRules) > 0 && &set.rules[0] == &renderedRules[0] {
			continue
		}
		for i, rule := range set.rules {
			if !slices.ContainsFunc(scenes, func(f *Facts) bool {
				c := checker{Facts: f}
				if set.applies(f) {
					c.apply(ruleSet{rules: []Rule{rule}})
				}
				return len(c.findings) > 0
			}) {
				t.Errorf("no case makes rule %d of its list, %q, fire", i, rule.Code)
			}
		}
	}
}

// Whichever text is not known before apply, a working Application gets no finding.
func TestUnknownValuesRaiseNothing(t *testing.T) {
	working := scene{
		list:   "app=" + image + ":1.x",
		keys:   helmKeys + ", app.update-strategy: semver, app.allow-tags: 'regexp:^1', app.pull-secret: 'pullsecret:argocd/pull', write-back-method: 'git:secret:argocd/git', git-branch: main, git-repository: '" + repo + "', write-back-target: 'helmvalues:prod.yaml'",
		source: "repoURL: '" + repo + "', targetRevision: main, helm: {valueFiles: [prod.yaml]}",
		status: synced(image + ":1.0.0"),
	}
	const unknownYAML = `"\0unknown"`
	for _, version := range []string{"unknown", "0.18.0", "1.3.0"} {
		working.version = version
		scenes := []scene{working, working.with(scene{list: unknown.String}), working.with(scene{list: "app=" + unknown.String + ":1.x"}),
			working.with(scene{list: "app=" + image + ":" + unknown.String})}
		for _, text := range []string{"image.repository", "image.tag", "semver", "'regexp:^1'", "'pullsecret:argocd/pull'", "'git:secret:argocd/git'", "main", "'" + repo + "'", "'helmvalues:prod.yaml'", "prod.yaml"} {
			if text != "prod.yaml" {
				scenes = append(scenes, working.with(scene{keys: strings.Replace(working.keys, ": "+text, ": "+unknownYAML, 1)}))
			}
			scenes = append(scenes, working.with(scene{source: strings.Replace(working.source, text, unknownYAML, 1)}))
		}
		for _, s := range scenes {
			if got := s.findings(t); len(got) > 0 {
				t.Errorf("%s, %q, %s, %s: got %+v", version, s.list, s.keys, s.source, got)
			}
		}
	}
}
