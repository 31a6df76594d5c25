package credentials

import (
	"bytes"
	"crypto/ed25519"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	sshhosts "golang.org/x/crypto/ssh/knownhosts"
)

func newKey(seed byte) string {
	private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	key, _ := ssh.NewPublicKey(private.Public())
	return formatHostKey(key)
}

// expand puts real keys in place of KEY1 and KEY2, and the hash of git.test in place of HASHED.
var expand = strings.NewReplacer("KEY1", newKey(1), "KEY2", newKey(2), "HASHED", sshhosts.HashHostname("git.test")).Replace

func keysNamed(names string) []string {
	var keys []string
	for name := range strings.FieldsSeq(names) {
		keys = append(keys, expand(name))
	}
	slices.Sort(keys)
	return keys
}

func TestParseSSHHost(t *testing.T) {
	for text, want := range map[string]string{
		" Git.Test\n":         "git.test", //nolint:gocritic // The spaces are the case.
		"git.test:22":         "git.test",
		"[git.test]:22":       "git.test",
		"git.test:2222":       "[git.test]:2222",
		"[git.test]:2222":     "[git.test]:2222",
		"::1":                 "::1",
		"[2001:db8::1]:2222":  "[2001:db8::1]:2222",
		"*.test":              "*.test",
		"":                    "",
		"a.test,b.test":       "",
		"a.test\nb.test":      "",
		"git@git.test":        "",
		"git.test:acme/api":   "",
		"ssh://git.test:2222": "",
		"git.test:0":          "",
		"git.test:70000":      "",
	} {
		got, err := ParseSSHHost(text)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("ParseHost(%q) = %q, %v, want %q", text, got, err, want)
		}
	}
}

func TestParseHostKeys(t *testing.T) {
	for name, tc := range map[string]struct{ text, want, wantError string }{
		"a key with a comment":  {text: " KEY1 root@git of the day\n", want: "KEY1"},
		"output of ssh-keyscan": {text: "\ufeff# git.test:22 SSH-2.0\r\ngit.test KEY2\r\n\r\ngit.test\tKEY1\r\n", want: "KEY1 KEY2"},
		"hashed, and repeated":  {text: "HASHED KEY1\ngit.test,10.0.0.1 KEY1", want: "KEY1"},
		"another port":          {text: "[git.test]:2222 KEY1", wantError: "a line for [git.test]:2222, but the host is git.test"},
		"an authority":          {text: "@cert-authority git.test KEY1", wantError: "starts with @cert-authority"},
		"two keys on a line":    {text: "KEY1 KEY2", wantError: "several keys on one line"},
		"two joined lines":      {text: "git.test KEY1 git.test KEY2", wantError: "several keys on one line"},
		"a fingerprint":         {text: "SHA256:uNiVztksCsDhcc0u9e8BujQXVUpKZIDTMczCvj3tD2s", wantError: "not an SSH public key"},
		"a key cut short":       {text: newKey(1)[:40], wantError: "not an SSH public key"},
		"a private key":         {text: "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret", wantError: "is a private key"},
		"only a comment":        {text: "# git.test:22 SSH-2.0\n", wantError: "there is no key"},
	} {
		got, err := ParseHostKeys("git.test", []string{expand(tc.text)})
		if !slices.Equal(got, keysNamed(tc.want)) || err != nil && !strings.Contains(err.Error(), tc.wantError) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestReplaceKnownHost(t *testing.T) {
	const others = "# git.test KEY1\n\n*.test KEY1\n[git.test]:2222 KEY1\n@revoked git.test KEY1\nmy-git.test KEY1\ngit.test broken\n"
	for name, tc := range map[string]struct{ before, formerKeys, keys, after string }{
		"an empty file":             {"", "", "KEY1", "git.test KEY1\n"},
		"adding keeps other lines":  {others, "", "KEY1", others + "git.test KEY1\n"},
		"removing keeps them too":   {"git.test KEY1\n" + others, "KEY1", "", others},
		"CRLF":                      {"# hosts\r\ngit.test KEY1\r\n", "KEY1", "KEY2", "# hosts\r\ngit.test KEY2\r\n"},
		"adding to an unended file": {"# hosts", "", "KEY1", "# hosts\ngit.test KEY1"},
		"removing from one":         {"# hosts\ngit.test KEY1", "KEY1", "", "# hosts"},
		"a kept key keeps its line": {"HASHED KEY1 note\n", "KEY1", "KEY1 KEY2", "HASHED KEY1 note\ngit.test KEY2\n"},
		"a hashed line":             {"HASHED KEY1\n", "KEY1", "", ""},
		"a shared line":             {"a.test,Git.Test,b.test KEY1 note\n", "KEY1", "KEY2", "a.test,b.test KEY1 note\ngit.test KEY2\n"},
		"a key that another added":  {"git.test KEY1\ngit.test KEY2\n", "KEY1", "", "git.test KEY2\n"},
	} {
		entry, want := KnownHost{Host: "git.test", Keys: keysNamed(tc.keys)}, expand(tc.after)
		got := ReplaceKnownHost(expand(tc.before), keysNamed(tc.formerKeys), entry)
		again := ReplaceKnownHost(got, keysNamed(tc.formerKeys), entry)
		if got != want || again != want {
			t.Errorf("%s: got %q, then %q, want %q", name, got, again, want)
		}
	}
}

func TestHostKeysFor(t *testing.T) {
	for _, tc := range []struct {
		text, address string
		want          int
	}{
		{"git.test KEY1\r\nHASHED KEY2\r\n", "Git.Test:22", 2},
		{"git.test KEY1", "git.test:2222", 0},
		{"[*.test]:2222 KEY1", "git.test:2222", 1},
		{"*.test,!git.test KEY1\ng?t.test KEY2", "git.test", 1},
		{"git.test KEY1\n@revoked * KEY1", "git.test", 0},
		{"@cert-authority *.test KEY1", "git.test", 0},
	} {
		text := expand(tc.text)
		got := HostKeysFor(text, tc.address)
		if len(got) != tc.want || HasHostAuthority(text, tc.address) != strings.HasPrefix(text, authorityMarker) {
			t.Errorf("%q trusts %d keys for %s, want %d", tc.text, len(got), tc.address, tc.want)
		}
	}
}
