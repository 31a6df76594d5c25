package registriesconf

import (
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const certificate = `-----BEGIN CERTIFICATE-----
MIIBOjCB7aADAgECAhQ/NF+jWTRfkBFElDQ6Vx6sbihPpDAFBgMrZXAwEjEQMA4G
A1UEAwwHZXhhbXBsZTAgFw0yNjEyMjUxNTE0MDdaGA8yMTI2MTIwMTE1MTQwN1ow
EjEQMA4GA1UEAwwHZXhhbXBsZTAqMAUGAytlcAMhAL4bJ1Ncz4o4l/RVlKvruZgo
s5he/9JV12e3BGZYIkCNo1MwUTAdBgNVHQ4EFgQUmkjWKBXLw3S71XJtb9CBTXpV
XvEwHwYDVR0jBBgwFoAUmkjWKBXLw3S71XJtb9CBTXpVXvEwDwYDVR0TAQH/BAUw
AwEB/zAFBgMrZXADQQDU+QAgamW2P2ZIoshrCOV+ufNbZ1KJUMAMYKikR9Yu3pIM
gkWxeQPUW1Lr/9QJsZUbAMBXM3YIW8dceYEdVZ8B
-----END CERTIFICATE-----
`

var (
	v016 = updater.Version{Minor: 16}
	v122 = updater.Version{Major: 1, Minor: 2, Patch: 2}
)

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func mustParse(t *testing.T, text string) Config {
	t.Helper()
	c, err := Parse(text, updater.Latest)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return c
}

func TestParseReadsYAML11(t *testing.T) {
	got := mustParse(t, `registries:
- &base {name: 007, api_url: "https://a", prefix: a, ping: yes, insecure: On, credsexpire: 1h30m, limit: 0x10}
- <<: *base
  prefix: b
  credsexpire: 60
---
a second document: is never read
`)
	a := Entry{Name: "007", APIURL: "https://a", Prefix: "a", Ping: true, Insecure: true, CredentialsExpire: 90 * time.Minute, Limit: 16}
	b := a
	b.Prefix, b.CredentialsExpire = "b", 60
	if diff := cmp.Diff(Config{a, b}, got); diff != "" {
		t.Error(diff)
	}
}

func TestParseRefusesWithTheLine(t *testing.T) {
	const head = "registries:\n- name: a\n  api_url: https://a\n"
	for name, tc := range map[string]struct{ text, want string }{
		"a misspelt key":       {sample(t, "05-unknown-key.conf"), `line 10: "credsExpire" is not a key. Did you mean "credsexpire"?`},
		"a misspelt list":      {"registry:\n- name: a\n", `line 1: "registry" is not a key. Did you mean "registries"?`},
		"a repeated key":       {head + "  name: b\n", `line 4: the key "name" is repeated`},
		"a quoted boolean":     {head + "  insecure: \"true\"\n", "line 4: the value must be true or false"},
		"a quoted number":      {head + "  limit: '5'\n", "line 4: the value must be a number"},
		"days":                 {head + "  credsexpire: 1d\n", "line 4: the value must be a duration"},
		"a bare list":          {"- name: a\n", `line 1: the value must be a map with the key "registries"`},
		"a tab":                {head + "\tlimit: 5\n", "is not YAML: line 4"},
		"no name":              {head + "- api_url: https://b\n", "line 4: the entry has no name"},
		"an empty item":        {head + "-\n", "line 4: the entry has no name"},
		"no api_url":           {head + "- name: b\n", `line 4: "b" has no api_url`},
		"two without a prefix": {head + "- {name: b, api_url: b}\n", `line 4: "b" needs a prefix`},
		"two defaults":         {head + "  default: true\n- name: b\n  api_url: b\n  prefix: b\n  default: yes\n", `line 8: "b" cannot be the default`},
		"a sort mode":          {head + "  tagsortmode: unsorted\n", `line 4: "unsorted" is not a tag sort mode`},
		"no certificate":       {head + "  ca_data: junk\n", "line 4: the ca_data of \"a\" holds no PEM certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse(tc.text, updater.Latest)
			var f *finding.Finding
			if !errors.As(err, &f) || f.Code != finding.RegistriesConfInvalid || !strings.Contains(f.Message, tc.want) {
				t.Errorf("got %v, want %s", err, tc.want)
			}
		})
	}
}

