package apply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Advice that several findings share.
const (
	keepOnDestroy = `To keep the Applications, first apply finalizers = ["orphan"] on the set.`
	moveTagsToGit = `To keep the tags, first move them to git with write_back { method = "git" } and prune_overrides.`
)

// effectFindings are given whatever the provider's checks argument says, since they are about what the apply does.
func effectFindings(set DeclaredSet, change appset.Change, replaces bool) []finding.Finding {
	effects, controller := change.Effects(), change.Around.Controller
	var findings []finding.Finding
	if replaces {
		findings = leftBehindWarning(change, effects.Deleted)
	} else {
		advice := cmp.Or(controller.PolicyNote(change.After, "delete"), strings.TrimSpace(
			`To keep the Applications, set sync_policy { applications_sync = "create-update" }. `+controller.OverrideAdvice()))
		// The CLI shows the warnings of this plan even if -replace then overrules it, and does not tell a provider.
		advice += " Under -replace none is deleted: they keep running without an owner."
		findings = slices.Concat(
			deletionWarning("This change to ApplicationSet %s deletes Applications", set, effects.Deleted, advice),
			deletionWarning("This change to ApplicationSet %s may delete Applications", set, effects.Doubtful,
				"Only those that the set no longer generates are deleted, and the plan cannot tell which those are. "+advice))
	}
	if len(effects.Dropped) == 0 {
		return findings
	}
	advice := strings.TrimSpace(howToKeep(set, change, effects) + " " + controller.PolicyNote(change.After, "update"))
	return append(findings, dropFinding(set, effects.Dropped, advice)...)
}

func leftBehindWarning(change appset.Change, apps []object.Object) []finding.Finding {
	if len(apps) == 0 {
		return nil
	}
	return []finding.Finding{{
		Summary: fmt.Sprintf("Replacing ApplicationSet %s leaves Applications behind", change.Before.Ref()),
		Message: "The new set does not generate " + namesOf(apps) + ". They keep running without an owner. " +
			"Delete those that you no longer need.",
	}}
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

// dropFinding fails a plan that loses entries of the updater.
func dropFinding(set DeclaredSet, dropped map[string]application.Overrides, advice string) []finding.Finding {
	if len(dropped) == 0 {
		return nil
	}
	return []finding.Finding{{
		Code: finding.SetDropsOverrides, Fails: true,
		Summary: fmt.Sprintf("%s: %s", finding.SetDropsOverrides, set.name()),
		Message: "This change removes the entries below. Each image then goes back to the tag in git, " +
			"until the updater writes it again.\n" + listEntries(dropped) + "\n\n" + advice +
			fmt.Sprintf(" To accept the loss, add %q to ignore_checks for this apply.", finding.SetDropsOverrides),
	}}
}

// listEntries formats the entries of several Applications, each on a new line.
func listEntries(byApplication map[string]application.Overrides) string {
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(byApplication)) {
		list.WriteString(strings.ReplaceAll(byApplication[name].List(), "\n  ", "\n  "+name+": "))
	}
	return list.String()
}

// howToKeep advises the smallest change that would keep the dropped entries. It finds that by a trial.
func howToKeep(set DeclaredSet, change appset.Change, effects appset.Effects) string {
	carrying := set.Declaration
	carrying.Mode = appset.ModeCarry
	trial, _ := appset.NewChange(change.Before, change.After.Clone(), carrying, change.Around) // The write fails on that error.
	switch {
	case len(trial.Effects().Dropped) == 0:
		return `To keep them, set keep_overrides = "carry".`
	case effects.Renames:
		return "An Application with a new name starts from the template. " + moveTagsToGit
	}
	return "No rule can follow them to another source or tool. " + moveTagsToGit
}
