package tfschema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/utils/lru"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The limits of a Document. The size is above what etcd stores, and also bounds what YAML aliases expand to.
const (
	maxDocumentSize  = 2 << 20
	maxDocumentDepth = 100
)

// A document can hold passwords, so no error quotes any part of it.
var (
	errTooLarge = fmt.Errorf("the values are larger than the limit of %d MiB, counting what YAML aliases expand to. "+
		"Move them to a values file", maxDocumentSize>>20)
	errTooDeep   = fmt.Errorf("the values are nested deeper than the limit of %d levels", maxDocumentDepth)
	errNotObject = errors.New("the values must be an object with keys, not a list or a single value. " +
		"Write jsonencode({ … }) or a YAML mapping")
)

func numberTooLarge(line, column int) error {
	return fmt.Errorf("the number at line %d, column %d is too large for Kubernetes to store exactly. Put it in quotes",
		line, column)
}

// A document is the parsed value of a Document attribute.
type document struct {
	// json is an object as the API server would store it, or null if the source holds no value.
	json []byte
	// roundedLines are the lines of YAML with a whole number that json holds only roughly.
	roundedLines []int
	err          error
}

// recentDocuments saves parsing a document again at each of the dozen steps of a plan that need it.
// It has room for the configuration and the state of the ten resources that the CLI plans at a time.
var recentDocuments = lru.New(32)

// largeDocument is the size from which memory matters: the YAML libraries take up to a hundred bytes for each byte.
const largeDocument = 256 << 10

// parseDocument reads JSON, or YAML as Helm does.
func parseDocument(source string) document {
	if len(source) > maxDocumentSize {
		return document{err: errTooLarge}
	}
	cached, found := recentDocuments.Get(source)
	if found {
		return cached.(document)
	}
	var parsed document
	parse := func() { parsed.json, parsed.roundedLines, parsed.err = toStoredJSON(source) }
	if len(source) > largeDocument {
		conserveMemory(parse)
	} else {
		parse()
	}
	recentDocuments.Add(source, parsed)
	return parsed
}

func toStoredJSON(source string) (data []byte, roundedLines []int, err error) {
	data = []byte(source)
	if json.Valid(data) {
		err = checkJSON(data)
	} else {
		data, roundedLines, err = yamlToJSON(source)
	}
	if err != nil {
		return nil, nil, err
	}
	parsed, err := object.Parse(data)
	if err != nil {
		return nil, nil, errNotObject
	}
	// Encoding turns 1.0 into 1, as storing does.
	data, err = json.Marshal(parsed)
	return data, roundedLines, err
}

// RoundedNumbers finds the whole numbers in YAML Documents that storing rounds. It returns their lines by the JSON
// path of each Document, which starts with parent.
func (fs Fields) RoundedNumbers(config tftypes.Value, parent string) map[string][]int {
	found := map[string][]int{}
	values := Split(config)
	for _, f := range fs {
		if f.codec == documentCodec && present(values[f.name]) {
			lines := parseDocument(values.GetString(f.name)).roundedLines
			if len(lines) > 0 {
				found[parent+"."+f.key] = lines
			}
		}
		if f.codec != nil {
			continue
		}
		for i, element := range elements(values[f.name]) {
			path := parent + "." + f.key
			if f.repeated {
				path += fmt.Sprintf("[%d]", i)
			}
			maps.Copy(found, f.fields.RoundedNumbers(element, path))
		}
	}
	return found
}

func checkDocument(source string) error { return parseDocument(source).err }

func encodeDocument(v tftypes.Value) any {
	// Validation has refused a document that does not parse.
	parsed, _ := object.Parse(parseDocument(primitive[string](v)).json)
	if parsed == nil {
		return nil
	}
	return map[string]any(parsed)
}

// decodeDocument writes compact JSON with sorted keys, which generated configuration turns into jsonencode.
func decodeDocument(value any) any {
	if ifType[map[string]any](value) == nil {
		return nil
	}
	data, _ := json.Marshal(value) // It came from JSON.
	return string(data)
}

// checkJSON refuses valid JSON that is too deep, or has a whole number that storing would round.
func checkJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	depth := 0
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil //nolint:nilerr // The JSON is valid, so this is its end.
		}
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth > maxDocumentDepth {
			return errTooDeep
		}
		number, isNumber := token.(json.Number)
		if isNumber && wouldBeRounded(number.String()) {
			before := data[:int(decoder.InputOffset())-len(number)]
			return numberTooLarge(bytes.Count(before, []byte("\n"))+1, len(before)-bytes.LastIndexByte(before, '\n'))
		}
	}
}

// wouldBeRounded reports whether a decimal number is out of range, or is whole and changes when it is stored.
// Kubernetes stores a number as an int64 if it fits, and otherwise as a float64.
func wouldBeRounded(number string) bool {
	_, err := strconv.ParseInt(number, 10, 64)
	if err == nil {
		return false
	}
	stored, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return true
	}
	isWhole := !strings.ContainsAny(number, ".eE")
	// YAML allows a plus sign and leading zeros.
	const prefix = "+-0"
	storedDigits := strings.TrimLeft(strconv.FormatFloat(stored, 'f', -1, 64), prefix)
	return isWhole && storedDigits != strings.TrimLeft(number, prefix)
}
