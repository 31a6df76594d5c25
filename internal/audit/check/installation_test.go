package check

import (
	"encoding/base64"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// installed gives the facts a running updater with a registries.conf, as changed by edit.
func installed(conf string, edit func(*Facts, *Installation)) func(*Facts) {
	return func(f *Facts) {
		i := &Installation{Namespace: "argocd", Started: noon, RegistriesRead: true, Scope: &updater.Scope{}, Deployment: &updater.Deployment{
			Ref: object.Ref{Namespace: "argocd", Name: "updater"}, Replicas: 1, ReadyReplicas: 1, ConfigMap: "config",
		}}
		i.Registries, i.RegistriesFault = registriesconf.Parse(conf, f.Version)
		if f.Installation = i; edit != nil {
			edit(f, i)
		}
	}
}

func installedWith(edit func(*Installation)) scene {
	return scene{edit: installed("", func(_ *Facts, i *Installation) { edit(i) })}
}

func scoped(s updater.Scope) scene { return installedWith(func(i *Installation) { i.Scope = &s }) }

func ghcr(more string) string {
	return "registries:\n- {name: GitHub, prefix: ghcr.io, api_url: 'https://ghcr.io', " + more + "}"
}

var installationCases = map[string]ruleCase{
	"no updater": {code: "updater-not-running", says: "updater_namespace",
		fires: scene{edit: func(f *Facts) { f.Installation = &Installation{Namespace: "argocd", Missing: true} }}, miss: scene{list: none}},
	"no ready replica": {code: "updater-not-running", says: "no ready Pod",
		fires: installedWith(func(i *Installation) { i.Deployment.ReadyReplicas = 0 }), miss: installedWith(func(i *Installation) { i.Deployment = nil })},
	"no replica": {code: "updater-not-running", says: "scaled to zero",
		fires: installedWith(func(i *Installation) { i.Deployment.Replicas = 0 }), miss: installedWith(func(*Installation) {})},

	"another namespace is watched": {code: "namespace-not-watched", says: "only in updater",
		fires: scoped(updater.Scope{WatchNamespaces: []string{"updater"}}).with(scene{version: "1.2.0"}), miss: scene{version: "1.1.3"}},
	"another namespace in 0.x": {code: "namespace-not-watched", says: "--application-namespace=apps",
		fires: scoped(updater.Scope{ApplicationNamespace: "apps"}), miss: scene{metadata: "namespace: apps"}},
	"other names": {code: "namespace-not-watched", says: "--match-application-name=web-*",
		fires: scoped(updater.Scope{NamePatterns: []string{"web-*"}}), miss: scoped(updater.Scope{NamePatterns: []string{"web-*", "a*"}})},
	"other labels": {code: "namespace-not-watched", says: "team=shop",
		fires: scoped(updater.Scope{LabelSelector: "team=shop"}), miss: scene{metadata: "labels: {team: shop}"}},

	"an unknown key in registries.conf": {code: "registries-conf-invalid", says: "credential",
		fires: scene{edit: installed(ghcr("credential: x"), nil)}, miss: scene{edit: installed(ghcr("limit: 5"), nil)}},
	"a change after the start": {code: "registries-conf-not-loaded", says: "rollout restart deployment/updater",
		fires: installedWith(func(i *Installation) { i.RegistriesChanged = noon.Add(time.Minute) }),
		miss:  installedWith(func(i *Installation) { i.RegistriesChanged = noon.Add(time.Second) })},
	"a prefix with a scheme": {code: "registry-prefix-mismatch", says: "scheme",
		fires: scene{edit: installed("registries:\n- {name: GitHub, prefix: 'https://ghcr.io', api_url: 'https://ghcr.io'}", nil)}, miss: scene{list: "quay.io/acme/api"}},
	"Docker Hub with no library": {code: "docker-hub-entry-incomplete", says: "library",
		fires: scene{list: "nginx", edit: installed("registries:\n- {name: Hub, prefix: docker.io, api_url: 'https://registry-1.docker.io', default: true}", nil)},
		miss:  scene{list: "acme/api"}},
	"a sort mode under newest-build": {code: "tagsortmode-disables-metadata", says: "GitHub",
		fires: scene{list: image, keys: "update-strategy: newest-build", edit: installed(ghcr("tagsortmode: latest-last"), nil)}, miss: scene{keys: "update-strategy: semver"}},
}

// secretOf returns a Secret with the given keys and values, last written at a time.
func secretOf(written time.Time, pairs ...string) object.Object {
	o := object.New("v1", "Secret", object.Ref{Namespace: "argocd", Name: "login"})
	for i := 0; i < len(pairs); i += 2 {
		o.Ensure("data").SetString(pairs[i], base64.StdEncoding.EncodeToString([]byte(pairs[i+1])))
	}
	o.Child("metadata").SetChildren("managedFields", []object.Object{{"time": written.Format(time.RFC3339), "fieldsV1": map[string]any{"f:data": map[string]any{}}}})
	return o
}

// holding makes every Secret that the facts want the given one.
func holding(conf string, secret object.Object) func(*Facts) {
	return installed(conf, func(f *Facts, _ *Installation) {
		f.Secrets = map[object.Ref]object.Object{}
		for _, ref := range f.WantedSecrets() {
			f.Secrets[ref] = secret
		}
	})
}

func dockerConfig(host string) object.Object {
	return secretOf(noon, ".dockerconfigjson", `{"auths": {"`+host+`": {"auth": "Ym90OnNlY3JldA=="}}}`)
}

func repoCreds(url string) func(*Facts) {
	return func(f *Facts) {
		if secret := secretOf(noon, "url", url, "username", "bot", "password", "secret"); f.WantsRepoCreds() {
			secret.Child("metadata").SetStringMap("labels", map[string]string{"argocd.argoproj.io/secret-type": "repo-creds"})
			f.RepoCreds = []object.Object{secret}
		}
	}
}

const (
	pullSecret  = "pull-secret: 'pullsecret:argocd/login'"
	plainSecret = "pull-secret: 'secret:argocd/login#creds'"
	gitSecret   = "write-back-method: 'git:secret:argocd/login'"
	sshSource   = "repoURL: 'git@git.example.com:acme/deploy.git'"
)

var credentialCases = map[string]ruleCase{
	"a pull Secret elsewhere": {code: "secret-cross-namespace", says: "argocd/login",
		fires: scene{version: "1.3.0", metadata: "namespace: shop", keys: pullSecret}, miss: scene{version: "1.2.2"}},
	"a git Secret elsewhere": {code: "secret-cross-namespace", says: "commits nothing",
		fires: scene{version: "1.3.0", metadata: "namespace: shop", keys: gitSecret}, miss: scene{keys: "write-back-method: 'git:secret:login'"}},
	"a git Secret with no namespace": {code: "method-invalid", says: `"secret:argocd/login"`,
		fires: scene{keys: "write-back-method: 'git:secret:login'"}, miss: scene{version: "unknown"}},

	"a registry's reference with no key": {code: "credentials-ref-invalid", says: `registry "GitHub"`,
		fires: scene{edit: installed(ghcr("credentials: 'secret:argocd/login'"), nil)}, miss: scene{edit: installed(ghcr("credentials: 'secret:argocd/login#creds'"), nil)}},
	"a missing pull Secret": {code: "secret-unreadable", says: "argocd/login does not exist",
		fires: scene{keys: pullSecret, edit: holding("", nil)}, miss: scene{edit: installed("", nil)}},
	"a registry's missing Secret": {code: "secret-unreadable", says: `registry "GitHub"`,
		fires: scene{edit: holding(ghcr("credentials: 'pullsecret:argocd/login'"), nil)}, miss: scene{version: "1.2.2", keys: "pull-secret: 'env:LOGIN'"}},
	"a registry's missing Secret beside an image's own login": {code: "secret-unreadable", says: "Before 1.2",
		fires: scene{keys: "pull-secret: 'env:LOGIN'", edit: holding(ghcr("credentials: 'pullsecret:argocd/login'"), nil)}, miss: scene{version: "1.2.2"}},
	"a registry's bad reference beside an image's own login": {code: "credentials-ref-invalid", says: `registry "GitHub"`,
		fires: scene{keys: "pull-secret: 'env:LOGIN'", edit: installed(ghcr("credentials: 'secret:argocd/login'"), nil)}, miss: scene{version: "1.2.2"}},
	"a missing git Secret": {code: "secret-unreadable", says: "does not exist",
		fires: scene{keys: gitSecret, edit: holding("", nil)}, miss: scene{edit: holding("", secretOf(noon, "username", "bot", "password", "secret"))}},
	"a Secret outside the updater's role": {code: "secret-unreadable", says: "service account",
		fires: scene{keys: pullSecret, edit: func(f *Facts) {
			holding("", dockerConfig("ghcr.io"))(f)
			f.ForbiddenSecrets = f.WantedSecrets()
		}}, miss: scene{edit: holding("", dockerConfig("ghcr.io"))}},
	"a newline in the password": {code: "secret-shape-invalid", says: "newline",
		fires: scene{keys: plainSecret, edit: holding("", secretOf(noon, "creds", "bot:secret\n"))}, miss: scene{edit: holding("", secretOf(noon, "creds", "bot:secret"))}},
	"secret: for a Docker configuration": {code: "secret-shape-invalid", says: "pullsecret:argocd/login",
		fires: scene{keys: "pull-secret: 'secret:argocd/login#.dockerconfigjson'", edit: holding("", dockerConfig("ghcr.io"))}, miss: scene{keys: pullSecret}},
	"Docker Hub's usual key": {code: "pullsecret-host-mismatch", says: "registry-1.docker.io",
		fires: scene{list: "acme/api", keys: pullSecret, edit: holding("", dockerConfig("https://index.docker.io/v1/"))},
		miss:  scene{edit: holding("", dockerConfig("registry-1.docker.io"))}},

	"plain HTTP with a Secret": {code: "git-url-unsupported", says: "http://",
		fires: scene{keys: gitSecret, source: "repoURL: 'http://git.example.com/deploy.git'"}, miss: scene{keys: inGit}},
	"a password for SSH": {code: "git-credentials-missing", says: "sshPrivateKey",
		fires: scene{keys: gitSecret, source: sshSource, edit: holding("", secretOf(noon, "username", "bot", "password", "secret"))}, miss: scene{source: helm}},
	"no credentials in Argo CD": {code: "git-credentials-missing", says: "git.example.com",
		fires: scene{keys: inGit, edit: repoCreds("https://github.com/acme")}, miss: scene{edit: repoCreds("https://git.example.com/acme")}},
	"a pull request over SSH": {code: "pull-request-needs-token", says: "pull request",
		fires: scene{list: none, source: sshSource, edit: holding("", secretOf(noon, "sshPrivateKey", "key")),
			updaters: []string{"writeBackConfig: {method: 'git:secret:argocd/login', gitConfig: {pullRequest: {github: {}}}}, " + tracksAPI}},
		miss: scene{updaters: []string{"writeBackConfig: {method: 'git:secret:argocd/login'}, " + tracksAPI}}},

	"a token for ECR that never expires": {code: "registry-credentials-stale", says: "/login.sh",
		fires: scene{list: "1.dkr.ecr.eu-west-1.amazonaws.com/api", edit: installed(ecr+"}", nil)}, miss: scene{edit: installed(ecr+", credsexpire: 10h}", nil)}},
	"a token from Google that never expires": {code: "registry-credentials-stale", says: `credentials_expire = "3m"`,
		fires: scene{list: "gcr.io/acme/api", edit: installed(gcr+"}", nil)}, miss: scene{edit: installed(gcr+", credsexpire: 3m}", nil)}},
	"a rotated Secret": {code: "registry-credentials-stale", says: "13:00",
		fires: scene{edit: holding(ghcr("credentials: 'secret:argocd/login#creds'"), secretOf(noon.Add(time.Hour), "creds", "bot:secret"))},
		miss:  scene{keys: plainSecret}},
}

const ecr = "registries:\n- {name: ECR, prefix: 1.dkr.ecr.eu-west-1.amazonaws.com, api_url: 'https://1.dkr.ecr.eu-west-1.amazonaws.com', credentials: 'ext:/login.sh'"

const gcr = "registries:\n- {name: Google, prefix: gcr.io, api_url: 'https://gcr.io', credentials: 'ext:/login.sh'"
