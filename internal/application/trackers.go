package application

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// trackers holds everything that can give the entries of one Application to the updater.
type trackers struct {
	// unmanaged are the names in unmanaged_overrides.
	unmanaged []string
	// annotations and resources are what the live annotations and the ImageUpdaters track now.
	annotations, resources []updater.Tracking
	// former is what was tracked earlier. The updater may have written between the last refresh and the end of it.
	former       []updater.Tracking
	hasImageList bool
	// appTool is the tool that the updater takes the Application to use, or "" if that is not known.
	appTool updater.Tool
}

func (o Owner) trackersOf(live object.Object) trackers {
	meta := live.Metadata()
	annotations, _ := updater.SplitAnnotations(meta.Annotations)
	t := trackers{
		unmanaged:    o.Prior.Unmanaged,
		annotations:  annotations.Trackings(),
		former:       o.Prior.Annotations().Trackings(),
		hasImageList: annotations[updater.KeyImageList] != "",
	}
	for _, resource := range o.Resources {
		_, tracking, matches := resource.Choose(live.Ref(), meta)
		if matches {
			t.resources = append(t.resources, tracking)
		}
	}
	if len(live.Child("spec").Children("sources")) > 0 {
		sources := updater.Sources{Types: toolsOf(live.Child("status").GetStrings("sourceTypes"))}
		t.appTool = sources.Tool(updater.Version{}, updater.RawWriteBack{})
	}
	return t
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
func writesEntry(trackings []updater.Tracking, appTool, tool updater.Tool, e updater.Entry) bool {
	for _, tracking := range trackings {
		if !tracking.WriteBack.InSpec() {
			continue
		}
		for _, image := range tracking.Images {
			usesTool := appTool == "" || appTool == tool || image.Target(tool) != updater.Target{}
			if usesTool && image.Overwrites(tool, e) {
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
	trackings := d.Annotations().Trackings()
	return func(tool updater.Tool, e updater.Entry) bool {
		return isNamed(d.Unmanaged, tool, e) || writesEntry(trackings, "", tool, e)
	}
}
