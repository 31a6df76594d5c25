package check

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An entryProposal is a proposal as annotations without their prefix, or as the paths of an ImageUpdater's fields.
// A nil value removes a key.
type entryProposal map[string]any

const spelledKey = `argocd-image-updater\.argoproj\.io/[\w.-]*\w|(?:images\[\d+]|writeBackConfig)[\w.]*\w`

var (
	quotedYAML   = regexp.MustCompile(`"(?:\\.|[^"\\])*"|: '[^']*'`)
	spelledEntry = regexp.MustCompile(`(` + spelledKey + `): ("_*"|true|false|\["_*"])|\bno (` + spelledKey + `)`)
	keyRemoval   = regexp.MustCompile(`[Rr]emove (?:the (constraint) part of )?([\w.\[\]]*(?:[A-Z]|-)[\w-]*)`)
)

// entryProposalsOf reads a spelled message as someone would who edits YAML. It knows nothing of the HCL behind it.
func entryProposalsOf(t *testing.T, message string, current func(key string) string) []entryProposal {
	t.Helper()
	message += ". "
	masked := quotedYAML.ReplaceAllStringFunc(message, func(s string) string {
		lead := s[:strings.IndexAny(s, `"'`)]
		return lead + `"` + strings.Repeat("_", len(s)-len(lead)-2) + `"`
	})
	var proposals []entryProposal
	start := 0
	for _, end := range alternativeEnd.FindAllStringIndex(masked, -1) {
		clause, text := masked[start:end[0]], message[start:end[0]]
		start = end[1]
		p := entryProposal{}
		for _, at := range spelledEntry.FindAllStringSubmatchIndex(clause, -1) {
			if at[6] >= 0 {
				p[strings.TrimPrefix(text[at[6]:at[7]], updater.Prefix)] = nil
				continue
			}
			var value any
			if err := yaml.Unmarshal([]byte(text[at[4]:at[5]]), &value); err != nil {
				t.Fatalf("%v in %s", err, message)
			}
			p[strings.TrimPrefix(text[at[2]:at[3]], updater.Prefix)] = value
		}
		for _, removed := range keyRemoval.FindAllStringSubmatch(clause, -1) {
			p[removed[2]] = nil
			if removed[1] != "" {
				p[removed[2]], _, _ = strings.Cut(current(removed[2]), ":")
			}
		}
		if strings.Contains(clause, "remove the git settings") {
			maps.Copy(p, entryProposal{updater.KeyRepository: nil, updater.KeyBranch: nil, updater.KeyTarget: nil, "writeBackConfig.gitConfig": nil})
		}
		isAdvice := adviceVerb.MatchString(clause) || strings.HasPrefix(clause, updater.Prefix)
		// A pin that has no tag yet is a pattern to fill in.
		if len(p) > 0 && isAdvice && !strings.Contains(text, "^TAG$") {
			proposals = append(proposals, p)
		}
	}
	return proposals
}

func (p entryProposal) applyToAnnotations(annotations updater.Annotations) updater.Annotations {
	edited := maps.Clone(annotations)
	for key, value := range p {
		delete(edited, key)
		if value != nil {
			edited[key] = value.(string)
		}
	}
	return edited
}

// withEntries returns the scene after someone has made the edit in the YAML that holds the settings of the facts.
func (s scene) withEntries(t *testing.T, facts *Facts, p entryProposal) scene {
	t.Helper()
	withoutBraces := func(value any) string {
		data := must(json.Marshal(value))(t)
		return string(data[1 : len(data)-1])
	}
	if facts.Reference == nil {
		edited := p.applyToAnnotations(facts.Annotations)
		s.list, s.keys = none, withoutBraces(edited)
		return s
	}
	resource := must(object.From(facts.Reference.Updater))(t)
	for key, value := range p {
		holder := resource.Child("spec").Children("applicationRefs")[facts.Reference.Index]
		var image int
		if _, err := fmt.Sscanf(key, "images[%d].", &image); err == nil {
			holder, key = holder.Children("images")[image], key[strings.Index(key, ".")+1:]
		}
		path := strings.Split(key, ".")
		holder.Ensure(path[:len(path)-1]...)[path[len(path)-1]] = value
	}
	s.updaters = slices.Clone(s.updaters)
	s.updaters[slices.Index([]string{"one", "two"}, resource.Ref().Name)] = withoutBraces(resource)
	return s
}

func (s scene) factsInYAML(t *testing.T) []*Facts {
	t.Helper()
	all := s.facts(t)
	for _, f := range all {
		f.InYAML = InYAML{Application: true, Settings: true}
	}
	return all
}

// spelledProposals returns the proposals of a finding for a reader with no HCL. It fails t if the HCL has others.
func (f *Facts) spelledProposals(t *testing.T, problem finding.Finding) (finding.Finding, []entryProposal) {
	t.Helper()
	spelled := f.Spelled(problem)
	proposals := entryProposalsOf(t, spelled.Message, func(key string) string { return f.Annotations[key] })
	inHCL := slices.DeleteFunc(proposalsOf(t, problem), func(p proposal) bool { return !p.changesWiring(t) })
	if len(proposals) != len(inHCL) && !strings.Contains(problem.Message, `resource "`) {
		t.Errorf("want the proposals %v, but got %v in: %s", inHCL, proposals, spelled.Message)
	}
	return spelled, proposals
}

