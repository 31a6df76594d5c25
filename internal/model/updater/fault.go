package updater

import (
	"errors"
	"fmt"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// faults collects faults. It places each at the current image, or above the images if that is 0.
type faults struct {
	image int
	list  []*finding.Finding
}

// add records err, which is nil or a finding, at the attribute.
func (fs *faults) add(attribute string, err error) {
	if f, ok := errors.AsType[*finding.Finding](err); ok {
		fs.list = append(fs.list, &finding.Finding{Code: f.Code, Message: f.Message, At: finding.Place{Image: fs.image, Attribute: attribute}})
	}
}

func (fs *faults) addf(attribute string, code finding.Code, format string, args ...any) {
	fs.add(attribute, finding.New(code, format, args...))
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
