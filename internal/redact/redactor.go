package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Placeholder stands in a text for what was removed from it.
const Placeholder = "(sensitive)"

const (
	// A secret shorter than shortSecret is hidden only where it is a word of its own, so that "test" leaves "latest" alone.
	shortSecret = 8
	// A URL's user that is shorter than shortToken is a name, such as "deploy", which the rest of a text may use too.
	shortToken = 12
)

// A Redactor hides known secrets in a text that a server wrote. Admission webhooks quote the objects that they refuse,
// and Argo CD quotes the commands that failed. The zero Redactor hides only the user parts of URLs.
type Redactor struct {
	// spellings holds each secret in every form in which a server may quote it.
	spellings map[string]bool
	// urls are those that have a user part.
	urls []string
}

// Add makes the Redactor hide these secrets, however they are quoted or escaped, and their longer words too.
func (r *Redactor) Add(secrets ...string) {
	if r.spellings == nil {
		r.spellings = map[string]bool{}
	}
	for _, secret := range secrets {
		r.spellings[base64.StdEncoding.EncodeToString([]byte(secret))] = true
		// This is how Go prints the bytes of a Secret.
		r.spellings[strings.Trim(fmt.Sprintf("%d", []byte(secret)), "[]")] = true
		for _, part := range append(fragments(secret), secret, strings.TrimSpace(secret)) {
			// A server may quote a text that is quoted already, such as the JSON that it was sent.
			for _, once := range escapings(part) {
				for _, twice := range escapings(once) {
					r.spellings[twice] = true
				}
			}
		}
	}
	delete(r.spellings, "")
}

// AddLogin makes the Redactor hide a password, alone and as basic authentication sends it.
func (r *Redactor) AddLogin(username, password string) {
	if password != "" {
		r.Add(password)
		r.spellings[base64.StdEncoding.EncodeToString([]byte(username+":"+password))] = true
	}
}

// AddURL makes the Redactor hide the user part of a URL, if it has one, and its password or token wherever that stands.
func (r *Redactor) AddURL(url string) {
	_, userPart, _ := splitURL(url)
	if userPart == "" {
		return
	}
	r.urls = append(r.urls, url)
	username, password, hasPassword := strings.Cut(userPart, ":")
	if hasPassword {
		r.AddLogin(username, password)
	} else if len(username) >= shortToken {
		r.Add(username)
	}
}

// escapings returns a text as it is, within a JSON or Go string, and as Argo CD passes it to Helm.
func escapings(text string) []string {
	asJSON, _ := json.Marshal(text) // A string always encodes.
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	forHelm := strings.ReplaceAll(text, ",", `\,`)
	return slices.Compact([]string{text, inner(string(asJSON)), inner(strconv.Quote(text)), forHelm})
}

var (
	// documentKey matches the start of a line of YAML up to its value, or a key of JSON.
	documentKey = regexp.MustCompile(`(?m)^[ \t-]*"?[\w./-]+"?:(?:[ \t]+|$)|"[\w./-]+":`)
	word        = regexp.MustCompile(`[\pL\pN_+-]+`)
)

// fragments returns the parts of a secret that a server may quote alone: the value on each line of a document,
// and each word that does not look like an ordinary one.
func fragments(secret string) []string {
	var parts []string
	values := documentKey.ReplaceAllString(secret, " ")
	for line := range strings.Lines(values) {
		line = strings.Trim(line, "\"' \t\r\n")
		if CanBeSecret(line) {
			parts = append(parts, line)
		}
	}
	for _, w := range word.FindAllString(values, -1) {
		if len(w) >= shortSecret || CanBeSecret(w) && strings.ContainsFunc(w, unicode.IsDigit) {
			parts = append(parts, w)
		}
	}
	return parts
}

// CanBeSecret rules out values such as "1" and "true". To hide those would garble a message and protect nothing.
func CanBeSecret(value string) bool { return len(value) >= 4 && value != "true" && value != "false" }

// Text returns a text without the secrets, and without the user parts of its URLs.
func (r *Redactor) Text(text string) string {
	text = replaceURLs(text, r.urls)
	hidden := r.find(text)
	var result strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			result.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			result.WriteString(Placeholder)
		}
	}
	return URLsIn(result.String())
}

// Reveals reports whether a text holds one of the secrets.
func (r *Redactor) Reveals(text string) bool { return slices.Contains(r.find(text), true) }

// find marks each byte of a text that belongs to a secret. Secrets may overlap.
func (r *Redactor) find(text string) []bool {
	hidden := make([]bool, len(text))
	for spelling := range r.spellings {
		for end := 0; ; {
			offset := strings.Index(text[end:], spelling)
			if offset < 0 {
				break
			}
			start := end + offset
			end = start + len(spelling)
			if len(spelling) < shortSecret && (isAlphanumeric(text, start-1) || isAlphanumeric(text, end)) {
				continue
			}
			for i := start; i < end; i++ {
				hidden[i] = true
			}
		}
	}
	return hidden
}

func isAlphanumeric(text string, i int) bool {
	return i >= 0 && i < len(text) && (unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
}

// Error returns an error that wraps err and has its text without the secrets. It returns nil for nil.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	return redactedError{r.Text(err.Error()), err}
}

type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }
