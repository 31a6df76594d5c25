package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// whatToDo is the section that follows the journeys.
func whatToDo(audited audit.Audit) string {
	return fmt.Sprintf("\n%s\n%s", bold("What to do"), indent(advice(audited)))
}

func advice(audited audit.Audit) string {
	var paragraphs []string
	for _, f := range findingsToActOn(audited) {
		paragraphs = append(paragraphs, fmt.Sprintf("%s: %s: %s\n", f.Severity, f.Code, f.Message))
	}
	switch {
	case len(paragraphs) > 0:
		return strings.Join(paragraphs, "\n")
	case len(audited.Images) == 0:
		return fmt.Sprintf("No image is tracked. Add the annotation %s, or an ImageUpdater that selects the Application.\n",
			updater.Prefix+updater.KeyImageList)
	case slices.ContainsFunc(audited.Images, func(image check.ImageStatus) bool { return image.Stage != check.Live }):
		return "No check that ran has found a cause.\n"
	}
	return "Nothing. Every image is live.\n"
}

// findingsToActOn returns the findings, errors first. That an image is behind is no advice, so that finding
// is left out where another names the cause, and otherwise gets a next step.
func findingsToActOn(audited audit.Audit) []finding.Finding {
	findings := slices.DeleteFunc(slices.Clone(audited.Findings), func(f finding.Finding) bool { return f.Code == finding.ImageBehind })
	// "error" sorts before "warning".
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	condition := "If no other finding gives the cause, "
	if len(findings) == 0 {
		condition = "It may only need time, and --settle 10m waits for it. If it does not move, "
	}
	var unexplained []finding.Finding
	for _, image := range audited.Images {
		behind := image.BehindFinding()
		reported := slices.ContainsFunc(audited.Findings, func(f finding.Finding) bool { return f.Message == behind.Message })
		if reported && !slices.ContainsFunc(findings, image.IsExplainedBy) {
			if !image.NeedsSync {
				behind.Message += " " + condition + image.WhereToLook()
			}
			unexplained = append(unexplained, behind)
		}
	}
	return append(findings, unexplained...)
}

func indent(text string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			indented.WriteString("  ")
		}
		indented.WriteString(line)
	}
	return indented.String()
}
