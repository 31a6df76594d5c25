package audit

import (
	"fmt"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// getsFallbackLogin reports whether a registry whose login is a script would be sent a fallback login. It makes no request.
func getsFallbackLogin(t *testing.T, logins FallbackLogins, apiURL string) bool {
	t.Helper()
	conf := registriesconf.Config{{Prefix: "registry.example.com", APIURL: apiURL, Credentials: "ext:/scripts/login.sh"}}
	r, err := routeOf(updater.Tracked{Reference: updater.ParseReference(registryImage)}, conf, updater.Latest)
	testenv.Must(t, err)
	collector := offline(Settings{FallbackLogins: logins}).Collector
	return collector.withFallbackLogin(t.Context(), r).login.Password != ""
}

func TestAFallbackLoginGoesToItsHostInAnySpellingAndToNoOther(t *testing.T) {
	for _, tc := range []struct {
		registry, apiURL string
		want             bool
	}{
		{"registry.example.com", "https://Registry.Example.com/", true},
		{"registry.example.com", "https://registry.example.com:443/proxy", true},
		{"registry.example.com", "http://registry.example.com:80", true},
		{"registry.example.com", "https://registry.example.com.:443", true},
		{"registry.example.com", "https://bot:secret@registry.example.com", true},
		{"https://registry.example.com:443/acme", "https://registry.example.com", true},
		{"docker.io", "https://registry-1.docker.io", true},

		{"registry.example.com", "https://registry.example.com:5000", false},
		{"registry.example.com", "https://other.example.com", false},
		{"registry.example.com", "https://registry.example.com@other.example.com", false},
		{"registry.example.com", "https://other.example.com/@registry.example.com", false},
		{"registry.example.com", "https://other.example.com#@registry.example.com", false},
	} {
		logins := map[string]credentials.Login{LoginHost(tc.registry): {Username: "ci", Password: "right"}}
		got := getsFallbackLogin(t, FallbackLogins{Logins: logins}, tc.apiURL)
		if got != tc.want {
			t.Errorf("the login for %s goes to %s: got %v, want %v", tc.registry, tc.apiURL, got, tc.want)
		}
	}
}

func TestADockerLoginIsFoundWithOrWithoutTheDefaultPort(t *testing.T) {
	for _, key := range []string{"registry.example.com", "registry.example.com:443"} {
		dir := t.TempDir()
		t.Setenv("DOCKER_CONFIG", dir)
		testenv.WriteFile(t, dir, "config.json", fmt.Sprintf(`{"auths":{%q:{"username":"ci","password":"right"}}}`, key))
		if !getsFallbackLogin(t, FallbackLogins{UseDockerConfig: true}, "https://registry.example.com:443") {
			t.Errorf("the login under %s is not found", key)
		}
	}
}
