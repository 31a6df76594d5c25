package provider

import (
	"strings"
	"testing"
)

func TestTheParentCommandKeepsItsID(t *testing.T) {
	t.Setenv("TF_PLUGIN_MAGIC_COOKIE", "set")
	first, second := parentCommand(t.Context()), parentCommand(t.Context())
	if first.id == "" || first.id != second.id {
		t.Errorf("got the ids %q and %q", first.id, second.id)
	}
}

func TestASavedPlanCanBeNamedInTheEnvironment(t *testing.T) {
	t.Setenv("TF_CLI_ARGS_apply", "-auto-approve saved.tfplan")
	if startsWithPlan([]string{"tofu", "apply"}) || !startsWithPlan([]string{"tofu", "plan"}) {
		t.Error("want the saved plan to count for apply, and only for apply")
	}
}

func TestWhichCommandsStartWithAPlan(t *testing.T) {
	for line, want := range map[string]bool{
		"tofu plan -out saved":                  true,
		"terraform -chdir=apply plan":           true,
		"tofu apply -auto-approve":              true,
		"tofu destroy":                          true,
		"tofu apply -auto-approve saved.tfplan": false,
		"tofu apply plan":                       false,
		"tofu test":                             false,
		"a-wrapper":                             false,
		"":                                      false,
	} {
		if got := startsWithPlan(strings.Fields(line)); got != want {
			t.Errorf("startsWithPlan(%q) = %v", line, got)
		}
	}
}
