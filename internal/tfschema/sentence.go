package tfschema

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sentence words an error as the detail of a diagnostic: with a capital and a full stop.
func Sentence(err error) string {
	text := strings.TrimSpace(err.Error())
	// A first word that is a name, such as config_path or an address, keeps its case.
	if word, _, _ := strings.Cut(text, " "); word != "" && !strings.ContainsAny(word, "_./:") {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
