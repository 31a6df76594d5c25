package appset

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Mode is a value of keep_overrides.
type Mode string

// The modes.
const (
	// ModeRules has the controller ignore the updater's entries.
	ModeRules Mode = "rules"
	// ModeCarry also has it copy them into a list that it replaces.
	ModeCarry Mode = "carry"
	// ModeNone writes no rules.
	ModeNone Mode = "none"
)

// NamespaceState are what the cluster holds in a set's namespace.
type NamespaceState struct {
	Applications []object.Object
	Updaters     []updater.Resource
	// KeepUpdaterRules is set if a rule for an ImageUpdater must stay, although none of Updaters needs it.
	KeepUpdaterRules bool
}

// Each of our rules starts with an expression that ignores nothing and says whose entries it keeps.
// That tells it from the user's own rules.
const (
	markStart     = `"Written by argoimage for `
	updaterWriter = "the ImageUpdater "
)

func isOurs(rule object.Object) bool { return strings.HasPrefix(markOf(rule), markStart) }

func markOf(rule object.Object) string {
	expressions := rule.GetStrings(expressionsKey)
	if len(expressions) == 0 {
		return ""
	}
	return expressions[0]
}

// splitRules separates our rules from the user's own.
func splitRules(set object.Object) (ours, users []object.Object) {
	for _, rule := range rulesOf(set) {
		if isOurs(rule) {
			ours = append(ours, rule)
		} else {
			users = append(users, rule)
		}
	}
	return ours, users
}

// RulesFor returns the jqPathExpressions that keep the entries of a wiring in any set.
func RulesFor(wiring *updater.Config) ([]string, error) {
	selected := selection{annotated: true}
	selected.addConfig(maskConfig(wiring, false).Annotations().Track(updater.Latest))
	expressions := selected.expressions(layout{tools: updater.Tools}, false)
	return expressions, compileAll(expressions)
}

