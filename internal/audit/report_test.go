package session

import (
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// offline returns a Session that has no connection.
func offline(settings Settings) *Session {
	return New(settings, Connections{Kubernetes: func() (*kube.Client, error) { return nil, ErrNoKubernetes }})
}

func findingOf(findings ...check.Finding) checkFunc {
	return func(audit.Scope) audit.Report { return audit.Report{Findings: slices.Clone(findings)} }
}

func expectDiagnostics(t *testing.T, diagnostics []Diagnostic, want ...string) {
	t.Helper()
	var got []string
	for _, d := range diagnostics {
		severity := "warning"
		if d.IsError {
			severity = "error"
		}
		got = append(got, severity+" "+d.Summary)
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("the diagnostics differ (-want +got):\n%s", diff)
	}
}

var (
	inWiring    = check.Finding{Code: finding.NoEligibleTag, Needs: check.Registry, Image: "app", Message: "No tag."}
	inCluster   = check.Finding{Code: finding.NoAutoSync, Needs: check.Cluster, Message: "No sync."}
	shared      = check.Finding{Code: finding.UpdaterNotRunning, Needs: check.Cluster, Subject: "Image Updater", Message: "Stopped."}
	missing     = check.Finding{Code: finding.SecretUnreadable, Needs: check.Cluster, MayResolveInApply: true, Message: "No Secret."}
	inAnUpdater = check.Finding{Code: finding.NoEligibleTag, Needs: check.Registry, Message: "No tag.",
		Updater: object.Ref{Namespace: "argocd", Name: "shop"}, Reference: 1}
)

func TestWhatAPlanReports(t *testing.T) {
	for name, tc := range map[string]struct {
		settings Settings
		ignored  []string
		changing bool
		finding  check.Finding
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
			finding: check.Finding{Code: finding.ProjectForbids, Needs: check.Cluster, MayResolveInApply: true, LooksMisspelt: true}},
		"with no change it stays missing": {finding: missing, want: []string{"warning secret-unreadable: api"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := reporter{session: offline(tc.settings), name: "api", ignored: tc.ignored}
			expectDiagnostics(t, r.atPlan(tc.changing, findingOf(tc.finding)), tc.want...)
		})
	}
}

func TestASharedCauseIsReportedOnce(t *testing.T) {
	s := offline(Settings{})
	expectDiagnostics(t, reporter{session: s, name: "api"}.atPlan(false, findingOf(shared, inWiring)),
		"warning updater-not-running: Image Updater", "warning no-eligible-tag: api, image app")
	expectDiagnostics(t, reporter{session: s, name: "web"}.atPlan(false, findingOf(shared, inWiring)),
		"warning no-eligible-tag: web, image app")
}

func TestAWriteOnlyWarns(t *testing.T) {
	r := reporter{session: offline(Settings{Checks: ChecksError}), name: "api"}
	expectDiagnostics(t, r.afterWrite(t.Context(), findingOf(inWiring)), "warning no-eligible-tag: api, image app")
}

func TestAWriteLooksAgainForAMissingObject(t *testing.T) {
	r, checks := reporter{session: offline(Settings{}), name: "api"}, 0
	expectDiagnostics(t, r.afterWrite(t.Context(), func(scope audit.Scope) audit.Report {
		checks++
		if checks == 1 {
			return findingOf(missing)(scope)
		}
		return audit.Report{}
	}))
}

func TestGapsAreReportedOnceAndNeverFail(t *testing.T) {
	gaps := func(audit.Scope) audit.Report {
		return audit.Report{Gaps: []audit.Gap{{Subject: "registry a.test"}, {Subject: "the cluster", Err: ErrUnknownConnection}}}
	}
	r := reporter{session: offline(Settings{Checks: ChecksError}), name: "api"}
	expectDiagnostics(t, r.atPlan(false, gaps), "warning not-checked: registry a.test")
	expectDiagnostics(t, r.atPlan(false, gaps))
}
