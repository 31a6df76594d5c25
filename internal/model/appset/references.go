package appset

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// referenceSelections returns the entries of each reference of an ImageUpdater that may apply to one of the Applications.
func referenceSelections(apps []object.Object, updaters []updater.Resource) []selection {
	var selections []selection
	for _, resource := range updaters {
		for i, ref := range resource.Spec.ApplicationRefs {
			applies := func(app object.Object) bool { return mayApply(resource, i, app) }
			if ref.UseAnnotations || !slices.ContainsFunc(apps, applies) {
				continue
			}
			selected := selection{writer: updaterWriter + resource.Ref().String()}
			selected.scope = scopeOf(ref.NamePattern, labelRequirements(ref))
			selected.addConfig(resource.Spec.Track(ref, nil))
			selections = append(selections, selected)
		}
	}
	return selections
}

func labelRequirements(ref updater.ApplicationRef) []requirement {
	selector, _ := object.From(ref.LabelSelectors) // It came from JSON.
	return requirementsOf(selector)
}

// mayApply reports whether a reference applies to an Application, or could apply to one that a pattern stands for.
func mayApply(resource updater.Resource, index int, app object.Object) bool {
	ref, name, labels := resource.Spec.ApplicationRefs[index], app.Ref().Name, app.Metadata().Labels
	if !mayMatchName(ref.NamePattern, name) {
		return false
	}
	if !unknown.In(name) && isKnown(app.Child("metadata", "labels")) {
		chosen, _, found := resource.Choose(app.Ref(), app.Metadata())
		return found && chosen == index
	}
	inReach := slices.Contains([]string{resource.Metadata.Namespace, resource.Spec.Namespace}, app.Ref().Namespace)
	anyKey := unknown.In(slices.Collect(maps.Keys(labels))...)
	return inReach && !slices.ContainsFunc(labelRequirements(ref), func(r requirement) bool {
		return !anyKey && !unknown.In(labels[r.key]) && !r.isMetBy(labels)
	})
}

const globCharacters = `*?[]\`

// mayMatchName reports whether a masked name can render as one that matches a glob.
func mayMatchName(glob, name string) bool {
	matches, err := path.Match(glob, name)
	switch {
	case err != nil || !unknown.In(name):
		return matches
	case !strings.ContainsAny(glob, globCharacters):
		return canRenderAs(name, glob)
	}
	// Both can vary in the middle, so only their fixed ends can rule a match out.
	fixed := unknownPattern.Split(name, -1)
	start, end := fixed[0], fixed[len(fixed)-1]
	globStart, globEnd := glob[:strings.IndexAny(glob, globCharacters)], glob[strings.LastIndexAny(glob, globCharacters)+1:]
	return (strings.HasPrefix(start, globStart) || strings.HasPrefix(globStart, start)) &&
		(strings.HasSuffix(end, globEnd) || strings.HasSuffix(globEnd, end))
}
