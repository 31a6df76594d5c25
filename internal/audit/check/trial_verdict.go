package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// maxRendersPerImage ends the search for a fix.
const maxRendersPerImage = 40

// An imageTrial tries the updater's write of one image.
type imageTrial struct {
	*Facts
	image  *Image
	render Renderer
	// before is the render that each write is compared with, and version is what each writes.
	before  rendering.Output
	version string
	// unreached holds the containers of the sources that no write reaches, by index. The images of a trial share it.
	unreached map[int][]rendering.Container

	renders int
	// err is set if a render could not be tried.
	err error
}

// output renders a write. It reports false if that cannot be done.
func (t *imageTrial) output(w write) (rendering.Output, bool) {
	if t.renders++; t.renders > maxRendersPerImage || t.err != nil {
		return rendering.Output{}, false
	}
	output, err := t.renderWith(t.render, w)
	if !errors.Is(err, errNotWritable) {
		t.err = err
	}
	return output, err == nil
}

// try returns the effect of a write of the trial's version. One that cannot be rendered has a failure.
func (t *imageTrial) try(w write) effect {
	w.version = t.version
	after, ok := t.output(w)
	if !ok {
		return effect{failure: errNotWritable.Error()}
	}
	if w.removed == "" {
		return t.compare(after)
	}
	// What the parameter did to other images is no state to keep.
	without := *t
	without.before, _ = t.output(write{removed: w.removed})
	return without.compare(after)
}

// currentTag returns the tag that the source gives the image now, or "".
func (t *imageTrial) currentTag() string {
	if own := t.ownContainers(); len(own) > 0 {
		return imageTag(own[0].Image)
	}
	return ""
}

func (t *imageTrial) judge() verdict {
	v := verdict{containers: t.ownContainers()}
	t.version = t.image.trialVersion(t.currentTag())
	if t.Tool == updater.Helm && hasIndex(t.image.HelmParameters()) {
		// An earlier write may have cost the source a part of a list already.
		if whole, ok := t.output(write{copyDefaults: true}); ok && len(whole.Containers) > len(t.before.Containers) {
			t.before = whole
		}
	}
	after, ok := t.output(write{image: t.image.Tracked, version: t.version})
	if !ok {
		return v
	}
	e := t.compare(after)
	if t.pruned {
		// A pruned tag may come with no name, so its containers are all that it reaches.
		return verdict{containers: containersOf(slices.Concat(e.arrived, e.others))}
	}
	unreached := t.unreachedContainer(e)
	if unreached != nil && len(v.containers) == 0 {
		// Only another source has the image. That is an error if the write takes over a container here, or does not work.
		if takeover := e.withoutPlaceholders(); len(takeover.others) > 0 || !e.works() {
			return verdict{problem: t.inOtherSource(takeover, unreached.Source)}
		}
	}
	if len(e.arrived) > 0 {
		v.containers = containersOf(e.arrived)
	}
	if v.problem = t.problem(e); v.problem == nil && unreached != nil {
		v.problem = t.alsoInOtherSource(*unreached)
	}
	// A probe that the chart cannot bear costs the fix, and not the verdict.
	t.err = nil
	return v
}

func hasIndex(target updater.Target) bool {
	return strings.Contains(target.Name+target.Tag+target.Spec, "[")
}

func (t *imageTrial) problem(e effect) *finding.Finding {
	absent := len(t.ownContainers())+len(e.arrived)+len(e.garbled) == 0 && !e.delivers()
	switch {
	case absent:
		return t.imageAbsent(e)
	case e.breaks():
		return t.explain(finding.WriteHasSideEffects, t.describeBreak(e), t.findFix(e))
	case !e.delivers():
		return t.notDelivered(e)
	case len(e.others) > 0:
		fix := t.findFix(e)
		if e.movesOneRelease() && (!fix.found || fix.movesOthers) {
			return t.nameNotFound(e)
		}
		return t.explain(finding.WriteHasSideEffects, t.describeOthers(e), fix)
	}
	if behind := t.withoutOtherAliases(containersOf(e.unchanged)); len(behind) > 0 {
		evidence := fmt.Sprintf("%s gets the new tag, but %s still runs %s.", e.arrived[0].Where(), describe(behind[0]), behind[0].Image)
		return t.explain(t.notDeliveredCode(), evidence, t.findFixForRest(behind)).WithSeverity(finding.Warning)
	}
	return t.nameNotFound(e)
}

func (t *imageTrial) notDeliveredCode() finding.Code {
	if t.Tool == updater.Kustomize {
		return finding.KustomizeNameMismatch
	}
	return finding.HelmParameterUnused
}

// explain puts a finding together from what the write does, and what to do about it.
func (t *imageTrial) explain(code finding.Code, evidence string, fix remedy) *finding.Finding {
	attribute, whole := "kustomize.image_name", t.image.Helm.Spec != ""
	written := fmt.Sprintf("With a Kustomize entry for %q", t.image.KustomizeName())
	if t.Tool == updater.Helm {
		parameters := t.image.HelmParameters()
		attribute, written = "helm.image_tag", fmt.Sprintf("With %s and %s set", parameters.Name, parameters.Tag)
		if whole {
			attribute, written = "helm.image_spec", fmt.Sprintf("With %s set", parameters.Spec)
		}
	}
	problem := findingAt(attribute, "%s, %s %s", written, evidence, fix.text)
	problem.Code, problem.Fix = code, fix.text
	if fix.otherKustomization {
		problem.Code, problem.At.Attribute = finding.GitTargetNotRead, "write_back.path"
	}
	return problem
}

