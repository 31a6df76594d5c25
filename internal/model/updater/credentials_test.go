package updater

import (
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

var credentialCases = map[string]Credential{
	"secret:ns/name#login":       {Kind: FromSecret, Secret: object.Ref{Namespace: "ns", Name: "name"}, Key: "login"},
	"PullSecret:ns/name":         {Kind: FromPullSecret, Secret: object.Ref{Namespace: "ns", Name: "name"}, Key: ".dockerconfigjson"},
	"env:LOGIN":                  {Kind: FromEnv, Source: "LOGIN"},
	"https://ghcr.io=env:LOGIN":  {Kind: FromEnv, Source: "LOGIN"},
	"ext:/scripts/ecr.sh":        {Kind: FromScript, Source: "/scripts/ecr.sh"},
	"secret:ns/name":             {},
	"secret:name#login":          {},
	"secret:ns/name#login\n":     {},
	"pullsecret:name":            {},
	"pullsecret:ns/name#key":     {},
	"env:":                       {},
	"env:LOGIN\n":                {},
	"ext:ecr.sh":                 {},
	"ext:/ecr.sh --region=north": {},
	"ext:/a:b":                   {},
	"ns/name":                    {},
}

func TestParseCredential(t *testing.T) {
	for text, want := range credentialCases {
		got, err := ParseCredential(text)
		if got != want || (codeOf(err) == "credentials-ref-invalid") != (want == Credential{}) {
			t.Errorf("ParseCredential(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestParseCredentialDoesNotRepeatALogin(t *testing.T) {
	if _, err := ParseCredential("robot:hunter2"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("err = %v", err)
	}
}

func FuzzParseCredential(f *testing.F) {
	for text := range credentialCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := ParseCredential(text)
		if err != nil {
			expect(t, codeOf(err), "credentials-ref-invalid")
			return
		}
		place := map[CredentialKind]string{FromSecret: c.Secret.String() + "#" + c.Key, FromPullSecret: c.Secret.String(), FromEnv: c.Source, FromScript: c.Source}[c.Kind]
		if place == "" || !strings.HasSuffix(text, ":"+place) {
			t.Errorf("ParseCredential(%q) = %+v, which it does not say", text, c)
		}
	})
}
