package check

import (
	"errors"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// updaterHealthRules ask whether a running updater can do its work on the Application.
var updaterHealthRules = []Rule{
	{Code: finding.UpdaterForbidden, Needs: finding.Cluster, Config: updaterForbidden},
	{Code: finding.UpdaterReportsError, Needs: finding.Cluster, Config: updaterReportsError},
}

func updaterForbidden(f *Facts) *finding.Finding {
	// The fix for a namespace that the updater does not watch already includes granting access to it.
	if f.ForbiddenVerb == "" || updaterOutOfScope(f) != nil {
		return nil
	}
	deployment := f.Installation.Deployment
	return findingAt("", "The updater's service account %s/%s may not %s the Applications of the namespace %q, "+
		"so no image there updates. Bind it to a Role in that namespace that allows get, list, watch, "+
		"update and patch on applications.argoproj.io.",
		deployment.Ref.Namespace, deployment.ServiceAccount(), f.ForbiddenVerb, f.Ref.Namespace).
		MarkMayResolveInApply().WithSubject("namespace " + f.Ref.Namespace)
}

func updaterReportsError(f *Facts) *finding.Finding {
	if f.App == nil || !f.hasImages() {
		return nil
	}
	for _, selection := range f.App.Selections {
		isThisWiring := f.usesAnnotations() && selection.Adopts() ||
			f.usesReference() && f.Reference.Updater == selection.Updater
		condition := selection.Updater.ReportedError()
		if !isThisWiring || condition == nil {
			continue
		}
		logs := "the updater's log"
		if deployment := f.Installation.Deployment; deployment != nil {
			logs = logsCommand(deployment)
		}
		name := "ImageUpdater " + selection.Updater.Ref().String()
		message := strings.TrimRight(redact.URLsIn(condition.Message), ". \n")
		problem := findingAt("", "The %s reports %s for its last cycle: %s. To find out which of its Applications "+
			"failed, see %s", name, condition.Reason, message, logs).WithSubject(name)
		if condition.Reason != "PartialErrors" {
			return problem
		}
		if severity := f.shareOfPartialErrors(); severity != "" {
			return problem.WithSeverity(severity)
		}
	}
	return nil
}

// shareOfPartialErrors says how likely this Application is among those that failed, which the updater does not say.
// It is "" if nothing points to it. The ImageUpdater's own plan always tells of the errors.
func (f *Facts) shareOfPartialErrors() finding.Severity {
	var severity finding.Severity
	if f.usesReference() && f.Reference.Declared {
		severity = finding.Warning
	}
	for i := range f.Images {
		image := &f.Images[i]
		switch {
		case !f.Audit || image.Listing == nil:
		case errors.Is(image.Listing.Err, updater.ErrRegistryRefused), errors.Is(image.Listing.Err, updater.ErrNotInRegistry):
			return finding.Error
		case f.Status(image).Behind && f.Progress(image, image.eligible()).Stage == NotWritten:
			severity = finding.Warning
		}
	}
	return severity
}
