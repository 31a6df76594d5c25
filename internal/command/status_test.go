package command

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/memcluster"
)

// A shop is a cluster with an updater, and a registry in which every image has 1.0.0 and 1.1.0.
type shop struct {
	t *testing.T
	memcluster.Cluster
	// lists counts the requests that list Applications.
	lists atomic.Int64
}

func newShop(t *testing.T) *shop {
	t.Helper()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, `{"tags": ["1.0.0", "1.1.0"]}`)
	}))
	t.Cleanup(registry.Close)
	s := &shop{t: t}
	s.Refuse = func(verb string, kind kube.Kind, _ object.Ref) error {
		if verb == "list" && kind == kube.Applications {
			s.lists.Add(1)
		}
		return nil
	}
	s.put(kube.ConfigMaps, `metadata: {name: argocd-image-updater-config, namespace: argocd},
  data: {registries.conf: "registries: [{name: own, prefix: registry.example.com, api_url: '%s'}]"}`, registry.URL)
	s.put(kube.Deployments, `metadata: {name: argocd-image-updater, namespace: argocd, labels: {app.kubernetes.io/name: argocd-image-updater}},
  spec: {template: {spec: {containers: [{name: argocd-image-updater, image: "argocd-image-updater:v0.18.0"}]}}}, status: {readyReplicas: 1}`)
	return s
}

func (s *shop) put(kind kube.Kind, format string, args ...any) {
	s.t.Helper()
	var o object.Object
	if err := yaml.Unmarshal([]byte("{"+fmt.Sprintf(format, args...)+"}"), &o); err != nil {
		s.t.Fatal(err)
	}
	s.Put(kind, o)
}

const toKustomization = "argocd-image-updater.argoproj.io/write-back-method: git, " +
	"argocd-image-updater.argoproj.io/write-back-target: kustomization"

// track adds a Synced Application whose Pods run 1.0.0. All have the same source. annotations is YAML without its braces.
func (s *shop) track(name, constraint, health, annotations string) {
	s.t.Helper()
	const image = "registry.example.com/acme/api"
	const spec = `destination: {name: other, namespace: shop},
  source: {repoURL: "https://git.example.com/deploy.git", path: api, kustomize: {}}`
	s.put(kube.Applications, `metadata: {name: %[1]s, namespace: argocd, labels: {name: %[1]s},
    annotations: {argocd-image-updater.argoproj.io/image-list: "app=%[2]s:%[3]s", %[4]s}},
  spec: {project: default, syncPolicy: {automated: {}}, %[5]s},
  status: {sync: {status: Synced, comparedTo: {%[5]s}}, health: {status: %[6]s}, summary: {images: ["%[2]s:1.0.0"]}}`,
		name, image, constraint, annotations, spec, health)
}

// status returns the standard output and the exit code of one run, which reads no git server. name and selector may be empty.
func (s *shop) status(output format, name, selector string) (string, exitCode) {
	s.t.Helper()
	s.lists.Store(0)
	run := &session{Run: apply.NewRun(s.Client(), audit.Settings{
		CheckGit: audit.Never, IgnoreChecks: []string{"git-credentials-missing", "project-missing"},
	})}
	run.selection.Namespace, run.selection.Selector = memcluster.Namespace, selector
	var stdout strings.Builder
	cmd := &cobra.Command{}
	cmd.SetOut(&stdout)
	cmd.SetErr(s.t.Output())
	out, request := printer{cmd, output}, audit.FleetAudit{Query: run.selection.Query}
	var err error
	if name == "" {
		err = run.statusOfAll(s.t.Context(), out, request)
	} else {
		err = run.statusOfOne(s.t.Context(), out, request, name)
	}
	code, answered := errors.AsType[exitCode](err)
	if !answered {
		s.t.Fatal(err)
	}
	return stdout.String(), code
}

func TestOnlyTheStatusOfManyComparesApplications(t *testing.T) {
	s := newShop(t)
	s.track("live", "~1.0", "Healthy", toKustomization)
	s.track("behind", "~1", "Healthy", toKustomization)
	for name, tc := range map[string]struct {
		name, selector string
		lists          int64
		exit           exitCode
	}{
		"an image that is live":            {"live", "", 0, exitOK},
		"a tag that may not be committed":  {"behind", "", 0, exitUnseen},
		"all share the list of the audit":  {"", "", 1, exitNotLive},
		"the other one is not in the list": {"", "name=live", 2, exitNotLive},
	} {
		for _, output := range []format{formatText, formatJSON} {
			got, exit := s.status(output, tc.name, tc.selector)
			if s.lists.Load() != tc.lists || exit != tc.exit || strings.Contains(got, "git-entry-shared") != (tc.name == "") {
				t.Errorf("%s, as %s: want %d lists and %v, got %d, %v and\n%s", name, output, tc.lists, tc.exit, s.lists.Load(), exit, got)
			}
		}
	}
}

func TestStatusEndsWithWhatToDo(t *testing.T) {
	s := newShop(t)
	s.track("live", "~1.0", "Healthy", "")
	s.track("behind", "~1", "Healthy", "")
	s.track("failing", "~1.0", "Degraded", "")
	s.track("manual", "~1", "Missing", "")
	manual := s.Get(kube.Applications, object.Ref{Namespace: memcluster.Namespace, Name: "manual"})
	delete(manual.Child("spec"), "syncPolicy")
	delete(manual.Child("status"), "summary")
	manual.Child("status", "sync").SetString("status", "OutOfSync")
	s.Put(kube.Applications, manual)
	for name, tc := range map[string]struct{ says, omits string }{
		"manual":  {"so sync the Application.\n", "may only need time"},
		"live":    {"✓ write      none is needed", "warning"},
		"behind":  {"--settle 10m waits for it. If it does not move, read the updater's log.\n", "error"},
		"failing": {"What to do\n  error: rollout-failing", "image-behind"},
	} {
		if got, _ := s.status(formatText, name, ""); !strings.Contains(got, tc.says) || strings.Contains(got, tc.omits) {
			t.Errorf("want %q and no %q, got\n%s", tc.says, tc.omits, got)
		}
	}
}
