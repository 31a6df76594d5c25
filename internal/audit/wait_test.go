package audit

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/memcluster"
)

const shopImage = "registry.example.com/acme/api"

var shopRef = object.Ref{Namespace: memcluster.Namespace, Name: "shop"}

// A shop is an Application with one Deployment and one Pod, in a cluster without controllers. Its image has 1.0.0 and 1.1.0.
type shop struct {
	t *testing.T
	memcluster.Cluster
}

// A moment is how far a release of 1.1.0 has come. Its texts are YAML without the outer braces.
type moment struct{ written, template, pod, container, operation, metadata string }

var (
	beforeRelease = moment{written: "1.0.0", template: "1.0.0", pod: "1.0.0", container: "ready: true"}
	starting      = moment{written: "1.1.0", template: "1.1.0", pod: "1.1.0"}
	released      = moment{written: "1.1.0", template: "1.1.0", pod: "1.1.0", container: "ready: true"}
)

func crashed(times int) moment {
	m := starting
	m.container = fmt.Sprintf("restartCount: %d, state: {waiting: {reason: CrashLoopBackOff}}", times)
	return m
}

var (
	cannotPull  = moment{written: "1.1.0", template: "1.1.0", pod: "1.1.0", container: "state: {waiting: {reason: ImagePullBackOff}}"}
	fourthStart = moment{written: "1.1.0", template: "1.1.0", pod: "1.1.0",
		container: "restartCount: 3, state: {running: {}}, lastState: {terminated: {exitCode: 1}}"}
)

// inShop runs a test on a clock of its own.
func inShop(t *testing.T, test func(*testing.T, *shop)) {
	t.Helper()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// An idle connection would keep the clock from moving.
		w.Header().Set("Connection", "close")
		_, _ = fmt.Fprint(w, `{"tags": ["1.0.0", "1.1.0"]}`)
	}))
	defer registry.Close()
	synctest.Test(t, func(t *testing.T) {
		s := &shop{t: t}
		s.put(kube.ConfigMaps, `metadata: {name: argocd-image-updater-config, namespace: argocd},
  data: {registries.conf: "registries: [{name: own, prefix: registry.example.com, api_url: '%s'}]"}`, registry.URL)
		s.put(kube.Deployments, `metadata: {name: argocd-image-updater, namespace: argocd, labels: {app.kubernetes.io/name: argocd-image-updater}},
  spec: {template: {spec: {containers: [{name: argocd-image-updater, image: "argocd-image-updater:v0.18.0"}]}}}, status: {readyReplicas: 1}`)
		test(t, s)
	})
}

func (s *shop) put(kind kube.Kind, format string, args ...any) {
	data, err := yaml.YAMLToJSON([]byte("{" + fmt.Sprintf(format, args...) + "}"))
	if err != nil {
		s.t.Error(err)
	}
	o, _ := object.Parse(data)
	s.Put(kind, o)
}

func (s *shop) set(m moment) {
	health, ready, available := "Progressing", "False", 0
	if m.container == released.container {
		health, ready, available = "Healthy", "True", 1
	}
	s.put(kube.Deployments, `metadata: {name: api, namespace: shop}, spec: {template: {spec: {containers: [{image: "%s:%s"}]}}},
  status: {replicas: 1, updatedReplicas: 1, availableReplicas: %d}`, shopImage, m.template, available)
	s.put(kube.Pods, `metadata: {name: api, namespace: shop, labels: {pod-template-hash: f00},
    ownerReferences: [{kind: ReplicaSet, name: api-f00, controller: true}]},
  spec: {containers: [{image: "%s:%s"}]}, status: {conditions: [{type: Ready, status: %q}], containerStatuses: [{%s}]}`,
		shopImage, m.pod, ready, m.container)
	spec := fmt.Sprintf(`destination: {name: in-cluster, namespace: shop},
  source: {repoURL: "https://git.example.com/deploy.git", path: api, kustomize: {images: ["%s:%s"]}}`, shopImage, m.written)
	s.put(kube.Applications, `metadata: {name: shop, namespace: argocd, ownerReferences: [%s],
    annotations: {argocd-image-updater.argoproj.io/image-list: "app=%s:~1"}},
  spec: {project: default, syncPolicy: {automated: {}}, %s},
  status: {sync: {status: Synced, comparedTo: {%[3]s}}, health: {status: %s}, summary: {images: ["%[2]s:%[5]s"]},
    resources: [{group: apps, kind: Deployment, namespace: shop, name: api, status: Synced}], operationState: {%s}}`,
		m.metadata, shopImage, spec, health, m.pod, m.operation)
}

