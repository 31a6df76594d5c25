package render

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	ggcr "github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
)

func TestAChartIsDownloadedOnceAndItsLoginGoesNowhereElse(t *testing.T) {
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.URL.Path, r.Header.Get("Authorization"))
	}))
	defer store.Close()
	// Other charts make the index large enough to be read in part.
	others := strings.Repeat("  - {version: 9.0.0, urls: [other.tgz]}\n", largeIndex/30)
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch _, password, _ := r.BasicAuth(); {
		case password != "secret":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/charts/index.yaml":
			_, _ = fmt.Fprintf(w, "apiVersion: v1\nentries:\n  a:\n%s  api:\n  - version: 1.2.0\n    urls:\n    - api-1.2.0.tgz\n"+
				"  - {version: 1.10.0, urls: ['%s/listed']}\n  - {version: 2.0.0, urls: [moved]}\n  b:\n%[1]sgenerated: now\n", others, store.URL)
		case r.URL.Path == "/charts/moved":
			http.Redirect(w, r, store.URL+"/redirected", http.StatusFound)
		default:
			_, _ = fmt.Fprint(w, r.URL.Path)
		}
	}))
	defer server.Close()

	var charts Charts
	repository := git.Remote{URL: server.URL + "/charts", Login: credentials.GitLogin{Username: "ci", Password: "secret"}}
	for range 2 {
		for version, want := range map[string]string{"1.2.0": "/charts/api-1.2.0.tgz", "1.x": "/listed", "*": "/redirected"} {
			if got, err := charts.Download(t.Context(), repository, "api", version); got != want {
				t.Errorf("%s: got %q and %v, want %q", version, got, err, want)
			}
		}
	}
	if requests.Load() != 3 {
		t.Errorf("got %d requests, want one for the index and two for archives", requests.Load())
	}
	if _, err := charts.Download(t.Context(), git.Remote{URL: repository.URL}, "api", "1.2.0"); err == nil || !strings.Contains(err.Error(), "401") {
		t.Errorf("with no login, got %v", err)
	}
}

func TestAChartIsPulledFromARegistry(t *testing.T) {
	server := httptest.NewTLSServer(ggcr.New(ggcr.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, tag := range []string{"1.0.0", "1.1.0_build", "2.0.0"} {
		chart, err := mutate.AppendLayers(empty.Image, static.NewLayer([]byte(tag), "application/vnd.cncf.helm.chart.content.v1.tar+gzip"))
		if err != nil {
			t.Fatal(err)
		}
		reference, err := name.NewTag(host + "/charts/api:" + tag)
		if err != nil {
			t.Fatal(err)
		}
		if err := remote.Write(reference, chart, remote.WithTransport(server.Client().Transport)); err != nil {
			t.Fatal(err)
		}
	}
	var charts Charts
	for version, want := range map[string]string{"1.0.0": "1.0.0", "1.1.0+build": "1.1.0_build", "^1": "1.1.0_build"} {
		if got, err := charts.Download(t.Context(), git.Remote{URL: "oci://" + host + "/charts", Insecure: true}, "api", version); got != want {
			t.Errorf("%s: got %q and %v, want %q", version, got, err, want)
		}
	}
}

func TestARegistrysLoginDoesNotFollowARedirectToItsStorage(t *testing.T) {
	storage := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "archive", r.Header.Get("Authorization"))
	}))
	defer storage.Close()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch _, password, _ := r.BasicAuth(); {
		case password != "secret":
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/v2/charts/api/manifests/1.0.0":
			_, _ = fmt.Fprint(w, `{"layers": [{"mediaType": "application/tar+gzip", "digest": "sha256:1"}]}`)
		default:
			http.Redirect(w, r, storage.URL, http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()

	var charts Charts
	login := credentials.GitLogin{Username: "ci", Password: "secret"}
	// The URL of an oci:// source has the chart's name in it.
	repository := git.Remote{URL: "oci://" + server.Listener.Addr().String() + "/charts/api", Login: login, Insecure: true}
	if got, err := charts.Download(t.Context(), repository, "", "1.0.0"); got != "archive" {
		t.Errorf("got %q and %v", got, err)
	}
}
