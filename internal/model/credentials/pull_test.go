package credentials

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const password = `p:a$s"w\o'rd<é€>`

var ref = object.Ref{Namespace: "argocd", Name: "login"}

// secretWith makes a Secret from keys and values, in turn.
func secretWith(data ...string) object.Object {
	secret := object.New("v1", "Secret", ref)
	for kv := range slices.Chunk(data, 2) {
		setData(secret, kv[0], kv[1])
	}
	return secret
}

func pullSecret(keys ...string) object.Object {
	var entries []string
	for _, key := range keys {
		entries = append(entries, `"`+key+`":{"auth":"`+encode("me:for "+key)+`"}`)
	}
	return secretWith(dockerConfigKey, `{"auths":{`+strings.Join(entries, ",")+`}}`)
}

func authKeys(secret object.Object) []string {
	return slices.Sorted(maps.Keys(dockerConfig(secret).Child("auths")))
}

func wantFault(t *testing.T, err error, code finding.Code, text string) {
	t.Helper()
	var f *finding.Finding
	if code == "" && err == nil || errors.As(err, &f) && f.Code == code && strings.Contains(f.Message, text) && !strings.Contains(f.Message, "hunter2") {
		return
	}
	t.Errorf("got %#v, want the code %q and %q", err, code, text)
}

func TestPullServesTheUpdaterAndTheKubelet(t *testing.T) {
	hub := []string{"docker.io", "https://index.docker.io/v1/", "registry-1.docker.io"}
	for name, tc := range map[string]struct {
		pull   Pull
		apiURL string
		keys   []string
	}{
		"as typed":          {Pull{Registry: " HTTPS://Harbor.Example.com/ "}, "https://harbor.example.com", []string{"harbor.example.com"}},
		"a port":            {Pull{Registry: "localhost:5000"}, "http://localhost:5000/", []string{"localhost:5000"}},
		"Docker Hub":        {Pull{Registry: "docker.io"}, "https://registry-1.docker.io", hub},
		"its docker login":  {Pull{Registry: "https://index.docker.io/v1/"}, "https://registry-1.docker.io", hub},
		"another API":       {Pull{Registry: "z.io", APIURL: "http://r.svc:5000"}, "https://r.svc:5000", []string{"http://r.svc:5000", "r.svc:5000", "z.io"}},
		"an API under path": {Pull{Registry: "a.io", APIURL: "https://a.io/Docker"}, "https://a.io/Docker", []string{"a.io", "a.io/Docker", "https://a.io/Docker"}},
	} {
		t.Run(name, func(t *testing.T) {
			secret, want := secretWith(), Login{"robot$ci", password}
			tc.pull.Login = want
			if err := tc.pull.Write(secret, Pull{}); err != nil || !slices.Equal(authKeys(secret), tc.keys) {
				t.Fatalf("wrote %q, %v", authKeys(secret), err)
			}
			got, err := ReadLogin(updater.Credential{Kind: updater.FromPullSecret, Key: dockerConfigKey}, secret, tc.apiURL)
			if got != want || err != nil {
				t.Errorf("the updater reads %q, %v", got, err)
			}
			found, _ := DiscoverPull(secret)
			if got, complete := found.Read(secret); found != (Pull{Registry: Host(tc.pull.Registry), APIURL: tc.pull.APIURL}) || got != want || !complete {
				t.Errorf("an import finds %+v, complete: %v", found, complete)
			}
		})
	}
}

func TestPullChangesOnlyItsOwn(t *testing.T) {
	for name, tc := range map[string]struct {
		live       []string
		base, want string
		keys       []string
		password   string
	}{
		"a move takes the password along": {[]string{"a.io", "other.io"}, "a.io", "b.io", []string{"b.io", "other.io"}, "for a.io"},
		"a held registry is taken over":   {[]string{"a.io", "b.io"}, "a.io", "b.io", []string{"a.io", "b.io"}, "for b.io"},
		"a working spelling stays":        {[]string{"http://a.io"}, "a.io", "a.io", []string{"http://a.io"}, "for http://a.io"},
		"kubectl's Docker Hub is mended":  {dockerHubKeys[1:2], "docker.io", "docker.io", dockerHubKeys, "for " + dockerHubKeys[1]},
	} {
		t.Run(name, func(t *testing.T) {
			secret, want := pullSecret(tc.live...), Pull{Registry: tc.want, Login: Login{Username: "me"}}
			err := want.Write(secret, Pull{Registry: tc.base})
			if login, complete := want.Read(secret); err != nil || !complete || login.Password != tc.password || !slices.Equal(authKeys(secret), tc.keys) {
				t.Errorf("got %q in %q, complete: %v, %v", login, authKeys(secret), complete, err)
			}
		})
	}
	if err := (Pull{Registry: "a.io"}).Write(pullSecret("other.io"), Pull{Registry: "a.io"}); !errors.Is(err, ErrNoSecret) {
		t.Errorf("with no password to keep: %v", err)
	}
}

