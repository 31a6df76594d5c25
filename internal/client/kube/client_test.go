package kube

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// secret is in the credentials and objects of these tests, and must be in no error or log.
const secret = "s3cr3t-marker"

var ref = object.Ref{Namespace: "argocd", Name: "api"}

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := New(&rest.Config{Host: server.URL, BearerToken: secret + "-token"})
	testenv.Must(t, err)
	return client
}

func reply(w http.ResponseWriter, code int, body string) {
	if strings.HasPrefix(body, "{") {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(code)
	_, _ = fmt.Fprint(w, body)
}

// status returns a refusal as the API server writes it.
func status(code int, reason, message string) string {
	return fmt.Sprintf(`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %q,
		"details": {"name": "api"}}`, code, reason, message)
}

func wantError(t *testing.T, err, cause error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "s3cr3t") {
		t.Fatalf("got %v, want an error with %q and no secret", err, text)
	}
	for _, c := range []error{
		store.ErrNotFound, store.ErrExists, store.ErrConflict, store.ErrForbidden, store.ErrNoKind,
		request.ErrUnavailable, request.ErrUnreachable,
	} {
		if errors.Is(err, c) != errors.Is(cause, c) {
			t.Errorf("errors.Is(%q, %q) = %v", err, c, errors.Is(err, c))
		}
	}
}

func TestFailuresHaveTheirCause(t *testing.T) {
	const (
		otherGroup = `{"groups": [{"versions": [{"groupVersion": "apps/v1"}]}]}`
		argoGroup  = `{"groups": [{"versions": [{"groupVersion": "argoproj.io/v1alpha1"}]}]}`
	)
	echo := "Authorization: Bearer " + secret + "-of-an-exec-program"
	for name, tc := range map[string]struct {
		code         int
		body, groups string
		cause        error
		says         string
	}{
		"a missing object":        {code: 404, body: status(404, "NotFound", "gone"), cause: store.ErrNotFound, says: "gone"},
		"a missing kind":          {code: 404, groups: otherGroup, cause: store.ErrNoKind, says: "no CustomResourceDefinition"},
		"a gateway's 404":         {code: 404, groups: argoGroup, cause: request.ErrUnavailable, says: "gateway"},
		"another web server":      {code: 404, says: "Check the address"},
		"a name in use":           {code: 409, body: status(409, "AlreadyExists", "taken"), cause: store.ErrExists},
		"a stale write":           {code: 409, body: status(409, "Conflict", "stale"), cause: store.ErrConflict},
		"a missing permission":    {code: 403, body: status(403, "Forbidden", "no RBAC"), cause: store.ErrForbidden, says: "no RBAC"},
		"a refused token":         {code: 401, body: status(401, "Unauthorized", secret+"-token"), says: "refused the credentials"},
		"a rate limit":            {code: 429, cause: request.ErrUnavailable, says: "Too Many Requests"},
		"a gateway's failure":     {code: 502, body: echo, cause: request.ErrUnavailable, says: "Bad Gateway"},
		"a gateway's refusal":     {code: 403, body: echo, cause: store.ErrForbidden, says: "403 Forbidden"},
		"a field that is too new": {code: 400, body: status(400, "BadRequest", `unknown field "spec.x"`), says: "does not have spec.x"},
	} {
		t.Run(name, func(t *testing.T) {
			client := serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch {
				case r.URL.Path == "/apis" && tc.groups != "":
					reply(w, http.StatusOK, tc.groups)
				case r.URL.Path == Applications.path():
					reply(w, http.StatusOK, `{"resources": [{"name": "applications"}]}`)
				default:
					reply(w, tc.code, tc.body)
				}
			})
			_, err := client.API(Applications).Get(t.Context(), ref)
			wantError(t, err, tc.cause, tc.says)
		})
	}
}

func TestAListIsReadPageByPage(t *testing.T) {
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.FormValue("labelSelector") != "team=a":
			reply(w, http.StatusBadRequest, "")
		case r.FormValue("continue") == "":
			reply(w, http.StatusOK, `{"metadata": {"continue": "next"}, "items": [1, 2]}`)
		default:
			reply(w, http.StatusOK, `{"items": [3]}`)
		}
	})
	var items []byte
	testenv.Must(t, client.API(Pods).List(t.Context(), store.Query{Selector: "team=a"}, func(item []byte) error {
		items = append(items, item...)
		return nil
	}))
	if string(items) != "123" {
		t.Errorf("got the items %s, want 123", items)
	}
}

func TestRequestsRetriesAndCacheHitsAreLoggedWithoutSecrets(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	stored := fmt.Sprintf(`{"kind": "Secret", "metadata": {"name": "api", "namespace": "argocd"}, "data": {"password": %q}}`, encoded)
	writes := 0
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			reply(w, http.StatusOK, stored)
			return
		}
		// A webhook fails and then refuses, and quotes the object both times.
		writes++
		code := []int{http.StatusBadRequest, http.StatusInternalServerError}[writes%2]
		reply(w, code, status(code, "", "the webhook saw "+secret+" in "+stored))
	})
	var log bytes.Buffer
	ctx, objectStore := testenv.WithLog(t.Context(), &log), store.New("Object", client.API(Secrets), store.NewRetryPolicy(), nil)
	for range 2 {
		_, err := objectStore.GetCached(ctx, ref)
		testenv.Must(t, err)
	}
	sent, err := object.Parse([]byte(stored))
	testenv.Must(t, err)
	_, createErr := objectStore.Create(ctx, sent)
	_, updateErr := objectStore.Update(ctx, ref, func(live object.Object) error {
		live.Child("data").SetString("password", "")
		return nil
	})
	for _, err := range []error{createErr, updateErr, objectStore.Delete(ctx, ref)} {
		wantError(t, err, nil, "the webhook saw (sensitive)")
	}

	for _, want := range []string{
		"Request to Kubernetes", `"method":"PUT"`, `"path":"/api/v1/namespaces/argocd/secrets/api"`, `"status":500`,
		"Retrying after a transient failure", "Using a cached response",
	} {
		if !strings.Contains(log.String(), want) {
			t.Errorf("the log lacks %s:\n%s", want, &log)
		}
	}
	if strings.Contains(log.String(), secret) || strings.Contains(log.String(), encoded) {
		t.Errorf("the log holds a secret:\n%s", &log)
	}
}
