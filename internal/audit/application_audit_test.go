package audit

import (
	"context"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

func TestWhatHidesAnImageIsAFinding(t *testing.T) {
	all := Scope{Registries: AllImages, Git: AllImages}
	noGit := Scope{Registries: AllImages}
	unread := func(err error) []finding.Finding {
		return []finding.Finding{{Code: finding.NotChecked, Subject: "the cluster", Err: err}}
	}
	at := func(stage check.Stage, eligible string) []check.ImageStatus {
		return []check.ImageStatus{{Progress: check.Progress{Stage: stage}, Eligible: eligible}}
	}
	for name, tc := range map[string]struct {
		inspection inspection
		audit      Audit
		want       []string
	}{
		"the ImageUpdaters are forbidden":  {inspection{scope: all}, Audit{skipped: unread(store.ErrForbidden)}, []string{"the cluster"}},
		"the ImageUpdaters time out":       {inspection{scope: all}, Audit{skipped: unread(context.DeadlineExceeded)}, []string{"the cluster"}},
		"a list through Argo CD's API":     {inspection{scope: all}, Audit{skipped: unread(client.ErrNoKubernetes)}, nil},
		"settle through Argo CD's API":     {inspection{scope: all, settling: true}, Audit{skipped: unread(client.ErrNoKubernetes)}, []string{"the cluster"}},
		"a gap beside a live image":        {inspection{scope: all}, Audit{Images: at(check.Live, "1"), skipped: unread(store.ErrForbidden)}, nil},
		"a list without registries":        {inspection{}, Audit{Images: at(check.Unknown, "")}, nil},
		"settle without registries":        {inspection{settling: true}, Audit{Images: at(check.Unknown, "")}, []string{"check_registries"}},
		"settle for a CronJob without git": {inspection{scope: noGit, settling: true}, Audit{Images: at(check.Unknown, "1")}, []string{"check_git"}},
		"settle with no eligible tag":      {inspection{scope: noGit, settling: true}, Audit{Images: at(check.Unknown, "")}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, gap := range tc.inspection.skippedThatHideImages(tc.audit) {
				got = append(got, gap.Subject)
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
