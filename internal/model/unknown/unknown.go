// Package unknown is the one place that knows how a string that is "known after apply" is represented.
//
// Package tfschema replaces each such string with a placeholder, so that the other packages can work on
// plain Go strings. The placeholder survives concatenation and formatting, so whatever is built from an
// unknown string is unknown too. A check that meets one must stay quiet: the apply checks it again.
package unknown

import (
	"slices"
	"strconv"
	"strings"
)

// String is the placeholder. Only tfschema and tests create it. Other code asks In.
const String = "\x00unknown"

// quoted is the placeholder after it has been formatted with %q.
var quoted = strings.Trim(strconv.Quote(String), `"`)

// In reports whether any of the values is unknown, or was built from an unknown string.
func In(values ...string) bool {
	return slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, String) })
}

// InMessage is In for a message, which may also have quoted the unknown string.
func InMessage(message string) bool { return In(message) || strings.Contains(message, quoted) }

// IsSet reports whether a value is certainly not empty. An unknown value may still turn out to be null.
func IsSet(value string) bool { return value != "" && !In(value) }

// Display replaces each unknown part of a message with the words that the CLI uses for it.
func Display(message string) string {
	return strings.ReplaceAll(message, String, "(known after apply)")
}
