package check

import (
	"regexp"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// literalAdvice matches advice that gives a value in the spelling of an annotation or of a file.
var literalAdvice = regexp.MustCompile(`(?:[Ww]rite|Rename it to|alias as|such as|entry:|alias:) "[^"<]+"[.:]`)

// furtherStep matches advice whose settings are not enough by themselves.
var furtherStep = regexp.MustCompile(`In the Application's values, set|Remove the parameter|delete that file|Set path to a values file|To roll back`)

// followed holds, by the name of a case, the scene after advice that is not a setting of an image or of the write-back.
var followed = map[string]scene{
	"one entry, and another choice of tag":   {edit: besideOtherWriter(func(e *GitEntry) { e.Choice, e.Path = "pin", "api/prod.yaml" })},
	"one entry over SSH, and another branch": {edit: besideOtherWriter(func(e *GitEntry) { e.Choice, e.Path = "pin", "api/prod.yaml" })},
	"a misspelt prefix":                      {metadata: "annotations: {argocd-image-updater.argoproj.io/image-list: nginx}"},
	"platforms for the whole Application":    {keys: "update-strategy: latest, app.platforms: linux/arm64"},
	"a branch for one image":                 {keys: inGit + ", git-branch: main"},
	"tag-match since 1.1":                    {keys: "app.allow-tags: 'regexp:^1'"},
	"settings for an image with no alias":    {list: "api=" + image},
	"a slash in an alias since 1.1":          {list: "acme_api=" + image},
	"an alias alone":                         {list: "app=" + image},
	"an operator and no alias":               {list: "app=nginx:>=1.2"},
	"True in 0.x":                            {keys: "force-update: 'true'"},
	"yes in any version":                     {keys: "app.force-update: 'true'"},
	"a regexp as a glob":                     {keys: "ignore-tags: '*-rc*'"},
	"digest with no tag":                     {list: image + ":latest"},
	"white space hides no other fault":       {list: "app=" + image + ":latest"},
	"a space after a value in 0.x":           {keys: "app.update-strategy: digest"},
	"spaces around the equals sign in 0.x":   {list: "app =nginx"},
	"a newline after the target in 0.x":      {keys: inGit + ", write-back-target: kustomization"},
	"a space after an alias that has keys":   {list: "app=nginx"},
	"a git Secret with no namespace":         {keys: gitSecret},

	"no ImageUpdater":                           {updaters: []string{adopter}},
	"no ImageUpdater and no version":            {updaters: []string{adopter}},
	"annotations under a reference with images": {updaters: []string{"applicationRefs: [{namePattern: api, useAnnotations: true}]"}},

	// Pruning takes the entries out of the spec.
	"a leftover entry":                  {edit: unedited},
	"an edited value that is unmanaged": {edit: unedited},
	"the tag as a parameter":            {source: helm},

	"a parameter that the file keeps under 1.3": {keys: helmKeys + ", " + inGit + ", write-back-target: helmvalues", edit: withFiles(chartFiles)},
	"an override file for a chart":              {keys: writesValuesFile + "'helmvalues:/api/prod.yaml', git-repository: '" + repo + "'"},
	"an unknown host key":                       {edit: listing("heads/main")},

	// The apply of a pin also writes its tag.
	"the new tag crashes":              rolledBack.scene(),
	"a pin is about to undo the crash": rolledBack.scene(),

	"a strict schema and a registry": {source: "helm: {valuesObject: {image: {registry: '', repository: " + image + "}}}"},
	"a name that is doubled already": {keys: keysFor("unused.app", "images.tag"), source: helm, status: synced(image + ":0.9.0")},

	"a destination with no cluster":    {spec: "destination: {namespace: x, server: 'https://kubernetes.default.svc'}"},
	"a namespace that Argo CD ignores": noObjection,

	"a prefix with a scheme":                      {edit: installed(ghcr("limit: 0"), nil)},
	"a token for ECR that never expires":          {edit: installed(ecr+", credsexpire: 10h}", nil)},
	"a token from Google that never expires":      {edit: installed(gcr+", credsexpire: 3m}", nil)},
	"a login kept for as long as its token lives": {edit: installed(ecr+", credsexpire: 10h}", nil)},
	"Docker Hub with no library": {edit: installed("registries:\n- {name: Hub, prefix: docker.io, api_url: 'https://registry-1.docker.io', "+
		"default: true, defaultns: library}", nil)},
}

// expectCured fails unless a finding is gone from after, and after has no code that before lacked.
func expectCured(t *testing.T, problem finding.Finding, advice any, before, after []finding.Finding) {
	t.Helper()
	for _, left := range after {
		isNew := !slices.ContainsFunc(before, func(f finding.Finding) bool { return f.Code == left.Code })
		if isNew || left.Code == problem.Code {
			t.Errorf("%s says: %s\nAfter %v, %s says: %s", problem.Code, problem.Message, advice, left.Code, left.Message)
		}
	}
}

// following returns the facts after a proposal has been applied to the image that a finding is about, or else to all.
func (f *Facts) following(t *testing.T, problem finding.Finding, p proposal) *Facts {
	t.Helper()
	tracking := f.effectiveConfig()
	tracking.WriteBack = applyTo(t, f.WriteBack.Declared(), p).Written()
	for i, image := range tracking.Images {
		if problem.At.Image == 0 || problem.At.Image == i+1 {
			tracking.Images[i] = applyTo(t, declaredImage(image), p).Track(updater.Settings{})
		}
	}
	return f.withConfig(tracking)
}

func TestFollowingAdviceRemovesTheFindingAndRaisesNoOther(t *testing.T) {
	applied := 0
	for _, cases := range allCases() {
		for name, tc := range cases {
			t.Run(name, func(t *testing.T) {
				for _, facts := range tc.fires.facts(t) {
					before := facts.Check()
					i := slices.IndexFunc(before, func(f finding.Finding) bool { return f.Code == finding.Code(tc.code) })
					if i < 0 {
						continue
					}
					problem, needsScene := before[i], literalAdvice.MatchString(before[i].Message)
					for _, p := range proposalsOf(t, problem) {
						if !p.changesWiring(t) || furtherStep.MatchString(problem.Message) {
							needsScene = true
							continue
						}
						after := facts.following(t, problem, p)
						if tc.fires.edit != nil {
							tc.fires.edit(after)
						}
						expectCured(t, problem, p, before, after.Check())
						applied++
					}
					if scene, has := followed[name]; has {
						expectCured(t, problem, "its scene in followed", before, tc.fires.with(scene).findings(t))
						applied++
					} else if needsScene {
						t.Errorf("add a scene to followed that takes this advice: %s", problem.Message)
					}
				}
			})
		}
	}
	t.Logf("applied %d pieces of advice", applied)
}
