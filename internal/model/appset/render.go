package appset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"github.com/valyala/fasttemplate"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// errUnpredictable stops the rendering of a text whose result only Argo CD can give.
var errUnpredictable = errors.New("the result is known only to Argo CD")

// unpredictable are the template functions that are random, depend on the time, or may take long.
// slugify is among them because it rests on a library whose results change with its version.
var unpredictable = strings.Fields(`now ago date dateInZone date_in_zone htmlDate htmlDateInZone uuidv4 shuffle
	randAlpha randAlphaNum randAscii randNumeric randBytes randInt bcrypt htpasswd derivePassword encryptAES
	genPrivateKey genCA genCAWithKey genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey
	until untilStep seq repeat slugify`)

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

// functions returns the functions that Argo CD offers to Go templates.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.TxtFuncMap()
	for _, name := range []string{"env", "expandenv", "getHostByName"} {
		delete(all, name)
	}
	for _, name := range unpredictable {
		all[name] = func(...any) (string, error) { return "", errUnpredictable }
	}
	all["normalize"] = func(name string) string {
		name = notInName.ReplaceAllString(strings.ToLower(name), "-")
		return strings.Trim(name[:min(len(name), 253)], "-.")
	}
	all["toYaml"] = func(value any) (string, error) {
		data, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(data), "\n"), err
	}
	all["fromYaml"] = fromYAML[map[string]any]
	all["fromYamlArray"] = fromYAML[[]any]
	return all
})

func fromYAML[T any](text string) (T, error) {
	var value T
	err := yaml.Unmarshal([]byte(text), &value)
	return value, err
}

// parameters are what a generator gives the template for one Application.
type parameters struct {
	values object.Object
	// partial is set if there are more, which only Argo CD knows. They then stand for any number of Applications.
	partial bool
}

// A renderer fills in the texts of one set as its controller does.
type renderer struct {
	goTemplate bool
	// strict is set by the option missingkey=error.
	strict bool
	parsed cache.Memo[goTemplateKey, *template.Template]
}

type goTemplateKey struct {
	text   string
	strict bool
}

// render fills in a text. What cannot be known stays masked. An error is worded to follow the name of the setting.
func (r *renderer) render(text string, given parameters) (string, error) {
	switch {
	case !strings.Contains(text, "{{"):
		return text, nil
	case r.goTemplate:
		return r.renderGo(text, given)
	}
	return renderPlain(text, given)
}

func (r *renderer) parse(text string, strict bool) (*template.Template, error) {
	return r.parsed.Do(goTemplateKey{text, strict}, func() (*template.Template, error) {
		t := template.New("").Funcs(functions())
		if strict {
			t.Option("missingkey=error")
		}
		return t.Parse(text)
	})
}

func (r *renderer) execute(text string, values object.Object, strict bool) (string, error) {
	t, err := r.parse(text, strict)
	if err != nil {
		return "", err
	}
	var rendered strings.Builder
	err = t.Execute(&rendered, asArgoCDReads(values))
	return rendered.String(), err
}

// asArgoCDReads returns a copy of parameters, since some functions change their map. Its numbers are all floats.
func asArgoCDReads(values object.Object) map[string]any {
	var read map[string]any
	_ = json.Unmarshal(encode(values), &read) // It has just been encoded.
	return read
}

// exponent matches a whole number of seven digits or more, as Go prints a float.
var exponent = regexp.MustCompile(`\d(\.\d+)?e\+\d\d`)

// numberWithExponent returns the name of a parameter that a rendered text has in that form, or "".
func numberWithExponent(rendered string, values object.Object) string {
	printed := exponent.FindAllString(rendered, -1)
	if len(printed) == 0 {
		return ""
	}
	read := map[string]string{}
	flatten("", asArgoCDReads(values), read)
	for _, name := range slices.Sorted(maps.Keys(read)) {
		_, isText := values.At(name).(string)
		if !isText && slices.Contains(printed, strings.TrimPrefix(read[name], "-")) {
			return name
		}
	}
	return ""
}

// startsWithParameter matches an expression such as {{ .service | lower }} or {{ if eq .service "api" }}, which fails
// if the parameter is missing.
var startsWithParameter = regexp.MustCompile(`^{{-?\s*(if\s+(eq|ne)\s+)?\.\w`)

const noValue = "<no value>"

func (r *renderer) renderGo(text string, given parameters) (string, error) {
	if _, err := r.parse(text, r.strict); err != nil {
		return mask(text), templateError{problem: "is not a valid Go template", quoted: withoutPosition(err)}
	}
	if given.partial {
		return replaceExpressions(text, func(expression string) string {
			rendered, err := r.execute(expression, given.values, true)
			if err != nil || !startsWithParameter.MatchString(expression) {
				return mask(expression)
			}
			return rendered
		}), nil
	}

	rendered, err := r.execute(text, given.values, r.strict)
	if err == nil && strings.Contains(rendered, noValue) && !strings.Contains(text, noValue) {
		// Only a strict run says which parameter is missing.
		_, err = r.execute(text, given.values, true)
	}
	switch {
	case errors.Is(err, errUnpredictable):
		return mask(text), nil
	case err != nil:
		return mask(text), executionError(err, given.values)
	}
	if name := numberWithExponent(rendered, given.values); name != "" {
		return rendered, fmt.Errorf("has the number %s, which Argo CD prints with an exponent, as in 1.2345678e+07. "+
			"Put that number in quotes in the generator", name)
	}
	return rendered, nil
}

var parameterName = regexp.MustCompile(`^\w[\w.\-]*$`)

// renderPlain fills in a text of a set without go_template.
func renderPlain(text string, given parameters) (string, error) {
	if !actionPattern.MatchString(text) {
		return text, nil
	}
	t, err := fasttemplate.NewTemplate(text, "{{", "}}")
	if err != nil {
		// The library's error quotes the whole text, which may hold secrets.
		return mask(text), errors.New(`has a "{{" without a "}}"`)
	}
	rendered := t.ExecuteFuncString(func(w io.Writer, tag string) (int, error) {
		name, expression := strings.TrimSpace(tag), "{{"+tag+"}}"
		value, found := given.values[name].(string)
		switch {
		case found:
			return io.WriteString(w, value)
		case strings.HasPrefix(name, ".") && given.values[name[1:]] != nil:
			err = missingParameterError{templateError{"has an expression in Go's syntax", expression, "Set go_template = true"}}
		case !parameterName.MatchString(name):
			return io.WriteString(w, expression)
		case !given.partial:
			err = missingParameterError{templateError{
				"has an expression that Argo CD would leave as it is", expression, listParameters(given.values),
			}}
		}
		return io.WriteString(w, mask(expression))
	})
	return rendered, err
}

// isKnown reports whether an object has no text that is known only after apply, or only to Argo CD.
func isKnown(o object.Object) bool {
	known := true
	mapTexts(o, func(_, text string) string {
		known = known && !unknown.In(text)
		return text
	})
	return known
}