func (t *imageTrial) notDelivered(e effect) *finding.Finding {
	var evidence string
	switch {
	case len(e.garbled) > 0:
		evidence = fmt.Sprintf("%s gets the image %s.", describe(e.garbled[0].Container), t.display(e.garbled[0].after))
	case len(e.masked) > 0:
		evidence = fmt.Sprintf("%s gets %s. The digest decides what runs, so it stays on the old build.",
			describe(e.masked[0].Container), t.display(e.masked[0].after))
	default:
		evidence = fmt.Sprintf("%s still runs %s.", describe(e.unchanged[0].Container), e.unchanged[0].Image)
	}
	if len(e.others) > 0 {
		evidence += " And " + t.describeOthers(e)
	}
	problem := t.explain(t.notDeliveredCode(), evidence, t.findFix(e))
	if len(e.garbled) == 0 || t.Tool != updater.Helm {
		return problem
	}
	if t.image.Helm.Spec == "" && imageName(e.garbled[0].after) != imageName(e.garbled[0].Image) {
		problem.At.Attribute = "helm.image_name"
	}
	if t.isDoubled(e.garbled[0].Image) {
		problem.Code, problem.At.Attribute = finding.ImageSpellingMismatch, "helm.image_name"
		problem.Message = fmt.Sprintf("The chart adds a part of its own to the name that the updater wrote, which gives %s, "+
			"so the updater no longer finds the image. %s", imageName(e.garbled[0].Image), problem.Message)
	}
	return problem
}

// imageAbsent is about a source that has no container with the image, and gets none from the write.
func (t *imageTrial) imageAbsent(e effect) *finding.Finding {
	if other := t.otherSource(); other >= 0 {
		return t.inOtherSource(e, other)
	}
	var names []string
	for _, container := range t.before.Containers {
		names = append(names, imageName(container.Image))
	}
	slices.Sort(names)
	names = slices.Compact(names)
	has := "The source renders no image."
	if len(names) > 0 {
		has = fmt.Sprintf("The source renders %s.%s", finding.Enumerate(names), updater.DidYouMean(t.image.Name(), names))
	}
	if !t.image.Forced() {
		problem := findingAt("name", "No container has %s, so the updater will skip it. %s", t.image.Name(), has)
		problem.Code = finding.ImageNotRunning
		return problem
	}
	evidence := fmt.Sprintf("no container gets %s. %s", t.image.Name(), has)
	if len(e.others) > 0 {
		evidence += " Instead, " + t.describeOthers(e)
	}
	return t.explain(t.notDeliveredCode(), evidence, t.findFix(e))
}

// nameNotFound finds a write that would work, but that the updater never makes: the Pods will spell the image otherwise.
func (t *imageTrial) nameNotFound(e effect) *finding.Finding {
	if t.image.Forced() || len(e.arrived) == 0 {
		return nil
	}
	var images []string
	for _, container := range t.before.Containers {
		images = append(images, container.Image)
	}
	if _, found := t.image.Tracked.Running(images); found || len(t.ownContainers()) == 0 {
		return nil
	}
	problem := findingAt("name", "%s has this image as %q. The updater looks for exactly %q, "+
		"so it will never find the image, and skip it. Write name = %[2]q.", e.arrived[0].Where(), imageName(e.arrived[0].Image), t.image.Name())
	problem.Code = finding.ImageSpellingMismatch
	return problem
}

// withoutOtherAliases drops the containers that another alias of the same image moves.
func (t *imageTrial) withoutOtherAliases(containers []rendering.Container) []rendering.Container {
	for i := range t.Images {
		other := &t.Images[i]
		if len(containers) == 0 || other == t.image || !sameName(other.Name(), t.image.Name()) {
			continue
		}
		if !other.targetsKnown() {
			return nil
		}
		moved := containersOf(t.try(write{image: other.Tracked}).arrived)
		containers = slices.DeleteFunc(containers, func(c rendering.Container) bool { return slices.Contains(moved, c) })
	}
	return containers
}

func (t *imageTrial) describeBreak(e effect) string {
	switch {
	case len(e.objections) > 0:
		return e.objections[0] + ", so the Application can no longer be synced."
	case e.failure != "":
		return e.failure + ", so Argo CD can no longer render the Application."
	case e.removed[0].Name == "":
		return fmt.Sprintf("%s loses %s.", e.removed[0].Where(), e.removed[0].Pointer)
	}
	var names []string
	for _, c := range e.removed {
		if c.Where() == e.removed[0].Where() {
			names = append(names, fmt.Sprintf("%q", c.Name))
		}
	}
	noun := "container"
	if len(names) > 1 {
		noun = "containers"
	}
	return fmt.Sprintf("%s loses the %s %s.", e.removed[0].Where(), noun, finding.Enumerate(names))
}

func (t *imageTrial) describeOthers(e effect) string {
	other := e.others[0]
	return fmt.Sprintf("the image of %s changes from %s to %s.", describe(other.Container), other.Image, t.display(other.after))
}

// describe names a container by its workload.
func describe(c rendering.Container) string {
	if c.Name == "" {
		return fmt.Sprintf("the field %s of %s", c.Pointer, c.Where())
	}
	return c.Where()
}

// display replaces the trial's version in an image, since no user has seen it.
func (t *imageTrial) display(image string) string {
	if _, digest, pinned := strings.Cut(t.version, "@sha256:"); pinned {
		return strings.ReplaceAll(image, digest, "<new digest>")
	}
	return strings.ReplaceAll(image, t.version, "<new tag>")
}
