package credentials

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
)

const (
	httpsURL = "https://git.example.com/acme/deploy.git"
	sshURL   = "git@git.example.com:acme/deploy.git"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestKeys(t *testing.T) {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	key := string(pem.EncodeToMemory(must(ssh.MarshalPrivateKey(private, ""))))
	for _, saved := range []string{
		key, strings.TrimSpace(key), strings.ReplaceAll(key, "\n", "\r\n"), registriesconf.ByteOrderMark + key, "\n  " + strings.ReplaceAll(key, "\n", "\n  "),
	} {
		if err := CheckSSHKey(saved); err != nil || BySSH.Clean(saved) != key {
			t.Errorf("%q gave %q, %v", saved, BySSH.Clean(saved), err)
		}
	}
	for text, want := range map[string]string{
		string(pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("x"))))): "passphrase",
		string(pem.EncodeToMemory(&pem.Block{Type: "ENCRYPTED PRIVATE KEY"})):                           "passphrase",
		string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(private.Public())))):                      "a public key",
		strings.ReplaceAll(key, "\n", `\n`):                                                             "line breaks",
		"PuTTY-User-Key-File-3: ssh-rsa":                                                                "puttygen",
		"~/.ssh/id_ed25519":                                                                             "not its path",
		key[:100]:                                                                                       "not a private key",
	} {
		wantError(t, CheckSSHKey(text), want)
	}
	appKey := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048)))})
	wantError(t, CheckAppKey(string(appKey)), "")
	wantError(t, CheckAppKey(key), "not an RSA key")
}

func TestGitWritesTheDifference(t *testing.T) {
	secret := secretWith("proxy", "http://proxy")
	var base Git
	for _, step := range []struct {
		git   Git
		label string
		data  map[string]string
	}{
		{
			Git{Method: ByPassword, Username: "bot", Secret: password, Repository: &Repository{URL: httpsURL, Project: "team", Insecure: true}}, "repository",
			map[string]string{"username": "bot", "password": password, "url": httpsURL, "type": "git", "project": "team", "insecure": "true"},
		},
		{
			Git{Method: ByPassword, Username: "other", Repository: &Repository{URL: httpsURL, MatchPrefix: true}}, "repo-creds",
			map[string]string{"username": "other", "password": password, "url": httpsURL, "type": "git"},
		},
		{
			Git{Method: ByApp, Secret: "key\r\n", App: GitHubApp{ID: 1, InstallationID: 2}}, "",
			map[string]string{"githubAppID": "1", "githubAppInstallationID": "2", "githubAppPrivateKey": "key\n"},
		},
		{Git{Method: BySSH, Secret: "key"}, "", map[string]string{"sshPrivateKey": "key\n"}},
	} {
		step.data["proxy"] = "http://proxy"
		err := step.git.Write(secret, base)
		if diff := cmp.Diff(step.data, dataOf(secret)); diff != "" || err != nil || secretType(secret) != step.label {
			t.Fatalf("%v, label %q\n%s", err, secretType(secret), diff)
		}
		method, _ := DiscoverGit(secret)
		read, complete := ReadGit(secret, method)
		base = step.git
		read.Secret = base.Secret
		if diff := cmp.Diff(base, read); diff != "" || !complete {
			t.Errorf("complete: %v\n%s", complete, diff)
		}
	}
	if err := (Git{Method: ByPassword, Username: "bot"}).Write(secret, base); !errors.Is(err, ErrNoSecret) {
		t.Errorf("with no password to keep: %v", err)
	}
}

func TestGitMendsANewlineAndHidesALoginInTheURL(t *testing.T) {
	secret := argoCDSecret(typeRepository, keyURL, "https://me:hunter2@git.example.com/a", keyAppID, "1\n", keyInstallationID, "2", keyAppKey, "key\n")
	g, complete := ReadGit(secret, ByApp)
	if complete || g.Repository.URL != "https://git.example.com/a" {
		t.Errorf("read %s, complete: %v", g.Repository.URL, complete)
	}
	if err := g.Write(secret, g); err != nil || dataOf(secret)[keyAppID] != "1" || !strings.Contains(dataOf(secret)[keyURL], "hunter2") {
		t.Errorf("wrote %q, %v", dataOf(secret), err)
	}
}

