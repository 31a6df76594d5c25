package check

import (
	"cmp"
	"slices"
)

// A Rule looks for one problem. Its code is in the Catalogue, and it runs only for the versions
// named there. It has one of the functions, which returns nil if all is well or a fact is missing.
type Rule struct {
	Code  string
	Needs Needs
	// Wiring is asked once, and Image for each image.
	Wiring func(*Facts) *Finding
	Image  func(*Facts, *Image) *Finding
}

var rules = slices.Concat(
	registryRules,
	renderedRules,
)

// Check applies every rule.
func (f *Facts) Check() []Finding {
	var findings []Finding
	for _, rule := range rules {
		entry, _ := Lookup(rule.Code)
		if !entry.Versions.Include(f.Version) {
			continue
		}
		add := func(finding *Finding, position int) {
			if finding != nil {
				finding.Code, finding.At.Image = rule.Code, cmp.Or(finding.At.Image, position)
				finding.Severity, finding.Needs = cmp.Or(finding.Severity, entry.Severity), cmp.Or(finding.Needs, rule.Needs)
				findings = append(findings, *finding)
			}
		}
		if rule.Wiring != nil {
			add(rule.Wiring(f), 0)
			continue
		}
		for i := range f.Images {
			add(rule.Image(f, &f.Images[i]), i+1)
		}
	}
	return findings
}
