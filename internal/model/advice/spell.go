package advice

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// These patterns match HCL in a masked message.
const (
	value      = `(?:"_*"|true|false|\[(?:"_*"(?:, ?)?)*\])`
	assignment = `[a-z_]+ += ` + value
	argument   = `[a-z_]+(?: += ` + value + `)?`
	block      = `(?:helm|kustomize|plugin|write_back) \{\s*` + argument + `(?:,?\s+` + argument + `)*\s*\}`
	// A run is assignments that are to be made together.
	run = assignment + `(?:(?:,| and| with)?\s+` + assignment + `)*(?: in the helm block)?`
	// An argument whose name is also an English word counts only after a verb, with no article between them.
	verb       = `(?:[Ss]et|[Rr]emove|[Uu]se|[Ww]ith|in) `
	plainName  = verb + `(?:pin|constraint|branch|target|path|repository|platforms)\b`
	joinedName = `[a-z]+(?:_[a-z]+)+\b`
)

var (
	hcl = lazily(`\b(?:` + block + `|` + verb + `(?:` + run + `)|` + run + `|` + plainName + `|` + joinedName + `)`)
	// opening matches what comes before the first argument of a match.
	opening      = lazily(`^(?:(` + verb + `)|([a-z_]+) \{\s*)`)
	arguments    = lazily(`([a-z_]+) += (` + value + `)`)
	names        = lazily(`[a-z_]+`)
	quotedString = lazily(`"(?:\\.|[^"\\\n])*"`)
	alternative  = lazily(`\b(?:[Oo]r|Otherwise)\b`)
)

// lazily compiles a pattern when it is first used, since the CLI starts the plugin several times for each plan.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// mask blanks what is in quotes, since none of that is syntax. Each position stays the same.
func mask(message string) string {
	return quotedString().ReplaceAllStringFunc(message, func(s string) string { return `"` + strings.Repeat("_", len(s)-2) + `"` })
}

// replace replaces each match in the masked message. It passes over a match that is part of a path or a longer name.
// spell is given the match, and the text since the previous one.
func replace(message string, pattern *regexp.Regexp, spell func(match, gap string) string) string {
	var spelled strings.Builder
	masked, done := mask(message), 0
	for _, at := range pattern.FindAllStringIndex(masked, -1) {
		if strings.ContainsAny(masked[max(at[0]-1, 0):at[0]], "./-") || continuesName().MatchString(masked[at[1]:]) {
			continue
		}
		gap := message[done:at[0]]
		spelled.WriteString(gap + spell(message[at[0]:at[1]], gap))
		done = at[1]
	}
	return spelled.String() + message[done:]
}

var continuesName = lazily(`^[./-]\w`)

// rewording mends the sentences that would not hold with another name in them.
var rewording = strings.NewReplacer(
	", or use allow_tags, which adds the prefix", "",
	"each an allow_tags", "each its own allow_tags",
	"give write_back a target", "set target",
	"remove target and path", "remove target",
)

// Spell returns a finding's message with the HCL for the updater's settings in this form.
func (f Form) Spell(problem finding.Finding) string {
	// A target's argument that stands outside a block is Helm's, unless the finding is about another tool.
	tool, _, _ := strings.Cut(problem.At.Attribute, ".")
	if tool != "kustomize" && tool != "plugin" {
		tool = "helm"
	}
	var earlier []setting
	return replace(rewording.Replace(problem.Message), hcl(), func(match, gap string) string {
		if alternative().MatchString(mask(gap)) {
			earlier = nil
		}
		verb, settings := parse(match, tool)
		var parts []string
		switch {
		case settings[0].value != "":
			parts = f.entries(earlier, settings)
			earlier = append(earlier, settings...)
		case settings[0].name == "pin":
			parts = f.pin()
		default:
			for _, s := range settings {
				parts = append(parts, f.nameOf(s))
			}
		}
		switch {
		case len(parts) == 0 || slices.Contains(parts, ""):
			return match
		case strings.Contains(match, "\n"):
			return verb + strings.Join(parts, "\n"+gap[len(strings.TrimRight(gap, " ")):])
		}
		return verb + strings.Join(parts, " and ")
	})
}

// pin says how to write a pin, which has no key of its own.
func (f Form) pin() []string {
	entries := f.entries(nil, []setting{{name: "pin", value: strconv.Quote("TAG")}})
	if entries == nil {
		return nil
	}
	return []string{"a pin (" + strings.Join(entries, " and ") + ")"}
}

// parse reads a match of hcl. The settings have no values if it only names them.
func parse(match, tool string) (verb string, settings []setting) {
	if start := opening().FindStringSubmatch(match); start != nil {
		verb, match = start[1], match[len(start[0]):]
		if start[2] != "" {
			tool = start[2]
		}
	}
	for _, at := range arguments().FindAllStringSubmatchIndex(mask(match), -1) {
		settings = append(settings, setting{name: match[at[2]:at[3]], value: toJSON(match[at[4]:at[5]])})
	}
	if settings == nil {
		for _, name := range names().FindAllString(match, -1) {
			settings = append(settings, setting{name: name})
		}
	}
	for i, s := range settings {
		if strings.HasPrefix(s.name, "image_") {
			settings[i].block = tool
		}
	}
	return verb, settings
}

// toJSON converts a value as a rule has quoted it.
func toJSON(literal string) string {
	return quotedString().ReplaceAllStringFunc(literal, func(quoted string) string {
		text, _ := strconv.Unquote(quoted) // Rules quote with %q.
		encoded, _ := json.Marshal(text)   // It is a string.
		return string(encoded)
	})
}
