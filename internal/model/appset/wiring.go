package appset

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

var (
	literalPattern = regexp.MustCompile(stringLiteral)
	// updaterField matches the fields that the updater offers to the template of a push branch.
	updaterField = regexp.MustCompile(`[\s{($]\.(SHA256|Images|AppName|AppNamespace|TargetKey)\b`)
)

// isForUpdater reports whether an expression in a push branch is for the updater to fill in, and not for the set.
func isForUpdater(expression string) bool {
	return updaterField.MatchString(literalPattern.ReplaceAllString(expression, ""))
}

// escapePushBranch makes a set with Go templates pass the updater's expressions on as they are.
func escapePushBranch(branch string) string {
	return replaceExpressions(branch, func(expression string) string {
		switch {
		case !isForUpdater(expression):
			return expression
		case strconv.CanBackquote(expression):
			return "{{`" + expression + "`}}"
		}
		return "{{" + strconv.Quote(expression) + "}}"
	})
}

// mapConfig returns a copy of a wiring, which may be nil, with each text replaced. replace also gets the text's JSON path.
func mapConfig(wiring *updater.Config, replace func(path, text string) string) *updater.Config {
	if wiring == nil {
		return nil
	}
	o, _ := object.From(wiring)                                  // It holds only texts and switches.
	mapped, _ := object.As[updater.Config](mapTexts(o, replace)) // It has kept its shape.
	return &mapped
}

const pushBranchPath = "write_back.push_branch"

// maskConfig returns a template's wiring in the form that package updater can work on.
func maskConfig(wiring *updater.Config, goTemplate bool) *updater.Config {
	return mapConfig(wiring, func(path, text string) string {
		if goTemplate && path == pushBranchPath {
			text = escapePushBranch(text)
		}
		return mask(text)
	})
}

// IsTemplated reports whether a wiring has expressions for a set. Those of a push branch may all be for the updater.
func IsTemplated(wiring *updater.Config) bool {
	templated := false
	mapConfig(wiring, func(path, text string) string {
		templated = templated || path != pushBranchPath && mask(text) != text
		return text
	})
	return templated
}

// Annotations returns the annotations that a template's wiring is written as.
func Annotations(wiring *updater.Config, goTemplate bool) updater.Annotations {
	return mapAnnotations(maskConfig(wiring, goTemplate).Annotations(), unmask)
}

// Redeclare is updater.Annotations.Redeclare for the annotations of a template.
func Redeclare(live updater.Annotations, prior *updater.Config, priorRaw updater.Annotations,
	goTemplate bool,
) (*updater.Config, updater.Annotations) {
	maskedLive, maskedRaw := updater.Annotations(mapAnnotations(live, mask)), mapAnnotations(priorRaw, mask)
	maskedPrior := maskConfig(prior, goTemplate)
	branch := live[updater.KeyBranch]
	if goTemplate && escapePushBranch(branch) != branch {
		// A typed push_branch is escaped when it is written, so it cannot hold this one.
		maskedRaw[updater.KeyBranch] = mask(branch)
	}
	masked, raw := maskedLive.Redeclare(maskedPrior, maskedRaw)
	wiring := mapConfig(masked, func(path, text string) string {
		if path == pushBranchPath && text == pushBranchOf(maskedPrior) {
			return pushBranchOf(prior)
		}
		return unmask(text)
	})
	if wiring != nil && len(ValidateConfig(wiring)) > 0 {
		// Broken wiring stays raw, where it is valid configuration.
		return nil, live
	}
	return wiring, mapAnnotations(raw, unmask)
}

func pushBranchOf(wiring *updater.Config) string {
	return updater.Deref(updater.Deref(wiring).WriteBack).PushBranch
}

func mapAnnotations(annotations map[string]string, replace func(string) string) map[string]string {
	mapped := make(map[string]string, len(annotations))
	for key, value := range annotations {
		mapped[replace(key)] = replace(value)
	}
	return mapped
}

// sample stands in for an expression while the text around it is validated. It can be a host, a port or part of a path.
const sample = "40404"

// ValidateConfig lists the faults of a template's wiring, as far as its fixed text shows them.
func ValidateConfig(wiring *updater.Config) []*finding.Finding {
	faults := maskConfig(wiring, false).Validate()
	sampled := mapConfig(wiring, func(path, text string) string {
		return replaceExpressions(text, func(expression string) string {
			switch {
			case path == pushBranchPath && isForUpdater(expression):
				return expression
			case blockStart.MatchString(expression):
				// It may give nothing, or bring its own punctuation.
				return mask(expression)
			}
			return sample
		})
	})
	for _, fault := range sampled.Validate() {
		aboutSyntax := fault.Code == finding.ImageMalformed || fault.At.Attribute == "allow_tags" ||
			fault.At.Attribute == pushBranchPath
		if aboutSyntax && !slices.ContainsFunc(faults, func(other *finding.Finding) bool { return other.At == fault.At }) {
			fault.Message = strings.ReplaceAll(fault.Message, sample, "{{ … }}")
			faults = append(faults, fault)
		}
	}
	for _, fault := range faults {
		fault.Message = unknown.Display(unmask(fault.Message))
	}
	return faults
}
