package audit

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/memcluster"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const chartImage = "registry.test/api"

var onChanges = Scope{Git: ChangedImages}

// serveChart returns the URL of a Helm repository with the chart api. Below /private it refuses every request.
func serveChart(t *testing.T) string {
	t.Helper()
	files := map[string]string{
		"api/Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.0}",
		"api/templates/api.yaml": "{kind: Deployment, metadata: {name: '{{ .Release.Name }}'}, " +
			"spec: {template: {spec: {containers: [{name: app, image: '" + chartImage + ":{{ .Values.image.tag }}'}]}}}}",
		"api/values.yaml": "image: {tag: 1.0.0}",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/index.yaml":
			_, _ = fmt.Fprint(w, "entries: {api: [{version: 1.0.0, urls: [api.tgz]}]}")
		case "/api.tgz":
			zipped := gzip.NewWriter(w)
			archive := tar.NewWriter(zipped)
			for name, text := range files {
				_ = archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(text))})
				_, _ = archive.Write([]byte(text))
			}
			if err := errors.Join(archive.Close(), zipped.Close()); err != nil {
				t.Error(err)
			}
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// chartApp returns an Application of that chart, for which the updater writes the tag to a value.
func chartApp(t *testing.T, name, repository, value string) object.Object {
	t.Helper()
	return testenv.ParseYAML(t, fmt.Sprintf(`
metadata:
  name: %s
  namespace: argocd
  annotations: {%[2]simage-list: app=%[3]s, %[2]sapp.helm.image-tag: %[4]s}
spec: {project: default, source: {repoURL: %[5]q, chart: api, targetRevision: 1.0.0}}`, name, updater.Prefix, chartImage, value, repository))[0]
}

func collectorIn(cluster *memcluster.Cluster) *Collector {
	return New(cluster.Client(), Settings{}, new(Planned)).Collector
}

func hasCode(report Report, code finding.Code) bool {
	return slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Code == code })
}

// untried returns the message that says why there was no trial, or "".
func untried(report Report) string {
	for _, skipped := range report.Skipped {
		if strings.HasPrefix(skipped.Message, "Whether the updater's write") {
			return skipped.Message
		}
	}
	return ""
}

func TestArgoCDIsAskedOnlyWhereThereIsNoTrial(t *testing.T) {
	var asked atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/appdetails") {
			asked.Store(true)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"Version": "v3.4.0", "type": "Helm"}`)
	}))
	defer server.Close()
	s := collectorOfArgoCD(server.URL)
	charts := serveChart(t)

	report := s.Change(t.Context(), Change{After: chartApp(t, "tried", charts, "tag")}, onChanges)
	if !hasCode(report, finding.HelmParameterUnused) || asked.Load() {
		t.Errorf("with a trial, got %+v, and Argo CD was asked: %t", report.Findings, asked.Load())
	}
	report = s.Change(t.Context(), Change{After: chartApp(t, "private", charts+"/private", "tag")}, onChanges)
	if untried(report) != "" || !asked.Load() {
		t.Errorf("with no trial, got %q, and Argo CD was asked: %t", untried(report), asked.Load())
	}
}

func TestAnIgnoredImageIsFoundAlthoughAnotherApplicationHasTheSameTrial(t *testing.T) {
	s, charts := collectorIn(new(memcluster.Cluster)), serveChart(t)
	s.Change(t.Context(), Change{After: chartApp(t, "first", charts, "image.tag")}, onChanges)
	second := chartApp(t, "second", charts, "image.tag")
	second.Child("spec").SetChildren("ignoreDifferences",
		testenv.ParseYAML(t, "{group: apps, kind: Deployment, name: second, jsonPointers: [/spec/template/spec/containers/0/image]}"))
	if report := s.Change(t.Context(), Change{After: second}, onChanges); !hasCode(report, finding.OverrideNotDeployed) {
		t.Errorf("got %+v", report.Findings)
	}
}

func TestAnUnfetchedSourceSaysThatItsLoginWasUnread(t *testing.T) {
	app := chartApp(t, "api", serveChart(t)+"/private", "image.tag")
	for _, refusal := range []error{nil, store.ErrForbidden} {
		cluster := &memcluster.Cluster{Refuse: func(_ string, kind kube.Kind, _ object.Ref) error {
			if kind == kube.Secrets {
				return refusal
			}
			return nil
		}}
		message := untried(collectorIn(cluster).Change(t.Context(), Change{After: app}, onChanges))
		if !strings.Contains(message, "401") || strings.Contains(message, "no login") != (refusal != nil) {
			t.Errorf("when Secrets give %v, got %q", refusal, message)
		}
	}
}

func TestAnUnfetchedSourceIsNotReportedForAnEditOfSomethingElse(t *testing.T) {
	before := chartApp(t, "api", serveChart(t)+"/private", "image.tag")
	for field, reported := range map[string]bool{"source": true, "destination": false} {
		after := before.Clone()
		after.Ensure("spec", field).SetString("name", "other")
		report := collectorIn(new(memcluster.Cluster)).Change(t.Context(), Change{Before: before, After: after}, onChanges)
		if got := untried(report); (got != "") != reported {
			t.Errorf("after an edit of the %s, got %q", field, got)
		}
	}
}

func TestAnImageUpdaterTriesTheWritesOfTheApplicationsThatItStartsToAdopt(t *testing.T) {
	cluster := new(memcluster.Cluster)
	cluster.Put(kube.Applications, chartApp(t, "api", serveChart(t), "tag"))
	adopting, err := object.As[updater.Resource](testenv.ParseYAML(t,
		"{metadata: {name: all, namespace: argocd}, spec: {applicationRefs: [{namePattern: '*', useAnnotations: true}]}}")[0])
	testenv.Must(t, err)
	if report := collectorIn(cluster).Updater(t.Context(), nil, &adopting, onChanges); !hasCode(report, finding.HelmParameterUnused) {
		t.Errorf("got %+v and %+v", report.Findings, report.Skipped)
	}
}
