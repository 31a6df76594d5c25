package check

import (
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// The guide gives each code's usual severity, and its exception if it has one.
func TestTheGuideGivesTheSeverityThatIsReported(t *testing.T) {
	var findings []finding.Finding
	for _, cases := range allCases() {
		for _, tc := range cases {
			findings = append(findings, tc.fires.findings(t)...)
		}
	}
	for _, tc := range tagCases {
		findings = append(findings, tc.findings(t)...)
	}
	guide := guideLines(t)
	usual := map[finding.Code]bool{}
	for _, problem := range findings {
		entry := problem.Code.Entry()
		if problem.Severity != entry.Severity && !strings.Contains(guide[problem.Code], ", or "+string(problem.Severity)) {
			t.Errorf("the guide says that %s is always of severity %s, but this is of severity %s: %s",
				problem.Code, entry.Severity, problem.Severity, problem.Message)
		}
		usual[problem.Code] = usual[problem.Code] || problem.Severity == entry.Severity
	}
	for code, seen := range usual {
		if !seen {
			t.Errorf("no case reports %s with the severity that the guide gives first", code)
		}
	}
}
