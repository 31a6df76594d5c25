package audit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const registryImage = "registry.example.com/acme/api"

func secretHolding(text string) object.Object {
	secret := object.Object{}
	secret.SetStringMap("data", map[string]string{"key": base64.StdEncoding.EncodeToString([]byte(text))})
	return secret
}

// factsBefore returns the facts of a Helm Application in the namespace "team", as they are before its registry is asked.
func factsBefore(t *testing.T, entry registriesconf.Entry, version updater.Version, pullSecret, parameters string) *check.Facts {
	t.Helper()
	app, err := check.ApplicationOf(testenv.ParseYAML(t, fmt.Sprintf(`
metadata:
  name: api
  namespace: team
  annotations: {%[1]simage-list: %[2]q, %[1]spull-secret: %[3]q}
spec: {source: {helm: {parameters: [%[4]s]}}}
status: {sourceType: Helm}`, updater.Prefix, registryImage, pullSecret, parameters))[0])
	testenv.Must(t, err)
	f := check.OfAnnotations(app, version, true)
	entry.Prefix = "registry.example.com"
	f.Installation = &check.Installation{Namespace: "argocd", Registries: registriesconf.Config{entry}, RegistriesRead: true}
	f.Secrets = map[object.Ref]object.Object{{Namespace: "team", Name: "absent"}: nil}
	for _, namespace := range []string{"team", "argocd", "vault"} {
		f.Secrets[object.Ref{Namespace: namespace, Name: "login"}] = secretHolding("robot:right")
	}
	return f
}

func TestWhichLoginARegistryGets(t *testing.T) {
	server := testenv.StartRegistry(t, testenv.RegistryOptions{Username: "robot", Password: "right"})
	server.Push(t, "acme/api", "1.0.0")
	t.Setenv("LOGIN", "robot:right")
	old := updater.Version{Minor: 18}
	for name, tc := range map[string]struct {
		version         updater.Version
		own, configured string
		want            string
	}{
		"the Application's namespace":      {updater.Latest, "secret:team/login#key", "", "1.0.0"},
		"the updater's namespace":          {old, "secret:argocd/login#key", "", "1.0.0"},
		"which 1.3 refuses":                {updater.Latest, "secret:argocd/login#key", "", "not asked"},
		"a third namespace":                {old, "secret:vault/login#key", "", "gap: The Secret vault/login"},
		"which registries.conf may name":   {updater.Latest, "", "secret:vault/login#key", "1.0.0"},
		"the image's beats the registry's": {updater.Latest, "secret:team/login#key", "secret:team/absent#key", "1.0.0"},
		"an absent Secret":                 {updater.Latest, "secret:team/absent#key", "", "not asked"},
		"an unreadable Secret":             {updater.Latest, "secret:team/forbidden#key", "", "not asked"},
		"a variable":                       {updater.Latest, "", "env:LOGIN", "gap: The login is env:LOGIN"},
		"none":                             {updater.Latest, "", "", "it answers 401"},
	} {
		f := factsBefore(t, registriesconf.Entry{APIURL: server.URL, Credentials: tc.configured}, tc.version, tc.own, "")
		before := len(server.Requests())
		skipped := offline(Settings{}).Collector.collect(Scope{}).askRegistries(t.Context(), f, AllImages)
		var got string
		switch listing := f.Images[0].Listing; {
		case len(skipped) > 0:
			got = "gap: " + skipped[0].Message
		case len(server.Requests()) == before:
			got = "not asked"
		case listing.Err != nil:
			got = listing.Err.Error()
		default:
			got = listing.Eligible
		}
		if !strings.HasPrefix(got, tc.want) {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestWhatTheSpecDeploysMustExist(t *testing.T) {
	server := testenv.StartRegistry(t, testenv.RegistryOptions{})
	digest, gone := server.PushImage(t, "acme/api", testenv.Image{Tag: "1.0.0"}), "sha256:"+strings.Repeat("0", 64)
	for name, tc := range map[string]struct {
		image, tag string
		missing    []string
	}{
		"a tag that exists":             {registryImage, "1.0.0", nil},
		"one that does not":             {registryImage, "0.9.0", []string{"0.9.0"}},
		"a digest outlives its tag":     {registryImage, "old@" + digest, nil},
		"a digest that is gone":         {registryImage, "1.0.0@" + gone, []string{gone}},
		"the tag of the former address": {"old.example.com/acme/api", "0.9.0", nil},
	} {
		parameters := fmt.Sprintf("{name: image.name, value: %q}, {name: image.tag, value: %q}", tc.image, tc.tag)
		f := factsBefore(t, registriesconf.Entry{APIURL: server.URL}, updater.Latest, "", parameters)
		offline(Settings{}).Collector.collect(Scope{}).askRegistries(t.Context(), f, AllImages)
		if got := f.Images[0].Listing; got.Err != nil || !slices.Equal(got.Missing, tc.missing) {
			t.Errorf("%s: got %q, %v", name, got.Missing, got.Err)
		}
	}
}

func TestOnlyATagThatWouldBeDeployedNeedsASignature(t *testing.T) {
	server := testenv.StartRegistry(t, testenv.RegistryOptions{})
	server.Push(t, "acme/api", "1.0.0")
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Must(t, err)
	der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	testenv.Must(t, err)
	for running, want := range map[string]updater.Verdict{"0.9.0": updater.Unsigned, "1.0.0": 0} {
		f := factsBefore(t, registriesconf.Entry{APIURL: server.URL}, updater.Latest, "", "")
		image, ref := &f.Images[0], object.Ref{Namespace: "team", Name: "cosign"}
		image.Running = new(updater.ParseReference(registryImage + ":" + running))
		image.Verification = &updater.Verification{CosignKey: &updater.CosignKey{SecretName: ref.Name, Key: "key"}}
		f.Secrets[ref] = secretHolding(string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})))
		offline(Settings{}).Collector.collect(Scope{}).askRegistries(t.Context(), f, AllImages)
		if image.Listing.Signature != want || !slices.Contains(f.WantedSecrets(), ref) {
			t.Errorf("with %s running: got %v, want %v", running, image.Listing.Signature, want)
		}
	}
}

