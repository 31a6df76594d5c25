package appset

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Preview is what a set generates, as far as the set itself shows. What only Argo CD knows is an unknown string.
type Preview struct {
	// Applications come from list generators, alone or combined.
	Applications []object.Object
	byName       map[string]object.Object
	// patterns come from the other generators. Each stands for any number of Applications.
	patterns []object.Object
	// Faults are what Argo CD would refuse or misread, at most one for each field.
	Faults []finding.Finding

	*renderer
}

type previewer struct {
	Preview
	set object.Object
}

// PreviewOf works out what a set generates.
func PreviewOf(set object.Object) Preview {
	spec := set.Child("spec")
	p := previewer{set: set, Preview: Preview{renderer: &renderer{}}}
	p.goTemplate = spec["goTemplate"] == true
	p.strict = slices.Contains(spec.GetStrings("goTemplateOptions"), "missingkey=error")
	p.checkOptions()
	p.checkRules()

	for g, generator := range spec.Children("generators") {
		field := fmt.Sprintf("generators[%d]", g)
		if len(kindsOf(generator)) == 0 {
			p.addFault(field, "is empty. Give it one of list, clusters, git, matrix, merge and raw")
		}
		for _, kind := range kindsOf(generator) {
			template := templateFor(set, generator.Child(kind))
			p.checkPushBranch(template)
			for _, given := range p.generate(generator, kind, field) {
				p.addApplication(template, given)
			}
		}
	}
	p.indexByName()
	return p.Preview
}

// templateFor returns the set's template, overridden by that of a generator.
func templateFor(set, generator object.Object) object.Object {
	own := generator.Child("template").Clone()
	omitZeros(own)
	return overlay(set.Child("spec", "template"), own)
}

// addFault records a problem, which is worded to follow the name of its field and has no full stop.
func (p *previewer) addFault(field, problem string) {
	repeated := slices.ContainsFunc(p.Faults, func(fault finding.Finding) bool { return fault.Field == field })
	if !repeated && !unknown.InMessage(problem) {
		p.Faults = append(p.Faults, finding.Finding{
			Code: finding.SetInvalid, Field: field, Message: fmt.Sprintf("The set's spec.%s %s.", field, problem),
		})
	}
}

// foreignText matches the fields that often hold the templates of other tools, which a plain set passes on.
var foreignText = regexp.MustCompile(`\.(helm\.(values|parameters)|kustomize\.patches|plugin)`)

// mayBeSecret reports whether the text at a JSON path of a template can hold a secret.
func mayBeSecret(path string) bool {
	if key, isAnnotation := strings.CutPrefix(path, "metadata.annotations."); isAnnotation {
		return !strings.HasPrefix(key, updater.Prefix)
	}
	return !publicText.MatchString(path)
}

var publicText = regexp.MustCompile(`^metadata\.|^spec\.(project|destination\.\w+|sources?(\[\d+\])?\.(chart|path|targetRevision))$`)

func (p *previewer) addApplication(template object.Object, given parameters) {
	app := mapTexts(template, func(path, text string) string {
		rendered, err := p.render(text, given)
		if errors.As(err, new(missingParameterError)) && foreignText.MatchString(path) {
			return unmask(rendered)
		}
		if err != nil {
			p.addFault("template."+path, describe(err, !mayBeSecret(path)))
		}
		if rendered != text && strings.HasSuffix(path, "."+updater.KeyAllowTags) && mayPinNothing(rendered) {
			p.addFault("template."+path, "has a pin that is empty for some Applications, which would then never be updated. "+
				"To hold one Application, remove it, and give the set a pin block")
		}
		return rendered
	})
	app, patched := p.applyPatch(app, given)
	app.Ensure("metadata").SetString("namespace", p.set.Ref().Namespace)
	if given.partial || !patched || unknown.In(app.Ref().Name) {
		p.patterns = append(p.patterns, app)
	} else {
		p.Applications = append(p.Applications, app)
	}
}

// applyPatch applies the set's templatePatch. It reports false if it cannot tell the result.
func (p *previewer) applyPatch(app object.Object, given parameters) (object.Object, bool) {
	const field = "templatePatch"
	text := p.set.Child("spec").GetString(field)
	if text == "" {
		return app, true
	}
	rendered, err := p.render(text, given)
	if err != nil {
		p.addFault(field, describe(err, false))
	} else if !unknown.In(rendered) {
		var patch object.Object
		if yaml.Unmarshal([]byte(rendered), &patch) == nil {
			delete(patch.Child("spec"), "project")
			return overlay(app, patch), true
		}
		p.addFault(field, "does not give a YAML object once it is filled in")
	}
	if unknown.In(text) || strings.Contains(text, "metadata") {
		// The patch may set the name and any label.
		app.Ensure("metadata").SetString("name", mask("{{ name }}"))
		app.Ensure("metadata", "labels").SetString(mask("{{ key }}"), mask("{{ value }}"))
	}
	return app, false
}

// indexByName also checks the names and labels.
func (p *previewer) indexByName() {
	const field = "template.metadata.name"
	p.byName = map[string]object.Object{}
	for _, app := range p.Applications {
		name := app.Ref().Name
		if err := object.CheckName(name); err != nil {
			p.addFault(field, "gives a name that Kubernetes refuses: "+err.Error())
		} else if p.byName[name] != nil {
			p.addFault(field, fmt.Sprintf("gives two Applications the name %q. "+
				"Put a parameter in it that tells them apart", name))
		}
		p.byName[name] = app
		for key, value := range app.Metadata().Labels {
			problems := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(value))
			if len(problems) > 0 && !unknown.In(key, value) {
				p.addFault("template.metadata.labels",
					fmt.Sprintf("gives %s the label %s=%q, which Kubernetes refuses: %s", name, key, value, problems[0]))
			}
		}
	}
}

func (p *previewer) checkOptions() {
	valid := []string{"missingkey=error", "missingkey=zero", "missingkey=invalid", "missingkey=default"}
	for _, option := range p.set.Child("spec").GetStrings("goTemplateOptions") {
		if p.goTemplate && !slices.Contains(valid, option) {
			p.addFault("goTemplateOptions",
				fmt.Sprintf(`has %q, which Go templates do not know. The usual option is "missingkey=error"`, option))
		}
	}
}

func (p *previewer) checkRules() {
	for r, rule := range rulesOf(p.set) {
		for e, expression := range rule.GetStrings(expressionsKey) {
			_, err := compile(expression)
			if err != nil && !unknown.In(expression) {
				p.addFault(fmt.Sprintf("%s[%d].%s", rulesKey, r, expressionsKey),
					fmt.Sprintf("has an expression, number %d, that is not valid jq (%s). "+
						"It would stop every update of the set's Applications", e+1, err))
			}
		}
	}
}

// checkPushBranch finds a raw annotation whose template is meant for the updater. A typed push_branch is escaped already.
func (p *previewer) checkPushBranch(template object.Object) {
	const key = updater.Prefix + updater.KeyBranch
	branch := template.Metadata().Annotations[key]
	escaped := escapePushBranch(branch)
	if p.goTemplate && escaped != branch {
		p.addFault("template.metadata.annotations."+key,
			"has a template for the updater, which the set would fill in first. "+
				"Write push_branch in image_updater, or escape it as "+escaped)
	}
}
