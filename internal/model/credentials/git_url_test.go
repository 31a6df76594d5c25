package credentials

import "testing"

func TestComparison(t *testing.T) {
	for name, tc := range map[string]struct {
		a, b                            string
		sameCredentials, sameRepository bool
	}{
		"case, space and .git": {"https://Git.test/Acme/a.git\n", "https://git.test/acme/a", true, true},
		"two spellings of SSH": {"git@git.test:acme/a.git", "ssh://git@git.test/acme/a", true, true},
		"SSH and HTTPS":        {"git@ssh.git.test:acme/a.git", "https://git.test/acme/a/", false, true},
		"another path":         {"https://git.test/acme/a", "https://git.test/acme/b", false, false},
	} {
		if got := NormalizeGitURL(tc.a) == NormalizeGitURL(tc.b); got != tc.sameCredentials {
			t.Errorf("%s: Normalize gives %q and %q", name, NormalizeGitURL(tc.a), NormalizeGitURL(tc.b))
		}
		if got := SameRepository(tc.a, tc.b); got != tc.sameRepository {
			t.Errorf("%s: SameRepository is %v", name, got)
		}
	}
}