func TestWhatOnlyTheUpdaterHasIsAGap(t *testing.T) {
	certificate := testenv.NewCertificate(t)
	server := testenv.StartRegistry(t, testenv.RegistryOptions{Certificate: &certificate})
	f := factsBefore(t, registriesconf.Entry{APIURL: server.URL, CAFile: "/app/ca.pem"}, updater.Latest, "", "")
	skipped := offline(Settings{}).Collector.collect(Scope{}).askRegistries(t.Context(), f, AllImages)
	if len(skipped) != 1 || !strings.Contains(skipped[0].Message, "/app/ca.pem") || f.Images[0].Listing != nil {
		t.Errorf("got %+v and %+v", skipped, f.Images[0].Listing)
	}
}

func TestAFallbackLoginThatIsRefusedInAnyWayIsAGap(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusBadRequest, http.StatusForbidden} {
		server := testenv.StartRegistry(t, testenv.RegistryOptions{Wrap: func(http.Handler) http.Handler {
			mux := http.NewServeMux()
			mux.HandleFunc("/token", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
			mux.HandleFunc("/", func(w http.ResponseWriter, req *http.Request) {
				w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+req.Host+`/token"`)
				w.WriteHeader(http.StatusUnauthorized)
			})
			return mux
		}})
		logins := map[string]credentials.Login{server.Host: {Username: "ci", Password: "wrong"}}
		collector := offline(Settings{FallbackLogins: FallbackLogins{Logins: logins}}).Collector
		// The updater's login is in a Secret that the provider could not read.
		entry := registriesconf.Entry{APIURL: server.URL, Credentials: "secret:team/forbidden#key"}
		f := factsBefore(t, entry, updater.Latest, "", "")
		skipped := collector.collect(Scope{}).askRegistries(t.Context(), f, AllImages)
		if len(skipped) != 1 || !strings.Contains(skipped[0].Message, "registry_login") || f.Images[0].Listing != nil {
			t.Errorf("status %d: got %+v and %+v", status, skipped, f.Images[0].Listing)
		}
	}
}

func TestDockerHubIsKnownByItsHostOrItsPrefix(t *testing.T) {
	conf := registriesconf.Config{{Prefix: "docker.io", APIURL: "https://mirror.example.com"}}
	for _, tc := range []struct {
		image string
		conf  registriesconf.Config
		want  bool
	}{{"nginx", nil, true}, {"docker.io/acme/api", conf, true}, {"ghcr.io/acme/api", conf, false}} {
		r, err := routeOf(updater.Tracked{Reference: updater.ParseReference(tc.image)}, tc.conf, updater.Latest)
		if err != nil || r.endpoint().DockerHub != tc.want {
			t.Errorf("%s: got %+v, %v", tc.image, r.endpoint(), err)
		}
	}
}
