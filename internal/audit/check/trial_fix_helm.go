package check

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// helmCandidates yields writes that may give some containers the image's version, the simplest first.
func (t *imageTrial) helmCandidates(containers []rendering.Container) iter.Seq[write] {
	return func(yield func(write) bool) {
		listed, ok := t.output(write{findValuesOf: t.image.Name() + ":" + cmp.Or(t.currentTag(), "latest")})
		if !ok || len(containers) == 0 {
			return
		}
		paths := listed.Values
		// A digest may hide the tag from the probes.
		digests := t.digestsOf(containers, paths.Digests)
		for _, path := range t.pathsThatReach(containers, slices.Concat(paths.Tags, paths.Wholes), paths.Wholes, digests) {
			for _, candidate := range t.writesTo(path, paths) {
				candidate.values = append(candidate.values, digests...)
				if !yield(candidate) {
					return
				}
			}
		}
	}
}

// digestsOf returns the value that gives the containers a digest, set to "", or nil.
func (t *imageTrial) digestsOf(containers []rendering.Container, paths []string) []updater.Entry {
	if !slices.ContainsFunc(containers, func(c rendering.Container) bool { return strings.Contains(c.Image, "@") }) {
		return nil
	}
	for _, path := range paths {
		cleared := []updater.Entry{{Name: path}}
		output, _ := t.output(write{values: cleared, copyDefaults: true})
		if slices.ContainsFunc(imagesOf(containers, output), func(image string) bool { return !strings.Contains(image, "@") }) {
			return cleared
		}
	}
	return nil
}

// imagesOf returns the images that some containers have in another render.
func imagesOf(containers []rendering.Container, output rendering.Output) []string {
	var images []string
	for _, rendered := range output.Containers {
		if slices.ContainsFunc(containers, func(c rendering.Container) bool { return c.ID == rendered.ID }) {
			images = append(images, rendered.Image)
		}
	}
	return images
}

// pathsThatReach returns the values from which the containers take their tag. It gives each path a tag of its own,
// and sees which arrive. Those that they hid, such as a global tag, show when it does the same with the rest.
func (t *imageTrial) pathsThatReach(containers []rendering.Container, paths, wholes []string, base []updater.Entry) []string {
	if len(paths) == 0 {
		return nil
	}
	tagAt := func(i int) string { return trialTag(t.currentTag(), fmt.Sprintf("%s%04d", marker, i)) }
	probe := write{values: slices.Clone(base), copyDefaults: true, skipSchema: true}
	for i, path := range paths {
		value := tagAt(i)
		if slices.Contains(wholes, path) {
			value = t.image.Name() + ":" + value
		}
		probe.values = append(probe.values, updater.Entry{Name: path, Value: value})
	}
	output, ok := t.output(probe)
	if ok && output.Failure != "" && len(paths) > 1 {
		// The chart refuses one of the tags, so each half is tried by itself.
		half := len(paths) / 2
		return append(t.pathsThatReach(containers, paths[:half], wholes, base), t.pathsThatReach(containers, paths[half:], wholes, base)...)
	}
	images := strings.Join(imagesOf(containers, output), " ")
	var reaching, rest []string
	for i, path := range paths {
		if strings.Contains(images, tagAt(i)) {
			reaching = append(reaching, path)
		} else {
			rest = append(rest, path)
		}
	}
	if len(reaching) == 0 {
		return nil
	}
	return append(reaching, t.pathsThatReach(containers, rest, wholes, base)...)
}

// writesTo returns the ways of putting the version into a value.
func (t *imageTrial) writesTo(path string, paths rendering.ValuePaths) []write {
	writes := []write{t.writeTo(updater.Target{Spec: path})}
	if !slices.Contains(paths.Wholes, path) {
		writes = t.writesToTag(path, paths)
	}
	if !strings.Contains(path, "[") {
		return writes
	}
	var both []write
	for _, w := range writes {
		both = append(both, w)
		w.copyDefaults = true
		both = append(both, w)
	}
	return both
}

// writesToTag returns the ways of putting a tag into a value, which differ in what becomes of the image's name.
func (t *imageTrial) writesToTag(path string, paths rendering.ValuePaths) []write {
	var writes []write
	current, name := t.image.HelmParameters(), nearestPath(path, paths.Names)
	if name != "" && !t.decidesName(name) {
		name = ""
	}
	// The settings may be right, and a value be in the way.
	if current.Tag == path {
		writes = append(writes, t.writeTo(current))
	}
	named := t.writeTo(updater.Target{Name: name, Tag: path})
	if name != "" && named.image.Helm != current {
		writes = append(writes, named)
	}
	unread := t.writeTo(updater.Target{Name: "unused." + unusedKey.ReplaceAllString(t.image.label(), "_"), Tag: path})
	writes = append(writes, unread)
	if registry := nearestPath(name, paths.Registries); name != "" && registry != "" {
		// The name has to be whole from the moment that the registry is empty.
		named.values = []updater.Entry{{Name: registry}, {Name: name, Value: t.image.Name()}}
		writes = append(writes, named)
	}
	// The name that the updater has written may be what is wrong.
	for _, entry := range entriesOf(t.source(), updater.Helm) {
		if entry.Value == t.image.Name() {
			without := unread
			without.removed = entry.Name
			writes = append(writes, without)
		}
	}
	unread.skipSchema = true
	return append(writes, unread)
}

