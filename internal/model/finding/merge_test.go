package finding

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCausesSayEachThingOnce(t *testing.T) {
	stopped := func(apps ...string) Finding {
		return Finding{Code: UpdaterNotRunning, Severity: Error, Subject: "Image Updater", Message: "Stopped.", Applications: apps}
	}
	late := func(message string, apps ...string) Finding {
		return Finding{Code: ImageBehind, Severity: Warning, Subject: "stage not-written", Message: message, Applications: apps}
	}
	own := func(message string, apps ...string) Finding {
		return Finding{Code: NoEligibleTag, Severity: Error, Message: message, Applications: apps}
	}

	got := Causes([]Finding{
		late("One.", "argocd/a"), late("Two.", "argocd/a"), own("Of a.", "argocd/a"),
		late("Three.", "argocd/b"), own("Of b.", "argocd/b"), stopped("argocd/b"),
		stopped("argocd/c"),
	})
	want := []Finding{
		stopped("argocd/b", "argocd/c"),
		own("Of a.", "argocd/a"),
		own("Of b.", "argocd/b"),
		late("For example, in argocd/a: One.", "argocd/a", "argocd/b"),
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
