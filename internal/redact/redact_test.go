package redact

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestURLsLoseTheirUserPartAndQuery(t *testing.T) {
	for url, want := range map[string]string{
		"https://bot:PW@git.test/a.git":        "https://git.test/a.git",
		"https://TOKEN@git.test/a":             "https://git.test/a",
		"oci://bot:PW@registry.test/charts":    "oci://registry.test/charts",
		"git+ssh://bot:PW@git.test:22/a":       "git+ssh://git.test:22/a",
		"HTTPS://bot:P/W@git.test/a":           "HTTPS://git.test/a",
		`https://bot:P@W?#"'@git.test/a`:       "https://git.test/a",
		"bot:PW@proxy.test:3128":               "proxy.test:3128",
		"bot:P/W@x@proxy.test":                 "proxy.test",
		"https://git.test/a?token=PW":          "https://git.test/a",
		"oci://bot:PW@r.test/chart@sha256:abc": "oci://r.test/chart@sha256:abc",
		"r.test/api:1.0@sha256:abc":            "r.test/api:1.0@sha256:abc",
		"git@git.test:acme/a.git":              "git@git.test:acme/a.git",
		"ssh://git@git.test:22/a":              "ssh://git@git.test:22/a",
		"https://git.test:8443/a":              "https://git.test:8443/a",
	} {
		if got := URL(url); got != want {
			t.Errorf("URL(%q) = %q, want %q", url, got, want)
		}
		const sentence = `Cannot read %s. Is "%[1]s" right (%[1]s)? Ask ops@acme.test.`
		if got := URLsIn(fmt.Sprintf(sentence, url)); got != fmt.Sprintf(sentence, want) {
			t.Errorf("within a text, %q gives %q", url, got)
		}
	}
}

func TestAURLEndsWithItsJSONString(t *testing.T) {
	const text = `{"server":"https://k8s.test","sources":[{"repoURL":"https://%sgit.test/a"}],"owner":"ops@acme.test"}`
	for _, verb := range []string{"%s", "%q"} {
		with, without := fmt.Sprintf(verb, fmt.Sprintf(text, "bot:PW@")), fmt.Sprintf(verb, fmt.Sprintf(text, ""))
		if got := URLsIn(with); got != without {
			t.Errorf("got %s, want %s", got, without)
		}
	}
}

func TestAKnownURLIsFoundInAnyShape(t *testing.T) {
	for _, url := range []string{"bot:with space@git.test/a", "TOKEN@git.test/a", `bot:with" quote@git.test/a`} {
		if got := URLsIn(fmt.Sprintf("%s, %[1]q", url), url); got != `git.test/a, "git.test/a"` {
			t.Errorf("%q gives %q", url, got)
		}
	}
}

func TestAReplyLosesWhatTheObjectHolds(t *testing.T) {
	app, err := object.Parse([]byte(`{
		"metadata": {"name": "payments", "annotations": {"name": "in-an-annotation"}},
		"spec": {"project": "platform", "aNewField": "in-a-new-field", "sources": [{
			"repoURL": "https://bot:with space@git.test/a", "path": "charts/payments",
			"plugin": {"env": [{"name": "API_TOKEN", "value": "a<b>\"c"}]},
			"helm": {
				"parameters": [{"name": "db.password", "value": "ab,cd"}, {"name": "replicas", "value": "1"}, {"name": "stage", "value": "test"}],
				"values": "db:\n  password: 'swordy'\n  url: postgres://u:hunter2@db\n",
				"valuesObject": {"name": "under-a-public-key", "pin": 902211}
			}}]},
		"status": {"conditions": [{"message": "rendering failed"}], "history": [{"source": {"helm": {"values": "an-earlier-value"}}}]}
	}`))
	if err != nil {
		t.Fatal(err)
	}
	secret := object.Object{"kind": "Secret", "data": map[string]any{"password": base64.StdEncoding.EncodeToString([]byte("in-a-secret"))}}
	redactor := For(app, secret)
	for _, quoted := range []string{
		"in-an-annotation", "in-a-new-field", "with space", `a<b>"c`, `a\u003cb\u003e\"c`, `a<b>\"c`, `a\\u003cb\\u003e\\\"c`,
		`ab\,cd`, "swordy", "hunter2",
		"under-a-public-key", "902211", "an-earlier-value", "in-a-secret", "aW4tYS1zZWNyZXQ=",
	} {
		if got := redactor.Text("denied: " + quoted + "."); got != "denied: (sensitive)." {
			t.Errorf("%q gives %q", quoted, got)
		}
	}
	const public = "rendering failed: payments of platform at charts/payments on 127.0.0.1 needs db.password, API_TOKEN and the latest password"
	if got := redactor.Text(public); got != public {
		t.Errorf("a text with no secret gives %q", got)
	}
}

func TestAnErrorKeepsItsCause(t *testing.T) {
	var redactor Redactor
	redactor.Add("pw")
	err := redactor.Error(fmt.Errorf("%w: pw", errors.ErrUnsupported))
	if !errors.Is(err, errors.ErrUnsupported) || !strings.HasSuffix(err.Error(), Placeholder) || redactor.Error(nil) != nil {
		t.Errorf("got %v", err)
	}
}
