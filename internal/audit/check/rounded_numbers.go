package check

import (
	"slices"
	"strconv"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// RoundedNumbers returns a finding for each field whose YAML has numbers that storing rounds, at the given lines.
// It is not a Rule, because only the configuration shows this: the stored object has the rounded number.
func RoundedNumbers(linesByField map[string][]int) []finding.Finding {
	var findings []finding.Finding
	for _, field := range sortedKeys(linesByField) {
		var lines []string
		for _, line := range slices.Compact(slices.Sorted(slices.Values(linesByField[field]))) {
			lines = append(lines, "line "+strconv.Itoa(line))
		}
		problem := findingAtField(field, "This YAML has a whole number of more than 64 bits, at %s. "+
			"It will be stored rounded, so its last digits are lost. Put it in quotes.", finding.Enumerate(lines))
		problem.Code, problem.Severity, problem.Needs = finding.NumberRounded, finding.Warning, finding.Config
		findings = append(findings, *problem)
	}
	return findings
}
