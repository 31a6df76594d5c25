package check

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

func TestCausesSayEachThingOnce(t *testing.T) {
	stopped := Finding{Code: finding.UpdaterNotRunning, Severity: Error, Subject: "Image Updater", Message: "Stopped."}
	late := func(message string) Finding {
		return Finding{Code: finding.ImageBehind, Severity: Warning, Subject: "stage not-written", Message: message}
	}
	own := func(message string) Finding {
		return Finding{Code: finding.NoEligibleTag, Severity: Error, Message: message}
	}

	got := Causes(map[string][]Finding{
		"argocd/a": {late("One."), late("Two."), own("Of a.")},
		"argocd/b": {late("Three."), own("Of b."), stopped},
		"argocd/c": {stopped},
		"argocd/d": nil,
	})
	want := []Cause{
		{finding.UpdaterNotRunning, Error, "Stopped.", []string{"argocd/b", "argocd/c"}},
		{finding.NoEligibleTag, Error, "Of a.", []string{"argocd/a"}},
		{finding.NoEligibleTag, Error, "Of b.", []string{"argocd/b"}},
		{finding.ImageBehind, Warning, "For example, in argocd/a: One.", []string{"argocd/a", "argocd/b"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
