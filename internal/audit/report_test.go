package audit

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// offline returns an Auditor that has no connection.
func offline(settings Settings) *Auditor {
	none := client.Connections{Kubernetes: func() (*kube.Client, error) { return nil, client.ErrNoKubernetes }}
	return New(client.New(client.Settings{}, none), settings, new(Planned))
}

func findingOf(findings ...finding.Finding) CheckFunc {
	return func(Scope) Report { return Report{Findings: slices.Clone(findings)} }
}

func expectDiagnostics(t *testing.T, diagnostics []finding.Finding, want ...string) {
	t.Helper()
	var got []string
	for _, d := range diagnostics {
		severity := "warning"
		if d.Fails {
			severity = "error"
		}
		got = append(got, severity+" "+d.Summary)
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("the diagnostics differ (-want +got):\n%s", diff)
	}
}

var (
	inWiring    = finding.Finding{Code: finding.NoEligibleTag, Needs: finding.Registry, Image: "app", Message: "No tag."}
	inCluster   = finding.Finding{Code: finding.NoAutoSync, Needs: finding.Cluster, Message: "No sync."}
	shared      = finding.Finding{Code: finding.UpdaterNotRunning, Needs: finding.Cluster, Subject: "Image Updater", Message: "Stopped."}
	missing     = finding.Finding{Code: finding.SecretUnreadable, Needs: finding.Cluster, MayResolveInApply: true, Message: "No Secret."}
	inAnUpdater = finding.Finding{Code: finding.NoEligibleTag, Needs: finding.Registry, Message: "No tag.",
		Updater: object.Ref{Namespace: "argocd", Name: "shop"}, Reference: 1}
)

func TestWhatAPlanReports(t *testing.T) {
	for name, tc := range map[string]struct {
		settings Settings
		ignored  []string
		changing bool
		finding  finding.Finding
		want     []string
	}{
		"a finding is a warning": {finding: inWiring, want: []string{"warning no-eligible-tag: api, image app"}},
		"strict checks make it an error": {
			settings: Settings{Checks: ChecksError}, finding: inWiring, want: []string{"error no-eligible-tag: api, image app"}},
		"a problem of the cluster stays a warning": {
			settings: Settings{Checks: ChecksError}, finding: inCluster, want: []string{"warning no-auto-sync: api"}},
		"a problem of another resource stays a warning": {
			settings: Settings{Checks: ChecksError}, finding: inAnUpdater, want: []string{"warning no-eligible-tag: api"}},
		"checks can be off":                    {settings: Settings{Checks: ChecksOff}, finding: inWiring},
		"the provider ignores a code":          {settings: Settings{IgnoreChecks: []string{"no-eligible-tag"}}, finding: inWiring},
		"the resource ignores a code":          {ignored: []string{" no-eligible-tag\n"}, finding: inWiring},
		"the apply may create what is missing": {changing: true, finding: missing},
		"a likely misspelling does not wait for the apply": {
			settings: Settings{Checks: ChecksError}, changing: true, want: []string{"warning project-forbids: api"},
			finding: finding.Finding{Code: finding.ProjectForbids, Needs: finding.Cluster, MayResolveInApply: true, LooksMisspelt: true}},
		"with no change it stays missing": {finding: missing, want: []string{"warning secret-unreadable: api"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := Reporter{Auditor: offline(tc.settings), Name: "api", Ignored: tc.ignored}
			expectDiagnostics(t, r.AtPlan(tc.changing, findingOf(tc.finding)), tc.want...)
		})
	}
}

func TestASharedCauseIsReportedOnce(t *testing.T) {
	s := offline(Settings{})
	expectDiagnostics(t, Reporter{Auditor: s, Name: "api"}.AtPlan(false, findingOf(shared, inWiring)),
		"warning updater-not-running: Image Updater", "warning no-eligible-tag: api, image app")
	expectDiagnostics(t, Reporter{Auditor: s, Name: "web"}.AtPlan(false, findingOf(shared, inWiring)),
		"warning no-eligible-tag: web, image app")
}

func TestAWriteOnlyWarns(t *testing.T) {
	r := Reporter{Auditor: offline(Settings{Checks: ChecksError}), Name: "api"}
	expectDiagnostics(t, r.AfterWrite(t.Context(), findingOf(inWiring)), "warning no-eligible-tag: api, image app")
}

func TestAWriteLooksAgainForAMissingObject(t *testing.T) {
	r, checks := Reporter{Auditor: offline(Settings{}), Name: "api"}, 0
	expectDiagnostics(t, r.AfterWrite(t.Context(), func(scope Scope) Report {
		checks++
		if checks == 1 {
			return findingOf(missing)(scope)
		}
		return Report{}
	}))
}

func TestSkippedChecksAreReportedOnceAndNeverFail(t *testing.T) {
	skipped := func(Scope) Report {
		return Report{Skipped: []finding.Finding{{Code: finding.NotChecked, Subject: "registry a.test"}, {Code: finding.NotChecked, Subject: "the cluster", Err: client.ErrUnknownConnection}}}
	}
	r := Reporter{Auditor: offline(Settings{Checks: ChecksError}), Name: "api"}
	expectDiagnostics(t, r.AtPlan(false, skipped), "warning not-checked: registry a.test")
	expectDiagnostics(t, r.AtPlan(false, skipped))
}

func TestOnlyAnApplyTurnsErrorsIntoWarnings(t *testing.T) {
	for phase, want := range map[client.Phase][]string{
		client.Undecided: {"error no-eligible-tag: api, image app"},
		client.Planning:  {"error no-eligible-tag: api, image app"},
		client.Applying:  nil, // The check after the write reports it.
	} {
		auditor := offline(Settings{Checks: ChecksError})
		auditor.Collector.SetPhase(phase)
		expectDiagnostics(t, Reporter{Auditor: auditor, Name: "api"}.AtPlan(true, findingOf(inWiring)), want...)
	}
}

func TestDataSourcesShareResponsesOnlyInAPlan(t *testing.T) {
	for phase, want := range map[client.Phase]int{client.Planning: 1, client.Undecided: 2, client.Applying: 2} {
		synctest.Test(t, func(t *testing.T) {
			auditor, requests := offline(Settings{}), 0
			auditor.Collector.SetPhase(phase)
			var tags cache.Responses[string, int]
			for range 2 {
				time.Sleep(time.Millisecond)
				_, _ = tags.Get(auditor.forDataSource(t.Context()), "api", "tags", func() (int, error) {
					requests++
					return requests, nil
				})
			}
			if requests != want {
				t.Errorf("in phase %d, two data sources made %d requests, want %d", phase, requests, want)
			}
		})
	}
}
