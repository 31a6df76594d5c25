package application

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A Pin holds an image at one tag.
type Pin struct {
	Image updater.Tracked
	Tag   string
}

// pins returns the pins that go into the spec. Under git write-back only the updater can deploy one.
func (d Declaration) pins() []Pin {
	if d.Wiring == nil || !d.Annotations().Track(updater.Latest).WriteBack.InSpec() {
		return nil
	}
	var pins []Pin
	for _, image := range d.Wiring.Images {
		tag := strings.TrimSpace(image.Pin)
		if tag != "" {
			tracked := image.Track(d.Wiring.Settings)
			tracked.Settings = updater.Settings{}
			pins = append(pins, Pin{tracked, tag})
		}
	}
	return pins
}

// NewPins returns the pins that an Apply of want writes.
func (o Owner) NewPins(want Declaration) []Pin {
	old := o.Prior.pins()
	return slices.DeleteFunc(want.pins(), func(pin Pin) bool {
		return slices.ContainsFunc(old, func(other Pin) bool { return reflect.DeepEqual(pin, other) })
	})
}

// deployPins makes the write that the updater would make at its next cycle.
func deployPins(live object.Object, pins []Pin) {
	for _, pin := range pins {
		source, tool := pin.target(live)
		if source == nil {
			continue
		}
		list := entriesOf(source, tool)
		for _, e := range pin.Image.Writes(tool, pin.Tag) {
			i := list.index(entry{Entry: e})
			if i == none && tool == updater.Kustomize {
				i = slices.IndexFunc(list, func(other entry) bool { return pin.Image.Overwrites(tool, other.Entry) })
			}
			if i == none {
				list = append(list, newUpdaterEntry(tool, e))
			} else {
				list[i] = list[i].replacedBy(newUpdaterEntry(tool, e))
			}
		}
		list.store(source, tool)
	}
}

// Deployable reports whether the Application shows where the pin goes. If not, it is left to the updater.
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
	named := at(updater.Tools, slices.IndexFunc(updater.Tools, hasTarget))
	tool := cmp.Or(choices.Tool(updater.Latest, updater.RawWriteBack{}), named)
	if named != "" && slices.Contains(types, named) {
		tool = named
	}
	s := choices.Choose(updater.Latest, tool)
	switch {
	case tool == "" || types[s] != tool && (types[s] != "" || len(sources) > 1):
		return nil, ""
	case choices.Hydrated:
		return drySource(live.Child("spec")), tool
	}
	return sourcesOf(specWithSourceList(live))[s], tool
}
