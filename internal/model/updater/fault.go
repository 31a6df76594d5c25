package updater

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A Fault is a setting that the updater would skip or misread.
type Fault struct {
	// Code is stable, and listed in the docs of the checks.
	Code finding.Code
	// Message says what would happen and what to write, in whole sentences.
	Message string
	At      Place
	// Image is the alias or the name of the declared image at fault, or "".
	Image string
}

func (f *Fault) Error() string { return f.Message }

// Faultf returns a Fault with a formatted message, in which URLs have lost their logins.
func Faultf(code finding.Code, format string, args ...any) *Fault {
	return &Fault{Code: code, Message: redact.URLsIn(fmt.Sprintf(format, args...))}
}

// A Place locates a setting within a Config, in the names that users write.
type Place struct {
	// Image is the position of the image, from 1. It is 0 for a setting above the images.
	Image int
	// Attribute is a dotted path from there, such as "allow_tags", "helm.image_tag" or "write_back.branch".
	Attribute string
}

// faults collects faults. It places each at the current image, or above the images if that is 0.
type faults struct {
	image int
	list  []*Fault
}

// add records err, which is nil or a Fault, at the attribute.
func (fs *faults) add(attribute string, err error) {
	if f, ok := errors.AsType[*Fault](err); ok {
		fs.list = append(fs.list, &Fault{Code: f.Code, Message: f.Message, At: Place{fs.image, attribute}})
	}
}

func (fs *faults) addf(attribute string, code finding.Code, format string, args ...any) {
	fs.add(attribute, Faultf(code, format, args...))
}

// check records what parse finds wrong with a value that is set and known.
func check[T any](fs *faults, attribute, value string, parse func(string) (T, error)) {
	if unknown.IsSet(value) {
		_, err := parse(value)
		fs.add(attribute, err)
	}
}

func (fs *faults) checkEach(attribute string, values []string, check func(string) error) {
	for _, value := range values {
		if unknown.IsSet(value) {
			fs.add(attribute, check(value))
		}
	}
}

// Nearest returns the choice that word most likely misspells, or "" if none is close.
func Nearest(word string, choices []string) string {
	best, least := "", len(word)/3+2
	for _, choice := range choices {
		if d := levenshtein.Distance(strings.ToLower(word), strings.ToLower(choice), nil); d < least {
			best, least = choice, d
		}
	}
	return best
}

// DidYouMean suggests the Nearest choice in a sentence with a leading space, or returns "".
func DidYouMean(word string, choices []string) string {
	if nearest := Nearest(word, choices); nearest != "" {
		return fmt.Sprintf(" Did you mean %q?", nearest)
	}
	return ""
}
