package check

import (
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// The updater writes every image of an Application into one of its sources. These rules look for images that
// belong to another source.

// sourceChoiceMatters is false if there is no choice, or if commits go to a path from the repository's root.
func (f *Facts) sourceChoiceMatters() bool {
	fromRoot := !f.WriteBack.InSpec() && strings.HasPrefix(f.WriteBack.Declared().Path, "/")
	// A values file is named from the chosen source's path, which may well be the source that holds the values.
	return len(f.App.Sources()) > 1 && f.Tool != "" && !fromRoot && !f.writesValuesFile()
}

func sourceOfOtherType(f *Facts) *finding.Finding {
	if !f.sourceChoiceMatters() {
		return nil
	}
	types := f.App.sourceTypes()
	right := slices.Index(types, f.Tool)
	if right < 0 || types[f.Source] == f.Tool || types[f.Source] == "" {
		return nil
	}
	return f.dependsOnSourceType(findingAtField(f.App.sourceField(right), "The updater would write its %s settings "+
		"into %s, where they have no effect or break it. They belong in %s. Give that source a %[1]s {} block, "+
		"which is how the updater finds it.", f.Tool, f.describeSource(f.Source), f.describeSource(right)))
}

// unusedTarget returns the tool of an image's target if the updater takes the Application for another tool, or "".
func (f *Facts) unusedTarget(image *Image) updater.Tool {
	if f.Tool == "" || image.Target(f.Tool) != (updater.Target{}) {
		return ""
	}
	for _, tool := range updater.Tools {
		if image.Target(tool) != (updater.Target{}) {
			return tool
		}
	}
	return ""
}

// targetOfOtherSource finds an image whose settings fit a source that the updater leaves alone.
func targetOfOtherSource(f *Facts, image *Image) *finding.Finding {
	tool := f.unusedTarget(image)
	right := slices.Index(f.App.sourceTypes(), tool)
	if tool == "" || right < 0 || right == f.Source {
		return nil
	}
	// Once the updater has written the image's name over another's, the wrong source renders the image too.
	staysBehind := image.Running != nil && len(f.App.versions(*image.Running)) > 1 && f.App.Status.Health.Status == "Healthy"
	if f.rendersImage(f.Source, image) && !f.App.setsImage(right, image) && !staysBehind {
		return nil
	}
	problem := findingAt("", "The updater changes only one source of an Application, and here that is %s. "+
		"The %s settings of %s are for %s, so the image is not updated. "+
		"Its tag goes into the wrong source, where it may replace another image's. %s",
		f.describeSource(f.Source), tool, image.Name(), f.describeSource(right), f.sourceFix(right))
	if f.App.Sources()[right].Tool() == "" {
		problem.Needs = finding.Cluster
	}
	return f.dependsOnSourceType(problem)
}

// rendersImage reports whether the trial has seen an image in a source.
func (f *Facts) rendersImage(source int, image *Image) bool {
	return f.hasTrial() && slices.ContainsFunc(f.verdictOf(image).containers, func(c rendering.Container) bool {
		return c.Source == source && sameName(imageName(c.Image), image.Name())
	})
}

// sourceFix says how to get an image into the source that deploys it.
func (f *Facts) sourceFix(right int) string {
	// Another order would only move the problem to the other images, and a write-back target overrides the order.
	if len(f.Images) > 1 || f.WriteBack.Target != "" {
		return "Move that source and the image to an Application of their own."
	}
	tool := f.App.sourceTypes()[right]
	if tool == "" {
		return "List that source first, and give it the block of its tool, such as helm {}."
	}
	return fmt.Sprintf("List that source first, with a %s {} block.", tool)
}

// sourceOfOtherImage finds an image that only a source other than the chosen one sets, or is named after.
// Like sourceUncertain, it guesses what a trial knows.
func sourceOfOtherImage(f *Facts, image *Image) *finding.Finding {
	if !f.sourceChoiceMatters() || f.hasTrial() {
		return nil
	}
	right := f.likelySource(image)
	if right < 0 || right == f.Source || sourceOfOtherType(f) != nil {
		return nil
	}
	problem := findingAt("", "The updater writes every image into one source, and here that is %s. "+
		"But it is %s that seems to deploy %s, so the image would never be updated. %s",
		f.describeSource(f.Source), f.describeSource(right), image.Name(), f.sourceFix(right))
	if f.writeHadNoEffect(image) {
		return problem
	}
	return problem.WithSeverity(finding.Warning)
}

// valuesOfOtherChart finds an image of a chart that does not read the one values file to which the updater commits.
func valuesOfOtherChart(f *Facts, image *Image) *finding.Finding {
	if len(f.App.Sources()) < 2 || !f.writesValuesFile() || targetNotRead(f) != nil {
		return nil
	}
	right, file := f.likelySource(image), f.targetPath()
	if right < 0 || right == f.Source || f.App.sourceTypes()[right] != updater.Helm || f.mayReadValues(right, file) {
		return nil
	}
	problem := findingAt("", "The updater commits every image to one values file, and here that is %s. "+
		"But it is %s that seems to deploy %s, and it does not read that file, so the image would never be updated. "+
		"Add the file to that source's value_files, or move the source and the image to an Application of their own.",
		file, f.describeSource(right), image.Name())
	if f.writeHadNoEffect(image) {
		return problem
	}
	return problem.WithSeverity(finding.Warning)
}

// sourceUncertain warns if the images could as well be in a sibling of the chosen source, and nothing says which.
func sourceUncertain(f *Facts) *finding.Finding {
	if !f.sourceChoiceMatters() || f.hasTrial() {
		return nil
	}
	// A chart from another repository is usually a dependency, such as a database, and runs no tracked image.
	sibling, types := -1, f.App.sourceTypes()
	for i, source := range slices.Backward(f.App.Sources()) {
		if i != f.Source && types[i] == f.Tool && source.RepoURL == f.source().RepoURL {
			sibling = i
		}
	}
	var unplaced []string
	for i := range f.Images {
		image := &f.Images[i]
		if f.likelySource(image) < 0 && image.targetsKnown() && (len(f.Images) > 1 || f.writeHadNoEffect(image)) {
			unplaced = append(unplaced, image.Name())
		}
	}
	if sibling < 0 || len(unplaced) == 0 {
		return nil
	}
	return findingAtField(f.App.sourceField(sibling), "The updater writes every image into %s, and never changes %s. "+
		"Check which of them deploys %s. If it is the second, move that source and its images to an Application of "+
		"their own.", f.describeSource(f.Source), f.describeSource(sibling), finding.Enumerate(unplaced)).WithSeverity(finding.Warning)
}

// writeHadNoEffect reports whether Argo CD has finished deploying a tag that the updater wrote, and no Pod runs it.
func (f *Facts) writeHadNoEffect(image *Image) bool {
	tag := image.Written
	if f.SyncedToCommit() {
		tag = image.Committed
	}
	return tag != "" && image.Running != nil && !f.App.runs(image, tag) &&
		f.App.isSettled() && f.App.isSynced() && f.App.Status.Health.Status == "Healthy"
}

// likelySource returns the index of the source that seems to deploy an image, or -1 if nothing points to one.
// It tries the strongest evidence first.
func (f *Facts) likelySource(image *Image) int {
	sources, types := f.App.Sources(), f.App.sourceTypes()
	rendersImage := func(i int) bool { return f.rendersImage(i, image) }
	deployedWrittenTag := func(i int) bool {
		tag := image.writtenOrCommitted()
		return i == f.Source && tag != "" && f.App.runs(image, tag)
	}
	setsImage := func(i int) bool {
		// What the updater has written into its own source proves nothing.
		return (i != f.Source || image.Written == "") && f.App.setsImage(i, image)
	}
	isNamedAfterImage := func(i int) bool {
		return slices.ContainsFunc(sourceNames(sources[i]), image.goesBy)
	}
	for _, test := range []func(int) bool{rendersImage, deployedWrittenTag, setsImage, isNamedAfterImage} {
		if test(f.Source) {
			return f.Source
		}
		for i := range sources {
			if types[i] != updater.Directory && test(i) {
				return i
			}
		}
	}
	return -1
}

// setsImage reports whether a source's own settings name an image, or set the Helm parameter that takes its tag.
func (a *Application) setsImage(index int, image *Image) bool {
	source := a.rawSource(index)
	settings, _ := json.Marshal([]any{source["helm"], source["kustomize"]}) // They came from JSON.
	wholeName, err := regexp.Compile(`[^\w./-]` + regexp.QuoteMeta(image.Name()) + `[^\w./-]`)
	if err == nil && wholeName.Match(settings) {
		return true
	}
	parameter, _ := tagEntry(image.Tracked, updater.Helm)
	_, isSet := valuesOf(nil, source.Child("helm"))[parameter]
	return isSet && image.valuesKey() != ""
}

// valuesKey returns the top-level Helm value that holds the image. It is "" for the keys that most charts have.
func (i *Image) valuesKey() string {
	parameter, _ := tagEntry(i.Tracked, updater.Helm)
	key, _, _ := strings.Cut(parameter, ".")
	if key == "image" || key == "global" {
		return ""
	}
	return key
}

// goesBy reports whether a name is one of the image's short names, after which a source may be named.
func (i *Image) goesBy(name string) bool {
	return slices.Contains([]string{i.Alias, path.Base(i.Repository), i.valuesKey(), i.Kustomize.Name}, name)
}

func sourceNames(s application.Source) []string {
	names := append(strings.Split(s.Path, "/"), s.Name, s.Chart)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}
