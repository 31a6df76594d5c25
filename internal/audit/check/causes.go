package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// A Cause is a problem with all the Applications that have it.
type Cause struct {
	Code     finding.Code
	Severity Severity
	Message  string
	// Applications holds their ids, sorted.
	Applications []string
}

// Causes groups the findings of many Applications, given by id. Findings have one cause if they have the same code,
// and the same subject or message. Errors come first, and among them the cause that affects the most Applications.
func Causes(findings map[string][]Finding) []Cause {
	type key struct {
		code     finding.Code
		severity Severity
		subject  string
	}
	var causes []Cause
	indexOf := map[key]int{}
	messagesDiffer := map[int]bool{}
	for _, id := range sortedKeys(findings) {
		for _, f := range findings[id] {
			k := key{f.Code, f.Severity, cmp.Or(f.Subject, f.Message)}
			i, seen := indexOf[k]
			if !seen {
				i = len(causes)
				indexOf[k] = i
				causes = append(causes, Cause{Code: f.Code, Severity: f.Severity, Message: f.Message})
			}
			if !slices.Contains(causes[i].Applications, id) {
				causes[i].Applications = append(causes[i].Applications, id)
			}
			if f.Message != causes[i].Message {
				messagesDiffer[i] = true
			}
		}
	}
	for i := range messagesDiffer {
		causes[i].Message = fmt.Sprintf("For example, in %s: %s", causes[i].Applications[0], causes[i].Message)
	}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		// "error" sorts before "warning".
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(len(b.Applications), len(a.Applications)))
	})
	return causes
}
