package tfschema

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

func noSpaces(s string) error {
	if strings.Contains(s, " ") {
		return errors.New("it has a space")
	}
	return nil
}

var sampleFields = Fields{
	String("id", "").ReadOnly(),
	String("repoURL", "").Check(noSpaces).Same(strings.EqualFold),
	String("project", "").Default("default"),
	Bool("prune", ""),
	OptionalBool("enabled", ""),
	Count("retries", ""),
	IntOrString("replicas", ""),
	Document("values", ""),
	Strings("files", "").Check(noSpaces),
	StringSet("finalizers", ""),
	StringMap("labels", ""),
	Block("syncPolicy", "", Bool("selfHeal", "")),
	Blocks("parameter", "parameters", "", String("name", "").Required().Check(noSpaces), String("value", "").KeepEmpty()),
}

var (
	sampleType = terraformType(sampleFields.Schema("").Type())
	noSample   = tftypes.NewValue(sampleType, nil)
)

// sample makes a value of sampleFields from JSON with Terraform's names. The string "?" stands for an unknown one.
func sample(t *testing.T, attributes string) tftypes.Value {
	t.Helper()
	//nolint:staticcheck // The replacement reads only stored state.
	value, err := tftypes.ValueFromJSON([]byte(attributes), sampleType)
	if err != nil {
		t.Fatal(err)
	}
	value, _ = tftypes.Transform(value, func(_ *tftypes.AttributePath, v tftypes.Value) (tftypes.Value, error) {
		if v.Equal(tftypes.NewValue(tftypes.String, "?")) {
			return tftypes.NewValue(tftypes.String, tftypes.UnknownValue), nil
		}
		return v, nil
	})
	return value
}

func compact(o object.Object) string {
	data, _ := json.Marshal(o)
	return string(data)
}

// expectValues compares the values that want names, and ignores the others.
func expectValues(t *testing.T, got Values, want string) {
	t.Helper()
	names, _ := object.Parse([]byte(want))
	wanted := Split(sample(t, want))
	for name := range names {
		if !got[name].Equal(wanted[name]) {
			t.Errorf("%s = %s, want %s", name, got[name], wanted[name])
		}
	}
}

func TestEncodeLeavesOutWhatMeansUnset(t *testing.T) {
	for config, want := range map[string]string{
		`{"repo_url": "", "prune": false, "retries": 0, "files": [], "labels": {}}`: `{"project":"default"}`,
		`{"project": "p", "enabled": false, "prune": true}`:                         `{"enabled":false,"project":"p","prune":true}`,
		`{"project": "p", "replicas": "2"}`:                                         `{"project":"p","replicas":2}`,
		`{"project": "p", "replicas": "02"}`:                                        `{"project":"p","replicas":"02"}`,
		`{"project": "p", "values": "a: [1]"}`:                                      `{"project":"p","values":{"a":[1]}}`,
		`{"project": "p", "values": "# none"}`:                                      `{"project":"p"}`,
		`{"project": "p", "sync_policy": [{}]}`:                                     `{"project":"p","syncPolicy":{}}`,
		`{"project": "p", "parameter": [{"name": "a", "value": ""}]}`:               `{"parameters":[{"name":"a","value":""}],"project":"p"}`,
	} {
		got := compact(sampleFields.Encode(sample(t, config)))
		if got != want {
			t.Errorf("Encode(%s) = %s, want %s", config, got, want)
		}
	}
}

func TestEncodeMarksUnknownStrings(t *testing.T) {
	got := sampleFields.Encode(sample(t, `{"repo_url": "?", "files": ["a", "?"]}`))
	if !unknown.In(got.GetString("repoURL")) || !cmp.Equal(got.GetStrings("files"), []string{"a", unknown.String}) {
		t.Errorf("got %s", compact(got))
	}
}

func TestEncodedDocumentsShareNothing(t *testing.T) {
	config := sample(t, `{"values": "a: first"}`)
	sampleFields.Encode(config).Child("values").SetString("a", "changed")
	got := sampleFields.Encode(config).Child("values").GetString("a")
	if got != "first" {
		t.Errorf("a change to one result reached the next: %q", got)
	}
}

func TestDecodeKeepsPriorValuesThatMeanTheSame(t *testing.T) {
	for name, tc := range map[string]struct{ prior, live, want string }{
		"YAML stays YAML":             {`{"values": "a: 1"}`, `{"values": {"a": 1}}`, `{"values": "a: 1"}`},
		"a changed document is JSON":  {`{"values": "a: 1"}`, `{"values": {"a": 2}}`, `{"values": "{\"a\":2}"}`},
		"empty stays empty":           {`{"repo_url": "", "files": []}`, `{}`, `{"repo_url": "", "files": []}`},
		"null stays null":             {`{}`, `{"files": []}`, `{"files": null}`},
		"a default is filled in":      {`{}`, `{}`, `{"project": "default", "prune": false, "parameter": []}`},
		"a list's order is drift":     {`{"files": ["a", "b"]}`, `{"files": ["b", "a"]}`, `{"files": ["b", "a"]}`},
		"a removed value is drift":    {`{"enabled": false}`, `{}`, `{"enabled": null}`},
		"a number may be in a string": {`{"replicas": "2"}`, `{"replicas": 2}`, `{"replicas": "2"}`},
	} {
		t.Run(name, func(t *testing.T) {
			live, _ := object.Parse([]byte(tc.live))
			expectValues(t, sampleFields.Decode(live, sample(t, tc.prior)), tc.want)
		})
	}
}

