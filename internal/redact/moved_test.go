package redact

import (
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestAValueThatDriftHasMovedIsHidden(t *testing.T) {
	const parameters = `parameters: [{name: aa, value: plain}, {name: db, value: secret}]`
	for name, tc := range map[string]struct{ prior, live, want string }{
		"a changed value stays": {
			prior: parameters, live: `parameters: [{name: aa, value: other}, {name: db, value: rotated}, {name: new, value: added}]`,
		},
		"equal values stay": {
			prior: `{array: [same, same], project: a}`, live: `{array: [same, same], project: b}`,
		},
		"an earlier parameter is removed": {
			parameters, `parameters: [{name: db, value: secret}]`, `parameters: [{name: db, value: MOVED}]`,
		},
		"it is changed as it moves": {
			parameters, `parameters: [{name: db, value: rotated}]`, `parameters: [{name: db, value: MOVED}]`,
		},
		"a second refresh": {
			`parameters: [{name: db, value: MOVED}]`, `parameters: [{name: db, value: secret}]`, `parameters: [{name: db, value: MOVED}]`,
		},
		"a key is renamed":    {`map: {name: secret}`, `map: {path: secret}`, `map: {path: MOVED}`},
		"it is renamed again": {`map: {path: MOVED}`, `map: {other: secret}`, `map: {other: MOVED}`},
		"a list is reordered": {`array: [first, second, "3"]`, `array: ["3", second, first]`, `array: ["3", second, MOVED]`},
		"a source is inserted": {
			`sources: [{repoURL: "https://u:p@git.test", path: charts, helm: {values: secret, valuesObject: {a: 1}}}]`,
			`sources: [{repoURL: "https://git.test"}, {repoURL: "https://u:p@git.test", path: charts, helm: {values: secret, valuesObject: {a: 1}}}]`,
			`sources: [{repoURL: "https://git.test"}, {repoURL: MOVED, path: charts, helm: {values: MOVED, valuesObject: {MOVED: true}}}]`,
		},
	} {
		parse := func(text string) (o object.Object) {
			if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "MOVED", `"`+Moved+`"`)), &o); err != nil {
				t.Fatal(err)
			}
			return o
		}
		got, want := parse(tc.live), parse(tc.live)
		if tc.want != "" {
			want = parse(tc.want)
		}
		HideMoved(got, parse(tc.prior))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
