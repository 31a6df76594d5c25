package check

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

func TestAnErrorEndsAWaitOnlyBeforeTheStepThatItBlocks(t *testing.T) {
	notWritten := rollout{running: "1.0.0"}
	rollingOut := rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Progressing"}
	for _, code := range []finding.Code{
		finding.ConstraintNeedsAlias, finding.RegistryHostMisparsed, finding.LibraryConstraintMismatch,
		finding.HelmParameterUnused, finding.ProjectForbids,
	} {
		t.Run(string(code), func(t *testing.T) {
			for want, r := range map[string]rollout{"terminal": notWritten, "waits": rollingOut} {
				gate := Gate{Goal: Goal{Tag: "1.1.0"}}
				got := gate.Evaluate([]*Facts{r.facts(t)}, []finding.Finding{{Code: code, Severity: finding.Error}})
				if outcome(got) != want {
					t.Errorf("it %s, saying %q; want %s", outcome(got), got.Status, want)
				}
			}
		})
	}
}
