package provider

import (
	"strings"
	"testing"
)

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
