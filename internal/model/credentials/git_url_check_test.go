package credentials

import "testing"

func TestURLsAreStoredWithoutTheirSecret(t *testing.T) {
	for url, want := range map[string]string{
		"https://bot:p@ss@git.example.com/a.git":                             "https://git.example.com/a.git",
		"https://0123456789abcdef0123456789abcdef01234567@git.example.com/a": "https://git.example.com/a",
		"https://acme@dev.azure.com/acme/a":                                  "https://acme@dev.azure.com/acme/a",
		"git@git.example.com:acme/a.git":                                     "git@git.example.com:acme/a.git",
	} {
		if got := storableURL(url); got != want {
			t.Errorf("storableURL(%q) = %q, want %q", url, got, want)
		}
	}
}
