package appset

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// bindings hold what the expressions of a template came to in one Application. Only Argo CD can run most generators,
// but the Applications that it has generated show their results. A key is an expression, or a whole text that has some.
type bindings map[string]string

var spaceInBraces = regexp.MustCompile(`({{)\s+|\s+(}})`)

// keyOf gives {{ .service }} and {{.service}} the same key.
func keyOf(masked string) string { return spaceInBraces.ReplaceAllString(unmask(masked), "$1$2") }

// textsOf returns the texts that a template decides in an Application, by their JSON paths.
func textsOf(app object.Object) map[string]string {
	texts := map[string]string{}
	mapTexts(object.Object{"metadata": app["metadata"], "spec": app["spec"]}, func(path, text string) string {
		texts[path] = text
		return text
	})
	return texts
}

// bind matches each masked text of a pattern with the text that an Application has in its place.
func bind(pattern, app object.Object) bindings {
	bound, masked, live := bindings{}, textsOf(pattern), textsOf(app)
	maps.DeleteFunc(masked, func(path, text string) bool {
		_, found := live[path]
		return !found || !maskPattern.MatchString(text)
	})
	// A text with several expressions may be clear only once other texts have settled some of them.
	for range 2 {
		for _, path := range slices.Sorted(maps.Keys(masked)) {
			bound.match(masked[path], live[path])
		}
	}
	return bound
}

// match binds a text, and each of its expressions that can have only one value there.
func (b bindings) match(masked, text string) {
	rest := maskPattern.ReplaceAllStringFunc(masked, b.valueOf)
	fixed := unknownPattern.Split(rest, -1)
	for i := range fixed {
		fixed[i] = regexp.QuoteMeta(fixed[i])
	}
	split := func(wildcard string) []string {
		pattern, err := regexp.Compile("(?s)^" + strings.Join(fixed, wildcard) + "$")
		if err != nil {
			return nil
		}
		return pattern.FindStringSubmatch(text)
	}
	longest, shortest := split("(.*)"), split("(.*?)")
	if longest == nil {
		return
	}
	b[keyOf(masked)] = text
	for i, expression := range unknownPattern.FindAllString(rest, -1) {
		if expression != unknown.String && longest[i+1] == shortest[i+1] {
			b[keyOf(expression)] = longest[i+1]
		}
	}
}

// valueOf returns the value of a masked text, or else that text.
func (b bindings) valueOf(masked string) string {
	if value, found := b[keyOf(masked)]; found {
		return value
	}
	return masked
}

var onlyParameter = regexp.MustCompile(`^{{\.([\w.]+)}}$`)

// parameters returns those of a Go template that stand alone in an expression.
func (b bindings) parameters() parameters {
	values := object.Object{}
	for _, key := range slices.Sorted(maps.Keys(b)) {
		if match := onlyParameter.FindStringSubmatch(key); match != nil {
			path := strings.Split(match[1], ".")
			values.Ensure(path[:len(path)-1]...)[path[len(path)-1]] = b[key]
		}
	}
	return parameters{values: values, partial: true}
}

// fill returns a pattern with the expressions that the bindings settle filled in. The others stay masked.
func (p Preview) fill(pattern object.Object, bound bindings) object.Object {
	given := bound.parameters()
	return mapTexts(pattern, func(_, text string) string {
		if !maskPattern.MatchString(text) {
			return text
		}
		return maskPattern.ReplaceAllStringFunc(bound.valueOf(text), func(masked string) string {
			value := bound.valueOf(masked)
			if value == masked && p.goTemplate {
				value, _ = p.render(unmask(masked), given) // The preview has reported what does not parse.
			}
			return value
		})
	})
}

// bestFit returns the pattern that can give an Application's name and differs least from it, or nil.
func bestFit(patterns []object.Object, app object.Object) object.Object {
	patterns = slices.DeleteFunc(slices.Clone(patterns), func(pattern object.Object) bool {
		return !canRenderAs(pattern.Ref().Name, app.Ref().Name)
	})
	if len(patterns) == 0 {
		return nil
	}
	differences := func(pattern object.Object) int {
		texts, live := textsOf(pattern), textsOf(app)
		maps.DeleteFunc(texts, func(path, text string) bool { return canRenderAs(text, live[path]) })
		return len(texts)
	}
	return slices.MinFunc(patterns, func(a, b object.Object) int { return differences(a) - differences(b) })
}
