package appset

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A templateError keeps apart what it quotes from a template, since the template may be part of a secret.
type templateError struct{ problem, quoted, hint string }

func (e templateError) Error() string { return describe(e, false) }

// describe words an error of render. It quotes from the template only if that is public.
func describe(err error, public bool) string {
	e, ok := errors.AsType[templateError](err)
	if !ok {
		return err.Error()
	}
	if public && e.quoted != "" {
		e.problem += ": " + e.quoted
	}
	return strings.TrimSuffix(e.problem+". "+e.hint, ". ")
}

// withoutValues matches the start of an error of a Go template, as far as it cannot hold the value of a parameter.
var withoutValues = regexp.MustCompile(`^at <.*?>(?:: (?:map has no entry for key "\w+"|can't evaluate field \w+|` +
	`range can't iterate|wrong type for value|error calling \w+(?:: incompatible types for comparison)?))?`)

func executionError(err error, values object.Object) templateError {
	e := templateError{"cannot be filled in", withoutValues.FindString(withoutPosition(err)), listParameters(values)}
	if strings.Contains(err.Error(), "float64") || strings.Contains(err.Error(), "incompatible types for comparison") {
		e.hint = "Argo CD reads every number as a float, so compare one with 1.0 and not with 1, or pass it to int. " + e.hint
	}
	return e
}

var templatePosition = regexp.MustCompile(`^template: :\d+(:\d+)?: (executing "" )?`)

func withoutPosition(err error) string { return templatePosition.ReplaceAllString(err.Error(), "") }

// A missingParameterError is an expression that Argo CD leaves as it is, because no parameter has its name.
type missingParameterError struct{ templateError }

func (e missingParameterError) Unwrap() error { return e.templateError }

func listParameters(values object.Object) string {
	if len(values) == 0 {
		return "The generator gives no parameters"
	}
	return "The generator's parameters are " + strings.Join(slices.Sorted(maps.Keys(values)), ", ")
}
