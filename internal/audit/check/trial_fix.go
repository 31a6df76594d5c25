package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A remedy says what to do about a write that goes wrong.
type remedy struct {
	text string
	// found is set if the text gives settings that have been rendered, and that work.
	found bool
	// movesOthers is set if they also move images that are released together with this one.
	movesOthers bool
	// otherKustomization is set if the fault lies in the path of the write-back.
	otherKustomization bool
}

// findFix looks for settings with which the image is delivered. It prefers those that leave no container behind.
func (t *imageTrial) findFix(wrong effect) remedy {
	if t.Tool == updater.Kustomize {
		return t.findKustomizeFix(wrong)
	}
	var best write
	var bestEffect effect
	for candidate := range t.helmCandidates(t.withoutOtherAliases(t.ownContainers())) {
		e := t.try(candidate)
		if rank(e) > rank(bestEffect) {
			best, bestEffect = candidate, e
		}
		if rank(e) == flawless {
			break
		}
	}
	if rank(bestEffect) == useless {
		return remedy{text: t.generalHelmAdvice()}
	}
	return remedy{text: t.describeHelmFix(best), found: true, movesOthers: len(bestEffect.others) > 0}
}

// The ranks of a candidate's effect.
const (
	useless = iota
	movesOneRelease
	leavesSomeBehind
	flawless
)

func rank(e effect) int {
	switch {
	case e.works() && len(e.unchanged) == 0:
		return flawless
	case e.works():
		return leavesSomeBehind
	case e.movesOneRelease():
		return movesOneRelease
	}
	return useless
}

// findFixForRest looks for a write that also moves the containers that stay behind, or else for a second one that does.
func (t *imageTrial) findFixForRest(behind []rendering.Container) remedy {
	intro := fmt.Sprintf("If that is meant, add %q to ignore_checks. ", t.notDeliveredCode())
	if t.Tool == updater.Kustomize {
		return remedy{text: intro + t.generalKustomizeAdvice(behind[0])}
	}
	var second *write
	for candidate := range t.helmCandidates(behind) {
		e := t.try(candidate)
		if rank(e) == flawless {
			return remedy{text: intro + t.describeHelmFix(candidate), found: true}
		}
		movesRest := !slices.ContainsFunc(e.unchanged, func(c change) bool { return c.ID == behind[0].ID })
		if second == nil && e.works() && movesRest {
			second = &candidate
		}
	}
	if second == nil {
		return remedy{text: intro + "Otherwise have the chart take both tags from one value."}
	}
	return remedy{found: true, text: intro + t.describeSecondAlias(*second)}
}

func (t *imageTrial) findKustomizeFix(wrong effect) remedy {
	source := t.App.Sources()[t.trialSources()[0]]
	if own := gitfiles.Join(source.Path, ""); t.writesKustomization() && t.targetPath() != own &&
		slices.Contains(t.before.Kustomizations, t.targetPath()) && t.try(write{image: t.image.Tracked, kustomization: &own}).works() {
		return remedy{found: true, otherKustomization: true, text: fmt.Sprintf("The updater edits the kustomization in %q, "+
			"but a kustomization that includes it has the last word on that image. Write path = %q.",
			"/"+t.targetPath(), asTargetPath(own))}
	}
	for _, name := range t.kustomizeNames() {
		candidate := t.image.Tracked
		candidate.Kustomize.Name = name
		if name != t.image.KustomizeName() && t.try(write{image: candidate}).works() {
			return remedy{found: true, text: fmt.Sprintf("The manifests call the image %q. Write:\n\n  kustomize {\n    image_name = %[1]q\n  }", name)}
		}
	}
	if len(wrong.unchanged) > 0 {
		return remedy{text: t.generalKustomizeAdvice(wrong.unchanged[0].Container)}
	}
	return remedy{text: "Set kustomize { image_name } to a name that only this image has in the manifests."}
}

// kustomizeNames returns the names that the manifests may have for the image, the likeliest first.
func (t *imageTrial) kustomizeNames() []string {
	own := t.ownContainers()
	var names []string
	for _, container := range own {
		names = append(names, imageName(container.Image))
	}
	for _, kustomization := range t.kustomizations() {
		for _, entry := range kustomization.Images {
			if t.isImage(entry.NewName) {
				names = append(names, entry.Name)
			}
		}
	}
	for _, entry := range entriesOf(t.source(), updater.Kustomize) {
		if t.isImage(entry.Value) {
			names = append(names, entry.Name)
		}
	}
	// A bare name, such as "api-image", may stand for an image that is nowhere else.
	for _, container := range t.before.Containers {
		if len(own) == 0 && !strings.ContainsAny(container.Image, "/:@") {
			names = append(names, container.Image)
		}
	}
	return slices.Compact(names)
}

// kustomizations returns those that the render has read.
func (t *imageTrial) kustomizations() []*gitfiles.Kustomization {
	var all []*gitfiles.Kustomization
	for _, source := range t.trialSources() {
		for _, dir := range t.before.Kustomizations {
			if kustomization, err := t.Git.tree(source).Kustomization(dir); err == nil {
				all = append(all, kustomization)
			}
		}
	}
	return all
}

// listIndex matches an index in a JSON pointer.
var listIndex = regexp.MustCompile(`/\d+\b`)

// generalKustomizeAdvice is for a container that no entry reaches, whatever its name.
func (t *imageTrial) generalKustomizeAdvice(unreached rendering.Container) string {
	if unreached.Name == "" {
		return fmt.Sprintf("Kustomize changes only the images of containers. Add a file to the kustomization's configurations, "+
			`with "images: [{kind: %s, path: %s}]".`, unreached.Kind, listIndex.ReplaceAllString(unreached.Pointer, "")[1:])
	}
	var replacing string
	for _, kustomization := range t.kustomizations() {
		if len(kustomization.Replacements) > 0 {
			replacing = cmp.Or(replacing, kustomization.Path)
		}
	}
	if replacing != "" {
		return fmt.Sprintf("Kustomize applies replacements after images, and %s has some. Remove the one that sets this image, "+
			"or move it into a base that the kustomization includes.", replacing)
	}
	return "No entry of that kustomization reaches it. Give the container the name that the entry has, " +
		"and remove any transformer that sets its image afterwards."
}
