package finding

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// Sentence returns the message of an error with a capital letter and a full stop, and without the logins of its URLs.
func Sentence(err error) string {
	text := redact.URLsIn(strings.TrimSpace(err.Error()))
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

// AddSentence appends a sentence to a message. It starts a new paragraph if the message ends in a list or an example.
func AddSentence(message, sentence string) string {
	if strings.HasSuffix(message, ".") {
		return message + " " + sentence
	}
	return message + "\n\n" + sentence
}

// maxListed is how many values a message lists before it counts the rest.
const maxListed = 5

// Enumerate lists values for a sentence, as in "a, b and c".
func Enumerate(values []string) string {
	n := len(values)
	switch {
	case n > maxListed:
		return fmt.Sprintf("%s and %d more", strings.Join(values[:maxListed], ", "), n-maxListed)
	case n > 1:
		return strings.Join(values[:n-1], ", ") + " and " + values[n-1]
	}
	return strings.Join(values, "")
}
