package check

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// These rules warn of a change that moves an image to another version without naming that version.
// They rest on the cluster, so they never stop a plan: the change may well be meant.
var (
	pruneRules = []Rule{{Code: finding.PruneRollsBack, Needs: finding.Cluster, Config: pruneRollsBack}}
	pinRules   = []Rule{{Code: finding.PinReleased, Needs: finding.Cluster, Image: pinReleased}}
)

// OfPruned starts the facts for the entries that a change prunes. Its images are those that the entries deploy,
// since nothing may track them any more.
func OfPruned(app *Application, version updater.Version, pruned application.Overrides) *Facts {
	f := &Facts{Ref: app.Ref(), Version: version, App: app, pruned: true}
	for _, override := range pruned {
		image, holdsVersion := imageDeployedBy(override)
		if holdsVersion {
			f.Images = append(f.Images, image)
			f.Tool, f.Source = override.Tool, min(override.Source, len(app.Sources())-1)
		}
	}
	return f
}

var namesRepository = regexp.MustCompile(`(?i)(name|repo|repository|registry)$`)

// imageDeployedBy returns an image whose Written is the version in an entry.
// It reports false if the entry has no version.
func imageDeployedBy(override application.Override) (Image, bool) {
	reference := updater.ParseReference(override.Value)
	var image Image
	switch {
	case override.Tool == updater.Kustomize:
		image.Reference, image.Kustomize.Name, image.Written = reference, override.Name, versionOf(reference)
	case validVersion(override.Value) != "" && !namesRepository.MatchString(override.Name):
		image.Helm.Tag, image.Plugin.Tag, image.Written = override.Name, override.Name, override.Value
	default:
		image.Reference, image.Written = reference, versionOf(reference)
		image.Helm.Spec, image.Plugin.Spec = override.Name, override.Name
	}
	image.Alias = override.Name
	return image, image.Written != ""
}

func pruneRollsBack(f *Facts) *finding.Finding {
	pruned := f.App.Pruned
	if pruned == nil || !pruned.hasSource() {
		return nil
	}
	// An override file replaces the spec's whole list, so the entries have no effect.
	if pruned.listOverride() != "" {
		return nil
	}
	var changes []string
	for _, image := range pruned.Images {
		startingValue := writtenVersion(image.Tracked, pruned.Tool, pruned.source())
		next := cmp.Or(startingValue, image.FromGit)
		if next != image.Written {
			next = cmp.Or(next, "whatever git says, which is not known here")
			changes = append(changes, fmt.Sprintf("%s from %s to %s", image.Alias, image.Written, next))
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return findingAtField(f.App.sourceField(pruned.Source), "prune_overrides removes the updater's entries, "+
		"which takes %s. To keep the running version, leave prune_overrides off until git, or the starting value, "+
		"has that version.", strings.Join(changes, ", and "))
}

func pinReleased(_ *Facts, image *Image) *finding.Finding {
	if image.PriorPin == "" || image.Pinned() != "" || unknown.In(image.Strategy, image.AllowTags) {
		return nil
	}
	next := "the newest eligible tag"
	if image.Listing != nil && image.Listing.Eligible != "" {
		next = image.Listing.Eligible
	}
	outcome := "At its next cycle the updater deploys " + next + "."
	if image.Paused {
		outcome = "Once updates resume, the updater deploys " + next + "."
	}
	if next == image.PriorPin {
		outcome = "That is still the newest eligible tag, so it runs until another is pushed."
	}
	return findingAt("pin", "This change removes the pin that held %s at %s. "+
		"%s If a value turned null by accident, set pin = %[2]q again.", image.Name(), image.PriorPin, outcome)
}
