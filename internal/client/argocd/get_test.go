package argocd

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// mock returns a client of a server that reports this version, and leaves every other request to answer.
func mock(t *testing.T, version string, answer func(r *http.Request) (status int, body string)) *Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, body := http.StatusOK, fmt.Sprintf(`{"Version": %q}`, version)
		if r.URL.Path != versionPath {
			status, body = answer(r)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return New(Config{ServerAddr: server.URL, AuthToken: "marker-token", Headers: []string{"X-Key: marker-header"}})
}

var teamApp = object.Ref{Namespace: "argocd", Name: "api", Project: "team"}

func TestAReadSendsNoWriteToAnUntestedVersion(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"v2.11.0", "v2.14.21", "v3.3.0", "v3.5.1", "v4.4.0"} {
		client := mock(t, version, func(r *http.Request) (int, string) {
			switch {
			case r.Method != http.MethodGet:
				t.Errorf("Argo CD %s was sent %s %s", version, r.Method, r.URL.Path)
			case r.URL.Path == "/api/v1/projects":
				return http.StatusOK, "{}"
			case r.FormValue("projects") == "team":
				return http.StatusNotFound, `{"code": 5, "message": "not found"}`
			}
			return http.StatusForbidden, `{"code": 7, "message": "permission denied"}`
		})
		_, err := client.Get(t.Context(), teamApp)
		wantError(t, err, store.ErrForbidden, "deleted or moved", `needs "applications, get" in all projects`)
	}
}

func TestAFailedRenderIsReportedAndLoggedWithoutSecrets(t *testing.T) {
	t.Parallel()
	const source = `{"repoURL": "https://bot:marker/url@git.test/a", "helm": {"parameters": [{"name": "pw", "value": "marker-value"}]}}`
	client := mock(t, "v3.4.3", func(r *http.Request) (int, string) {
		if !strings.HasSuffix(r.URL.Path, "/manifests") && !strings.HasSuffix(r.URL.Path, "/appdetails") {
			return http.StatusOK, `{"spec": {"source": ` + source + `}}`
		}
		message := fmt.Sprint("helm template --set pw=marker-value failed: ", source, r.Header)
		return http.StatusInternalServerError, fmt.Sprintf(`{"code": 2, "message": %q}`, message)
	})
	var log bytes.Buffer
	ctx := testenv.WithLog(t.Context(), &log)
	parsed, _ := object.Parse([]byte(source))
	_, describeErr := client.Describe(ctx, teamApp, parsed)
	_, renderErr := client.RenderedImages(ctx, teamApp)
	wantError(t, describeErr, nil, "--set pw=(sensitive) failed")
	wantError(t, renderErr, nil, "--set pw=(sensitive) failed")
	if output := fmt.Sprint(describeErr, renderErr, &log); strings.Contains(output, "marker") {
		t.Errorf("a secret is in the errors or the log:\n%s", output)
	}
	if !strings.Contains(log.String(), `"path":"/api/v1/applications/api/manifests"`) {
		t.Errorf("the log lacks a request:\n%s", &log)
	}
}
