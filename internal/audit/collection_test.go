package audit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// collectorOf returns a Collector of a cluster that answer stands in for, and a function that lists the paths asked for.
func collectorOf(t *testing.T, answer http.HandlerFunc) (*Collector, func() []string) {
	t.Helper()
	var mu sync.Mutex
	var paths []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		paths = append(paths, r.URL.Path)
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	connection, err := kube.New(&rest.Config{Host: server.URL})
	testenv.Must(t, err)
	cluster := client.Connections{Kubernetes: func() (*kube.Client, error) { return connection, nil }}
	settings := client.Settings{Namespace: "argocd", UpdaterNamespace: "argocd"}
	s := New(client.New(settings, cluster), Settings{}, new(Planned)).Collector
	return s, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Compact(slices.Sorted(slices.Values(paths)))
	}
}

func wiredIn(t *testing.T, namespace, image string) object.Object {
	t.Helper()
	return testenv.ParseYAML(t, fmt.Sprintf(`
metadata:
  name: api
  namespace: %[1]s
  annotations: {%[2]simage-list: %[3]q, %[2]spull-secret: "env:LOGIN"}
spec: {source: {helm: {}}}`, namespace, updater.Prefix, image))[0]
}

func TestAFailingClusterIsAskedOneQuestion(t *testing.T) {
	s, asked := collectorOf(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	scope := Scope{Registries: AllImages}
	resource := &updater.Resource{}
	resource.Metadata.Namespace = "three"
	for i, report := range []Report{
		s.Change(t.Context(), Change{After: wiredIn(t, "one", testenv.FreeAddress(t)+"/api")}, scope),
		s.Change(t.Context(), Change{After: wiredIn(t, "two", testenv.FreeAddress(t)+"/api")}, scope),
		s.Updater(t.Context(), nil, resource, scope),
	} {
		if len(report.Findings) > 0 || len(report.Skipped) != 1 || report.Skipped[0].Subject != "the cluster" {
			t.Errorf("check %d: got %+v and %+v", i, report.Findings, report.Skipped)
		}
	}
	if paths := asked(); len(paths) != 1 {
		t.Errorf("it asked for %q", paths)
	}
}

func TestOnlyAChangeLooksForTheSameName(t *testing.T) {
	s, asked := collectorOf(t, func(w http.ResponseWriter, r *http.Request) {
		var items string
		if strings.HasSuffix(r.URL.Path, "/deployments") {
			items = `{"spec": {"template": {"spec": {"containers": [{"image": "argocd-image-updater:v0.18.0"}]}}}}`
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, `{"items": [%s]}`, items)
	})
	const everywhere = "/apis/argoproj.io/v1alpha1/applications"
	app := wiredIn(t, "team", registryImage)
	if s.Change(t.Context(), Change{Before: app}, Scope{}); slices.Contains(asked(), everywhere) {
		t.Errorf("with no change it asked for %q", asked())
	}
	if s.Change(t.Context(), Change{After: app}, Scope{}); !slices.Contains(asked(), everywhere) {
		t.Errorf("for a new Application it asked only for %q", asked())
	}
}