func TestCAKeysNeedVersion13(t *testing.T) {
	const text = "registries:\n- name: a\n  api_url: https://a\n  ca_file: \"\"\n"
	if _, err := Parse(text, v122); err == nil || !strings.Contains(err.Error(), "line 4: the key ca_file needs updater 1.3.0, and this is 1.2.2") {
		t.Errorf("1.2.2 gave %v", err)
	}
	for _, v := range []updater.Version{updater.Latest, {}} {
		if _, err := Parse(text, v); err != nil {
			t.Errorf("%s gave %v", v, err)
		}
	}
}

func TestRenderKeepsTextAsText(t *testing.T) {
	for _, name := range []string{
		"a: #b", "yes", "No", "007", "1e3", "1:30", "~", "null", "*a", "&a", "- a", "[a]", "{a}", "'", `"`, " a ", "é€😀", "a\nb", "a\n\nb\n", "a\n\n",
		" a\nb", "a\tb", "a\u2028b", "a\r\nb", "---", "<<", "2024-01-01", strings.Repeat("long words ", 30) + "end",
	} {
		want := Config{{Name: name, Prefix: "a", APIURL: "https://a", CredentialsExpire: 10 * time.Second, CAData: certificate}, {Name: "b", APIURL: "b"}}
		if diff := cmp.Diff(want, mustParse(t, want.Render())); diff != "" {
			t.Errorf("%q: %s", name, diff)
		}
	}
}

func TestEveryCertificateOfABundleIsRead(t *testing.T) {
	indented := "  " + strings.ReplaceAll(certificate, "\n", "\n  ")
	windows := ByteOrderMark + strings.ReplaceAll(certificate, "\n", "\r\n")
	for name, bundle := range map[string]string{
		"a blank line between":   certificate + "\n" + certificate,
		"both are indented":      indented + indented,
		"the second is indented": certificate + indented,
		"two files from Windows": windows + windows,
	} {
		written := Config{Entry{Name: "a", APIURL: "a", CAData: bundle}.Clean()}.Render()
		first, rest := pem.Decode([]byte(mustParse(t, written)[0].CAData))
		second, _ := pem.Decode(rest)
		if err := CheckCertificates(bundle); err != nil || first == nil || second == nil {
			t.Errorf("%s: got %v, and the file:\n%s", name, err, written)
		}
	}
}

func TestFormatDuration(t *testing.T) {
	for _, want := range []string{"11h", "1h30m", "10m", "1h0m30s", "10s", "1m10s", "60ns"} {
		if d, _ := time.ParseDuration(want); FormatDuration(d) != want {
			t.Errorf("got %s, want %s", FormatDuration(d), want)
		}
	}
}

func TestCleanWritesWhatWorks(t *testing.T) {
	for typed, want := range map[string][2]string{
		"HTTPS://GHCR.io/":     {"ghcr.io", "https://ghcr.io"},
		"http://Host:5000":     {"host:5000", "http://host:5000"},
		"ghcr.io/acme/":        {"ghcr.io/acme/", "https://ghcr.io/acme"},
		"https://host/Api/v2/": {"host/Api/v2/", "https://host/Api"},
		"[::1]:5000":           {"[::1]:5000", "https://[::1]:5000"},
	} {
		if got := [2]string{CleanPrefix(" " + typed + "\n"), CleanURL(" " + typed + "\n")}; got != want {
			t.Errorf("%q gave %q, want %q", typed, got, want)
		}
	}
	for _, bad := range []string{"", "*.example.com", "ghcr.io/acme/api:1", "me:pw@ghcr.io", "a b"} {
		if CheckPrefix(bad) == nil {
			t.Errorf("the prefix %q passed", bad)
		}
	}
	for _, bad := range []string{"", "oci://ghcr.io", "https://me:pw@ghcr.io", "https://a b", "https://a?x=1"} {
		if CheckURL(bad) == nil {
			t.Errorf("the URL %q passed", bad)
		}
	}
}
