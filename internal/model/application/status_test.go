package application

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestAHydratedApplicationIsComparedOnceItsCommitIs(t *testing.T) {
	const direct, reviewed = "{drySource: {path: api}}", "{drySource: {path: api}, hydrateTo: {targetBranch: next}}"
	for name, tc := range map[string]struct {
		declared, hydrated, phase, compared, lastSync string
		want                                          bool
	}{
		"its commit is compared":         {direct, direct, "Hydrated", "new", "10:00", true},
		"the commit before is compared":  {direct, direct, "Hydrated", "old", "10:00", false},
		"the spec has changed since":     {direct, "{drySource: {path: web}}", "Hydrated", "new", "10:00", false},
		"another dry commit is hydrated": {direct, direct, "Hydrating", "new", "10:00", false},
		"it awaits a merge":              {reviewed, reviewed, "Hydrated", "old", "10:00", false},
		"a merge has been synced":        {reviewed, reviewed, "Hydrated", "merge", "12:00", true},
	} {
		t.Run(name, func(t *testing.T) {
			data, err := yaml.YAMLToJSON(fmt.Appendf(nil, `
spec: {sourceHydrator: %s}
status:
  sourceHydrator:
    lastSuccessfulOperation: {hydratedSHA: new, sourceHydrator: %s}
    currentOperation: {phase: %s, finishedAt: "2026-01-01T11:00:00Z"}
  sync: {revision: %s, comparedTo: {source: {path: hydrated}}}
  history: [{deployStartedAt: "2026-01-01T%s:00Z"}]`, tc.declared, tc.hydrated, tc.phase, tc.compared, tc.lastSync))
			if err == nil {
				data, err = Trim(data)
			}
			if err != nil {
				t.Fatal(err)
			}
			live, err := object.Parse(data)
			if got := Compared(live); got != tc.want || err != nil {
				t.Errorf("got %t and %v, want %t", got, err, tc.want)
			}
		})
	}
}
