package session

import (
	"context"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
)

func TestWhatHidesAnImageIsAFinding(t *testing.T) {
	all := audit.Scope{Registries: audit.AllImages, Git: audit.AllImages}
	noGit := audit.Scope{Registries: audit.AllImages}
	unread := func(err error) []audit.Gap { return []audit.Gap{{Subject: "the cluster", Err: err}} }
	at := func(stage check.Stage, eligible string) []check.ImageStatus {
		return []check.ImageStatus{{Progress: check.Progress{Stage: stage}, Eligible: eligible}}
	}
	for name, tc := range map[string]struct {
		auditor auditor
		audit   Audit
		want    []string
	}{
		"the ImageUpdaters are forbidden":  {auditor{scope: all}, Audit{gaps: unread(store.ErrForbidden)}, []string{"the cluster"}},
		"the ImageUpdaters time out":       {auditor{scope: all}, Audit{gaps: unread(context.DeadlineExceeded)}, []string{"the cluster"}},
		"a list through Argo CD's API":     {auditor{scope: all}, Audit{gaps: unread(ErrNoKubernetes)}, nil},
		"settle through Argo CD's API":     {auditor{scope: all, settling: true}, Audit{gaps: unread(ErrNoKubernetes)}, []string{"the cluster"}},
		"a gap beside a live image":        {auditor{scope: all}, Audit{Images: at(check.Live, "1"), gaps: unread(store.ErrForbidden)}, nil},
		"a list without registries":        {auditor{}, Audit{Images: at(check.Unknown, "")}, nil},
		"settle without registries":        {auditor{settling: true}, Audit{Images: at(check.Unknown, "")}, []string{"check_registries"}},
		"settle for a CronJob without git": {auditor{scope: noGit, settling: true}, Audit{Images: at(check.Unknown, "1")}, []string{"check_git"}},
		"settle with no eligible tag":      {auditor{scope: noGit, settling: true}, Audit{Images: at(check.Unknown, "")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, gap := range tc.auditor.gapsThatHideImages(tc.audit) {
				got = append(got, gap.Subject)
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
