package appset

import (
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// maxCombinations is the most Applications of one matrix that a preview works out.
const maxCombinations = 10_000

// onlyKnownToArgoCD is what a generator gives if only Argo CD can run it.
var onlyKnownToArgoCD = []parameters{{partial: true}}

// kindsOf returns the keys that say what a generator is, such as "list". There should be one.
func kindsOf(generator object.Object) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(generator)), func(key string) bool { return key == "selector" })
}

// generate returns the parameters that one kind of a generator gives. field is the generator's JSON path.
func (p *previewer) generate(generator object.Object, kind, field string) []parameters {
	body, field := generator.Child(kind), field+"."+kind
	all := onlyKnownToArgoCD
	switch kind {
	case "list":
		all = p.generateList(body, field)
	case "matrix":
		all = p.generateMatrix(body, field)
	case "merge":
		all = p.generateMerge(body, field)
	}
	return slices.DeleteFunc(slices.Clone(all), func(given parameters) bool {
		return !given.partial && !selects(generator.Child("selector"), given.values)
	})
}

// generateChild returns the parameters of a generator inside a matrix or a merge.
func (p *previewer) generateChild(child object.Object, field string, index int) []parameters {
	field = fmt.Sprintf("%s.generators[%d]", field, index)
	kinds := kindsOf(child)
	if len(kinds) != 1 {
		p.addFault(field, fmt.Sprintf("must be exactly one generator, and has %d", len(kinds)))
		return onlyKnownToArgoCD
	}
	return p.generate(child, kinds[0], field)
}

func (p *previewer) generateList(list object.Object, field string) []parameters {
	elements, isList := list["elements"].([]any)
	text := list.GetString("elementsYaml")
	if unknown.In(text) || !isList && list["elements"] != nil {
		return onlyKnownToArgoCD
	}
	var all []parameters
	for _, element := range elements {
		values, problem := p.parametersOf(element)
		if problem != "" {
			p.addFault(field+".elements", problem)
			return onlyKnownToArgoCD
		}
		all = append(all, knownParameters(values))
	}

	var more []map[string]any
	if yaml.Unmarshal([]byte(text), &more) != nil {
		p.addFault(field+".elementsYaml", "is not a YAML list of objects")
		return onlyKnownToArgoCD
	}
	for _, values := range more {
		all = append(all, knownParameters(values))
	}
	return all
}

// parametersOf reads an element of a list generator, or says what is wrong with it.
func (p *previewer) parametersOf(element any) (values object.Object, problem string) {
	fields, isObject := element.(map[string]any)
	if !isObject {
		return nil, `has an element that is not an object. Write each like { service = "api" }`
	}
	values = maps.Clone(fields)
	if p.goTemplate {
		return values, ""
	}
	nested := values.Child("values")
	if nested != nil {
		delete(values, "values")
		for key, value := range nested {
			values["values."+key] = value
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if _, isText := values[key].(string); !isText {
			return nil, fmt.Sprintf("has a value for %q that is not a string. "+
				"Put it in quotes, or set go_template = true", key)
		}
	}
	return values, ""
}

// knownParameters leaves out the values that are not known yet, which a template function would garble.
func knownParameters(values object.Object) parameters {
	known := maps.Clone(values)
	maps.DeleteFunc(known, func(key string, value any) bool { return !isKnown(object.Object{key: value}) })
	return parameters{values: known, partial: len(known) < len(values)}
}

func (p *previewer) generateMatrix(matrix object.Object, field string) []parameters {
	children := matrix.Children("generators")
	if len(children) != 2 {
		p.addFault(field, "must have exactly two generators. To combine more, nest a matrix in raw")
		return onlyKnownToArgoCD
	}
	var all []parameters
	for _, first := range p.generateChild(children[0], field, 0) {
		// The second generator may use the parameters of the first, beside some of its own.
		second := mapTexts(children[1], func(_, text string) string {
			rendered, _ := p.render(text, first)
			return rendered
		})
		for _, given := range p.generateChild(second, field, 1) {
			all = append(all, parameters{overlay(given.values, first.values), first.partial || given.partial})
		}
		if len(all) > maxCombinations {
			return onlyKnownToArgoCD
		}
	}
	return all
}

func (p *previewer) generateMerge(merge object.Object, field string) []parameters {
	children, keys := merge.Children("generators"), merge.GetStrings("mergeKeys")
	if len(children) < 2 || len(keys) == 0 {
		p.addFault(field, "must have at least two generators and one merge key")
		return onlyKnownToArgoCD
	}
	keyValues := func(given parameters) object.Object {
		values := maps.Clone(given.values)
		maps.DeleteFunc(values, func(key string, _ any) bool { return !slices.Contains(keys, key) })
		return values
	}
	all := slices.Clone(p.generateChild(children[0], field, 0))
	for c := 1; c < len(children); c++ {
		overrides, partial := map[string]object.Object{}, false
		for _, override := range p.generateChild(children[c], field, c) {
			overrides[string(encode(keyValues(override)))] = override.values
			partial = partial || override.partial
		}
		for i, base := range all {
			if partial || base.partial {
				// Any other parameter may be overridden.
				all[i] = parameters{values: keyValues(base), partial: true}
			} else {
				all[i].values = overlay(base.values, overrides[string(encode(keyValues(base)))])
			}
		}
	}
	return all
}

// selects reports whether a generator's selector lets parameters through. A selector that is not known yet does.
// Kubernetes' own matcher does not serve, since these values need not be valid label values.
func selects(selector, values object.Object) bool {
	flat := map[string]string{}
	flatten("", map[string]any(values), flat)
	isUnmet := func(r requirement) bool { return !r.isMetBy(flat) }
	return !isKnown(selector) || !slices.ContainsFunc(requirementsOf(selector), isUnmet)
}

// flatten adds each value under its dotted path.
func flatten(path string, value any, flat map[string]string) {
	switch value := value.(type) {
	case map[string]any:
		for key, element := range value {
			flatten(path+"."+key, element, flat)
		}
	case []any:
		for i, element := range value {
			flatten(fmt.Sprint(path, ".", i), element, flat)
		}
	default:
		flat[path[1:]] = fmt.Sprint(value)
	}
}

// A requirement is one condition of a label selector.
type requirement struct {
	key string
	// values is nil if any value will do.
	values  []string
	negated bool
}

func requirementsOf(selector object.Object) []requirement {
	var requirements []requirement
	labels := selector.GetStringMap("matchLabels")
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		requirements = append(requirements, requirement{key: key, values: []string{labels[key]}})
	}
	for _, expression := range selector.Children("matchExpressions") {
		operator := expression.GetString("operator")
		requirements = append(requirements, requirement{
			key:     expression.GetString("key"),
			values:  expression.GetStrings("values"),
			negated: operator == "NotIn" || operator == "DoesNotExist",
		})
	}
	return requirements
}

func (r requirement) isMetBy(labels map[string]string) bool {
	value, found := labels[r.key]
	matches := found && (r.values == nil || slices.Contains(r.values, value))
	return matches != r.negated
}
