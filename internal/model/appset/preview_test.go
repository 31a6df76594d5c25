package appset

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

const (
	twoServices = `{list: {elements: [{service: api, tier: back}, {service: web, tier: front}]}}`
	twoStages   = `{list: {elements: [{stage: dev}, {stage: prod}]}}`
	directories = `{git: {repoURL: r, directories: [{path: "*"}]}}`
)

func TestPreviewNamesTheApplications(t *testing.T) {
	for name, tc := range map[string]struct {
		spec, name string
		// want has an asterisk for each part that only Argo CD knows.
		want []string
	}{
		"a plain list":   {`generators: [` + twoServices + `]`, "{{service}}-{{ tier }}", []string{"api-back", "web-front"}},
		"nested values":  {`generators: [{list: {elements: [{values: {a: b}}]}}]`, "{{values.a}}", []string{"b"}},
		"YAML elements":  {`generators: [{list: {elementsYaml: "- service: api"}}]`, "{{service}}", []string{"api"}},
		"Go's functions": {`goTemplate: true, generators: [{list: {elements: [{s: My_API}]}}]`, `{{ .s | normalize }}-{{ .x | default "a" }}`, []string{"my-api-a"}},
		"a selector": {`generators: [{list: {elements: [{url: "https://a"}, {url: "https://b", s: b}]}, selector: {matchLabels: {url: "https://b"}}}]`,
			"{{s}}", []string{"b"}},
		"a matrix": {`goTemplate: true, generators: [{matrix: {generators: [` + twoServices + `, ` + twoStages + `]}}]`,
			"{{.service}}-{{.stage}}", []string{"api-dev", "api-prod", "web-dev", "web-prod"}},
		"a matrix whose second list comes from its first": {`goTemplate: true, generators: [{matrix: {generators: [` +
			`{list: {elements: [{stages: [{stage: dev}]}]}}, {list: {elementsYaml: "{{ .stages | toJson }}"}}]}}]`, "{{.stage}}", []string{"dev"}},
		"a merge": {`generators: [{merge: {mergeKeys: [service], generators: [` + twoServices + `, {list: {elements: [{service: web, tier: edge}]}}]}}]`,
			"{{service}}-{{tier}}", []string{"api-back", "web-edge"}},
		"a generator's template": {`generators: [{list: {elements: [{s: a}], template: {metadata: {name: "own-{{s}}"}}}}]`, "{{s}}", []string{"own-a"}},
		"a patch":                {`goTemplate: true, templatePatch: "metadata: {name: x-{{.stage}}}", generators: [` + twoStages + `]`, "a", []string{"x-dev", "x-prod"}},
		"git":                    {`goTemplate: true, generators: [` + directories + `]`, "app-{{.path.basename}}", []string{"app-*"}},
		"git by a list": {`goTemplate: true, generators: [{matrix: {generators: [` + directories + `, ` + twoStages + `]}}]`,
			"{{.path.basename}}-{{.stage}}", []string{"*-dev", "*-prod"}},
		"a random name": {`goTemplate: true, generators: [{list: {elements: [{s: a}]}}]`, "a-{{ randAlpha 5 }}", []string{"a-*"}},
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet(t, tc.spec)
			set.Ensure("spec", "template", "metadata").SetString("name", tc.name)
			preview := PreviewOf(set)
			got := namesOf(preview.Applications)
			for _, masked := range namesOf(preview.patterns) {
				got = append(got, unknownPattern.ReplaceAllString(masked, "*"))
			}
			if !slices.Equal(got, tc.want) || len(preview.Faults) > 0 {
				t.Errorf("got %q with the faults %v, want %q", got, preview.Faults, tc.want)
			}
		})
	}
}

