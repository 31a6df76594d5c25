// Package finding holds the one type in which the provider says that something is wrong, and the table of its codes.
package finding

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A Finding is one problem: a setting that cannot work, a check that was skipped, or something that an apply does or did.
type Finding struct {
	// Code is empty for news of an apply, which cannot be silenced. Such a finding has a Summary of its own.
	Code Code
	// Severity defaults to that of the code's Entry.
	Severity Severity
	// Message says what will happen, the evidence, and what to write, in whole sentences.
	Message string
	// Fix repeats the end of the Message, if that is a fix which Applications with different evidence can share.
	Fix string
	// Needs is what had to be read to see the problem.
	Needs Needs
	// Err is why a check was skipped, for callers that tell one cause from another.
	Err error
	// MayResolveInApply is set if the problem lies in another object, which the same apply may still create or correct.
	MayResolveInApply bool
	// LooksMisspelt is set if a missing object's name is close to that of one that exists.
	// A plan then reports it anyway.
	LooksMisspelt bool

	// Subject names the cause if that is not the object checked, but something that many objects share.
	Subject string
	// At is the updater's setting at fault.
	At Place
	// Image is the alias or name of the image at fault, or "".
	Image string
	// Annotation is the whole key of the annotation at fault, or "".
	Annotation string
	// Field is the JSON path of the field at fault, if the fix belongs there and not in the updater's settings.
	Field string
	// Updater and Reference, which counts from 1, say which ImageUpdater holds the settings.
	// They are zero for annotations.
	Updater   object.Ref
	Reference int
	// Applications names those that the finding is about. It is empty if the settings alone are at fault.
	Applications []string

	// Summary is the title of the warning or the error that reports the finding.
	Summary string
	// Fails is set if it is reported as an error, which fails the plan or the apply.
	Fails bool
	// InResource is set if the cause lies in the configuration of the resource that reports it,
	// so that the report can point at a line.
	InResource bool
}

// A Place locates one of the updater's settings, in the names that users write.
type Place struct {
	// Image is the position of the image, from 1. It is 0 for a setting above the images.
	Image int
	// Attribute is a dotted path from there, such as "allow_tags", "helm.image_tag" or "write_back.branch".
	Attribute string
}

// New returns a finding with a formatted message, in which URLs have lost their logins.
func New(code Code, format string, args ...any) *Finding {
	return &Finding{Code: code, Message: redact.URLsIn(fmt.Sprintf(format, args...))}
}

// Error lets a parser return a finding as its error.
func (f *Finding) Error() string { return f.Message }

// WithSeverity is for the exceptions that the guide to the checks names.
func (f *Finding) WithSeverity(severity Severity) *Finding {
	f.Severity = severity
	return f
}

// MarkMayResolveInApply sets MayResolveInApply.
func (f *Finding) MarkMayResolveInApply() *Finding {
	f.MayResolveInApply = true
	return f
}

// WithSubject sets Subject.
func (f *Finding) WithSubject(subject string) *Finding {
	f.Subject = subject
	return f
}
