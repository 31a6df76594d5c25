package check

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A Rule looks for one problem. It runs only for the updater versions that the table of codes
// names. It sets one of the three functions, which returns nil if all is well or a fact is missing.
type Rule struct {
	// Code is empty if the rule passes on the faults of another package, which carry their own codes.
	Code  finding.Code
	Needs finding.Needs
	// Config is called once.
	Config func(*Facts) *finding.Finding
	// Image is called for each image whose name and alias are known.
	Image func(*Facts, *Image) *finding.Finding
	// Annotation is called for each annotation that the updater does not read.
	Annotation func(f *Facts, key string) *finding.Finding
}

// A ruleSet is a group of rules that need the same facts.
type ruleSet struct {
	rules   []Rule
	applies func(*Facts) bool
	// perApplication is set if a finding holds for this Application, and not for all that share the wiring.
	perApplication bool
	// usesTargets skips each image whose helm, kustomize or plugin settings are not known before apply.
	usesTargets bool
}

// ruleSets are in the order in which the updater meets the problems.
var ruleSets = []ruleSet{
	{rules: annotationRules, applies: (*Facts).usesAnnotations, perApplication: true},
	{rules: admissionRules, applies: (*Facts).usesAnnotations, perApplication: true},
	{rules: selectionRules, applies: (*Facts).usesAnnotations, perApplication: true},
	{rules: referenceRules, applies: (*Facts).usesReference},
	{rules: installationRules, applies: (*Facts).needsUpdater},
	{rules: updaterHealthRules, applies: (*Facts).needsUpdater},
	{rules: settingRules, applies: (*Facts).hasImages},
	{rules: sourceRules, applies: (*Facts).hasSource, perApplication: true, usesTargets: true},
	{rules: targetRules, applies: (*Facts).hasImages, usesTargets: true},
	{rules: trialRules, applies: (*Facts).hasTrial, perApplication: true, usesTargets: true},
	{rules: runningRules, applies: (*Facts).hasSource, perApplication: true, usesTargets: true},
	{rules: credentialRules, applies: (*Facts).hasImages},
	{rules: registryRules, applies: (*Facts).hasImages},
	{rules: specRules, applies: (*Facts).writesToSpec, perApplication: true},
	{rules: gitAccessRules, applies: (*Facts).askedGitServer, perApplication: true},
	{rules: gitRules, applies: (*Facts).writesToGit, perApplication: true},
	{rules: editRules, applies: (*Facts).readsTargetFiles, perApplication: true, usesTargets: true},
	{rules: sourceFileRules, applies: (*Facts).hasSourceFiles, perApplication: true, usesTargets: true},
	{rules: renderedRules, applies: (*Facts).hasImages, perApplication: true, usesTargets: true},
	{rules: rolloutRules, applies: (*Facts).hasSource, perApplication: true, usesTargets: true},
	{rules: ignoredImageRules, applies: (*Facts).hasSource, perApplication: true},
	{rules: overrideRules, applies: (*Facts).hasApplication, perApplication: true},
	{rules: pruneRules, applies: (*Facts).usesAnnotations, perApplication: true},
	{rules: pinRules, applies: (*Facts).hasImages},
	{rules: pauseRules, applies: (*Facts).isPaused, perApplication: true},
}

// Check applies every rule.
func (f *Facts) Check() []finding.Finding {
	c := checker{Facts: f, misread: map[int]bool{}, faulty: map[int]bool{}}
	c.apply(ruleSet{rules: misreadingRules})
	for _, problem := range c.findings {
		c.misread[problem.At.Image] = true
	}
	misreadings := len(c.findings)
	c.apply(ruleSet{rules: whitespaceRules})
	if len(c.findings) > misreadings {
		c.Facts = f.withConfig(f.effectiveConfig().Trimmed())
	}
	c.addFaults()
	for _, set := range ruleSets {
		if set.applies(c.Facts) {
			c.apply(set)
		}
	}
	return withoutEffects(c.findings)
}

// A checker collects the findings of one wiring. It keeps the effects of a problem from being reported
// beside their cause. Its maps are keyed by the position of an image, counted from 1.
type checker struct {
	*Facts
	findings []finding.Finding
	// misread marks the images whose entry the updater parses wrongly. Nothing more is reported about them.
	misread map[int]bool
	// faulty marks the images that have an invalid setting. Rules that need the registry skip them.
	faulty map[int]bool
}

