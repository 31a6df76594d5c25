package credentials

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const (
	keyClientCertificate = "tlsClientCertData"
	keyClientKey         = "tlsClientCertKey"
	keyGoogleAccount     = "gcpServiceAccountKey"

	gitHubAPI = "https://api.github.com"
)

// A GitLogin is what the updater presents to a git server. At most one of Password, SSHKey and AppKey is set.
// The zero GitLogin is anonymous.
type GitLogin struct {
	Username, Password string
	SSHKey             string
	App                GitHubApp
	AppKey             string

	ClientCertificate, ClientKey string
}

// API returns the address at which the App logs in.
func (a GitHubApp) API() string {
	return cmp.Or(strings.TrimSuffix(a.EnterpriseBaseURL, "/"), gitHubAPI)
}

// SecretLogin returns the login that a "secret:" reference gives. The Secret must have passed CheckSecret.
// It fails if the provider must not present that login to the repository's host.
func (p Push) SecretLogin(secret object.Object) (GitLogin, error) {
	data := dataOf(secret)
	method := p.secretMethod(data)
	login := loginOf(data, method)
	if method != ByApp {
		login.ClientCertificate, login.ClientKey = "", ""
	}
	return login, p.checkHost(secret, login)
}

// RepoCredsLogin returns the login that Argo CD's Secrets hold for the repository, which may be anonymous, and its Secret.
// It fails if the provider cannot use that login, or must not present it to the repository's host.
func (p Push) RepoCredsLogin(secrets []object.Object) (GitLogin, object.Ref, error) {
	secret := p.argoCDSecret(secrets)
	data := dataOf(secret)
	method, found := repoCredsMethod(data)
	if !found && data[keyGoogleAccount] != "" {
		return GitLogin{}, secret.Ref(), fmt.Errorf("the Secret %s holds a Google service account, which the provider "+
			"does not log in with", secret.Ref())
	}
	if !found {
		return GitLogin{}, secret.Ref(), nil
	}
	login := loginOf(data, method)
	return login, secret.Ref(), p.checkHost(secret, login)
}

// Insecure reports whether Argo CD's Secret for the repository turns the verification of its server off.
func (p Push) Insecure(secrets []object.Object) bool {
	repository, _ := p.argoCDSecrets(secrets)
	return SaysInsecure(repository)
}

// SaysInsecure reports whether a Secret has insecure set to true.
func SaysInsecure(secret object.Object) bool {
	insecure, _ := strconv.ParseBool(dataOf(secret)[keyInsecure])
	return insecure
}

func loginOf(data map[string]string, method GitMethod) GitLogin {
	login := GitLogin{ClientCertificate: data[keyClientCertificate], ClientKey: data[keyClientKey]}
	switch method {
	case ByPassword:
		// Git asks the updater for each, and reads one line of the answer.
		login.Username, login.Password = firstLine(data[keyUsername]), firstLine(data[keyPassword])
	case BySSH:
		login.SSHKey = data[keySSH]
	case ByApp:
		login.AppKey, login.App.EnterpriseBaseURL = data[keyAppKey], data[keyEnterpriseURL]
		login.App.ID, _ = strconv.ParseInt(data[keyAppID], 10, 64)
		login.App.InstallationID, _ = strconv.ParseInt(data[keyInstallationID], 10, 64)
	}
	return login
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.TrimSuffix(line, "\r")
}

// checkHost fails if a Secret shows that it belongs to another host than the repository's. Otherwise whoever
// can write an Application could have the provider send a token to a server of theirs. An SSH key is never sent.
func (p Push) checkHost(secret object.Object, login GitLogin) error {
	host, owner := GitHostname(p.URL), GitHostname(dataOf(secret)[keyURL])
	if login.AppKey != "" {
		owner = strings.TrimPrefix(GitHostname(login.App.API()), "api.")
	}
	if login.SSHKey != "" || owner == "" || owner == host {
		return nil
	}
	return fmt.Errorf("the login in the Secret %s is for %s, so the provider does not send it to %s",
		secret.Ref(), owner, host)
}
