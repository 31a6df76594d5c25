package applicationset

import (
	"context"
	"encoding/json"
	"time"

	jsonpatch "github.com/evanphx/json-patch"
	"github.com/itchyny/gojq"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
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

// withoutIgnored returns an Application as the set's controller compares it. Like the controller, it skips a rule that fails.
func withoutIgnored(app, set object.Object) object.Object {
	app = app.Clone()
	omitZeros(app)
	data := encode(app)
	for _, rule := range set.Child("spec").Children(rulesKey) {
		if name := rule.GetString("name"); name != "" && name != app.Ref().Name {
			continue
		}
		for _, pointer := range rule.GetStrings("jsonPointers") {
			data = removePointer(data, pointer)
		}
		for _, expression := range rule.GetStrings(expressionsKey) {
			data = removeExpression(data, expression)
		}
	}
	compared, _ := object.Parse(data) // A rule that leaves no object leaves nothing to compare.
	omitZeros(compared)
	omitEmpty(compared.Child("spec", "source"), "helm", "kustomize", "directory")
	return compared
}

func removePointer(data []byte, pointer string) []byte {
	operations, _ := json.Marshal([]map[string]string{{"op": "remove", "path": pointer}})
	patch, _ := jsonpatch.DecodePatch(operations) // It is a list of one valid operation.
	patched, err := patch.Apply(data)
	if err != nil {
		return data
	}
	return patched
}

func removeExpression(data []byte, expression string) []byte {
	code, err := compile(expression)
	var document map[string]any
	if err != nil || json.Unmarshal(data, &document) != nil {
		return data
	}
	ctx, cancel := context.WithTimeout(context.Background(), expressionTimeout)
	defer cancel()
	result, _ := code.RunWithContext(ctx, document).Next()
	remaining, isObject := result.(map[string]any)
	if !isObject {
		return data
	}
	return encode(remaining)
}
