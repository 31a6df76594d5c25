package appset

import (
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// A mask stands in for an expression of a template, such as {{ .service }}. It counts as an unknown string, so
// checks stay quiet about it, and it has no comma, colon or space at which the updater's grammar would split it.
// It holds its expression in hexadecimal, which makes equal expressions equal masks.
const (
	maskStart = unknown.String + "x"
	maskEnd   = "x"
)

const stringLiteral = `"(?:\\.|[^"\\])*"|` + "`[^`]*`"

var (
	// maskPattern also matches a mask that a message has quoted with %q.
	maskPattern    = regexp.MustCompile(`(?:\x00|\\x00)` + maskStart[1:] + `([0-9a-f]+)` + maskEnd)
	unknownPattern = regexp.MustCompile(maskPattern.String() + "|" + unknown.String)

	actionPattern = regexp.MustCompile(`(?s){{(?:` + stringLiteral + `|.)*?}}`)
	blockStart    = regexp.MustCompile(`^{{-?\s*(if|range|with|block|define)\b`)
	blockEnd      = regexp.MustCompile(`^{{-?\s*end\s*-?}}`)
)

// replaceExpressions replaces each expression of a template: one action, or a block up to its {{ end }}.
func replaceExpressions(text string, replace func(expression string) string) string {
	var result strings.Builder
	copied, start, depth := 0, 0, 0
	for _, span := range actionPattern.FindAllStringIndex(text, -1) {
		if depth == 0 {
			start = span[0]
		}
		action := text[span[0]:span[1]]
		if blockStart.MatchString(action) {
			depth++
		} else if depth > 0 && blockEnd.MatchString(action) {
			depth--
		}
		if depth == 0 {
			result.WriteString(text[copied:start])
			result.WriteString(replace(text[start:span[1]]))
			copied = span[1]
		}
	}
	return result.String() + text[copied:]
}

// mask replaces each expression of a template with its mask.
func mask(text string) string {
	return replaceExpressions(text, func(expression string) string {
		return maskStart + hex.EncodeToString([]byte(expression)) + maskEnd
	})
}

// unmask is the inverse of mask.
func unmask(text string) string {
	return maskPattern.ReplaceAllStringFunc(text, func(masked string) string {
		expression, _ := hex.DecodeString(maskPattern.FindStringSubmatch(masked)[1]) // mask encoded it.
		return string(expression)
	})
}

// wildcardPattern returns a regular expression, without anchors, for whatever a masked text can render as.
func wildcardPattern(masked string) string {
	fixed := unknownPattern.Split(masked, -1)
	for i := range fixed {
		fixed[i] = regexp.QuoteMeta(fixed[i])
	}
	return strings.Join(fixed, ".*")
}

// canRenderAs reports whether a masked text can render as the given text.
func canRenderAs(masked, text string) bool {
	if !unknown.In(masked) {
		return masked == text
	}
	matched, _ := regexp.MatchString("^"+wildcardPattern(masked)+"$", text) // Its fixed parts are quoted.
	return matched
}
