package audit

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// collectorOfArgoCD returns a Collector that has only Argo CD's API.
func collectorOfArgoCD(address string) *Collector {
	connections := client.Connections{
		Kubernetes: func() (*kube.Client, error) { return nil, client.ErrNoKubernetes },
		ArgoCD: func() (*argocd.Client, error) {
			return argocd.New(argocd.Config{ServerAddr: address, AuthToken: "token"}), nil
		},
	}
	return New(client.New(client.Settings{Namespace: "argocd"}, connections), Settings{}, new(Planned)).Collector
}

func TestAPreviewThatFailedBeforeTheWriteIsAskedForAgain(t *testing.T) {
	var hasLogin atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/appdetails") && !hasLogin.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			_, _ = fmt.Fprint(w, `{"code": 2, "message": "authentication required"}`)
			return
		}
		_, _ = fmt.Fprintf(w, `{"Version": "v3.4.0", "type": "Kustomize", "kustomize": {"images": ["%s:1.0.0"]}}`, chartImage)
	}))
	defer server.Close()
	collector := collectorOfArgoCD(server.URL)
	app := testenv.ParseYAML(t, fmt.Sprintf(`
metadata: {name: api, namespace: argocd, annotations: {%simage-list: app=%s}}
spec: {project: default, source: {repoURL: %q, path: api, kustomize: {namePrefix: shop-}}}`, updater.Prefix, chartImage, server.URL))[0]

	if report := collector.Change(t.Context(), Change{After: app}, Scope{}); hasCode(report, finding.KustomizeNameMismatch) {
		t.Errorf("before the repository has a login, got %+v", report.Findings)
	}
	hasLogin.Store(true)
	if report := collector.Change(t.Context(), Change{After: app, Written: true}, Scope{}); !hasCode(report, finding.KustomizeNameMismatch) {
		t.Errorf("after the write, got %+v and %+v", report.Findings, report.Skipped)
	}
}
