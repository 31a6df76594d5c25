package resources

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	tf "github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// The CRD repeats the whole template in every generator. As blocks that would be thousands of fields, so a generator's
// own template is JSON, and so are the rarer generators.
var (
	generatorTemplate = tf.Document("template", "Overrides of the set's template, as JSON in the shape of the CRD: "+
		"`jsonencode({ spec = { project = \"prod\" } })`. Argo CD ignores it inside a `matrix` or a `merge`.")
	generatorValues = tf.StringMap("values", "More parameters, which the template reads under `values`.")

	// childGeneratorFields are those of a generator inside a matrix or a merge.
	childGeneratorFields = tf.Fields{
		tf.Block("list", "One Application for each element of a list.",
			tf.String("elements", "A JSON list of objects, each with the parameters of one Application. "+
				"Without `go_template`, their values must be strings.").Check(checkElements).Same(sameElements),
			tf.String("elementsYaml", "More elements, as YAML. In a `matrix` it may come from the first generator."),
			generatorTemplate,
		),
		tf.Block("clusters", "One Application for each cluster that Argo CD knows.",
			selectorBlock("Use only the clusters whose Secrets have these labels."),
			tf.Bool("flatList", "Generate one Application, with all the clusters in the parameter `clusters`."),
			generatorValues, generatorTemplate,
		),
		tf.Block("git", "One Application for each directory, or each file, of a git repository.",
			tf.String("repoURL", "The repository.").Required(),
			tf.String("revision", "The branch, tag or commit. Default: `HEAD`."),
			tf.Blocks("directory", "directories", "Directories to generate from.", gitPathFields...),
			tf.Blocks("file", "files", "JSON or YAML files that hold parameters.", gitPathFields...),
			tf.String("pathParamPrefix",
				"A prefix for the names of the `path` parameters, to tell two git generators apart."),
			tf.Int("requeueAfterSeconds", "How often to look at the repository, in seconds. Argo CD's default is 180."),
			generatorValues, generatorTemplate,
		),
		selectorBlock("Generate only the Applications whose parameters match."),
		tf.Document(rawKey, "Any other generator, as JSON in the shape of the CRD: `jsonencode({ pullRequest = { … } })`."),
	}

	generatorFields = childGeneratorFields.With(
		tf.Block("matrix", "One Application for each combination of the parameters of two generators.",
			tf.Blocks("generator", generatorsKey, "A generator to combine. There must be exactly two. "+
				"Write a nested matrix or merge in `raw`.", childGeneratorFields...),
			generatorTemplate,
		),
		tf.Block("merge", "One Application for each set of parameters of the first generator. "+
			"Matching sets of the other generators override its values.",
			tf.Strings("mergeKeys", "The names of the parameters that must be equal for two sets to match."),
			tf.Blocks("generator", generatorsKey, "A generator to merge. There must be at least two. "+
				"Write a nested matrix or merge in `raw`.", childGeneratorFields...),
			generatorTemplate,
		),
	)

	gitPathFields = tf.Fields{
		tf.String("path", "A glob, such as `services/*`.").Required(),
		tf.Bool("exclude", "Leave out what `path` matches."),
	}
)

const (
	generatorsKey = "generators"
	rawKey        = "raw"
)

// combiningKinds are the generators that hold others.
var combiningKinds = []string{"matrix", "merge"}

func selectorBlock(doc string) tf.Field {
	return tf.Block("selector", doc,
		tf.StringMap("matchLabels", "Labels or parameters that must have exactly these values."),
		tf.Blocks("match_expression", "matchExpressions", "A condition that must hold.",
			tf.String("key", "The label or parameter.").Required(),
			tf.String("operator", "`In`, `NotIn`, `Exists` or `DoesNotExist`.").Required(),
			tf.Strings("values", "The values, for `In` and `NotIn`."),
		),
	)
}

func parseElements(text string) ([]any, error) {
	holder, err := object.Parse([]byte(`{"elements":` + text + `}`))
	elements, isList := holder["elements"].([]any)
	if err != nil || !isList || !json.Valid([]byte(text)) {
		return nil, errors.New(`the elements must be a JSON list. Write jsonencode([{ … }]), or put YAML in elements_yaml`)
	}
	return elements, nil
}

func checkElements(text string) error {
	_, err := parseElements(text)
	return err
}

func sameElements(a, b string) bool {
	first, _ := parseElements(a) // Validation has refused a text that does not parse.
	second, _ := parseElements(b)
	return reflect.DeepEqual(first, second)
}

// generatorForCRD turns the JSON of a generator block into the CRD's: it unpacks raw, and parses the elements of a list.
func generatorForCRD(block object.Object) object.Object {
	generator := block.Clone()
	if list := generator.Child("list"); list["elements"] != nil && !unknown.In(list.GetString("elements")) {
		list["elements"], _ = parseElements(list.GetString("elements"))
	}
	for _, kind := range combiningKinds {
		convertGenerators(generator.Child(kind))
	}
	maps.Copy(generator, generator.Child(rawKey))
	delete(generator, rawKey)
	return generator
}

// convertGenerators applies generatorForCRD to the generators of a spec, a matrix or a merge.
func convertGenerators(holder object.Object) {
	generators := holder.Children(generatorsKey)
	for i := range generators {
		generators[i] = generatorForCRD(generators[i])
	}
	holder.SetChildren(generatorsKey, generators)
}

// declareGenerators is the inverse of convertGenerators. A generator that still means the same keeps its prior form.
func declareGenerators(holder, prior object.Object, fields tf.Fields) {
	generators, priors := holder.Children(generatorsKey), prior.Children(generatorsKey)
	for i, live := range generators {
		earlier := object.Object{}
		if i < len(priors) {
			earlier = priors[i]
		}
		generators[i] = earlier
		if !appset.SameGenerator(generatorForCRD(earlier), live) {
			generators[i] = declareGenerator(live, earlier, fields)
		}
	}
	holder.SetChildren(generatorsKey, generators)
}

// declareGenerator returns the JSON of a generator block. A key goes into raw if it was there before, or if no block
// can hold all of it.
func declareGenerator(live, prior object.Object, fields tf.Fields) object.Object {
	block := object.Object{}
	for key, value := range live {
		part := object.Object{key: value}
		typed := part.Clone()
		if list := typed.Child("list"); list["elements"] != nil {
			text, _ := json.Marshal(list["elements"]) // It came from JSON.
			list["elements"] = string(text)
		}
		for _, kind := range combiningKinds {
			declareGenerators(typed.Child(kind), prior.Child(kind), childGeneratorFields)
		}
		wasRaw := prior.Child(rawKey)[key] != nil
		if !wasRaw && appset.SameGenerator(generatorForCRD(fields.Project(typed)), part) {
			block[key] = typed[key]
		} else {
			block.Ensure(rawKey)[key] = value
		}
	}
	return block
}

// validateGenerators refuses a generator that is given both as a block and in raw.
func validateGenerators(holder object.Object, parent path.Path) diag.Diagnostics {
	var diags diag.Diagnostics
	for i, block := range holder.Children(generatorsKey) {
		at := parent.AtName("generator").AtListIndex(i)
		for key := range block.Child(rawKey) {
			if block[key] != nil {
				diags.AddAttributeError(at.AtName(rawKey), "Generator set twice",
					fmt.Sprintf("There is a %s block too. Keep one of them.", key))
			}
		}
		for _, kind := range combiningKinds {
			diags.Append(validateGenerators(block.Child(kind), at.AtName(kind).AtListIndex(0))...)
		}
	}
	return diags
}