func TestPlan(t *testing.T) {
	const emptyValue = `{"parameter": [{"name": "a", "value": ""}]}`
	for name, tc := range map[string]struct{ config, prior, want string }{
		"defaults are filled in":        {`{}`, `{}`, `{"project": "default", "prune": false, "enabled": null}`},
		"a read-only value stays":       {`{}`, `{"id": "x"}`, `{"id": "x"}`},
		"a change is planned":           {`{"repo_url": "b"}`, `{"repo_url": "a"}`, `{"repo_url": "b"}`},
		"another spelling is no change": {`{"repo_url": "A"}`, `{"repo_url": "a"}`, `{"repo_url": "a"}`},
		"YAML for JSON is no change":    {`{"values": "a: 1"}`, `{"values": "{\"a\":1}"}`, `{"values": "{\"a\":1}"}`},
		"null for empty is no change":   {`{}`, `{"files": []}`, `{"files": []}`},
		"jsonencode is no change":       {`{"project": "[1,2]"}`, `{"project": "[1, 2]"}`, `{"project": "[1, 2]"}`},
		"unknown stays unknown":         {`{"repo_url": "?"}`, `{"repo_url": "a"}`, `{"repo_url": "?"}`},
		"an empty string stays":         {`{"parameter": [{"name": "a"}]}`, emptyValue, emptyValue},
		"it goes if its block changes":  {`{"parameter": [{"name": "b"}]}`, emptyValue, `{"parameter": [{"name": "b"}]}`},
		"it is unknown beside unknown":  {`{"parameter": [{"name": "?"}]}`, emptyValue, `{"parameter": [{"name": "?", "value": "?"}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			expectValues(t, sampleFields.Plan(sample(t, tc.config), sample(t, tc.prior)), tc.want)
		})
	}
	expectValues(t, sampleFields.Plan(sample(t, `{}`), noSample), `{"id": "?"}`)
}

func TestValidatePointsAtTheArgument(t *testing.T) {
	for config, want := range map[string]string{
		`{"repo_url": "?", "files": ["a", "?"]}`:          "",
		`{"repo_url": "a b"}`:                             "repo_url: It has a space.",
		`{"files": ["a", "b c"]}`:                         "files: It has a space.",
		`{"parameter": [{"name": "a"}, {"name": "b c"}]}`: "parameter[1].name: It has a space.",
		`{"sync_policy": [{}, {}]}`:                       "sync_policy[1]: There are 2, and at most one is allowed. Merge them.",
	} {
		got := ""
		for _, d := range sampleFields.Validate(sample(t, config)) {
			got += d.(diag.DiagnosticWithPath).Path().String() + ": " + d.Detail()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", config, got, want)
		}
	}
}

func TestLocateFollowsAJSONPathAsFarAsTheFieldsGo(t *testing.T) {
	for jsonPath, want := range map[string]string{
		"syncPolicy.selfHeal": "sync_policy[0].self_heal",
		"parameters[2].value": "parameter[2].value",
		"parameters[1].other": "parameter[1]",
		"values.image.tag":    "values",
	} {
		got := sampleFields.Locate(path.Empty(), jsonPath).String()
		if got != want {
			t.Errorf("Locate(%s) = %s, want %s", jsonPath, got, want)
		}
	}
}

func TestConformConvertsOrNamesTheWrongKey(t *testing.T) {
	for argument, want := range map[string]string{
		`{"prune": "true", "repo_url": 1.5}`:   `{"project":"default","prune":true,"repoURL":"1.5"}`,
		`{"parameters": {"name": "a"}}`:        `{"parameters":[{"name":"a"}],"project":"default"}`,
		`{"parameter": [{"value": "a"}]}`:      `x.parameter[0] needs the key "name"`,
		`{"parameter": [], "parameters": []}`:  "x has both parameter and parameters",
		`{"sync_policy": {"self_heel": true}}`: `x.sync_policy has the unknown key "self_heel". Its keys are self_heal`,
		`{"prune": "yes"}`:                     "x.prune must be true or false",
		`{"retries": 1.5}`:                     "x.retries must be a whole number",
		`{"files": ["a b"]}`:                   "x.files[0]: it has a space",
	} {
		var decoded any
		_ = json.Unmarshal([]byte(argument), &decoded)
		conformed, err := sampleFields.Conform(literal(decoded), "x")
		got := compact(conformed)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", argument, got, want)
		}
	}
}

// literal gives decoded JSON the type that the CLI gives the same literal in HCL.
func literal(value any) tftypes.Value {
	switch value := value.(type) {
	case map[string]any:
		types, values := map[string]tftypes.Type{}, map[string]tftypes.Value{}
		for key, element := range value {
			values[key] = literal(element)
			types[key] = values[key].Type()
		}
		return tftypes.NewValue(tftypes.Object{AttributeTypes: types}, values)
	case []any:
		types, values := []tftypes.Type{}, []tftypes.Value{}
		for i, element := range value {
			values = append(values, literal(element))
			types = append(types, values[i].Type())
		}
		return tftypes.NewValue(tftypes.Tuple{ElementTypes: types}, values)
	case bool:
		return tftypes.NewValue(tftypes.Bool, value)
	case float64:
		return tftypes.NewValue(tftypes.Number, value)
	}
	return tftypes.NewValue(tftypes.String, value)
}
