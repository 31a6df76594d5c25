package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A Rule looks for one problem. Its code is in the Catalogue, and it runs only for the versions
// named there. It has one of the functions, which returns nil if all is well or a fact is missing.
type Rule struct {
	// Code is empty if the rule passes on the faults of another package, which have their own.
	Code  codes.Code
	Needs Needs
	// Wiring is asked once, Image for each image, and Annotation for each key that the updater does not read.
	Wiring     func(*Facts) *Finding
	Image      func(*Facts, *Image) *Finding
	Annotation func(f *Facts, key string) *Finding
}

// A ruleSet is the rules that need the same facts.
type ruleSet struct {
	rules   []Rule
	applies func(*Facts) bool
	// particular is set if a finding holds for this Application, and not for all that share the wiring.
	particular bool
}

// ruleSets are in the order in which the updater meets the problems.
var ruleSets = []ruleSet{
	{annotationRules, (*Facts).annotated, true},
	{applicationRules, (*Facts).annotated, true},
	{referenceRules, func(f *Facts) bool { return f.Reference != nil }, false},
	{installationRules, func(f *Facts) bool { return f.Installation != nil && (f.tracks() || f.Reference != nil) }, false},
	{settingRules, (*Facts).tracks, false},
	{sourceRules, (*Facts).located, true},
	{runningRules, (*Facts).located, true},
	{credentialRules, (*Facts).tracks, false},
	{registryRules, (*Facts).tracks, false},
	{specRules, func(f *Facts) bool { return f.located() && f.WriteBack.InSpec() }, true},
	{gitRules, func(f *Facts) bool { return f.located() && f.WriteBack.InGit() && f.gitKnown() }, true},
	{renderedRules, (*Facts).tracks, true},
	{overrideRules, func(f *Facts) bool { return f.App != nil }, true},
}

// Check applies every rule.
func (f *Facts) Check() []Finding {
	c := checker{Facts: f, misread: map[int]bool{}, faulty: map[int]bool{}}
	c.apply(ruleSet{rules: misreadingRules})
	for _, finding := range c.findings {
		c.misread[finding.At.Image] = true
	}
	c.addFaults()
	for _, set := range ruleSets {
		if set.applies(f) {
			c.apply(set)
		}
	}
	return c.findings
}

// A checker collects the findings of one wiring, and keeps the effects of a problem from being reported beside their cause.
type checker struct {
	*Facts
	findings []Finding
	// Nothing more is said of an image whose entry is misread, and no registry judges one with a faulty setting.
	misread, faulty map[int]bool
}

func (c *checker) addFaults() {
	for _, fault := range c.Faults {
		if c.misread[fault.At.Image] {
			continue
		}
		c.add(Rule{Needs: Config}, &Finding{Code: fault.Code, Message: fault.Message, At: fault.At}, 0, false)
		c.faulty[fault.At.Image] = true
	}
	for _, fault := range c.Faults {
		c.misread[fault.At.Image] = c.misread[fault.At.Image] || fault.At.Attribute == "name"
	}
}

func (c *checker) apply(set ruleSet) {
	for _, rule := range set.rules {
		if entry, _ := Lookup(rule.Code); !entry.Versions.Include(c.Version) {
			continue
		}
		switch {
		case rule.Wiring != nil:
			c.add(rule, rule.Wiring(c.Facts), 0, set.particular)
		case rule.Annotation != nil:
			for _, key := range c.unread() {
				if finding := rule.Annotation(c.Facts, key); finding != nil {
					finding.Annotation = updater.Prefix + key
					c.add(rule, finding, 0, set.particular)
				}
			}
		default:
			for i := range c.Images {
				image, position := &c.Images[i], i+1
				if !c.misread[position] && !unknown.In(image.Identifier, image.Alias) && (!c.faulty[position] || rule.Needs&Registry == 0) {
					c.add(rule, rule.Image(c.Facts, image), position, set.particular)
				}
			}
		}
	}
}

// urlLogin matches a password or token within a URL, such as a repository's.
var urlLogin = regexp.MustCompile(`(https?://)[^/\s]+@`)

func (c *checker) add(rule Rule, f *Finding, position int, particular bool) {
	if f == nil || unknown.InMessage(f.Message) {
		return
	}
	f.Code, f.Needs, f.At.Image = cmp.Or(f.Code, rule.Code), cmp.Or(f.Needs, rule.Needs), cmp.Or(f.At.Image, position)
	f.Message = urlLogin.ReplaceAllString(f.Message, "$1")
	entry, _ := Lookup(f.Code)
	f.Severity = cmp.Or(f.Severity, entry.Severity)
	if f.At.Image > 0 {
		f.Image = c.Images[f.At.Image-1].label()
	}
	if c.Reference != nil {
		f.Updater, f.Reference = c.Reference.Updater.Ref(), c.Reference.Index+1
	}
	if particular && c.App != nil {
		f.Application = c.Ref.Name
	}
	if !slices.ContainsFunc(c.findings, f.repeats) {
		c.findings = append(c.findings, *f)
	}
}

// repeats reports whether f says what an earlier finding does: of another image that inherits
// the same setting, or of the same image by other evidence.
func (f *Finding) repeats(earlier Finding) bool {
	return earlier.Code == f.Code && (earlier.Message == f.Message || f.At.Image > 0 && earlier.At.Image == f.At.Image && earlier.Needs|f.Needs != Config)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
