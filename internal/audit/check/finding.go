// Package check says why an image will not update. Small named rules look at
// [Facts] and return findings. It does no I/O.
package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// findingAt starts a finding at an attribute of the image, or of the wiring if the rule is not about one image.
func findingAt(attribute, format string, args ...any) *finding.Finding {
	return &finding.Finding{Message: fmt.Sprintf(format, args...), At: finding.Place{Attribute: attribute}}
}

// findingAtField starts a finding at a field of the Application.
func findingAtField(field, format string, args ...any) *finding.Finding {
	return &finding.Finding{Message: fmt.Sprintf(format, args...), Field: field}
}

// findingFromFault copies the code and the message of an error that is a finding, and places them at an attribute.
// It is nil for any other error.
func findingFromFault(attribute string, err error) *finding.Finding {
	fault, ok := errors.AsType[*finding.Finding](err)
	if !ok || fault == nil {
		return nil
	}
	return &finding.Finding{Code: fault.Code, Message: fault.Message, At: finding.Place{Attribute: attribute}}
}

// CheckCode fails on a string that is not the code of a finding.
func CheckCode(code string) error {
	code = strings.TrimSpace(code)
	var names []string
	for _, known := range finding.Codes() {
		names = append(names, string(known))
	}
	if slices.Contains(names, code) {
		return nil
	}
	return fmt.Errorf("%q is not the code of a finding, "+
		"so it would silence nothing.%s The guide to the checks lists them all", code, updater.DidYouMean(code, names))
}
