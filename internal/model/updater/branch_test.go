package updater

import (
	"os/exec"
	"testing"
)

func TestIsBranchNameAgreesWithGit(t *testing.T) {
	for _, name := range []string{
		"main", "a#b", "release/1.4", "image-updater-", "a@b", "a.locked", "é",
		"", "a #b", "~", "*a", "a\nb", "a\tb", "a..b", "a@{b", "a//b", ".a", "a/.b", "a.lock", "a.lock/b", "/a", "a/", "a.", "-a", "a:b", "a[", `a\b`,
	} {
		accepted := exec.CommandContext(t.Context(), "git", "check-ref-format", "--branch", name).Run() == nil
		if IsBranchName(name) != accepted {
			t.Errorf("IsBranchName(%q) = %v, unlike git", name, !accepted)
		}
	}
}
