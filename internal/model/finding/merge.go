package finding

import (
	"cmp"
	"fmt"
	"slices"
)

// Merge keeps the first finding of each key, and gives it the Applications of all that share the key.
func Merge(findings []Finding, key func(Finding) string) []Finding {
	var merged []Finding
	indexOf := map[string]int{}
	for _, f := range findings {
		k := key(f)
		i, seen := indexOf[k]
		if !seen {
			indexOf[k] = len(merged)
			f.Applications = slices.Clone(f.Applications)
			merged = append(merged, f)
			continue
		}
		merged[i].Applications = append(merged[i].Applications, f.Applications...)
	}
	for i := range merged {
		merged[i].Applications = slices.Compact(merged[i].Applications)
	}
	return merged
}

// BySetting is the key of findings that have one code, and are about one setting or one shared subject.
func BySetting(f Finding) string {
	if f.Subject != "" {
		return fmt.Sprint(f.Code, " ", f.Subject)
	}
	return fmt.Sprint(f.Code, " ", f.Updater, f.Reference, f.At, f.Annotation, " ", f.Field)
}

// ByMessage is the key of findings that say the same.
func ByMessage(f Finding) string { return fmt.Sprint(f.Code, " ", f.Summary, " ", f.Message) }

func byCause(f Finding) string {
	return fmt.Sprint(f.Code, " ", f.Severity, " ", cmp.Or(f.Subject, f.Message))
}

// Causes merges the findings of many Applications that have one code, and the same subject or message.
// Errors come first, and among them the cause that affects the most Applications.
func Causes(findings []Finding) []Finding {
	messages := map[string]int{}
	for _, f := range Merge(findings, func(f Finding) string { return byCause(f) + f.Message }) {
		messages[byCause(f)]++
	}
	causes := Merge(findings, byCause)
	for i, cause := range causes {
		if messages[byCause(cause)] > 1 {
			causes[i].Message = fmt.Sprintf("For example, in %s: %s", cause.Applications[0], cause.Message)
		}
	}
	slices.SortStableFunc(causes, func(a, b Finding) int {
		// "error" sorts before "warning".
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(len(b.Applications), len(a.Applications)))
	})
	return causes
}