func (c *checker) addFaults() {
	for _, fault := range c.Faults {
		if c.misread[fault.At.Image] {
			continue
		}
		c.add(Rule{Needs: finding.Config}, &finding.Finding{Code: fault.Code, Message: fault.Message, At: fault.At}, 0, false)
		c.faulty[fault.At.Image] = true
	}
	// This is a second pass, so that all faults of an image with an invalid name have been reported.
	for _, fault := range c.Faults {
		if fault.At.Attribute == "name" {
			c.misread[fault.At.Image] = true
		}
	}
}

func (c *checker) apply(set ruleSet) {
	for _, rule := range set.rules {
		if !rule.Code.Entry().Updaters.Include(finding.Release(c.Version)) {
			continue
		}
		switch {
		case rule.Config != nil:
			c.add(rule, rule.Config(c.Facts), 0, set.perApplication)
		case rule.Annotation != nil:
			for _, key := range c.unreadKeys() {
				if problem := rule.Annotation(c.Facts, key); problem != nil {
					problem.Annotation = updater.Prefix + key
					c.add(rule, problem, 0, set.perApplication)
				}
			}
		default:
			for i := range c.Images {
				if c.canJudge(set, rule, i) {
					c.add(rule, rule.Image(c.Facts, &c.Images[i]), i+1, set.perApplication)
				}
			}
		}
	}
}

// canJudge reports whether a rule may look at the image at an index. It skips an image whose name is not known
// before apply, and add drops a finding that quotes an unknown value. So most rules need not test for unknown values.
func (c *checker) canJudge(set ruleSet, rule Rule, index int) bool {
	image, position := &c.Images[index], index+1
	switch {
	case c.misread[position], unknown.In(image.Identifier, image.Alias):
		return false
	case set.usesTargets && !image.targetsKnown():
		return false
	}
	return !c.faulty[position] || rule.Needs&finding.Registry == 0
}

// urls returns the URLs of the wiring and the Application, which a message may quote.
func (f *Facts) urls() []string {
	urls := []string{f.WriteBack.Repository, strings.TrimSpace(f.WriteBack.Repository)}
	if f.App != nil {
		for _, source := range f.App.Sources() {
			urls = append(urls, source.RepoURL)
		}
	}
	return urls
}

// add fills in what a rule left to its defaults, and records the finding, which may be nil.
// position is that of the image that the rule was asked about, or 0.
func (c *checker) add(rule Rule, f *finding.Finding, position int, perApplication bool) {
	if f == nil || unknown.InMessage(f.Message) {
		return
	}
	f.Code = cmp.Or(f.Code, rule.Code)
	f.Needs = cmp.Or(f.Needs, rule.Needs)
	f.At.Image = cmp.Or(f.At.Image, position)
	f.Message = redact.URLsIn(f.Message, c.urls()...)
	f.Severity = cmp.Or(f.Severity, f.Code.Entry().Severity)
	if f.At.Image > 0 {
		f.Image = c.Images[f.At.Image-1].label()
	}
	if c.Reference != nil {
		f.Updater, f.Reference = c.Reference.Updater.Ref(), c.Reference.Index+1
	}
	if perApplication && c.App != nil {
		f.Applications = []string{c.Ref.Name}
	}
	if !slices.ContainsFunc(c.findings, func(earlier finding.Finding) bool { return repeats(*f, earlier) }) {
		c.findings = append(c.findings, *f)
	}
}

// repeats reports whether f adds nothing to an earlier finding.
func repeats(f, earlier finding.Finding) bool {
	if earlier.Code != f.Code {
		return false
	}
	// Images that inherit one setting get the same message.
	if earlier.Message == f.Message {
		return true
	}
	// The cluster or the registry may show again what the configuration has shown.
	sameImage := f.At.Image > 0 && earlier.At.Image == f.At.Image
	return sameImage && (earlier.Needs != finding.Config || f.Needs != finding.Config)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// globMatches reports whether a name matches a glob. A malformed glob matches nothing.
func globMatches(glob, name string) bool {
	matched, _ := path.Match(glob, name)
	return matched
}
