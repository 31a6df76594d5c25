package credentials

import "testing"

func TestHost(t *testing.T) {
	for repository, want := range map[string]string{
		"https://bot:token@Git.example.com:8443/acme/deploy.git": "git.example.com:8443",
		"git@github.com:acme/deploy.git":                         "github.com",
		"ssh://git@git.example.com:2222/acme":                    "git.example.com:2222",
		"file:///srv/deploy.git":                                 "",
	} {
		if got := GitHost(repository); got != want {
			t.Errorf("Host(%q) = %q, want %q", repository, got, want)
		}
	}
}