func TestCheckSecret(t *testing.T) {
	login, key := secretWith(keyUsername, "me", keyPassword, "hunter2"), secretWith(keySSH, "hunter2")
	for name, tc := range map[string]struct {
		push   Push
		secret object.Object
		code   finding.Code
		text   string
	}{
		"a token":             {Push{URL: httpsURL, PullRequest: true}, login, "", ""},
		"a key":               {Push{URL: "ssh://git@git.example.com:2222/a"}, key, "", ""},
		"plain HTTP":          {Push{URL: "http://me:hunter2@git.example.com/a"}, login, finding.GitURLUnsupported, `"http://git.example.com/a"`},
		"SSH without a user":  {Push{URL: "ssh://git.example.com/a"}, key, finding.GitURLUnsupported, ""},
		"no Secret":           {Push{URL: sshURL}, nil, finding.SecretUnreadable, "does not exist"},
		"a token for SSH":     {Push{URL: sshURL}, login, finding.GitCredentialsMissing, "Add sshPrivateKey"},
		"a key for HTTPS":     {Push{URL: httpsURL}, key, finding.GitCredentialsMissing, "Add username"},
		"half an App":         {Push{URL: httpsURL}, secretWith(keyAppID, "1", keyUsername, "me", keyPassword, "x"), finding.GitCredentialsMissing, "Add githubAppInstallationID"},
		"an id and a newline": {Push{URL: httpsURL}, secretWith(keyAppID, "1\n"), finding.SecretShapeInvalid, "bare number"},
		"a pull request":      {Push{URL: sshURL, PullRequest: true}, key, finding.PullRequestNeedsToken, ""},
	} {
		t.Run(name, func(t *testing.T) { wantFault(t, tc.push.CheckSecret(ref, tc.secret), tc.code, tc.text) })
	}
}

func argoCDSecret(kind string, data ...string) object.Object {
	secret := secretWith(data...)
	secret.MergeMetadata(object.Metadata{}, object.Metadata{Labels: map[string]string{SecretTypeLabel: kind}})
	return secret
}

func TestCheckRepoCreds(t *testing.T) {
	public := argoCDSecret(typeRepository, keyURL, httpsURL)
	template := argoCDSecret(typeTemplate, keyURL, "https://git.example.com", keyPassword, "x")
	for name, tc := range map[string]struct {
		push    Push
		secrets []object.Object
		code    finding.Code
	}{
		"none":                     {Push{URL: httpsURL}, nil, finding.GitCredentialsMissing},
		"a public repository":      {Push{URL: httpsURL}, []object.Object{public}, finding.GitCredentialsMissing},
		"a template behind it":     {Push{URL: httpsURL}, []object.Object{public, template}, ""},
		"another spelling":         {Push{URL: sshURL}, []object.Object{argoCDSecret(typeRepository, keyURL, "ssh://git@Git.example.com/acme/deploy", keySSH, "x")}, ""},
		"the project's":            {Push{URL: httpsURL, Project: "a"}, []object.Object{argoCDSecret(typeRepository, keyURL, httpsURL, keyProject, "a", keyPassword, "x"), public}, ""},
		"another project's":        {Push{URL: httpsURL, Project: "b"}, []object.Object{argoCDSecret(typeRepository, keyURL, httpsURL, keyProject, "a", keyPassword, "x")}, finding.GitCredentialsMissing},
		"the longer, half an App":  {Push{URL: httpsURL}, []object.Object{argoCDSecret(typeTemplate, keyURL, "https://git.example.com/acme", keyAppKey, "x"), template}, finding.GitCredentialsMissing},
		"a pull request, with SSH": {Push{URL: sshURL, PullRequest: true}, []object.Object{argoCDSecret(typeTemplate, keyURL, "git@git.example.com:acme", keySSH, "x")}, finding.PullRequestNeedsToken},
	} {
		t.Run(name, func(t *testing.T) { wantFault(t, tc.push.CheckRepoCreds(tc.secrets), tc.code, "") })
	}
}

func TestGitMendsALostUsername(t *testing.T) {
	secret, g := secretWith(keyPassword, password), Git{Method: ByPassword, Username: "bot"}
	if _, complete := ReadGit(secret, ByPassword); complete {
		t.Error("it is complete without a username")
	}
	if err := g.Write(secret, g); err != nil || dataOf(secret)[keyUsername] != "bot" {
		t.Errorf("wrote %q, %v", dataOf(secret), err)
	}
}
