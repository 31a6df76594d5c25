package check

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
)

// The guide gives each code's Severity, and its Exception if it has one.
func TestTheGuideGivesTheSeverityThatIsReported(t *testing.T) {
	var findings []Finding
	for _, cases := range allCases() {
		for _, tc := range cases {
			findings = append(findings, tc.fires.findings(t)...)
		}
	}
	for _, tc := range tagCases {
		findings = append(findings, tc.findings(t)...)
	}
	usual := map[codes.Code]bool{}
	for _, finding := range findings {
		entry, _ := Lookup(finding.Code)
		if finding.Severity != entry.Severity && entry.Exception == "" {
			t.Errorf("the guide says that %s is always of severity %s, but this is of severity %s: %s",
				finding.Code, entry.Severity, finding.Severity, finding.Message)
		}
		usual[finding.Code] = usual[finding.Code] || finding.Severity == entry.Severity
	}
	for code, seen := range usual {
		if !seen {
			t.Errorf("no case reports %s with the severity that the guide gives first", code)
		}
	}
}