// play sets the first moment now, and each of the others a minute after the one before.
func (s *shop) play(moments ...moment) {
	s.set(moments[0])
	for i, m := range moments[1:] {
		time.AfterFunc(time.Duration(i+1)*time.Minute, func() { s.set(m) })
	}
}

func (s *shop) auditor() *Auditor { return New(s.Client(), Settings{CheckGit: Never}, &Planned{}) }

// expectEnd fails unless a wait that began at start has ended in the given minute, with an error that says so much.
func expectEnd(t *testing.T, start time.Time, minute int, err error, says string) {
	t.Helper()
	if took := time.Since(start); int(took.Minutes()) != minute {
		t.Errorf("it ended after %s with %v, want the minute %d", took, err, minute)
	}
	if (err == nil) != (says == "") || err != nil && !strings.Contains(err.Error(), says) {
		t.Errorf("got the error %v, want %q", err, says)
	}
}

func withSync(m moment, operation string) moment {
	m.operation = operation
	return m
}

func TestAGateEndsAsSoonAsItsAnswerIsCertain(t *testing.T) {
	retried, failed := withSync(released, "phase: Running, retryCount: 1"), withSync(released, "phase: Failed, message: the smoke test failed")
	for name, tc := range map[string]struct {
		moments   []moment
		stableFor time.Duration
		minute    int
		says      string
	}{
		"the tag goes live":            {moments: []moment{beforeRelease, starting, released}, minute: 2},
		"it recovers from two crashes": {moments: []moment{starting, crashed(2), released}, minute: 2},
		"it keeps crashing":            {moments: []moment{starting, crashed(2), crashed(3)}, minute: 2, says: "Deployment/api is failing (CrashLoopBackOff)"},
		"its fourth start works":       {moments: []moment{crashed(2), fourthStart, released}, minute: 2},
		"it never pulls":               {moments: []moment{cannotPull}, says: "Deployment/api is failing (ImagePullBackOff)"},
		"a retry of the sync works":    {moments: []moment{retried, released}, minute: 1},
		"the last retry fails":         {moments: []moment{retried, failed}, minute: 1, says: "the smoke test failed"},
		"the updater never writes it":  {moments: []moment{beforeRelease}, minute: 10, says: "--timeout of 10m0s has passed"},
		"a crash restarts the soak":    {moments: []moment{released, crashed(1), released}, stableFor: 5 * time.Minute, minute: 7},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, func(t *testing.T, s *shop) {
				start := time.Now()
				s.play(tc.moments...)
				goals := []check.Goal{{Tag: "1.1.0", StableFor: tc.stableFor}}
				_, _, err := s.auditor().AwaitGoals(t.Context(), shopRef, Wait{Goals: goals, Timeout: 10 * time.Minute, TimeoutName: "--timeout"})
				expectEnd(t, start, tc.minute, err, tc.says)
			})
		})
	}
}

func TestAGateLetsTheKubeletTryAPullAgain(t *testing.T) {
	inShop(t, func(t *testing.T, s *shop) {
		start := time.Now()
		s.set(cannotPull)
		time.AfterFunc(20*time.Second, func() { s.set(released) })
		_, _, err := s.auditor().AwaitGoals(t.Context(), shopRef, Wait{Goals: []check.Goal{{Tag: "1.1.0"}}, Timeout: time.Minute})
		expectEnd(t, start, 0, err, "")
	})
}

