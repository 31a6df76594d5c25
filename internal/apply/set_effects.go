package apply

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// What to do about each kind of deletion.
const (
	keepOnDestroy = "To keep the Applications, run kubectl delete applicationset with --cascade=orphan before the apply."
	keepOnChange  = `To keep the Applications, set sync_policy { applications_sync = "create-update" }.`
)

// effectWarnings are given whatever the provider's checks argument says, since they are about what the apply does.
func (r *Run) effectWarnings(set DeclaredSet, change appset.Change) []finding.Finding {
	effects := change.Effects()
	var findings []finding.Finding
	if change.Replaces {
		findings = deletionWarning("Replacing ApplicationSet %s deletes its Applications", set, effects.Deleted, keepOnDestroy)
	} else {
		findings = slices.Concat(
			deletionWarning("This change to ApplicationSet %s deletes Applications", set, effects.Deleted, keepOnChange),
			deletionWarning("This change to ApplicationSet %s may delete Applications", set, effects.Doubtful,
				"Only those that the set no longer generates are deleted, and the plan cannot tell which those are. "+keepOnChange))
	}
	if len(effects.Dropped) > 0 {
		findings = append(findings, finding.Finding{
			Summary: fmt.Sprintf("%s: %s", finding.SetDropsOverrides, set.name()),
			Message: droppedDetail(effects.Dropped) + "\n\n" + howToKeep(set, change, effects),
			Code:    finding.SetDropsOverrides,
		})
	}
	return r.setReporter(set).Say(findings)
}

func deletionWarning(summary string, set DeclaredSet, apps []object.Object, advice string) []finding.Finding {
	if len(apps) == 0 {
		return nil
	}
	var cascading, others []object.Object
	for _, app := range apps {
		_, cascades := application.Cascade(app)
		if cascades {
			cascading = append(cascading, app)
		} else {
			others = append(others, app)
		}
	}
	var paragraphs []string
	if len(cascading) > 0 {
		paragraphs = append(paragraphs, "Deleted with their workloads: "+namesOf(cascading)+". "+
			"To keep the workloads running, first apply "+
			"sync_policy { preserve_resources_on_deletion = true }, with no finalizers in the template.")
	}
	if len(others) > 0 {
		paragraphs = append(paragraphs, "Deleted, while their workloads keep running: "+namesOf(others)+".")
	}
	paragraphs = append(paragraphs, advice)
	return []finding.Finding{{Summary: fmt.Sprintf(summary, set.name()), Message: strings.Join(paragraphs, "\n\n")}}
}

func namesOf(apps []object.Object) string {
	names := make([]string, len(apps))
	for i, app := range apps {
		names[i] = app.Ref().Name
	}
	return strings.Join(names, ", ")
}

func droppedDetail(dropped map[string]application.Overrides) string {
	lines := []string{"This change removes the entries below. Each image then goes back to the tag in git, " +
		"until the updater writes it again.\n"}
	for _, name := range slices.Sorted(maps.Keys(dropped)) {
		for _, override := range dropped[name] {
			// A value that may be secret is empty.
			line := fmt.Sprintf("  %s: %s %s = %s", name, override.Tool, override.Name, override.Value)
			lines = append(lines, strings.TrimSuffix(line, " = "))
		}
	}
	return strings.Join(lines, "\n")
}

// howToKeep advises the smallest change that would keep the dropped entries. It finds that by trying each.
func howToKeep(set DeclaredSet, change appset.Change, effects appset.Effects) string {
	const inGit = `write_back { method = "git" }`
	if change.Replaces {
		return "To keep them, keep the Applications: the new set takes over those of the same names."
	}
	keeps := func(mode appset.Mode, unmanaged []string) bool {
		trial, declared := change, set.Declaration
		declared.Mode = mode
		declared.Template.Unmanaged = slices.Concat(declared.Template.Unmanaged, unmanaged)
		trial.After = withChange(change.After, declared, declared, change.Around)
		return len(trial.Effects().Dropped) == 0
	}
	var names []string
	for _, overrides := range effects.Dropped {
		for _, override := range overrides {
			names = append(names, override.Name)
		}
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	leaveNames := `unmanaged_overrides = ["` + strings.Join(names, `", "`) + `"] in the template`
	switch {
	case keeps(appset.ModeRules, nil):
		return `To keep them, set keep_overrides = "rules".`
	case keeps(appset.ModeCarry, nil):
		return `Argo CD replaces a list that changes as a whole. To keep them, set keep_overrides = "carry". ` +
			"With " + inGit + " there would be nothing to lose."
	case keeps(set.Mode, names):
		return "Nothing tracks them any more. To keep them, set " + leaveNames + "."
	case keeps(appset.ModeCarry, names):
		return `Nothing tracks them any more. To keep them, set keep_overrides = "carry", and ` + leaveNames + "."
	}
	return "No rule can follow them to another source or tool. To keep the tags, first move them to git with " + inGit + "."
}
