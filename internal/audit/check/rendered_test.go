package check

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const renderedImage = "ghcr.io/acme/api"

// renderedFacts tracks renderedImage as "app". settings are annotations without their prefix; both texts are YAML fields.
func renderedFacts(t *testing.T, settings, source string) *Facts {
	t.Helper()
	var raw object.Object
	if err := yaml.Unmarshal(fmt.Appendf(nil, `{metadata: {name: api, namespace: argocd}, settings: {image-list: "app=%s", %s},
  spec: {project: default, source: {repoURL: "https://git.example.com/deploy.git", path: api, %s}}}`, renderedImage, settings, source), &raw); err != nil {
		t.Fatal(err)
	}
	for key, value := range raw.GetStringMap("settings") {
		raw.Ensure("metadata", "annotations").SetString(updater.Prefix+key, value)
	}
	view, err := object.As[application.View](raw)
	if err != nil {
		t.Fatal(err)
	}
	return OfAnnotations(&Application{View: view, Raw: raw}, updater.Version{Minor: 18}, false)
}

// expectRendered wants one finding of the code that says want after its severity, or none if want is empty.
func expectRendered(t *testing.T, f *Facts, code, want string) {
	t.Helper()
	var got []string
	for _, problem := range f.Check() {
		if string(problem.Code) == code {
			got = append(got, fmt.Sprintf("%s: %s", problem.Severity, problem.Message))
		}
	}
	severity, text, _ := strings.Cut(want, ": ")
	if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0], severity) || !strings.Contains(got[0], text)) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHelmParameterUnused(t *testing.T) {
	const (
		usual  = "image.repository=ghcr.io/acme/api image.tag=1.0"
		nested = "api.image.repository=ghcr.io/acme/api api.image.tag=1.0"
		split  = "image.registry=ghcr.io image.repository=acme/api image.tag=1.0"
		old    = renderedImage + ":1.0"
		toRepo = "app.helm.image-name: image.repository"
		inGit  = "write-back-method: git"
		wrote  = `helm: {parameters: [{name: image.tag, value: "2.0"}]}`
	)
	for name, tc := range map[string]struct{ values, images, settings, source, want string }{
		"an unread name beside a working tag":  {values: usual, images: old},
		"the tag is nested":                    {values: nested, images: old, want: `warning: image_name = "api.image.repository" and image_tag = "api.image.tag"`},
		"the same before anything is rendered": {values: nested, want: `warning: "api.image.tag"`},
		"the nested tag is named":              {values: nested, images: old, settings: "app.helm.image-tag: api.image.tag"},
		"a misspelt parameter":                 {values: usual, images: old, settings: "app.helm.image-tag: image.tga", want: `warning: image_tag = "image.tag"`},
		"one value holds the whole image":      {values: "image=" + old, images: old, want: `warning: image_spec = "image"`},
		"that value is named":                  {values: "image=" + old, images: old, settings: "app.helm.image-spec: image"},
		"the whole image goes to the name":     {values: usual, images: old, settings: "app.helm.image-spec: image.repository", want: `error: image_tag = "image.tag"`},
		"the image is in inline values":        {images: old, source: `helm: {values: "web: {image: ` + renderedImage + `, imageTag: '1.0'}"}`, want: `warning: "web.imageTag"`},
		"the parameter is another image's": {
			values: nested + " image.repository=redis image.tag=7.2", images: old + " redis:7.2", want: `error: does not decide this image`,
		},
		"a tag with no default":              {values: "image.repository=" + renderedImage, images: old},
		"a null tag that falls back":         {values: nested + " image.tag=<nil>", images: old},
		"a global tag with no default":       {values: usual, images: old, settings: "app.helm.image-tag: global.imageTag"},
		"a shared tag that overrides":        {values: nested + " image.tag=3.0", images: renderedImage + ":3.0"},
		"a dependency's values are not seen": {values: "replicas=2", images: old, settings: "app.helm.image-tag: api.image.tag"},
		"an override file has moved the tag": {values: nested, images: renderedImage + ":2.0", settings: inGit},

		"a written tag is not rendered":       {values: nested, images: old, source: wrote, want: `error: set to the tag 2.0, yet Argo CD renders the image with 1.0`},
		"a file may hide a declared value":    {values: usual, images: old, source: wrote, want: "error: .argocd-source"},
		"a written tag is rendered":           {values: nested, images: renderedImage + ":v2.0-alpine", source: wrote},
		"git write-back has passed the start": {values: usual, images: renderedImage + ":3.0", settings: inGit, source: wrote},
		"a written digest is rendered": {
			values: usual, images: renderedImage + "@sha256:abc", source: `helm: {parameters: [{name: image.tag, value: "main@sha256:abc"}]}`,
		},

		"the chart will add its registry": {values: split, settings: toRepo, want: "error: gives ghcr.io/ghcr.io/acme/api"},
		"the chart has added its registry": {
			values: split, images: "ghcr.io/" + old, settings: toRepo, want: "error: gives ghcr.io/ghcr.io/acme/api",
			source: "helm: {parameters: [{name: image.repository, value: " + renderedImage + "}]}",
		},
		"a dependency has added its registry to a committed name": {
			values: "replicas=2", images: "ghcr.io/" + old, settings: toRepo + ", " + inGit, want: "error: gives ghcr.io/ghcr.io/acme/api",
		},
		"the name is left alone":         {values: split, images: old},
		"a values file keeps its form":   {values: split, images: old, settings: toRepo + ", app.helm.image-tag: image.tag, write-back-target: helmvalues, " + inGit},
		"the default is on Docker Hub":   {values: "image.repository=acme/api image.tag=1.0", images: "acme/api:1.0", settings: toRepo},
		"a name that is not the image's": {values: usual + " image.name=api", images: old},
	} {
		t.Run(name, func(t *testing.T) {
			f := renderedFacts(t, tc.settings, tc.source)
			f.Rendered = &Rendered{Tool: updater.Helm, Parameters: map[string]string{}, Images: strings.Fields(tc.images)}
			for pair := range strings.FieldsSeq(tc.values) {
				name, value, _ := strings.Cut(pair, "=")
				f.Rendered.Parameters[name] = value
			}
			expectRendered(t, f, "helm-parameter-unused", tc.want)
			before := f.Check()
			expectSameAfterAsking(t, f)
			for _, problem := range before {
				for _, p := range proposalsOf(t, problem) {
					expectCured(t, problem, p, before, f.following(t, problem, p).Check())
				}
			}
		})
	}
}

