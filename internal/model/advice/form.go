// Package advice spells the advice of a finding for a reader whose objects are not in a Terraform configuration.
//
// Rules write each piece of advice once, as HCL. This package applies that HCL to the reader's settings, renders them
// as the provider would, and puts the annotations or fields that have changed in its place.
package advice

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Form holds the settings of one image as annotations, or as the fields of an ImageUpdater.
type Form struct {
	// render returns the value of each key after an edit.
	render func(updater.Edit) map[string]any
	// prefix completes a key that the reader is to write.
	prefix string
}

// InAnnotations returns the Form of the image at an index of an Application's image list.
func InAnnotations(annotations updater.Annotations, image int) Form {
	return Form{prefix: updater.Prefix, render: func(edit updater.Edit) map[string]any {
		values := map[string]any{}
		for key, value := range annotations.Edited(image, edit) {
			values[key] = value
		}
		return values
	}}
}

// InImageUpdater returns the Form of an image of a reference, both given by index. Its keys are paths from the reference.
func InImageUpdater(spec updater.Spec, reference, image int) Form {
	return Form{render: func(edit updater.Edit) map[string]any { return imageupdater.Edited(spec, reference, image, edit) }}
}

// A setting is an argument of an image or of the write-back, with a value in JSON.
type setting struct {
	// block is helm, kustomize or plugin for an argument of such a block, and otherwise empty.
	block, name, value string
}

// document returns the setting as the JSON of a configuration.
func (s setting) document() string {
	document := fmt.Sprintf("{%q: %s}", s.name, s.value)
	if s.block != "" {
		return fmt.Sprintf("{%q: %s}", s.block, document)
	}
	return document
}

// applyTo reports whether the image or the write-back has the argument, and takes such a value for it.
func (s setting) applyTo(image *updater.Image, writeBack *updater.WriteBack) bool {
	decodeInto := func(target any) bool {
		decoder := json.NewDecoder(strings.NewReader(s.document()))
		decoder.DisallowUnknownFields()
		return decoder.Decode(target) == nil
	}
	applied := decodeInto(image) || decodeInto(writeBack)
	// Each of these pairs shares one value, in which the other of the two would stay behind.
	if s.name == "constraint" {
		image.FollowTag = ""
	}
	if s.name == "method" && writeBack.Method != updater.MethodGit {
		writeBack.Credentials = ""
	}
	return applied
}

// probe is a value that no setting has, and that needs no escape in a regular expression.
const probe = "zzprobe"

// probes returns the argument with two different values. It reports false if there is no such argument.
func (s setting) probes() (a, b setting, ok bool) {
	text := strconv.Quote(probe)
	for _, values := range [][2]string{{text, `"other"`}, {"[" + text + "]", `["other"]`}, {"true", "false"}} {
		a, b = setting{s.block, s.name, values[0]}, setting{s.block, s.name, values[1]}
		if a.applyTo(&updater.Image{}, &updater.WriteBack{}) {
			return a, b, true
		}
	}
	return a, b, false
}

func (f Form) after(settings ...setting) map[string]any {
	return f.render(func(image *updater.Image, writeBack *updater.WriteBack) {
		for _, s := range settings {
			s.applyTo(image, writeBack)
		}
	})
}

// keysOf returns the keys whose values depend on an argument. There are none if this form cannot hold it.
func (f Form) keysOf(s setting) []string {
	a, b, ok := s.probes()
	if !ok {
		return nil
	}
	return changedKeys(f.after(a), f.after(b))
}

func changedKeys(before, after map[string]any) []string {
	all := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(key string) bool { return reflect.DeepEqual(before[key], after[key]) })
}

// entries returns, as lines of YAML, what to write for some settings, once the earlier ones have been written.
// It returns nil if this form cannot hold one of them.
func (f Form) entries(earlier, settings []setting) []string {
	var keys []string
	for _, s := range settings {
		own := f.keysOf(s)
		if len(own) == 0 {
			return nil
		}
		keys = append(keys, own...)
	}
	// A setting may need more than its own key: an alias, or a value that the CRD would otherwise reset.
	after := f.after(slices.Concat(earlier, settings)...)
	keys = append(keys, changedKeys(f.after(earlier...), after)...)
	var lines []string
	for i, key := range keys {
		value, set := after[key]
		switch {
		case slices.Index(keys, key) < i:
		case set:
			lines = append(lines, f.prefix+key+": "+inlineYAML(value))
		default:
			lines = append(lines, "no "+f.prefix+key)
		}
	}
	return lines
}

// nameOf returns what the reader calls an argument, or "" if this form cannot hold it.
func (f Form) nameOf(s setting) string {
	keys := f.keysOf(s)
	if len(keys) == 0 {
		return ""
	}
	withProbe, _, _ := s.probes()
	value, _ := f.after(withProbe)[keys[0]].(string)
	if strings.Index(strings.TrimPrefix(value, "regexp:"), probe) > 0 {
		return fmt.Sprintf("the %s part of %s", strings.ReplaceAll(strings.TrimPrefix(s.name, "follow_"), "_", " "), keys[0])
	}
	return keys[0]
}

// inlineYAML writes a value on one line. Single quotes keep a regular expression readable, and serve a shell too.
func inlineYAML(value any) string {
	text, isText := value.(string)
	if isText && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || !strconv.IsPrint(r) }) {
		return "'" + text + "'"
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It came from JSON.
	return strings.TrimSpace(encoded.String())
}
