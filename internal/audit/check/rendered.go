package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Rendered is what Argo CD makes of the source that the updater changes. It stands in where there is no Trial.
type Rendered struct {
	// Tool is the source's type, as Argo CD finds it.
	Tool updater.Tool
	// Parameters are a chart's values by dotted name: its own, under those of the source's value files.
	Parameters map[string]string
	// Images are for Helm those of the Application's manifests, or nil if they were not
	// asked for. For Kustomize they are those that the Preview renders.
	Images []string
}

var renderedRules = []Rule{
	{Code: finding.HelmParameterUnused, Needs: finding.Git, Image: chartRule(registryDoubled)},
	{Code: finding.HelmParameterUnused, Needs: finding.Git, Image: chartRule(writtenTagNotRendered)},
	{Code: finding.HelmParameterUnused, Needs: finding.Git, Image: chartRule(imageInOtherValues)},
	{Code: finding.KustomizeNameMismatch, Needs: finding.Git, Image: trialNotRendered},
}

// RawSource returns the whole of the source that the updater changes. It is nil
// if there is none to render, or if it is not known yet. Callers must not change it.
func (f *Facts) RawSource() object.Object {
	// Until Argo CD has looked at them, any of several sources may be the one.
	if !f.hasSource() || f.App.isHydrated() || f.Tool == "" && len(f.App.Sources()) > 1 {
		return nil
	}
	if source := f.App.rawSource(f.Source); !unknown.In(fmt.Sprint(source), f.Ref.String(), f.Ref.Project) {
		return source
	}
	return nil
}

const previewTag = "argoimage-trial"

// trialEntries returns the Kustomize entries that the updater would write, had it found a new tag for every image.
func (f *Facts) trialEntries() []updater.Entry {
	var trials []updater.Entry
	for _, image := range f.Images {
		if !unknown.In(image.Identifier, image.Kustomize.Name) {
			trials = append(trials, image.Writes(updater.Kustomize, previewTag)...)
		}
	}
	return trials
}

// Preview returns a Kustomize source as the updater would leave it, had it found a new tag for every image.
func (f *Facts) Preview() object.Object {
	source := f.RawSource().Clone()
	source.Ensure("kustomize").SetStrings("images", kustomizeImages(slices.Concat(f.keptEntries(), f.trialEntries())))
	return source
}

// keptEntries returns the source's Kustomize entries that the updater leaves alone.
func (f *Facts) keptEntries() []updater.Entry {
	return slices.DeleteFunc(entriesOf(f.source(), updater.Kustomize), func(entry updater.Entry) bool {
		return slices.ContainsFunc(f.Images, func(image Image) bool { return image.Overwrites(updater.Kustomize, entry, f.Version) })
	})
}

func trialNotRendered(f *Facts, image *Image) *finding.Finding {
	if f.Rendered == nil || f.Rendered.Tool != updater.Kustomize {
		return nil
	}
	// The trial stands for an entry in the source's own kustomization. One that the
	// updater adds to the file in git comes last, and so also matches what others renamed.
	if f.writesKustomization() && (f.WriteBack.Declared().Path != "" || image.Kustomize.Name == "") {
		return nil
	}
	return imageStaysBehind(f, image, f.Rendered.Images)
}

// imageStaysBehind judges the images that come out of a trial.
func imageStaysBehind(f *Facts, image *Image, rendered []string) *finding.Finding {
	if slices.Contains(rendered, image.Name()+":"+previewTag) || renameLost(f, image) != nil {
		return nil
	}
	// Only containers' images are seen, so a miss counts only if the image is seen to stay behind.
	for _, renderedName := range rendered {
		left := updater.ParseReference(renderedName)
		if left.Tag == previewTag || left.Repository != image.Repository {
			continue
		}
		name, sought := updater.ParseKustomizeImage(renderedName).Name, image.KustomizeName()
		fix := fmt.Sprintf("Set kustomize { image_name = %q }, "+
			"or to the name under which the kustomization renames it.", name)
		if name == sought {
			fix = "The kustomization gives it that name only afterwards. " +
				"Set kustomize { image_name } to the name in the manifests."
		}
		return findingAt("kustomize.image_name", "The updater would write an entry for %q, "+
			"and with that entry Argo CD still renders %s, so no update would arrive. %s", sought, renderedName, fix)
	}
	return placeholderStays(image, rendered)
}

// placeholderStays finds a bare name such as "api-image", which no entry replaces, where the image itself is missing.
// Without force_update, image-not-running reports that.
func placeholderStays(image *Image, rendered []string) *finding.Finding {
	index := slices.IndexFunc(rendered, func(name string) bool { return !strings.ContainsAny(name, "/:@") })
	if index < 0 || !image.Forced() || image.Running != nil {
		return nil
	}
	return findingAt("kustomize.image_name", "The updater would write an entry for %q, "+
		"and with that entry no container gets the image. One has the bare name %q. If that stands for this image, "+
		"set kustomize { image_name = %[2]q }.", image.KustomizeName(), rendered[index]).WithSeverity(finding.Warning)
}