func TestTheWaitOfASetGoesByTheWorkloads(t *testing.T) {
	oldPod := moment{written: "1.1.0", template: "1.1.0", pod: "1.0.0", container: "ready: true"}
	for name, tc := range map[string]struct {
		moments []moment
		minute  int
		says    string
	}{
		"it does not wait for the updater": {moments: []moment{beforeRelease}},
		"Healthy, with the old Pod":        {moments: []moment{oldPod, released}, minute: 1},
		"the old Pod stays":                {moments: []moment{oldPod}, minute: 5, says: "Deployment/api is rolling out"},
		"the sync fails":                   {moments: []moment{starting, withSync(starting, "phase: Error, message: denied")}, minute: 1, says: "denied"},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, func(t *testing.T, s *shop) {
				for i := range tc.moments {
					tc.moments[i].metadata = "{kind: ApplicationSet, name: services}"
				}
				start := time.Now()
				s.play(tc.moments...)
				ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
				defer cancel()
				err := s.auditor().AwaitGenerated(ctx, kube.ApplicationSets.New(object.Ref{Namespace: "argocd", Name: "services"}), nil)
				expectEnd(t, start, tc.minute, err, tc.says)
			})
		})
	}
}

func TestSettleNamesEachCauseOnce(t *testing.T) {
	for name, tc := range map[string]struct {
		moments []moment
		minute  int
		want    string
		verdict Verdict
	}{
		"nothing is behind":     {[]moment{released}, 0, "[]", AllLive},
		"the tag goes live":     {[]moment{beforeRelease, starting, released}, 2, "[]", AllLive},
		"nothing explains it":   {[]moment{beforeRelease}, 10, "[update-stuck]", NotLive},
		"the cause has a name":  {[]moment{beforeRelease, crashed(5)}, 10, "[rollout-failing]", NotLive},
		"the manifests drop it": {[]moment{{written: "1.1.0", template: "1.0.0", pod: "1.0.0", container: "ready: true"}}, 10, "[override-not-deployed]", NotLive},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, func(t *testing.T, s *shop) {
				start := time.Now()
				s.play(tc.moments...)
				result, _, err := s.auditor().AuditApplications(t.Context(), FleetAudit{
					Applications: []object.Object{s.Get(kube.Applications, shopRef)},
					Query:        store.Query{Namespace: shopRef.Namespace}, Settle: new(10 * time.Minute),
				})
				expectEnd(t, start, tc.minute, err, "")
				var codes []string
				for _, cause := range result.Causes {
					codes = append(codes, string(cause.Code))
				}
				if fmt.Sprint(codes) != tc.want || result.Verdict != tc.verdict {
					t.Errorf("got the verdict %d, and\n%s", result.Verdict, result.Report)
				}
			})
		})
	}
}

func TestHowOldAStatusMayBe(t *testing.T) {
	for name, tc := range map[string]struct {
		settings  string
		age       time.Duration
		wantStale bool
	}{
		"a busy controller":             {"{}", 9 * time.Minute, false},
		"a stopped controller":          {"{}", 11 * time.Minute, true},
		"an hourly poll":                {"{timeout.reconciliation: 1h}", 2 * time.Hour, false},
		"no poll":                       {"{timeout.reconciliation: 0s}", 1000 * time.Hour, false},
		"settings that cannot be read":  {"", 2 * time.Hour, false},
		"too old for any usual setting": {"", 4 * time.Hour, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := &shop{t: t}
			if tc.settings != "" {
				s.put(kube.ConfigMaps, "metadata: {name: argocd-cm, namespace: argocd}, data: %s", tc.settings)
			}
			app := &check.Application{}
			app.Status.ReconciledAt = time.Now().Add(-tc.age)
			if got := s.auditor().Collector.collect(Scope{}).staleness(t.Context(), app, false); (got != "") != tc.wantStale {
				t.Errorf("got %q", got)
			}
		})
	}
}
