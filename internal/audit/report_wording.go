package audit

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// worded gives a finding its summary, and says where its cause lies.
func (r Reporter) worded(f finding.Finding) finding.Finding {
	switch {
	case f.Summary != "":
		return f
	case f.Code == finding.NotChecked:
		f.Message += fmt.Sprintf(" To silence this warning, add %q to ignore_checks.", f.Code)
	case r.owns(f):
		f.InResource = true
	default:
		f.Message = messageWithUpdater(f)
	}
	f.Summary = r.summary(f)
	return f
}

// summary is unique to a finding, because the CLI folds warnings that share a summary.
func (r Reporter) summary(f finding.Finding) string {
	if f.Subject != "" {
		return fmt.Sprintf("%s: %s", f.Code, f.Subject)
	}
	parts := []string{r.Name}
	if f.Reference > 0 && r.owns(f) {
		parts = append(parts, fmt.Sprint("reference ", f.Reference))
		if len(f.Applications) > 0 {
			parts = append(parts, "Application "+f.Applications[0])
		}
	}
	if f.Image != "" {
		parts = append(parts, "image "+f.Image)
	} else if f.Annotation != "" {
		parts = append(parts, "key "+f.Annotation[strings.Index(f.Annotation, "/")+1:])
	}
	return unknown.Display(fmt.Sprintf("%s: %s", f.Code, strings.Join(parts, ", ")))
}

// messageWithUpdater returns a finding's message, and names the ImageUpdater if the wiring is in one.
func messageWithUpdater(f finding.Finding) string {
	if f.Reference == 0 || f.Subject != "" {
		return f.Message
	}
	where := fmt.Sprintf("These settings are in reference %d of the ImageUpdater %s.", f.Reference, f.Updater)
	return finding.AddSentence(f.Message, where)
}
