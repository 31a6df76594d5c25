// Package check says why an image will not update. Small named rules look at
// [Facts] and return findings; the [Catalogue] describes every code. It does no I/O.
package check

import (
	"errors"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A Severity says how sure the harm is.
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
	Code codes.Code
	// Severity is the Catalogue's, unless the rule sets it.
	Severity Severity
	// Message says what will happen, the evidence, and what to write.
	Message string
	At      updater.Place
	// Needs is what the finding rests on. It is the Rule's, unless the rule sets it.
	Needs Needs
	// Absent is set if the problem is that something does not exist, which the same apply may yet create.
	Absent bool
	// Subject names the cause if that is not the object checked, but something that many objects share.
	Subject string

	// Image is the alias or name of the image at fault, and Annotation the whole key. Either may be empty.
	Image, Annotation string
	// Field is the JSON path of the Application's field at fault, if the cure is there and not in the wiring.
	Field string
	// Updater and Reference, from 1, say which ImageUpdater holds the wiring. They are zero for annotations.
	Updater   object.Ref
	Reference int
	// Application is the name of the one that the finding is about. It is empty if the wiring alone is at fault.
	Application string
}

// found starts a finding at an attribute of the image, or of the wiring if the rule is not about one image.
func found(attribute, format string, args ...any) *Finding {
	return &Finding{Message: fmt.Sprintf(format, args...), At: updater.Place{Attribute: attribute}}
}

// foundIn starts a finding at a field of the Application.
func foundIn(field, format string, args ...any) *Finding {
	return &Finding{Message: fmt.Sprintf(format, args...), Field: field}
}

// foundBy turns the *updater.Fault of another package into a finding with its code. It is nil for any other error.
func foundBy(attribute string, err error) *Finding {
	fault, ok := errors.AsType[*updater.Fault](err)
	if !ok || fault == nil {
		return nil
	}
	return &Finding{Code: fault.Code, Message: fault.Message, At: updater.Place{Attribute: attribute}}
}

func (f *Finding) as(severity Severity) *Finding {
	f.Severity = severity
	return f
}

func (f *Finding) absent() *Finding {
	f.Absent = true
	return f
}

func (f *Finding) about(subject string) *Finding {
	f.Subject = subject
	return f
}

// named is how many of a kind a message names.
const named = 5

// Enumerate joins the first few texts as a sentence does.
func Enumerate(texts []string) string {
	switch n := len(texts); {
	case n > named:
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:named], ", "), n-named)
	case n > 1:
		return strings.Join(texts[:n-1], ", ") + " and " + texts[n-1]
	}
	return strings.Join(texts, "")
}
