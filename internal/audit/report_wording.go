package session

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// diagnostic words a finding as a warning.
func (r reporter) diagnostic(f check.Finding) Diagnostic {
	if r.owns(f) {
		return Diagnostic{Summary: r.summary(f), Detail: f.Message, Code: f.Code, Finding: &f}
	}
	return Diagnostic{Summary: r.summary(f), Detail: messageWithUpdater(f), Code: f.Code}
}

// summary is unique to a finding, because the CLI folds warnings that share a summary.
func (r reporter) summary(f check.Finding) string {
	if f.Subject != "" {
		return fmt.Sprintf("%s: %s", f.Code, f.Subject)
	}
	parts := []string{r.name}
	if f.Reference > 0 && r.owns(f) {
		parts = append(parts, fmt.Sprint("reference ", f.Reference))
		if f.Application != "" {
			parts = append(parts, "Application "+f.Application)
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
func messageWithUpdater(f check.Finding) string {
	if f.Reference == 0 || f.Subject != "" {
		return f.Message
	}
	where := fmt.Sprintf("These settings are in reference %d of the ImageUpdater %s.", f.Reference, f.Updater)
	return addSentence(f.Message, where)
}

// addSentence starts a new paragraph if the message ends in a list or an example.
func addSentence(message, sentence string) string {
	if strings.HasSuffix(message, ".") {
		return message + " " + sentence
	}
	return message + "\n\n" + sentence
}
