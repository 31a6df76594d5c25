package credentials

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
)

// PullSecretType is the type that the kubelet demands of a pull Secret.
const PullSecretType = "kubernetes.io/dockerconfigjson"

// ErrNoSecret means that a write was to keep a password or key that the Secret does not hold.
var ErrNoSecret = errors.New("the Secret holds no password or key to keep, and the configuration gives none")

// dockerHubKeys are what the container runtimes, the kubelet and the updater look for.
var dockerHubKeys = []string{registriesconf.DockerHub.Prefix, "https://index.docker.io/v1/", "registry-1.docker.io"}

// Host spells a registry as image names do. Every name of Docker Hub gives "docker.io".
func Host(registry string) string {
	host := strings.TrimSuffix(withoutScheme(registriesconf.CleanURL(registry)), "/v1")
	switch host {
	case "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com", "hub.docker.com":
		return registriesconf.DockerHub.Prefix
	}
	return host
}

func withoutScheme(url string) string {
	_, address := registriesconf.CutScheme(url)
	return address
}

// A Pull is one registry's login within a pull Secret, which may hold others.
type Pull struct {
	// Registry is the host in image names, and APIURL the address that the updater calls, if that differs.
	Registry, APIURL string
	Login
}

// keys lists the entries that are written. An APIURL is written twice: without its scheme,
// which the updater matches under either scheme, and with it, so that an import can tell it from the registry.
func (p Pull) keys() []string {
	keys := []string{Host(p.Registry)}
	if keys[0] == registriesconf.DockerHub.Prefix {
		keys = slices.Clone(dockerHubKeys)
	}
	if api := registriesconf.CleanURL(p.APIURL); api != "" {
		keys = append(keys, withoutScheme(api), api)
	}
	return keys
}

// owns reports whether an entry is for this registry, however it is spelt.
func (p Pull) owns(key string) bool {
	return Host(key) == Host(p.Registry) || p.APIURL != "" && Host(key) == Host(p.APIURL)
}

func (p Pull) owned(auths object.Object) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(auths)), func(key string) bool { return !p.owns(key) })
}

func (p Pull) endpoint() string {
	if p.APIURL == "" && Host(p.Registry) == registriesconf.DockerHub.Prefix {
		return registriesconf.DockerHub.APIURL
	}
	return registriesconf.CleanURL(cmp.Or(p.APIURL, Host(p.Registry)))
}

func dockerConfig(secret object.Object) object.Object {
	if config, _ := object.Parse([]byte(dataOf(secret)[dockerConfigKey])); config != nil {
		return config
	}
	return object.Object{}
}

// entryLogin reads an entry as the kubelet does, which also accepts one without "auth".
func entryLogin(entry object.Object) Login {
	if login, ok := decodeAuth(entry); ok {
		return login
	}
	return Login{entry.GetString("username"), entry.GetString("password")}
}

// Read returns the login that a Secret holds for the registry, if any. It is complete
// if the registry has an entry, the updater finds one, and all spellings agree.
func (p Pull) Read(secret object.Object) (login Login, complete bool) {
	auths := dockerConfig(secret).Child("auths")
	owned := p.owned(auths)
	for _, key := range owned {
		if login.Password == "" {
			login = entryLogin(auths.Child(key))
		}
	}
	found := updaterKeys(auths, p.endpoint())
	if p.APIURL == "" {
		// registries.conf may give the registry either scheme.
		found = append(found, updaterKeys(auths, "http://"+withoutScheme(p.endpoint()))...)
	}
	isRegistry := func(key string) bool { return Host(key) == Host(p.Registry) }
	disagrees := func(key string) bool {
		other, ok := decodeAuth(auths.Child(key))
		return !ok || other != login
	}
	return login, login.Password != "" && slices.ContainsFunc(owned, isRegistry) &&
		slices.ContainsFunc(found, p.owns) && !slices.ContainsFunc(owned, disagrees)
}

// Write stores the login, and keeps the entries of other registries. base is what was last
// written, or zero. An empty password keeps the live one, or fails with ErrNoSecret.
func (p Pull) Write(secret object.Object, base Pull) error {
	live, complete := p.Read(secret)
	previous, _ := base.Read(secret)
	login := Login{strings.TrimSpace(p.Username), cmp.Or(p.Password, live.Password, previous.Password)}
	if login.Password == "" {
		return ErrNoSecret
	}
	config := dockerConfig(secret)
	auths := config.Ensure("auths")
	before := len(auths)
	// If the Secret already has the new registry, the resource takes that login over, and leaves the old one to others.
	// Otherwise the login moves to the new registry.
	takenOver := slices.ContainsFunc(p.owned(auths), func(key string) bool { return !base.owns(key) })
	if !takenOver {
		maps.DeleteFunc(auths, func(key string, _ any) bool { return base.owns(key) && !p.owns(key) })
	}
	if complete && login == live && len(auths) == before {
		return nil
	}
	for _, key := range append(p.owned(auths), p.keys()...) {
		entry := auths.Ensure(key)
		entry.SetString("username", login.Username)
		entry.SetString("password", login.Password)
		entry.SetString("auth", encode(login.Username+":"+login.Password))
	}
	setDockerConfig(secret, config)
	return nil
}

// RemoveIfShared removes the registry's entries if the Secret has logins for other registries too, and reports whether
// it has. Otherwise it changes nothing, and the whole Secret can go.
func (p Pull) RemoveIfShared(secret object.Object) bool {
	config := dockerConfig(secret)
	auths := config.Child("auths")
	before := len(auths)
	maps.DeleteFunc(auths, func(key string, _ any) bool { return p.owns(key) })
	if len(auths) > 0 && len(auths) < before {
		setDockerConfig(secret, config)
	}
	return len(auths) > 0
}

func setDockerConfig(secret, config object.Object) {
	text, _ := json.Marshal(config) // It was read from JSON.
	setData(secret, dockerConfigKey, string(text))
}

// DiscoverPull tells which registry a Secret is for, the first by name if there are several. It leaves the login out.
func DiscoverPull(secret object.Object) (Pull, bool) {
	auths := dockerConfig(secret).Child("auths")
	keys := slices.Sorted(maps.Keys(auths))
	if len(keys) == 0 {
		return Pull{}, false
	}
	for _, key := range keys {
		if key != registriesconf.CleanURL(key) || auths.Child(withoutScheme(key)) == nil {
			continue
		}
		for _, other := range keys {
			if Host(other) != Host(key) && entryLogin(auths.Child(other)) == entryLogin(auths.Child(key)) {
				return Pull{Registry: Host(other), APIURL: key}, true
			}
		}
		return Pull{Registry: Host(key), APIURL: key}, true
	}
	return Pull{Registry: Host(keys[0])}, true
}
