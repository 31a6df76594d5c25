package application

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Pin holds an image at one version.
type Pin struct {
	Image updater.Tracked
	// Tag may end in a digest.
	Tag string
}

// pins returns the pins that go into the spec. Under git write-back there are none.
func (d Declaration) pins() []Pin {
	if d.Config == nil || !d.Annotations().Track(updater.Latest).WriteBack.InSpec() {
		return nil
	}
	var images []updater.Tracked
	for _, image := range d.Config.Images {
		images = append(images, image.Track(updater.Settings{}))
	}
	var pins []Pin
	for i, image := range updater.WithSiblings(images) {
		if tag := strings.TrimSpace(d.Config.Images[i].Pin); tag != "" {
			image.Settings = updater.Settings{}
			pins = append(pins, Pin{image, tag})
		}
	}
	return pins
}

// NewPins returns the pins that an Apply of want writes.
func (o Ownership) NewPins(want Declaration) []Pin {
	old := o.Prior.pins()
	return slices.DeleteFunc(want.pins(), func(pin Pin) bool {
		return slices.ContainsFunc(old, func(other Pin) bool { return reflect.DeepEqual(pin, other) })
	})
}

// deployPins deploys the pins for which the Application shows a place. The caller warns of the others.
func deployPins(live object.Object, pins []Pin) {
	for _, pin := range pins {
		_ = pin.Deploy(live)
	}
}

// Deploy writes the pin into a live Application, in the form in which the updater writes.
func (p Pin) Deploy(live object.Object) error {
	source, tool := p.target(live)
	if source == nil {
		return errors.New("the Application does not show whether it uses Helm or Kustomize")
	}
	list := entriesOf(source, tool)
	for _, e := range p.Image.Writes(tool, p.Tag) {
		written := newUpdaterEntry(tool, e)
		if i := list.deployingIndex(p.Image, tool, e.Name); i == none {
			list = append(list, written)
		} else {
			list[i] = list[i].replacedBy(written)
		}
		// The updater can leave several copies of a Kustomize entry, and the last would win.
		list = slices.DeleteFunc(list, func(other entry) bool {
			return tool == updater.Kustomize && other.Name == e.Name && other.occurrence > 0 || p.Image.RetaggedBy(tool, other.Entry)
		})
	}
	list.store(source, tool)
	return nil
}

// WithPins returns the overrides as deploying the pins leaves them. It reports false if they do not show where one goes.
func (overrides Overrides) WithPins(pins []Pin) (Overrides, bool) {
	result := slices.Clone(overrides)
	for _, pin := range pins {
		i := slices.IndexFunc(result, func(o Override) bool { return o.Claim == ByAnnotations && pin.Image.Owns(o.Tool, o.Entry()) })
		if i == none {
			// The updater writes all images into one source.
			i = slices.IndexFunc(result, func(o Override) bool { return o.Claim == ByAnnotations })
		}
		if i == none {
			return overrides, false
		}
		source, tool := result[i].Source, result[i].Tool
		for _, e := range pin.Image.Writes(tool, pin.Tag) {
			written := newOverride(source, tool, e, ByAnnotations)
			written.Value = Ownership{}.visibleValue(tool, entry{Entry: e}, ByAnnotations)
			if i := result.entriesIn(source, tool).deployingIndex(pin.Image, tool, e.Name); i == none {
				// The CLI compares lists by position, so an entry in its sorted place would show all after it as changed.
				result = append(result, written)
			} else {
				result[i] = written
				result = append(result[:i+1], slices.DeleteFunc(result[i+1:], func(o Override) bool {
					return tool == updater.Kustomize && o.Source == source && o.Tool == tool && o.Name == e.Name
				})...)
			}
		}
		result = slices.DeleteFunc(result, func(o Override) bool { return o.Source == source && pin.Image.RetaggedBy(o.Tool, o.Entry()) })
	}
	return result, true
}

// entriesIn returns the overrides of one list as entries. Each keeps its position, and the others are left zero.
func (overrides Overrides) entriesIn(source int, tool updater.Tool) entries {
	list := make(entries, len(overrides))
	for i, o := range overrides {
		if o.Source == source && o.Tool == tool {
			list[i].Entry = o.Entry()
		}
	}
	return list
}

// Deployable reports whether the Application shows where the pin goes. If not, a tag is left to the updater.
func (p Pin) Deployable(live object.Object) bool {
	source, _ := p.target(live)
	return source != nil
}

// target returns the live source and the tool that the pin is written to. It returns nil if the tool is not known,
// because writing a tool's object makes Argo CD use that tool for the source.
func (p Pin) target(live object.Object) (object.Object, updater.Tool) {
	view, err := object.As[View](live)
	sources, choices := view.Sources(), view.Choices()
	if err != nil || len(sources) == 0 {
		return nil, ""
	}
	types := view.SourceTypes()
	choices.Types = types
	hasTarget := func(tool updater.Tool) bool { return p.Image.Target(tool) != updater.Target{} }
	// The tool that the image names a target for wins, if a source uses it or if nothing else shows a tool.
	named := at(updater.Tools, slices.IndexFunc(updater.Tools, hasTarget))
	tool := cmp.Or(choices.Tool(updater.Latest, updater.RawWriteBack{}), named)
	if named != "" && slices.Contains(types, named) {
		tool = named
	}
	if tool == "" {
		return nil, ""
	}
	s := choices.Choose(updater.Latest, tool)
	onlySourceOfUnknownType := len(sources) == 1 && types[0] == ""
	switch {
	case !onlySourceOfUnknownType && types[s] != tool:
		return nil, ""
	case choices.Hydrated:
		return drySource(live.Child("spec")), tool
	}
	return SourcesOf(live)[s], tool
}