// WriteRules replaces our rules in a set. It fails, and changes nothing, if Argo CD could not parse one of them.
func WriteRules(set object.Object, want Declaration, around NamespaceState) error {
	existing, rules := splitRules(set)
	if want.Mode != ModeNone {
		preview := PreviewOf(set)
		// The patterns give rules to the Applications that a generator will find later.
		for _, rule := range rulesFor(set, want, around, preview, preview.patterns) {
			if err := compileAll(rule.GetStrings(expressionsKey)); err != nil {
				return err
			}
			rules = append(rules, rule)
		}
		for _, rule := range existing {
			ofUpdater := strings.HasPrefix(markOf(rule), markStart+updaterWriter)
			if around.KeepUpdaterRules && ofUpdater && !containsRule(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	if !slices.EqualFunc(rules, rulesOf(set), equalObjects) {
		set.Child("spec").SetChildren(rulesKey, rules)
	}
	return nil
}

func compileAll(expressions []string) error {
	for _, expression := range expressions {
		if _, err := compile(expression); err != nil {
			return fmt.Errorf("a rule that would keep the updater's tags is not valid jq: %w. "+
				"This is a bug in the provider", err)
		}
	}
	return nil
}

func containsRule(rules []object.Object, wanted object.Object) bool {
	return slices.ContainsFunc(rules, func(rule object.Object) bool { return equalObjects(rule, wanted) })
}

func equalObjects(a, b object.Object) bool { return reflect.DeepEqual(a, b) }

// ModeOf returns the mode that a live set is in. That is ModeNone if it lacks a rule that one of its Applications needs.
func ModeOf(set object.Object, declared Declaration, around NamespaceState) Mode {
	existing, _ := splitRules(set)
	switch {
	case hasCarryRules(set):
		declared.Mode = ModeCarry
	case len(existing) > 0:
		declared.Mode = ModeRules
	}
	for _, needed := range rulesFor(set, declared, around, PreviewOf(set), nil) {
		if !containsRule(existing, needed) {
			return ModeNone
		}
	}
	return declared.Mode
}

// hasCarryRules reports whether a set has the rules of ModeCarry.
func hasCarryRules(set object.Object) bool {
	ours, _ := splitRules(set)
	return slices.ContainsFunc(ours, func(rule object.Object) bool {
		isCarry := func(expression string) bool { return strings.HasPrefix(expression, carryStart) }
		return slices.ContainsFunc(rule.GetStrings(expressionsKey), isCarry)
	})
}

// rulesFor returns a rule for each writer of a set's Applications, and of those that the patterns stand for.
func rulesFor(set object.Object, declared Declaration, around NamespaceState, preview Preview,
	patterns []object.Object,
) []object.Object {
	apps := slices.Clone(preview.Applications)
	for _, app := range Generated(set, around.Applications) {
		pattern, exact := preview.Find(app.Ref().Name)
		if pattern != nil && !exact {
			apps = append(apps, app)
		}
	}
	wired := templatesOf(set)
	sources := layoutOf(wired)
	// What a patch adds shows only in its results.
	patch := set.Child("spec").GetString("templatePatch")
	if strings.Contains(patch, "source") {
		sources.tools = updater.Tools
	}
	if strings.Contains(patch, updater.Prefix) {
		wired = append(wired, apps...)
	}

	annotated := selection{writer: "the updater's annotations", annotated: true}
	for _, app := range wired {
		annotations, _ := updater.SplitAnnotations(app.Metadata().Annotations)
		for _, tracking := range annotations.EffectiveConfigs() {
			annotated.addConfig(tracking)
		}
	}
	unmanaged := selection{writer: "unmanaged_overrides"}
	for _, name := range declared.Template.Unmanaged {
		for _, tool := range updater.Tools {
			unmanaged.add(tool, mask(name))
		}
	}

	referenced := referenceSelections(append(apps, patterns...), around.Updaters)

	var rules []object.Object
	for _, selected := range append([]selection{annotated, unmanaged}, referenced...) {
		expressions := selected.expressions(sources, declared.Mode == ModeCarry)
		if len(expressions) > 0 {
			mark := quote(markStart[1:]+selected.writer) + " | empty"
			rule := object.Object{}
			rule.SetStrings(expressionsKey, append([]string{mark}, expressions...))
			rules = append(rules, rule)
		}
	}
	return rules
}

// templatesOf returns, masked, the template that each generator of a set fills in.
func templatesOf(set object.Object) []object.Object {
	var templates []object.Object
	for _, generator := range set.Child("spec").Children("generators") {
		for _, kind := range kindsOf(generator) {
			templates = append(templates, maskObject(templateFor(set, generator.Child(kind))))
		}
	}
	return templates
}

// layoutOf leaves out the tools that no source can use. Rules for them would keep entries that break a source of
// another tool.
func layoutOf(templates []object.Object) layout {
	var result layout
	for _, tool := range updater.Tools {
		var possible, declaredEmpty bool
		for _, template := range templates {
			for _, source := range application.SourcesOf(template) {
				block := source.Child(string(tool))
				possible = possible || block != nil || mayUse(source, tool)
				isEmpty := block != nil && len(block) == 0
				declaredEmpty = declaredEmpty || isEmpty && template.Child("spec")["sources"] != nil
			}
		}
		if possible {
			result.tools = append(result.tools, tool)
		}
		if declaredEmpty {
			result.emptyBlocks = append(result.emptyBlocks, tool)
		}
	}
	return result
}

// mayUse reports whether a source that lacks a tool's object may turn out to use that tool.
func mayUse(source object.Object, tool updater.Tool) bool {
	switch {
	case len(source.Child("helm"))+len(source.Child("kustomize"))+len(source.Child("plugin")) > 0:
		return false
	case unknown.IsSet(source.GetString("chart")):
		return tool == updater.Helm
	}
	return !application.IsValuesOnly(source)
}
