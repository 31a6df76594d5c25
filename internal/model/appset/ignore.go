package appset

import (
	"context"
	"encoding/json"
	"time"

	jsonpatch "github.com/evanphx/json-patch"
	"github.com/itchyny/gojq"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The keys of a set's rules.
const (
	rulesKey       = "ignoreApplicationDifferences"
	expressionsKey = "jqPathExpressions"
)

// expressionTimeout is how long Argo CD lets one expression run.
const expressionTimeout = time.Second

// compiled holds each expression once, since all Applications of a set share them.
var compiled cache.Memo[string, *gojq.Code]

// compile reads a jq path expression exactly as Argo CD does.
func compile(expression string) (*gojq.Code, error) {
	return compiled.Do(expression, func() (*gojq.Code, error) {
		query, err := gojq.Parse("del(" + expression + ")")
		if err != nil {
			return nil, err
		}
		return gojq.Compile(query)
	})
}

func rulesOf(set object.Object) []object.Object { return set.Child("spec").Children(rulesKey) }

// withoutIgnored returns an Application as a set's controller compares it. Like the controller, it skips a rule that fails.
func withoutIgnored(app object.Object, rules []object.Object) object.Object {
	name := app.Ref().Name
	app = app.Clone()
	omitZeros(app)
	for _, rule := range rules {
		only := rule.GetString("name")
		if only != "" && only != name {
			continue
		}
		for _, pointer := range rule.GetStrings("jsonPointers") {
			app = removePointer(app, pointer)
		}
		for _, expression := range rule.GetStrings(expressionsKey) {
			app = removeExpression(app, expression)
		}
	}
	// gojq has its own types for numbers.
	compared, _ := object.Parse(encode(app))
	omitZeros(compared)
	omitEmpty(compared.Child("spec", "source"), "helm", "kustomize", "directory")
	return compared
}

func removePointer(app object.Object, pointer string) object.Object {
	operations, _ := json.Marshal([]map[string]string{{"op": "remove", "path": pointer}})
	patch, _ := jsonpatch.DecodePatch(operations) // It is a list of one valid operation.
	data, err := patch.Apply(encode(app))
	if err != nil {
		return app
	}
	remaining, _ := object.Parse(data) // It is the object with one field less.
	return remaining
}

func removeExpression(app object.Object, expression string) object.Object {
	code, err := compile(expression)
	if err != nil {
		return app
	}
	ctx, cancel := context.WithTimeout(context.Background(), expressionTimeout)
	defer cancel()
	result, _ := code.RunWithContext(ctx, map[string]any(app)).Next()
	remaining, isObject := result.(map[string]any)
	if !isObject {
		return app
	}
	return remaining
}
