package argocd

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A server is a real Argo CD, with a session of its admin.
type server struct {
	*testenv.ArgoCD
	token string
}

func sharedServer(version, namespace string) func(testenv.T) server {
	return testenv.Shared(func(t testenv.T) server {
		a := testenv.StartArgoCD(t, version, namespace)
		return server{a, a.Login(t, "admin", a.Password)}
	})
}

var (
	newest = sharedServer(testenv.ArgoCD34, "argocd")
	oldest = sharedServer(testenv.ArgoCD212, "gitops")
)

func TestMain(m *testing.M) {
	defer testenv.StopShared()
	m.Run()
}

func onEachServer(t *testing.T, test func(*testing.T, server)) {
	t.Helper()
	t.Parallel()
	for version, start := range map[string]func(testenv.T) server{testenv.ArgoCD34: newest, testenv.ArgoCD212: oldest} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func (s server) config() Config {
	return Config{ServerAddr: s.Address, CertFile: s.Certificate.File, AuthToken: s.token}
}

func (s server) admin() *Client { return New(s.config()) }

// account returns a client that may take only these actions on the Applications that match the pattern.
func (s server) account(t *testing.T, pattern string, actions ...string) *Client {
	t.Helper()
	var policy strings.Builder
	for _, action := range actions {
		fmt.Fprintf(&policy, "p, %s, applications, %s, %s, allow\n", testenv.AccountPlaceholder, action, pattern)
	}
	config := s.config()
	config.AuthToken = s.Account(t, policy.String())
	return New(config)
}

// brokenApp has a repository that does not exist.
func brokenApp(t *testing.T, ns testenv.Namespace, name, project string) object.Object {
	t.Helper()
	return testenv.ParseYAML(t, fmt.Sprintf(`{kind: Application, metadata: {name: %s, namespace: %s}, spec: {project: %s,
  source: {repoURL: "file:///no/such/repository.git", path: api}, destination: {server: %q, namespace: %[2]s}}}`, name, ns.Name, project, testenv.InCluster))[0]
}

var causes = []error{store.ErrNotFound, store.ErrExists, store.ErrConflict, store.ErrForbidden, request.ErrUnavailable, request.ErrUnreachable}

// wantError fails unless err has exactly this cause, which may be none, and holds each text.
func wantError(t *testing.T, err, cause error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %v with %q", cause, texts)
	}
	for _, c := range causes {
		if is := errors.Is(err, c); is != errors.Is(cause, c) {
			t.Errorf("errors.Is(%q, %q) = %v", err, c, is)
		}
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error %q lacks %q", err, text)
		}
	}
}