// askAbout answers from all that Argo CD knows, and returns the questions that were put.
func askAbout(t *testing.T, f *Facts, known *Rendered) (*Rendered, string) {
	t.Helper()
	var asked []string
	q := Questions{Values: func() (updater.Tool, map[string]string, error) {
		asked = append(asked, "values")
		return known.Tool, known.Parameters, nil
	}}
	if len(known.Images) > 0 {
		q.Manifests = func() ([]string, error) {
			asked = append(asked, "manifests")
			return known.Images, nil
		}
	}
	rendered, err := f.Ask(q)
	if err != nil {
		t.Fatal(err)
	}
	return rendered, strings.Join(asked, " ")
}

// expectSameAfterAsking wants the questions that Ask leaves out to change no finding.
func expectSameAfterAsking(t *testing.T, f *Facts) {
	t.Helper()
	asking := *f
	var asked string
	asking.Rendered, asked = askAbout(t, f, f.Rendered)
	if got, want := asking.Check(), f.Check(); !reflect.DeepEqual(got, want) {
		t.Errorf("after asking for %q the findings are %+v, want %+v", asked, got, want)
	}
}

func TestAChartThatWorksTakesOneQuestion(t *testing.T) {
	const written = `helm: {parameters: [{name: image.repository, value: ` + renderedImage + `}, {name: image.tag, value: "2.0"}]}`
	for name, tc := range map[string]struct{ source, registry, images, want string }{
		"before the first update":         {images: renderedImage + ":1.0", want: "values"},
		"after an update":                 {source: written, images: renderedImage + ":2.0", want: "manifests"},
		"a plan after an update":          {source: written},
		"the written tag does not arrive": {source: written, images: renderedImage + ":1.0", want: "manifests values"},
		"the chart has another registry":  {registry: "docker.io", images: "docker.io/" + renderedImage + ":1.0", want: "values manifests"},
	} {
		t.Run(name, func(t *testing.T) {
			f := renderedFacts(t, "app.helm.image-name: image.repository", tc.source)
			f.Rendered = &Rendered{Tool: updater.Helm, Images: strings.Fields(tc.images), Parameters: map[string]string{
				"image.repository": renderedImage, "image.tag": "1.0", "global.imageRegistry": tc.registry,
			}}
			if _, asked := askAbout(t, f, f.Rendered); asked != tc.want {
				t.Errorf("asked for %q, want %q", asked, tc.want)
			}
			expectSameAfterAsking(t, f)
		})
	}
}

func TestKustomizeNameMismatch(t *testing.T) {
	const old, tried = renderedImage + ":1.0", renderedImage + ":" + previewTag
	for name, tc := range map[string]struct{ images, settings, want string }{
		"the trial arrives":             {images: tried + " redis:7"},
		"a placeholder is renamed":      {images: tried, settings: "app.kustomize.image-name: app"},
		"a name that nothing has":       {images: old, settings: "app.kustomize.image-name: app", want: `error: image_name = "ghcr.io/acme/api"`},
		"the manifests name a mirror":   {images: "mirror.example.com/acme/api:1.0", want: `error: image_name = "mirror.example.com/acme/api"`},
		"it is renamed after the entry": {images: old, want: "error: only afterwards"},
		"it is in no container":         {images: "redis:7"},
		"the entry goes last in git":    {images: old, settings: "write-back-method: git, write-back-target: kustomization"},
	} {
		t.Run(name, func(t *testing.T) {
			f := renderedFacts(t, tc.settings, "kustomize: {}")
			f.Rendered = &Rendered{Tool: updater.Kustomize, Images: strings.Fields(tc.images)}
			expectRendered(t, f, "kustomize-name-mismatch", tc.want)
		})
	}
}

func TestAPreviewWritesAsTheUpdaterWould(t *testing.T) {
	f := renderedFacts(t, "app.kustomize.image-name: app", `kustomize: {images: ["old=mirror.example.com/acme/api:1.0", "redis:7"]}`)
	got, want := f.Preview().Child("kustomize").GetStrings("images"), []string{"redis:7", "app=" + renderedImage + ":" + previewTag}
	if !slices.Equal(got, want) || slices.Equal(f.RawSource().Child("kustomize").GetStrings("images"), want) {
		t.Errorf("got %q, want %q and the source unchanged", got, want)
	}
}
