package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

// unreachedContainer returns a container that has the image in a source that the write does not reach, or nil.
func (t *imageTrial) unreachedContainer(e effect) *rendering.Container {
	// A container that gets the image only from the write is a placeholder, unless the image belongs to another source.
	// Only that doubt is worth the download of a chart, which is mostly a database or the like.
	inDoubt := len(t.ownContainers()) == 0 && len(e.arrived)+len(e.garbled) > 0
	for i, source := range t.App.Sources() {
		if slices.Contains(t.trialSources(), i) || !isGit(source) && !inDoubt {
			continue
		}
		for _, container := range t.containersIn(i) {
			if sameName(imageName(container.Image), t.image.Name()) {
				container.Source = i
				return &container
			}
		}
	}
	return nil
}

// containersIn returns the containers of a source as it is. A source that cannot be rendered has none, since it is no evidence.
func (t *imageTrial) containersIn(source int) []rendering.Container {
	if _, rendered := t.unreached[source]; !rendered {
		output, _ := t.renderAsItIs(t.render, source)
		t.unreached[source] = output.Containers
	}
	return t.unreached[source]
}

// otherSource returns the index of a source that the write cannot reach and that may have the image, or -1.
func (t *imageTrial) otherSource() int {
	reached := t.trialSources()
	if likely := t.likelySource(t.image); likely >= 0 && !slices.Contains(reached, likely) {
		return likely
	}
	for i, source := range t.App.Sources() {
		if !source.IsValuesOnly() && !slices.Contains(reached, i) {
			return i
		}
	}
	return -1
}

func (t *imageTrial) inOtherSource(e effect, other int) *finding.Finding {
	evidence := "."
	if len(e.others) > 0 {
		evidence = ". Instead, " + t.describeOthers(e)
	}
	problem := findingAt("", "The updater's write reaches only %s, and no container there has %s%s The image may be in %s. %s",
		t.describeSource(t.trialSources()[0]), t.image.Name(), evidence, t.describeSource(other), t.sourceFix(other))
	problem.Code = finding.WrongSource
	return problem
}

// alsoInOtherSource is a warning, since the other source may be meant to keep its version.
func (t *imageTrial) alsoInOtherSource(behind rendering.Container) *finding.Finding {
	problem := findingAt("", "The updater's write reaches only %s, so %s of %s keeps %s. To update both, render them from one source. "+
		"If only that one is to be updated, the image is in the wrong source. %s",
		t.describeSource(t.trialSources()[0]), describe(behind), t.describeSource(behind.Source), behind.Image, t.sourceFix(behind.Source))
	problem.Code = finding.WrongSource
	return problem.WithSeverity(finding.Warning)
}
