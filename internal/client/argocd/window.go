package argocd

import (
	"cmp"
	"fmt"
	_ "time/tzdata" // Windows and the CLIs' container images have no zone files, and Argo CD's library then takes UTC.

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
)

// A syncWindow adds andOperator, which came in Argo CD 3.0, to the window of the linked library.
type syncWindow struct {
	v1alpha1.SyncWindow
	AndOperator bool `json:"andOperator"`
}

// closedWindow describes the window that forbids an automated sync now. It returns "" if none does.
func closedWindow(windows []syncWindow, app *v1alpha1.Application) string {
	var applying v1alpha1.SyncWindows
	for _, window := range windows {
		if window.appliesTo(app) {
			applying = append(applying, &window.SyncWindow)
		}
	}
	// Argo CD reports a schedule that does not parse as an error of the Application.
	canSync, err := applying.CanSync(false)
	if canSync || err != nil {
		return ""
	}
	var allow *v1alpha1.SyncWindow
	for _, window := range applying {
		active, _ := window.Active()
		if window.Kind == "deny" && active {
			return fmt.Sprintf("the deny window %s is active", describeWindow(window))
		}
		if window.Kind == "allow" {
			allow = cmp.Or(allow, window)
		}
	}
	if allow == nil {
		// The deny window has ended since the first look.
		return ""
	}
	return fmt.Sprintf("the allow window %s is not active", describeWindow(allow))
}

func describeWindow(window *v1alpha1.SyncWindow) string {
	return fmt.Sprintf("%q (%s, %s)", window.Schedule, window.Duration, cmp.Or(window.TimeZone, "UTC"))
}

// appliesTo reports whether one of the window's lists matches the Application or, under andOperator, all that it has.
func (w syncWindow) appliesTo(app *v1alpha1.Application) bool {
	matches := func(window v1alpha1.SyncWindow) bool {
		return (&v1alpha1.SyncWindows{&window}).Matches(app).HasWindows()
	}
	if !w.AndOperator {
		return matches(w.SyncWindow)
	}
	return matches(w.SyncWindow) &&
		(len(w.Applications) == 0 || matches(v1alpha1.SyncWindow{Applications: w.Applications})) &&
		(len(w.Clusters) == 0 || matches(v1alpha1.SyncWindow{Clusters: w.Clusters})) &&
		(len(w.Namespaces) == 0 || matches(v1alpha1.SyncWindow{Namespaces: w.Namespaces}))
}
