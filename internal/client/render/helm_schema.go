package render

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

// schemaObjections validates values against the values.schema.json of a chart and of its dependencies.
// prefix is the path of the chart's values, as in "redis.".
func schemaObjections(loaded *chart.Chart, values map[string]any, prefix string) []rendering.Objection {
	var objections []rendering.Objection
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](validate(loaded.Schema, values)); ok {
		for _, name := range refusedValues(invalid) {
			reason := fmt.Sprintf("the chart's values.schema.json refuses %q", strings.TrimSuffix(prefix+name, "."))
			objections = append(objections, rendering.Objection{ID: reason, Reason: reason})
		}
	}
	for _, dependency := range loaded.Dependencies() {
		if own, ok := values[dependency.Name()].(map[string]any); ok {
			objections = append(objections, schemaObjections(dependency, own, prefix+dependency.Name()+".")...)
		}
	}
	return objections
}

func validate(schemaJSON []byte, values map[string]any) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaJSON))
	if err != nil {
		return err
	}
	dropOutsideReferences(document)
	const name = "file:///values.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return err
	}
	schema, err := compiler.Compile(name)
	if err != nil {
		return err
	}
	return schema.Validate(values)
}

// dropOutsideReferences makes a schema accept anything where it refers to a file or a URL.
func dropOutsideReferences(schema any) {
	switch schema := schema.(type) {
	case map[string]any:
		if reference, ok := schema["$ref"].(string); ok && !strings.HasPrefix(reference, "#") {
			delete(schema, "$ref")
		}
		for _, child := range schema {
			dropOutsideReferences(child)
		}
	case []any:
		for _, element := range schema {
			dropOutsideReferences(element)
		}
	}
}

// refusedValues returns the dotted names of the values at fault. The error's own text would quote them.
func refusedValues(invalid *jsonschema.ValidationError) []string {
	var names []string
	for _, cause := range invalid.Causes {
		names = append(names, refusedValues(cause)...)
	}
	if unknown, ok := invalid.ErrorKind.(*kind.AdditionalProperties); ok {
		for _, key := range unknown.Properties {
			names = append(names, strings.Join(append(invalid.InstanceLocation, key), "."))
		}
	}
	if names == nil {
		return []string{strings.Join(invalid.InstanceLocation, ".")}
	}
	return names
}