func TestPreviewFindsFaults(t *testing.T) {
	const (
		plain = `generators: [` + twoServices + `], `
		inGo  = `goTemplate: true, ` + plain
	)
	source := func(fields string) string {
		return `template: {metadata: {name: "{{service}}"}, spec: {source: {` + fields + `}}}`
	}
	numbers := func(project string) string {
		return `goTemplate: true, generators: [{list: {elements: [{account: 123456789012, replicas: 3}]}}], ` +
			`template: {metadata: {name: a}, spec: {project: "` + project + `"}}`
	}
	const (
		pinKey   = "argocd-image-updater.argoproj.io/app.allow-tags"
		pinField = "template.metadata.annotations." + pinKey
		pinned   = `template: {metadata: {name: "{{.service}}", annotations: {` + pinKey + `: 'regexp:^{{ if eq .service "api" }}1.4.0{{ end }}$'}}}`
	)
	for name, tc := range map[string]struct{ spec, field, says string }{
		"a missing parameter":       {plain + source(`path: "{{servce}}"`), "template.spec.source.path", "parameters are service, tier"},
		"a missing parameter in Go": {inGo + `template: {metadata: {name: "{{.servce}}"}}`, "template.metadata.name", `no entry for key "servce"`},
		"Go's syntax without it":    {plain + source(`path: "{{ .service }}"`), "template.spec.source.path", "go_template = true"},
		"plain syntax with Go":      {inGo + `template: {metadata: {name: "{{service}}"}}`, "template.metadata.name", `"service" not defined`},
		"an open action under git": {`goTemplate: true, generators: [` + directories + `], template: {metadata: {name: "{{ .path"}}`,
			"template.metadata.name", "not a valid Go template"},
		"a name twice":      {plain + `template: {metadata: {name: same}}`, "template.metadata.name", "two Applications"},
		"a bad label":       {plain + `template: {metadata: {name: "{{service}}", labels: {a: "b/{{tier}}"}}}`, "template.metadata.labels", "refuses"},
		"a number":          {`generators: [{list: {elements: [{count: 1}]}}]`, "generators[0].list.elements", "not a string"},
		"a matrix of one":   {`generators: [{matrix: {generators: [` + twoStages + `]}}]`, "generators[0].matrix", "exactly two"},
		"a broken rule":     {`ignoreApplicationDifferences: [{jqPathExpressions: [".spec["]}]`, "ignoreApplicationDifferences[0].jqPathExpressions", "not valid jq"},
		"a broken patch":    {plain + source("") + `, templatePatch: "spec: ["`, "templatePatch", "YAML"},
		"an unknown option": {`goTemplate: true, goTemplateOptions: [strict]`, "goTemplateOptions", "missingkey=error"},
		"a raw push branch": {`goTemplate: true, generators: [` + directories + `], template: {metadata: {annotations: ` +
			`{argocd-image-updater.argoproj.io/git-branch: "main:u-{{.SHA256}}"}}}`,
			"template.metadata.annotations.argocd-image-updater.argoproj.io/git-branch", "main:u-{{`{{.SHA256}}`}}"},

		"a number that gets an exponent": {numbers(`{{ .account }}.dkr.ecr.example`), "template.spec.project", "number account"},
		"a number beside an integer":     {numbers(`{{ if gt .replicas 1 }}a{{ end }}`), "template.spec.project", "as a float"},
		"a pin that is empty":            {inGo + pinned, pinField, "pin block"},
		"a pin that may be empty":        {`goTemplate: true, generators: [` + directories + `], ` + pinned, pinField, "pin block"},

		"a number beside a float is no fault": {spec: numbers(`{{ if gt .replicas 1.0 }}a{{ end }}-{{ .replicas }}`)},
		"a number made whole is no fault":     {spec: numbers(`{{ int64 .account }}`)},
		"another tool's template is no fault": {spec: plain + source(`helm: {values: "legend: '{{instance}} {{ .Release.Name }}'"}`)},
		"an optional parameter is no fault":   {spec: inGo + `template: {metadata: {name: "{{.service}}{{ if .x }}-x{{ end }}"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			faults := PreviewOf(newSet(t, tc.spec)).Faults
			if tc.field == "" && len(faults) == 0 {
				return
			}
			if len(faults) != 1 || faults[0].Field != tc.field || !strings.Contains(faults[0].Message, tc.says) {
				t.Errorf("got %+v, want one fault of %s that says %q", faults, tc.field, tc.says)
			}
		})
	}
}

func TestAFaultQuotesNoSecret(t *testing.T) {
	const secret = "hunter2x"
	for _, template := range []string{
		`template: {spec: {project: "{{ range .pw }}{{ end }}"}}`,
		`template: {spec: {project: '{{ mustToDate "2006" .pw }}'}}`,
		`template: {spec: {project: "{{ fail .pw }}"}}`,
		`template: {spec: {source: {helm: {parameters: [{name: pw, value: "a{{hunter2x}}"}]}}}}`,
		`template: {spec: {source: {helm: {values: "pw: a{{ .hunter2x }}"}}}}`,
		`template: {metadata: {annotations: {token: "{{hunter2x}}"}}}`,
		`templatePatch: "{{hunter2x}}"`,
	} {
		faults := PreviewOf(newSet(t, `goTemplate: true, generators: [{list: {elements: [{pw: `+secret+`}]}}], `+template)).Faults
		if len(faults) == 0 || strings.Contains(fmt.Sprint(faults), secret) {
			t.Errorf("%s gives %v", template, faults)
		}
	}
}
