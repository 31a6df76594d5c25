package tfschema

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestHCLHoldsOnlyWhatDiffersFromUnset(t *testing.T) {
	fields := Fields{
		Block("automated", "", BoolDefault("enabled", "", true), Bool("prune", "")),
		String("id", "").ReadOnly(), String("project", "").Default("default"), String("values", ""), Document("valuesObject", ""),
		Strings("options", ""), Strings("ignoreTags", "").KeepEmpty(), OptionalBool("forceUpdate", ""), String("name", "").Required(),
	}
	live, err := object.Parse([]byte(`{"id": "a/b", "name": "", "project": "default", "automated": {"enabled": true, "prune": false},
		"options": [], "ignoreTags": [], "forceUpdate": false, "values": "a: ${b}\n\nc:\n  d: 1\n",
		"valuesObject": {"for": null, "a.b": [1, 0.5]}}`))
	if err != nil {
		t.Fatal(err)
	}
	value := tftypes.NewValue(terraformType(listType(fields)).(tftypes.List).ElementType, map[string]tftypes.Value(fields.Import(live)))
	const want = `block {
  name   = ""
  values = <<-EOT
    a: $${b}

    c:
      d: 1
  EOT
  values_object = jsonencode({
    "a.b" = [1, 0.5]
    "for" = null
  })
  ignore_tags  = []
  force_update = false

  automated {}
}`
	if diff := cmp.Diff(want, string(hclwrite.Format([]byte("block {\n"+fields.HCL(value)+"}")))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnyTextStaysItselfInHCL(t *testing.T) {
	pieces := []string{"$", "%", "{", "}", "~", "\n", "\n", "\r", "\t", " ", "  ", `"`, `\`, "EOT", "a", "é", `{"a":1e-7}`, `{"a":"<"}`}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var text string
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		if source := valueExpression(text, 1); !evaluatesTo(source, text) {
			t.Errorf("%q is written as %s", text, source)
		}
	}
}
