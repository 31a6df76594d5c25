package finding

import (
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
