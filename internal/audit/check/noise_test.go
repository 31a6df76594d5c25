package check

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

func TestOnlyAnIgnoredConstraintOtherThanLatestIsAnError(t *testing.T) {
	for tag, want := range map[string]finding.Severity{"latest": finding.Warning, "1.x": finding.Error} {
		got := scene{list: image + ":" + tag, keys: "update-strategy: newest-build"}.facts(t)[0].Check()
		if len(got) != 1 || got[0].Code != finding.ConstraintIgnored || got[0].Severity != want {
			t.Errorf("%s: got %v, want constraint-ignored as %s", tag, got, want)
		}
	}
}