func TestFollowingAdviceInYAMLRemovesTheFindingAndRaisesNoOther(t *testing.T) {
	applied := 0
	for _, cases := range allCases() {
		for name, tc := range cases {
			t.Run(name, func(t *testing.T) {
				before := tc.fires.findings(t)
				for _, facts := range tc.fires.factsInYAML(t) {
					for _, problem := range facts.Check() {
						if string(problem.Code) != tc.code || furtherStep.MatchString(problem.Message) || problem.Code == finding.RolloutFailing {
							continue
						}
						spelled, proposals := facts.spelledProposals(t, problem)
						for _, p := range proposals {
							expectCured(t, spelled, p, before, tc.fires.withEntries(t, facts, p).findings(t))
							applied++
						}
					}
				}
			})
		}
	}
	t.Logf("applied %d pieces of advice", applied)
}

// expectAdviceInAnnotationsWorks is for a finding of the case.
func (tc tagCase) expectAdviceInAnnotationsWorks(t *testing.T, problem finding.Finding, before []finding.Finding) {
	t.Helper()
	facts := &Facts{InYAML: InYAML{true, true}, Annotations: updater.Config{Images: []updater.Image{tc.image()}}.Annotations()}
	spelled, proposals := facts.spelledProposals(t, problem)
	for _, p := range proposals {
		image := p.applyToAnnotations(facts.Annotations).Track(updater.Latest).Images[0]
		after := tc
		after.strategy, after.allow, after.constraint, after.pin = image.Strategy, image.AllowTags, image.Tag, ""
		after.ignore, after.platform = strings.Join(image.IgnoreTags, " "), strings.Join(image.Platforms, " ")
		expectCured(t, spelled, fmt.Sprintf("%v on %+v", p, tc), before, after.findings(t))
	}
}

// leftInHCL matches an argument, a block or a resource of the provider.
var leftInHCL = regexp.MustCompile(`(?:^|\s)([a-z]+(?:_[a-z]+)+)\b|\b[a-z]+ \{ `)

// notOfManifests are the names that are right for every reader: those of the provider's own block and of
// registries.conf, and those in advice that is only for a resource.
var notOfManifests = []string{
	"ignore_checks", "updater_namespace", "updater_version", "registry_login", "use_docker_config", "commit_pins", "api_url",
	"prune_overrides", "unmanaged_overrides", "keep_overrides", "argoimage_application_set",
}

func TestAdviceForYAMLHasNoHCLLeft(t *testing.T) {
	for _, cases := range allCases() {
		for name, tc := range cases {
			for _, facts := range tc.fires.factsInYAML(t) {
				for _, problem := range facts.Check() {
					message := facts.Spelled(problem).Message
					for _, left := range leftInHCL.FindAllStringSubmatch(quotedYAML.ReplaceAllString(message, ""), -1) {
						if !slices.Contains(notOfManifests, left[1]) {
							t.Errorf("%s: package advice has no spelling for %q in: %s", name, left[0], message)
						}
					}
				}
			}
		}
	}
}

// A rollback takes two steps, of which the scenes of the other tests can make only the first.
func TestRollbackAdviceInYAMLIgnoresTheTagAndWritesTheOldOne(t *testing.T) {
	facts := crashing.scene().with(scene{keys: "app.ignore-tags: '*-rc*'"}).factsInYAML(t)[0]
	message := facts.Spelled(facts.Check()[0]).Message
	for _, want := range []string{updater.Prefix + "app.ignore-tags: '*-rc*,1.1.0'", "Then ", "1.0.0"} {
		if !strings.Contains(message, want) {
			t.Errorf("want %q in: %s", want, message)
		}
	}
}

func TestAdviceIsInHCLForWhatTheProviderHasWritten(t *testing.T) {
	const ours, reference = "managedFields: [{manager: argoimage}]", "applicationRefs: [{namePattern: api, images: [{alias: a, imageName: a}]}]"
	for name, tc := range map[string]struct {
		scene   scene
		planned bool
		want    InYAML
	}{
		"kept in YAML":            {scene{}, false, InYAML{true, true}},
		"a resource of this plan": {scene{}, true, InYAML{}},
		"written by the provider": {scene{metadata: ours}, false, InYAML{}},
		"only the Application":    {scene{metadata: ours, updaters: []string{reference}}, false, InYAML{Settings: true}},
		"only the ImageUpdater": {scene{updaters: []string{"metadata: {" + ours + "}, spec: {" + reference + "}"}}, false,
			InYAML{Application: true}},
	} {
		all := tc.scene.facts(t)
		facts := all[len(all)-1]
		if facts.FindLanguage(func(string, object.Ref) bool { return tc.planned }); facts.InYAML != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, facts.InYAML, tc.want)
		}
	}
}
