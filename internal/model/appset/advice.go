package appset

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// advisedArgument matches a line of HCL in a finding, such as path = "/envs/qa/values.yaml".
var advisedArgument = regexp.MustCompile(`\b(\w+) += +"[^"]*"`)

// AdviceForTemplate rewrites a finding for the template that its Applications share. messages holds the finding as
// each of them has it. A value that suits only the first would send the tags of all the others to its place.
func AdviceForTemplate(set object.Object, wiring *updater.Config, apps []object.Object, messages []string) string {
	if !advisedArgument.MatchString(messages[0]) {
		return messages[0]
	}
	templated := map[string]bool{}
	mapConfig(wiring, func(path, text string) string {
		argument := path[strings.LastIndex(path, ".")+1:]
		templated[argument] = templated[argument] || mask(text) != text
		return text
	})
	templates := templatesOf(set)
	rewritten := make([]string, len(messages))
	for i, message := range messages {
		bound := bind(bestFit(templates, apps[i]), apps[i])
		rewritten[i] = advisedArgument.ReplaceAllStringFunc(message, func(line string) string {
			argument, value, _ := strings.Cut(line, `"`)
			isShared := !slices.ContainsFunc(messages, func(other string) bool { return !strings.Contains(other, line) })
			if isShared && (len(messages) > 1 || !templated[strings.TrimRight(argument, " =")]) {
				return line
			}
			return argument + `"` + bound.restoreExpressions(value)
		})
	}
	first := advisedArgument.FindAllString(rewritten[0], -1)
	for _, other := range rewritten {
		if !slices.Equal(first, advisedArgument.FindAllString(other, -1)) {
			return messages[0] + " That value suits only " + apps[0].Ref().Name +
				", so write it with a parameter that gives each Application its own."
		}
	}
	return rewritten[0]
}

// restoreExpressions puts expressions in the place of their values, where those are whole words of a text.
func (b bindings) restoreExpressions(text string) string {
	expressionOf := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(b)) {
		// An expression with quotes would end the string of HCL that it is put in.
		if actionPattern.FindString(key) == key && !strings.Contains(key, `"`) && b[key] != "" {
			expressionOf[b[key]] = "{{ " + key[2:len(key)-2] + " }}"
		}
	}
	longestFirst := slices.SortedFunc(maps.Keys(expressionOf), func(a, b string) int {
		return cmp.Or(len(b)-len(a), strings.Compare(a, b))
	})
	for i, value := range longestFirst {
		longestFirst[i] = regexp.QuoteMeta(value)
	}
	words, err := regexp.Compile(`\b(` + strings.Join(longestFirst, "|") + `)\b`)
	if err != nil {
		return text
	}
	return words.ReplaceAllStringFunc(text, func(value string) string { return expressionOf[value] })
}
