// Package check says why an image will not update. Small named rules look at
// [Facts] and return findings; the [Catalogue] describes every code. It does no I/O.
package check

import (
	"fmt"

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
	Code string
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
}

// found starts a finding at an attribute of the image, or of the wiring if the rule is not about one image.
func found(attribute, format string, args ...any) *Finding {
	return &Finding{Message: fmt.Sprintf(format, args...), At: updater.Place{Attribute: attribute}}
}
