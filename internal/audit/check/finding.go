// Package check says why an image will not update. Small named rules look at
// [Facts] and return findings; the [Catalogue] describes every code. It does no I/O.
package check

import (
	"errors"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Severity says how certain it is that updates go wrong.
type Severity string

// The severities.
const (
	// Error means that updates certainly fail or go wrong.
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Needs is a set of the things that must be read to see a problem.
type Needs uint8

// The sources of facts. Config includes the updater's version.
const (
	Config Needs = 1 << iota
	Cluster
	Registry
	Git
)

// A Finding is one problem of one object.
type Finding struct {
	Code finding.Code
	// Severity defaults to that of the code's Entry.
	Severity Severity
	// Message says what will happen, the evidence, and what to write.
	Message string
	At      updater.Place
	// Needs is what had to be read to see the problem. It defaults to the Rule's.
	Needs Needs
	// MayResolveInApply is set if the problem lies in another object, which the same apply may still create or correct.
	MayResolveInApply bool
	// LooksMisspelt is set if the absent object's name is close to that of one that exists.
	// A plan then reports it anyway.
	LooksMisspelt bool
	// Subject names the cause if that is not the object checked, but something that many objects share.
	Subject string

	// Image is the alias or name of the image at fault, or "".
	Image string
	// Annotation is the whole key of the annotation at fault, or "".
	Annotation string
	// Field is the JSON path of the Application's field at fault, if the fix belongs there and not in the wiring.
	Field string
	// Updater and Reference, which counts from 1, say which ImageUpdater holds the wiring.
	// They are zero for annotations.
	Updater   object.Ref
	Reference int
	// Application names the Application that the finding is about. It is empty if the wiring alone is at fault.
	Application string
}

// findingAt starts a finding at an attribute of the image, or of the wiring if the rule is not about one image.
func findingAt(attribute, format string, args ...any) *Finding {
	return &Finding{Message: fmt.Sprintf(format, args...), At: updater.Place{Attribute: attribute}}
}

// findingAtField starts a finding at a field of the Application.
func findingAtField(field, format string, args ...any) *Finding {
	return &Finding{Message: fmt.Sprintf(format, args...), Field: field}
}

// findingFromFault turns the *updater.Fault of another package into a finding with its code.
// It is nil for any other error.
func findingFromFault(attribute string, err error) *Finding {
	fault, ok := errors.AsType[*updater.Fault](err)
	if !ok || fault == nil {
		return nil
	}
	return &Finding{Code: fault.Code, Message: fault.Message, At: updater.Place{Attribute: attribute}}
}

// withSeverity is for the cases that the Exception of the code's Entry describes.
func (f *Finding) withSeverity(severity Severity) *Finding {
	f.Severity = severity
	return f
}

func (f *Finding) markMayResolveInApply() *Finding {
	f.MayResolveInApply = true
	return f
}

func (f *Finding) withSubject(subject string) *Finding {
	f.Subject = subject
	return f
}

// maxListed is how many values a message lists before it counts the rest.
const maxListed = 5

// Enumerate lists values for a sentence, as in "a, b and c".
func Enumerate(values []string) string {
	n := len(values)
	switch {
	case n > maxListed:
		return fmt.Sprintf("%s and %d more", strings.Join(values[:maxListed], ", "), n-maxListed)
	case n > 1:
		return strings.Join(values[:n-1], ", ") + " and " + values[n-1]
	}
	return strings.Join(values, "")
}
