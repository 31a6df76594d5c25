package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
)

// withoutEffects drops each finding whose cause is among the others. Its advice would lead away from that cause.
func withoutEffects(findings []Finding) []Finding {
	var kept []Finding
	for _, finding := range findings {
		if !slices.ContainsFunc(findings, finding.followsFrom) {
			kept = append(kept, finding)
		}
	}
	return kept
}

func (f *Finding) followsFrom(cause Finding) bool {
	sameImage := f.At.Image == cause.At.Image
	switch cause.Code {
	case codes.WrongSource:
		// Without an image, the finding covers all of them if it is certain.
		return (sameImage || cause.At.Image == 0 && cause.Severity == Error) && blamesTarget(f.Code)
	case codes.HelmTargetInvalid:
		return sameImage && blamesTarget(f.Code)
	case codes.KustomizeEntryCollision:
		// The image that loses its entry is another than the one at which the collision is reported.
		return blamesTarget(f.Code) || sameImage && f.Code == codes.ImageRunningTwice
	case codes.SecretCrossNamespace:
		return f.At == cause.At && f.Code == codes.SecretUnreadable
	case codes.AllowTagsInvalid:
		return sameImage && f.Code == codes.NoEligibleTag
	case codes.Downgrade:
		return sameImage && f.Code == codes.NumbersSortedAsText
	}
	return false
}

// blamesTarget reports whether a code sees that a written tag is not deployed,
// and suspects the name that it was written under.
func blamesTarget(code codes.Code) bool {
	return code == codes.OverrideNotDeployed || code == codes.CommitNotDeployed ||
		code == codes.HelmParameterUnused || code == codes.KustomizeNameMismatch
}
