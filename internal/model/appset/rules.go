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
	// ModeUnfinished cannot be configured. A refresh puts it into the state, so that the plan has an update
	// which finishes an apply that was stopped.
	ModeUnfinished Mode = "unfinished"
)

// NamespaceState is what the cluster holds in a set's namespace.
type NamespaceState struct {
	Applications []object.Object
	Updaters     []updater.Resource
	// KeepUpdaterRules is set if a rule for an ImageUpdater must stay, although none of Updaters needs it.
	KeepUpdaterRules bool
	// ApplicationsUnread is set if the Applications could not be listed.
	ApplicationsUnread bool
	// Released names the Applications that a replaced set has left without an owner.
	Released []string
	// Predecessor is the name of a set that a stopped rename has deleted.
	Predecessor string
	Controller  Controller
}

// Each of our rules starts with an expression that ignores nothing and says whose entries it keeps.
// That tells it from the user's own rules.
const (
	markStart     = `"Written by argoimage for `
	updaterWriter = "the ImageUpdater "
	ignoreNothing = " | empty"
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

// entryRules returns those of our rules that keep entries.
func entryRules(set object.Object) []object.Object {
	ours, _ := splitRules(set)
	return slices.DeleteFunc(ours, func(rule object.Object) bool {
		return isPinRule(rule) || isFollowUpRule(rule) || isReleaseRule(rule) || isSuccessorRule(rule)
	})
}

// RulesFor returns the jqPathExpressions that keep the entries of a wiring in any set.
func RulesFor(wiring *updater.Config) ([]string, error) {
	selected := selection{annotated: true}
	selected.addConfig(maskConfig(wiring, false).Annotations().Track(updater.Latest))
	expressions := selected.expressions(layout{tools: updater.Tools}, false)
	return expressions, compileAll(expressions)
}

// writeRules replaces our rules in the set. It fails, and changes nothing, if Argo CD could not parse one of them.
func (c Change) writeRules() error {
	want := c.want
	_, rules := splitRules(c.After)
	if want.Mode != ModeNone {
		// The patterns give rules to the Applications that a generator will find later.
		ours := rulesFor(c.After, want, c.Around, c.Preview, c.Preview.patterns)
		for _, rule := range entryRules(c.Before) {
			// Without the Applications, nothing shows that a rule has no entries left to keep.
			mayKeepEntries := c.Around.ApplicationsUnread && !want.Template.Prune
			ofUpdater := strings.HasPrefix(markOf(rule), markStart+updaterWriter)
			if (mayKeepEntries || c.Around.KeepUpdaterRules && ofUpdater) && !containsRule(ours, rule) {
				ours = append(ours, rule)
			}
		}
		orphans := c.selectOrphans(ours, want.Template.Prune)
		ours = append(ours, orphans.rules(layoutOf(c.After), want.Mode)...)
		for _, rule := range ours {
			if err := compileAll(rule.GetStrings(expressionsKey)); err != nil {
				return err
			}
		}
		rules = append(rules, ours...)
	}
	rules = slices.Concat(rules, want.pinRules(), c.followUpRules())
	if !slices.EqualFunc(rules, rulesOf(c.After), equalObjects) {
		c.After.Child("spec").SetChildren(rulesKey, rules)
	}
	return nil
}

// AddRules gives a set the rules that it lacks, and removes none.
func AddRules(set object.Object, want Declaration, around NamespaceState) {
	preview := PreviewOf(set)
	for _, rule := range rulesFor(set, want, around, preview, preview.patterns) {
		if !containsRule(rulesOf(set), rule) {
			set.Child("spec").SetChildren(rulesKey, append(rulesOf(set), rule))
		}
	}
}

// newRule returns one of our rules.
func newRule(writer string, expressions ...string) object.Object {
	rule := object.Object{}
	rule.SetStrings(expressionsKey, append([]string{quote(markStart[1:]+writer) + ignoreNothing}, expressions...))
	return rule
}

// rules returns the one rule that keeps the selected entries, or none if there are no such entries.
func (s *selection) rules(sources layout, mode Mode) []object.Object {
	expressions := s.expressions(sources, mode == ModeCarry)
	if len(expressions) == 0 {
		return nil
	}
	return []object.Object{newRule(s.writer, expressions...)}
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
	existing := entryRules(set)
	switch {
	case hasCarryRules(set):
		declared.Mode = ModeCarry
	case len(existing) > 0:
		declared.Mode = ModeRules
	case declared.Mode == ModeUnfinished:
		declared.Mode = ModeCarry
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
		if preview.byName[app.Ref().Name] == nil && bestFit(preview.patterns, app) != nil {
			apps = append(apps, app)
		}
	}
	wired := templatesOf(set)
	// What a patch adds shows only in its results.
	if strings.Contains(set.Child("spec").GetString("templatePatch"), updater.Prefix) {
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
	sources := layoutOf(set)
	for _, selected := range append([]selection{annotated, unmanaged}, referenced...) {
		rules = append(rules, selected.rules(sources, declared.Mode)...)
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
func layoutOf(set object.Object) layout {
	var result layout
	templates := templatesOf(set)
	patched := strings.Contains(set.Child("spec").GetString("templatePatch"), "source")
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
		if possible || patched {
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
