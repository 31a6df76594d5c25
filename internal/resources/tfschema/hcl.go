package tfschema

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// HCL returns the body of a block that configures an object's values, for hclwrite.Format to indent and align.
// It leaves out what only the provider sets, and what means the same as unset.
func (fs Fields) HCL(v tftypes.Value) string { return fs.body(v, 1) }

// body writes the attributes, and then the blocks. depth counts the blocks around it.
func (fs Fields) body(v tftypes.Value, depth int) string {
	var body strings.Builder
	values := Split(v)
	for _, f := range slices.SortedStableFunc(slices.Values(fs), inReadingOrder) {
		switch {
		case f.readOnly:
		case f.codec != nil:
			body.WriteString(f.attributeLine(values[f.name], depth))
		default:
			for _, element := range elements(values[f.name]) {
				if depth == 1 {
					body.WriteString("\n")
				}
				fmt.Fprintf(&body, "%s %s\n", f.name, enclose("{", f.fields.body(element, depth+1), "}"))
			}
		}
	}
	return body.String()
}

// identifying are the optional attributes that belong with a name.
var identifying = []string{"alias", "constraint", "follow_tag"}

// inReadingOrder puts first what says which thing a block is about.
func inReadingOrder(a, b Field) int {
	rank := func(f Field) int {
		switch {
		case f.codec == nil:
			return 2
		case f.required, slices.Contains(identifying, f.name):
			return 0
		}
		return 1
	}
	return cmp.Compare(rank(a), rank(b))
}

func (f *Field) attributeLine(v tftypes.Value, depth int) string {
	value := f.encode(v)
	switch {
	case reflect.DeepEqual(value, f.normalize(nil)):
		return ""
	case f.codec == documentCodec:
		return fmt.Sprintf("%s = jsonencode(%s)\n", f.name, expression(value, depth))
	}
	return fmt.Sprintf("%s = %s\n", f.name, valueExpression(value, depth))
}

// valueExpression is expression for a value that ends its line, where a string has more readable forms.
func valueExpression(value any, depth int) string {
	text, _ := value.(string)
	var readable string
	var document any
	if strings.HasSuffix(text, "\n") {
		readable = heredoc(text, depth)
	} else if strings.IndexAny(text, "{[") == 0 && kjson.Unmarshal([]byte(text), &document) == nil {
		readable = "jsonencode(" + expression(document, depth) + ")"
	}
	if readable != "" && evaluatesTo(readable, text) {
		return readable
	}
	return expression(value, depth)
}

var templateEscapes = strings.NewReplacer("${", "$${", "%{", "%%{")

// heredoc indents its lines itself, since formatting leaves them alone.
func heredoc(text string, depth int) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }) {
		return ""
	}
	indent := strings.Repeat("  ", depth)
	var lines strings.Builder
	for line := range strings.Lines(templateEscapes.Replace(text)) {
		if line != "\n" {
			lines.WriteString(indent + "  ")
		}
		lines.WriteString(line)
	}
	return "<<-EOT\n" + lines.String() + indent + "EOT"
}

// evaluatesTo reports whether an expression gives exactly a string. A heredoc cannot hold every text,
// and jsonencode has its own formatting.
func evaluatesTo(source, want string) bool {
	parsed, diags := hclsyntax.ParseExpression([]byte(source+"\n"), "", hcl.InitialPos)
	if diags.HasErrors() {
		return false
	}
	got, diags := parsed.Value(&hcl.EvalContext{Functions: map[string]function.Function{"jsonencode": stdlib.JSONEncodeFunc}})
	return !diags.HasErrors() && got.RawEquals(cty.StringVal(want))
}

// expression writes a JSON value.
func expression(value any, depth int) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return quote(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case []any:
		return listExpression(v, depth)
	case map[string]any:
		var lines strings.Builder
		for _, key := range slices.Sorted(maps.Keys(v)) {
			fmt.Fprintf(&lines, "%s = %s\n", objectKey(key), valueExpression(v[key], depth+1))
		}
		return enclose("{", lines.String(), "}")
	}
	return fmt.Sprint(value)
}

// maxInlineList is the length up to which a list stays on one line.
const maxInlineList = 72

func listExpression(list []any, depth int) string {
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = expression(item, depth+1)
	}
	inline := strings.Join(items, ", ")
	if len(inline) <= maxInlineList && !strings.Contains(inline, "\n") {
		return "[" + inline + "]"
	}
	return enclose("[", strings.Join(items, ",\n")+",\n", "]")
}

func objectKey(key string) string {
	// HCL takes an object that starts with "for" for a loop.
	if hclsyntax.ValidIdentifier(key) && key != "for" {
		return key
	}
	return quote(key)
}

func quote(text string) string {
	var quoted strings.Builder
	for _, token := range hclwrite.TokensForValue(cty.StringVal(text)) {
		quoted.Write(token.Bytes)
	}
	return quoted.String()
}

func enclose(opening, lines, closing string) string {
	if lines == "" {
		return opening + closing
	}
	return opening + "\n" + lines + closing
}
