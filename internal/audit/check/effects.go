package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// withoutEffects drops each finding whose cause is among the others. Its advice would lead away from that cause.
func withoutEffects(findings []finding.Finding) []finding.Finding {
	var kept []finding.Finding
	for _, problem := range findings {
		if !slices.ContainsFunc(findings, func(cause finding.Finding) bool { return followsFrom(problem, cause) }) {
			kept = append(kept, problem)
		}
	}
	return kept
}

// followsFrom reports whether a finding is an effect of another.
func followsFrom(f, cause finding.Finding) bool {
	sameImage := f.At.Image == cause.At.Image
	switch cause.Code {
	case finding.HelmTargetInvalid:
		return sameImage && blamesTarget(f.Code)
	case finding.OverrideFileLeftover, finding.OverrideFileMisnamed, finding.OverrideFileMasksSpec, finding.OverrideOrphaned,
		finding.GitTargetNotRead, finding.GitTargetInvalid, finding.GitTargetMissing, finding.HelmvaluesMaskedBySpec,
		finding.TargetTypeMismatch, finding.WrongSource:
		return (sameImage || cause.At.Image == 0) && cause.Severity == finding.Error && blamesTarget(f.Code)
	case finding.HelmParameterUnused, finding.KustomizeNameMismatch, finding.WriteHasSideEffects:
		if cause.Severity != finding.Error {
			return false
		}
		// Settings that give the image a value of its own also end a collision, whichever image that is reported at.
		return f.Code == finding.HelmParameterCollision && cause.At.Image > 0 ||
			sameImage && (f.Code == finding.OverrideNotDeployed || f.Code == finding.CommitNotDeployed || f.Code == finding.ImageNotRunning)
	case finding.ImageSpellingMismatch:
		return sameImage && f.Code == finding.ImageNotRunning
	case finding.KustomizeEntryCollision:
		// The image that loses its entry is another than the one at which the collision is reported.
		return blamesTarget(f.Code) || sameImage && f.Code == finding.ImageRunningTwice
	case finding.SecretCrossNamespace:
		return f.At == cause.At && f.Code == finding.SecretUnreadable
	case finding.AllowTagsInvalid:
		return sameImage && f.Code == finding.NoEligibleTag
	case finding.Downgrade:
		return sameImage && f.Code == finding.NumbersSortedAsText
	}
	return false
}

// blamesTarget reports whether a code sees that a written tag is not deployed,
// and suspects the name that it was written under.
func blamesTarget(code finding.Code) bool {
	return code == finding.OverrideNotDeployed || code == finding.CommitNotDeployed ||
		code == finding.HelmParameterUnused || code == finding.KustomizeNameMismatch || code == finding.WriteHasSideEffects
}