func TestReadLogin(t *testing.T) {
	for name, tc := range map[string]struct {
		reference string
		secret    object.Object
		code      finding.Code
		text      string
	}{
		"a plain key":       {"secret:argocd/login#k", secretWith("k", "me:hunter2:x"), "", ""},
		"a JSON key file":   {"secret:argocd/login#k", secretWith("k", "_json_key:{\n\"a\": 1}\n"), "", ""},
		"no Secret":         {"secret:argocd/login#k", nil, finding.SecretUnreadable, "argocd/login does not exist"},
		"no key":            {"secret:argocd/login#k", pullSecret("a.io"), finding.SecretUnreadable, `write "pullsecret:argocd/login"`},
		"no pull Secret":    {"pullsecret:argocd/login", secretWith("k", "hunter2"), finding.SecretUnreadable, `Its keys are ["k"]`},
		"no colon":          {"secret:argocd/login#k", secretWith("k", "hunter2"), finding.SecretShapeInvalid, "no colon"},
		"a newline":         {"secret:argocd/login#k", secretWith("k", "me:hunter2\n"), finding.SecretShapeInvalid, "ends in a newline"},
		"the wrong keyword": {"secret:argocd/login#.dockerconfigjson", pullSecret("a.io"), finding.SecretShapeInvalid, `Write "pullsecret:argocd/login"`},
		"no JSON":           {"pullsecret:argocd/login", secretWith(dockerConfigKey, "hunter2"), finding.SecretShapeInvalid, "is not JSON"},
		"no auth":           {"pullsecret:argocd/login", secretWith(dockerConfigKey, `{"auths":{"a.io":{"password":"hunter2"}}}`), finding.SecretShapeInvalid, `"auth" field`},
		"another host":      {"pullsecret:argocd/login", pullSecret("b.io"), finding.PullsecretHostMismatch, `starts with "a.io"`},
		"another scheme":    {"pullsecret:argocd/login", pullSecret("http://a.io"), finding.PullsecretHostMismatch, `starts with "a.io"`},
		"a longer key":      {"pullsecret:argocd/login", pullSecret("https://a.io/v1/"), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			reference, err := updater.ParseCredential(tc.reference)
			if err == nil {
				_, err = ReadLogin(reference, tc.secret, "https://a.io")
			}
			wantFault(t, err, tc.code, tc.text)
		})
	}
}

func TestCheckPassword(t *testing.T) {
	for text, want := range map[string]string{
		password: "", " spaces ": "", "{\n\"type\": \"service_account\"\n}\n": "",
		"": "is empty", "token\n": "ends in a newline", "token\r\n": "ends in a newline", "a\nb": "holds a newline", registriesconf.ByteOrderMark + "token": "byte-order mark",
	} {
		wantError(t, CheckPassword(text), want)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestASecretIsFoundInEveryForm(t *testing.T) {
	secret := secretWith(keySSH, "-----BEGIN\nfirst-line-of-key\nsecond-line-of-key\n", keyURL, "https://git.example.com")
	if err := (Pull{Registry: "registry.example.com", Login: Login{"me", password}}).Write(secret, Pull{}); err != nil {
		t.Fatal(err)
	}
	for _, form := range []string{
		password, encode(password), encode("me:" + password), "second-line-of-key",
		secret.Child("data").GetString(dockerConfigKey), dataOf(secret)[dockerConfigKey],
		`p:a$s\"w\\o'rd<é€>`, `p:a$s\"w\\o'rd\u003cé€\u003e`,
	} {
		if !Reveals(secret, "a copy: "+form) {
			t.Errorf("%s is not found", form)
		}
	}
	if text := "the password of me for https://git.example.com and registry.example.com"; Reveals(secret, text) {
		t.Errorf("a secret is found in %q", text)
	}
}

func TestRemovingALoginLeavesTheOthers(t *testing.T) {
	for name, tc := range map[string]struct {
		pull       Pull
		keys, left []string
	}{
		"another registry": {Pull{Registry: "b.test"}, []string{"a.test", "b.test", "https://b.test/"}, []string{"a.test"}},
		"another port":     {Pull{Registry: "b.test"}, []string{"b.test", "b.test:5000"}, []string{"b.test:5000"}},
		"an api_url":       {Pull{Registry: "b.test", APIURL: "https://api.test"}, []string{"api.test", "b.test"}, nil},
		"Docker Hub":       {Pull{Registry: "docker.io"}, dockerHubKeys, nil},
	} {
		secret := pullSecret(tc.keys...)
		shared := tc.pull.RemoveIfShared(secret)
		if shared != (tc.left != nil) || shared && !slices.Equal(authKeys(secret), tc.left) {
			t.Errorf("%s: shared is %v with %q left, want %q", name, shared, authKeys(secret), tc.left)
		}
	}

	secret := secretWith(keyUsername, "bot", keyPassword, "token", keySSH, "key")
	if !ByPassword.RemoveIfShared(secret) || !maps.Equal(dataOf(secret), map[string]string{keySSH: "key"}) {
		t.Errorf("removing the password left %q, want only the key", dataOf(secret))
	}
	if BySSH.RemoveIfShared(secret) {
		t.Error("the last login counts as shared")
	}
}

func TestDamagedPEMIsMended(t *testing.T) {
	const plain = "-----BEGIN KEY-----\nYWJj\nZGVm\n-----END KEY-----\n"
	const withHeaders = "-----BEGIN KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: a\n\nYWJj\n-----END KEY-----\n"
	for _, want := range []string{plain, plain + plain, withHeaders} {
		for _, lineEnd := range []string{"\n", "\n\n", "\r\n\r\n", "\r\r\n", "\n    ", " \n\t\n"} {
			if got := CleanPEM("\ufeff" + strings.ReplaceAll(want, "\n", lineEnd)); got != want {
				t.Errorf("with the line end %q, got %q, want %q", lineEnd, got, want)
			}
		}
	}
}