// decidesName reports whether a value has a part in the image's name. One that only looks so has some other purpose.
func (t *imageTrial) decidesName(path string) bool {
	const otherName = "name" + marker
	output, _ := t.output(write{values: []updater.Entry{{Name: path, Value: otherName}}, copyDefaults: true, skipSchema: true})
	// A template that refuses the name has read it.
	return output.Failure != "" || strings.Contains(strings.Join(imagesOf(t.ownContainers(), output), " "), otherName)
}

func (t *imageTrial) writeTo(target updater.Target) write {
	w := write{image: t.image.Tracked}
	w.image.Helm = target
	return w
}

// unusedKey matches what an alias may have, and one step of a parameter's name may not.
var unusedKey = regexp.MustCompile(`[^\w-]`)

// nearestPath returns the first of the paths that have the longest start in common with another, or "".
func nearestPath(to string, paths []string) string {
	common := func(path string) int {
		n := 0
		for n < min(len(to), len(path)) && to[n] == path[n] {
			n++
		}
		return n
	}
	if len(paths) == 0 {
		return ""
	}
	// Of two with the same start, the shorter is not that of some part of the chart.
	return slices.MaxFunc(paths, func(a, b string) int { return cmp.Or(common(a)-common(b), len(b)-len(a)) })
}

// describeHelmFix spells out a write that works.
func (t *imageTrial) describeHelmFix(w write) string {
	target, steps := w.image.Helm, t.stepsBefore(w)
	if path := cmp.Or(target.Spec, target.Tag); path != cmp.Or(t.image.Helm.Spec, t.image.HelmParameters().Tag) {
		steps = slices.Insert(steps, 0, fmt.Sprintf("The chart takes that tag from %s.", path))
	}
	switch {
	case target == t.image.HelmParameters():
	case target.Spec != "":
		steps = append(steps, fmt.Sprintf("Write:\n\n  helm {\n    image_spec = %q\n  }", target.Spec))
	default:
		if strings.HasPrefix(target.Name, "unused.") {
			steps = append(steps, "The updater always writes the whole name too, which has to go where the chart does not read it.")
		}
		verb := "Write"
		if t.image.Helm.Spec != "" {
			verb = "Remove image_spec, and write"
		}
		steps = append(steps, fmt.Sprintf("%s:\n\n  helm {\n    image_name = %q\n    image_tag  = %q\n  }", verb, target.Name, target.Tag))
	}
	return strings.Join(steps, " ")
}

// describeSecondAlias spells out a write that is needed beside the image's own.
func (t *imageTrial) describeSecondAlias(w write) string {
	target := fmt.Sprintf("the Helm value %q for the whole image", w.image.Helm.Spec)
	if w.image.Helm.Spec == "" {
		target = fmt.Sprintf("the Helm value %q for its name and %q for its tag", w.image.Helm.Name, w.image.Helm.Tag)
	}
	track := fmt.Sprintf("Otherwise track the image a second time, under another alias, with %s.", target)
	return strings.Join(append([]string{track}, t.stepsBefore(w)...), " ")
}

// stepsBefore returns a sentence for each change to the source that a write needs.
func (t *imageTrial) stepsBefore(w write) []string {
	values := "the Application's values"
	if t.writesValuesFile() {
		values = t.targetPath()
	}
	var steps []string
	if w.copyDefaults {
		list, _, _ := strings.Cut(cmp.Or(w.image.Helm.Spec, w.image.Helm.Tag), "[")
		steps = append(steps, fmt.Sprintf("Helm replaces a list as a whole, so copy all of %s from the chart's values into %s.", list, values))
	}
	var settings []string
	for _, value := range w.values {
		settings = append(settings, fmt.Sprintf("%s to %q", value.Name, value.Value))
	}
	if len(settings) > 0 {
		steps = append(steps, fmt.Sprintf("In %s, set %s.", values, finding.Enumerate(settings)))
	}
	if w.removed != "" {
		steps = append(steps, fmt.Sprintf("Remove the parameter %s from the Application, for instance with prune_overrides.", w.removed))
	}
	if w.skipSchema {
		steps = append(steps, "Turn on skip_schema_validation in the source's helm block, since the schema has no value to spare.")
	}
	return steps
}

func (t *imageTrial) generalHelmAdvice() string {
	if strings.Contains(t.version, "@") {
		return `The updater writes "tag@digest", which the chart cannot take in any value that was tried. ` +
			"Have it use that value for the image alone, or follow versions in place of a digest."
	}
	return "No value that was tried changes this image alone. Give the chart one, and name it in helm { image_tag }."
}
