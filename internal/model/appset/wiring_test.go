package appset

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func TestExpressionsPassThroughTheWiringWhole(t *testing.T) {
	wiring := &updater.Config{
		Images: []updater.Image{
			{Alias: "{{ .alias }}", Name: `ghcr.io/acme/{{ .service | replace "," "=" }}`, Constraint: `{{ if  .beta }}>=0, <2{{ else }}~1{{ end }}`,
				Settings: updater.Settings{AllowTags: "^{{ .stage }}-"}},
			{Alias: "job", Name: "{{ .job }}", Pin: "{{ .tag }}"},
		},
		WriteBack: &updater.WriteBack{Method: "git", Branch: "{{ .branch }}", PushBranch: "{{ .service }}-{{range .Images}}{{.Name}}{{end}}-{{.SHA256}}"},
	}
	want := updater.Annotations{
		"image-list":              `{{ .alias }}=ghcr.io/acme/{{ .service | replace "," "=" }}:{{ if  .beta }}>=0, <2{{ else }}~1{{ end }},job={{ .job }}`,
		"{{ .alias }}.allow-tags": "regexp:^{{ .stage }}-",
		"job.update-strategy":     "alphabetical",
		"job.allow-tags":          "regexp:^{{ .tag }}$",
		"write-back-method":       "git",
		"git-branch":              "{{ .branch }}:{{ .service }}-{{`{{range .Images}}{{.Name}}{{end}}`}}-{{`{{.SHA256}}`}}",
	}
	if faults := ValidateConfig(wiring); len(faults) > 0 {
		t.Errorf("it is refused: %v", faults)
	}
	written := Annotations(wiring, true)
	if diff := cmp.Diff(want, written); diff != "" {
		t.Errorf("the annotations differ:\n%s", diff)
	}

	refreshed, raw := Redeclare(written, wiring, nil, true)
	if diff := cmp.Diff(wiring, refreshed); diff != "" || len(raw) > 0 {
		t.Errorf("a refresh leaves %v raw, and changes:\n%s", raw, diff)
	}
	imported, raw := Redeclare(written, nil, nil, true)
	if len(raw) > 0 || !cmp.Equal(Annotations(imported, true), written) {
		t.Errorf("an import leaves %v raw, and gives %+v", raw, imported)
	}
}

func TestAnUnescapedPushBranchIsImportedRaw(t *testing.T) {
	live := updater.Annotations{"image-list": "app=acme/api", "write-back-method": "git", "git-branch": "main:{{.SHA256}}"}
	if _, raw := Redeclare(live, nil, nil, true); raw["git-branch"] != "main:{{.SHA256}}" {
		t.Errorf("with Go templates, the raw annotations are %v", raw)
	}
	if wiring, raw := Redeclare(live, nil, nil, false); len(raw) > 0 || wiring.WriteBack.PushBranch != "{{.SHA256}}" {
		t.Errorf("without them, %v stays raw", raw)
	}
}

func TestFixedTextIsValidated(t *testing.T) {
	image := func(image updater.Image) updater.Config {
		image.Alias = "app"
		return updater.Config{Images: []updater.Image{image}}
	}
	for name, tc := range map[string]struct {
		wiring updater.Config
		says   string
	}{
		"a tag in the name":  {image(updater.Image{Name: "ghcr.io/{{ .s }}:latest"}), `"ghcr.io/{{ … }}"`},
		"a scheme":           {image(updater.Image{Name: "https://ghcr.io/{{ .s }}"}), "URL scheme"},
		"an open expression": {image(updater.Image{Name: "ghcr.io/{{ .s"}), "not the name of an image"},
		"an open bracket":    {image(updater.Image{Name: "a", Settings: updater.Settings{AllowTags: "^({{ .s }}"}}), "missing closing"},
		"a fixed constraint": {image(updater.Image{Name: "{{ .s }}", Constraint: "one"}), `"one"`},
		"a field that the updater lacks": {updater.Config{Images: []updater.Image{{Name: "a"}},
			WriteBack: &updater.WriteBack{Method: "git", PushBranch: "{{ .s }}-{{range .Images}}{{.Tag}}{{end}}"}}, "cannot render"},

		"a host and a port are fine": {wiring: image(updater.Image{Name: "{{ .host }}:{{ .port }}/api", Constraint: "~1"})},
		"a block is fine":            {wiring: image(updater.Image{Name: "{{ if .mirror }}mirror.io/{{ end }}acme/api"})},
	} {
		t.Run(name, func(t *testing.T) {
			faults := ValidateConfig(&tc.wiring)
			if tc.says == "" && len(faults) == 0 {
				return
			}
			if len(faults) != 1 || tc.says == "" || !strings.Contains(faults[0].Message, tc.says) {
				t.Errorf("got %v, want one fault that says %q", faults, tc.says)
			}
		})
	}
}
