package credentials

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The keys that the updater and Argo CD share.
const (
	keyUsername       = "username"
	keyPassword       = "password"
	keySSH            = "sshPrivateKey"
	keyAppID          = "githubAppID"
	keyInstallationID = "githubAppInstallationID"
	keyAppKey         = "githubAppPrivateKey"
	keyEnterpriseURL  = "githubAppEnterpriseBaseUrl"
	keyURL            = "url"
	keyType           = "type"
	keyProject        = "project"
	keyInsecure       = "insecure"
)

// A GitMethod is a way to log in to a git server. Its value is the key that holds its secret.
type GitMethod string

// The methods that the updater has.
const (
	ByPassword GitMethod = keyPassword
	BySSH      GitMethod = keySSH
	ByApp      GitMethod = keyAppKey
)

// Clean returns a password or key as it is stored.
func (m GitMethod) Clean(secret string) string {
	if m == ByPassword {
		return secret
	}
	return CleanPEM(secret)
}

// A Git is the content of a write-back Secret.
type Git struct {
	Method GitMethod
	// Secret is the method's password or private key.
	Secret   string
	Username string
	App      GitHubApp
	// Repository is set if Argo CD uses the Secret too.
	Repository *Repository
}

// A GitHubApp identifies one installation of an App.
type GitHubApp struct {
	ID, InstallationID int64
	EnterpriseBaseURL  string
}

// A Repository is what Argo CD uses a Secret for: one URL, or all that start with it.
type Repository struct {
	URL, Project          string
	MatchPrefix, Insecure bool
}

// settings returns the keys that are not secret. An empty value is a key that must be absent.
func (g Git) settings() map[string]string {
	data := map[string]string{}
	switch g.Method {
	case ByPassword:
		data[keyUsername] = g.Username
	case ByApp:
		data[keyAppID] = strconv.FormatInt(g.App.ID, 10)
		data[keyInstallationID] = strconv.FormatInt(g.App.InstallationID, 10)
		data[keyEnterpriseURL] = g.App.EnterpriseBaseURL
	}
	if r := g.Repository; r != nil {
		data[keyURL], data[keyProject], data[keyType], data[keyInsecure] = r.URL, r.Project, "git", ""
		if r.Insecure {
			data[keyInsecure] = "true"
		}
	}
	for key, value := range data {
		data[key] = strings.TrimSpace(value)
	}
	return data
}

func (g Git) labels() map[string]string {
	switch {
	case g.Repository == nil:
		return nil
	case g.Repository.MatchPrefix:
		return map[string]string{SecretTypeLabel: typeTemplate}
	}
	return map[string]string{SecretTypeLabel: typeRepository}
}

// Write applies the difference between base, which is what was last written or zero, and g.
// An empty Secret keeps the live one, or fails with ErrNoSecret.
func (g Git) Write(secret object.Object, base Git) error {
	live := dataOf(secret)
	value := cmp.Or(g.Method.Clean(g.Secret), live[string(g.Method)])
	if value == "" {
		return ErrNoSecret
	}
	setData(secret, string(base.Method), "")
	setData(secret, string(g.Method), value)

	had, want := base.settings(), g.settings()
	for key := range had {
		if _, wanted := want[key]; !wanted {
			setData(secret, key, "")
		}
	}
	for key, value := range want {
		// What made the Secret incomplete is mended too: space around a value, or a lost username.
		damaged := strings.TrimSpace(live[key]) == value || key == keyUsername && strings.TrimSpace(live[key]) == ""
		if before, was := had[key]; !was || before != value || damaged {
			setData(secret, key, value)
		}
	}
	secret.MergeMetadata(object.Metadata{Labels: base.labels()}, object.Metadata{Labels: g.labels()})
	return nil
}

// RemoveIfShared removes this method's login if the Secret has one by another method too, and reports whether it has.
// Otherwise it changes nothing, and the whole Secret can go.
func (m GitMethod) RemoveIfShared(secret object.Object) bool {
	data := dataOf(secret)
	shared := slices.ContainsFunc([]GitMethod{ByPassword, BySSH, ByApp}, func(other GitMethod) bool {
		return other != m && data[string(other)] != ""
	})
	if shared {
		setData(secret, string(m), "")
		for key := range (Git{Method: m}).settings() {
			setData(secret, key, "")
		}
	}
	return shared
}

// ReadGit returns what a Secret holds for a method. It is complete if the updater finds all that the method needs.
func ReadGit(secret object.Object, method GitMethod) (g Git, complete bool) {
	data := dataOf(secret)
	g = Git{Method: method, Secret: data[string(method)]}
	complete = g.Secret != ""
	switch method {
	case ByPassword:
		g.Username = strings.TrimSpace(data[keyUsername])
		complete = complete && g.Username != "" && g.Username == data[keyUsername]
	case ByApp:
		g.App.ID, _ = strconv.ParseInt(strings.TrimSpace(data[keyAppID]), 10, 64)
		g.App.InstallationID, _ = strconv.ParseInt(strings.TrimSpace(data[keyInstallationID]), 10, 64)
		g.App.EnterpriseBaseURL = strings.TrimSpace(data[keyEnterpriseURL])
		complete = complete && isNumber(data[keyAppID]) && isNumber(data[keyInstallationID])
	}
	if kind := secretType(secret); kind == typeRepository || kind == typeTemplate {
		g.Repository = &Repository{URL: storableURL(strings.TrimSpace(data[keyURL])), MatchPrefix: kind == typeTemplate}
		if kind == typeRepository {
			g.Repository.Project = strings.TrimSpace(data[keyProject])
			g.Repository.Insecure = SaysInsecure(secret)
		}
	}
	return g, complete
}

func isNumber(text string) bool {
	_, err := strconv.ParseInt(text, 10, 64)
	return err == nil
}

// DiscoverGit tells which method a Secret is for; of several, the one that the updater prefers for its URL.
func DiscoverGit(secret object.Object) (GitMethod, bool) {
	data := dataOf(secret)
	switch {
	case data[keySSH] != "" && IsSSH(data[keyURL]):
		return BySSH, true
	case data[keyAppID] != "":
		return ByApp, true
	case data[keyPassword] != "":
		return ByPassword, true
	}
	return BySSH, data[keySSH] != ""
}
