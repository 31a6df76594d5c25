package tfschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	yamlnode "gopkg.in/yaml.v3"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// The limits of a Document. The size is above what etcd stores, and also bounds what YAML aliases expand to.
const (
	MaxDocumentSize  = 2 << 20
	MaxDocumentDepth = 100
)

var (
	errTooLarge = fmt.Errorf("the values are larger than the limit of %d MiB, counting what YAML aliases expand to. Move them to a values file", MaxDocumentSize>>20)
	errTooDeep  = fmt.Errorf("the values are nested deeper than the limit of %d levels", MaxDocumentDepth)
)

// parseDocument reads JSON, or YAML as Helm does, into what the API server would store.
// It returns nil for a text that holds no value.
func parseDocument(text string) (object.Object, error) {
	if len(text) > MaxDocumentSize {
		return nil, errTooLarge
	}
	data := []byte(text)
	if !json.Valid(data) {
		var err error
		if data, err = yamlToJSON(text); err != nil {
			return nil, err
		}
	}
	if err := checkJSON(data); err != nil {
		return nil, err
	}
	document, err := object.Parse(data)
	if err != nil {
		return nil, errors.New("the values must be an object with keys, not a list or a single value. Write jsonencode({ … }) or a YAML mapping")
	}
	if document == nil {
		return nil, nil
	}
	// A second pass turns 1.0 into 1, as storing does.
	return object.From(document)
}

func yamlToJSON(text string) ([]byte, error) {
	decoder := yamlnode.NewDecoder(strings.NewReader(text))
	for position := 0; ; position++ {
		var node yamlnode.Node
		err := decoder.Decode(&node)
		switch budget := MaxDocumentSize; {
		case errors.Is(err, io.EOF):
			return yaml.YAMLToJSON([]byte(text))
		case err != nil:
			return nil, fmt.Errorf("the values are neither JSON nor YAML: %w", err)
		case position > 0 && node.Content[0].ShortTag() != "!!null":
			return nil, fmt.Errorf("a second YAML document starts at line %d, and would be lost. Merge the documents", node.Line)
		default:
			if err := spend(&node, &budget, 0); err != nil {
				return nil, err
			}
		}
	}
}

// spend walks a YAML node as if its aliases were expanded, until the budget of bytes runs out.
func spend(node *yamlnode.Node, budget *int, depth int) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if *budget -= len(node.Value) + 1; *budget < 0 {
		return errTooLarge
	}
	if depth > MaxDocumentDepth+1 {
		return errTooDeep
	}
	for _, child := range node.Content {
		if err := spend(child, budget, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// checkJSON refuses what is too deep, and a whole number that storing would round.
func checkJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for depth := 0; ; {
		token, err := decoder.Token()
		if err != nil {
			return nil //nolint:nilerr // The text is valid JSON, so this is its end.
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			if depth++; depth > MaxDocumentDepth {
				return errTooDeep
			}
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if number, ok := token.(json.Number); ok && rounded(number) {
			return fmt.Errorf("the number %s is too large for Kubernetes to store exactly. Put it in quotes", number)
		}
	}
}

func rounded(number json.Number) bool {
	if _, err := number.Int64(); err == nil {
		return false
	}
	f, err := number.Float64()
	return err != nil || !strings.ContainsAny(number.String(), ".eE") && strconv.FormatFloat(f, 'f', -1, 64) != number.String()
}
