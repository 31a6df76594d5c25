package application

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// trackers holds everything that can give the entries of one Application to the updater.
type trackers struct {
	// unmanaged are the names in unmanaged_overrides.
	unmanaged []string
	// annotations and resources are what the live annotations and the ImageUpdaters track now.
	annotations, resources []updater.EffectiveConfig
	// former is what was tracked earlier. The updater may have written between the last refresh and the end of it.
	former       []updater.EffectiveConfig
	hasImageList bool
	// appTool is the tool that the updater takes the Application to use, or "" if that is not known.
	appTool updater.Tool

	// mayHaveMissedUpdater is set if an ImageUpdater may have come and gone between two refreshes.
	mayHaveMissedUpdater bool
	// managedFields is the API server's record of who wrote each field last.
	managedFields []object.Object
}

var (
	// updaterFieldManagers are the names of the updater's 0.x and 1.x programs.
	updaterFieldManagers = []string{"argocd-image-updater", "manager"}
	// editorFieldManagers stand for a person: Argo CD's UI and CLI, and kubectl edit.
	editorFieldManagers = []string{"argocd-server", "kubectl-edit"}
)

func (o Ownership) trackersOf(live object.Object) trackers {
	annotations, _ := updater.SplitAnnotations(live.Metadata().Annotations)
	t := trackers{
		unmanaged:    o.Prior.Unmanaged,
		annotations:  annotations.EffectiveConfigs(),
		resources:    o.updaterConfigs(live),
		former:       o.Prior.Annotations().EffectiveConfigs(),
		hasImageList: annotations[updater.KeyImageList] != "",
	}
	t.former = append(t.former, updater.EffectiveConfig{Images: o.trackedByResources()})
	untracked := !t.hasImageList && len(imagesWrittenToSpec(t.resources)) == 0
	t.mayHaveMissedUpdater = untracked && o.Updaters != nil && o.Prior.Spec != nil
	t.managedFields = live.Child("metadata").Children("managedFields")
	if len(live.Child("spec").Children("sources")) > 0 {
		sources := updater.Sources{Types: toolsOf(live.Child("status").GetStrings("sourceTypes"))}
		t.appTool = sources.Tool(updater.Version{}, updater.RawWriteBack{})
	}
	return t
}

// trackedImages returns the images that a declaration tracks, and those that ImageUpdaters were last seen to track.
func (o Ownership) trackedImages(d Declaration) []updater.Tracked {
	return append(o.trackedByResources(), d.Annotations().Track(updater.Latest).Images...)
}

func (o Ownership) trackedByResources() []updater.Tracked {
	var images []updater.Tracked
	for _, image := range o.PriorTracked {
		images = append(images, image.Track(updater.Settings{}))
	}
	return updater.WithSiblings(images)
}

// updaterConfigs returns what the ImageUpdaters do for a live Application.
func (o Ownership) updaterConfigs(live object.Object) []updater.EffectiveConfig {
	var trackings []updater.EffectiveConfig
	for _, resource := range o.Updaters {
		_, tracking, matches := resource.Choose(live.Ref(), live.Metadata())
		if matches {
			trackings = append(trackings, tracking)
		}
	}
	return trackings
}

// imagesWrittenToSpec returns the name and the targets of each image that is tracked under argocd write-back.
func imagesWrittenToSpec(trackings []updater.EffectiveConfig) []updater.Image {
	var images []updater.Image
	for _, tracking := range trackings {
		if !tracking.WriteBack.InSpec() {
			continue
		}
		for _, image := range tracking.Images {
			images = append(images, updater.Image{
				Name: image.Name(), Helm: &image.Helm, Kustomize: &image.Kustomize, Plugin: &image.Plugin,
			})
		}
	}
	return images
}

// leftByUnseenUpdater reports whether an entry was probably written under an ImageUpdater that no refresh has seen.
// That happens when one apply creates the ImageUpdater, and the next deletes it with -target or from another workspace.
func (t trackers) leftByUnseenUpdater(tool updater.Tool, e entry, declared entries, inChosenSource bool) bool {
	if !t.mayHaveMissedUpdater || !inChosenSource || !e.couldBeFromUpdater(tool) {
		return false
	}
	switch {
	case t.lastWrittenBy(updaterFieldManagers, tool):
		return true
	case t.lastWrittenBy(editorFieldManagers, tool):
		return false
	}
	// Without that proof, a change to a declared entry is drift, unless it has also gained the updater's forceString.
	start := declared.startingValueIndex(e, nil)
	return looksLikeImage(tool, e) && (start == none || !declared[start].couldBeFromUpdater(tool))
}

// lastWrittenBy reports whether one of the managers was the last to change a tool's entries.
// The API server records one writer for a whole list, so with several sources that is the last to change any source.
func (t trackers) lastWrittenBy(managers []string, tool updater.Tool) bool {
	return slices.ContainsFunc(t.managedFields, func(record object.Object) bool {
		spec := record.Child("fieldsV1", "f:spec")
		list := "f:" + string(tool) + ".f:" + listKeys[tool]
		wroteList := spec.At("f:sources") != nil || spec.At("f:source."+list) != nil ||
			spec.At("f:sourceHydrator.f:drySource."+list) != nil
		return wroteList && slices.Contains(managers, record.GetString("manager"))
	})
}

// claim returns the claim on an entry, or "". The updater writes only to the source that it has chosen.
func (t trackers) claim(tool updater.Tool, e entry, inChosenSource bool) Claim {
	switch {
	case isNamed(t.unmanaged, tool, e.Entry):
		return ByName
	case !inChosenSource:
		return ""
	case writesEntry(t.annotations, t.appTool, tool, e.Entry):
		return ByAnnotations
	case writesEntry(t.resources, t.appTool, tool, e.Entry):
		return ByResource
	case writesEntry(t.former, t.appTool, tool, e.Entry):
		return Orphaned
	}
	return ""
}

// writesEntry reports whether any of the trackings writes an entry into the spec.
// An image counts for a tool other than the Application's only if it names a target for that tool.
func writesEntry(trackings []updater.EffectiveConfig, appTool, tool updater.Tool, e updater.Entry) bool {
	for _, tracking := range trackings {
		if !tracking.WriteBack.InSpec() {
			continue
		}
		for _, image := range tracking.Images {
			usesTool := appTool == "" || appTool == tool || image.Target(tool) != updater.Target{}
			if usesTool && image.Owns(tool, e) {
				return true
			}
		}
	}
	return false
}

// isNamed reports whether names has an entry. A Kustomize image matches by either side of its "=".
func isNamed(names []string, tool updater.Tool, e updater.Entry) bool {
	if slices.Contains(names, e.Name) {
		return true
	}
	return tool == updater.Kustomize && slices.Contains(names, updater.ParseKustomizeImage(e.Value).Name)
}

// leavesToUpdater returns a test for the entries that a declaration leaves to the updater, in any source.
func (d Declaration) leavesToUpdater() func(updater.Tool, updater.Entry) bool {
	trackings := d.Annotations().EffectiveConfigs()
	return func(tool updater.Tool, e updater.Entry) bool {
		return isNamed(d.Unmanaged, tool, e) || writesEntry(trackings, "", tool, e)
	}
}
