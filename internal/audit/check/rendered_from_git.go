package check

import (
	"cmp"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// sourceFileRules work out from the files in git what Argo CD's API would otherwise have to render.
var sourceFileRules = []Rule{
	{Code: finding.HelmParameterUnused, Needs: finding.Git, Image: chartFilesRule(parameterNotInTemplates)},
	{Code: finding.HelmParameterUnused, Needs: finding.Git, Image: chartFilesRule(registryDoubled)},
	{Code: finding.KustomizeNameMismatch, Needs: finding.Git, Image: trialNotBuilt},
	{Code: finding.OverrideFileLeftover, Needs: finding.Git, Config: overrideFileLeftover},
}

func (f *Facts) hasSourceFiles() bool { return f.files() != nil }

// chartFilesRule gives a rule the values of a chart in git, in place of those that Argo CD's API would report.
func chartFilesRule(rule func(chart) *finding.Finding) func(*Facts, *Image) *finding.Finding {
	return func(f *Facts, image *Image) *finding.Finding {
		// The value may be meant for another of several charts, which is a matter for wrong-source.
		if f.files().chart == nil || f.App.hasSeveral(updater.Helm) {
			return nil
		}
		withValues := *f
		withValues.Rendered = &Rendered{Tool: updater.Helm, Parameters: f.files().fileValues()}
		return chartRule(rule)(&withValues, image)
	}
}

func parameterNotInTemplates(c chart) *finding.Finding {
	if c.files().chart.MayRead(c.parameter) {
		return nil
	}
	return findingAt(c.attribute(), "The updater would set the Helm value %q, which no template of the chart reads, "+
		"so no update would arrive. %s", c.parameter, cmp.Or(c.suggestOtherTarget(), setHelmTarget))
}

// trialNotBuilt makes the updater's edit in a copy of the kustomizations, and looks at the images that come out.
func trialNotBuilt(f *Facts, image *Image) *finding.Finding {
	s := f.files()
	if f.Tool != updater.Kustomize {
		return nil
	}
	dir := s.merged.view.Path
	edit := gitfiles.Edit{Dir: dir, Entries: slices.Concat(f.keptEntries(), f.trialEntries()), Sorted: true}
	if f.writesKustomization() {
		edit = gitfiles.Edit{Dir: f.targetPath(), Entries: f.trialEntries()}
	}
	build := kustomizeSource(s.tree, s.merged.raw, edit)
	if !build.AllImages || !slices.Contains(build.Dirs, gitfiles.Join(edit.Dir, "")) {
		return nil
	}
	problem := imageStaysBehind(f, image, build.Images)
	if problem == nil {
		return nil
	}
	edit.Dir = dir
	if imageStaysBehind(f, image, s.tree.Kustomize(dir, edit).Images) != nil {
		return problem
	}
	problem = findingAt("write_back.path", "The updater would set %s in the kustomization in %q, "+
		"but a kustomization that includes it has the last word on that image, so nothing is deployed. "+
		"Write path = %q.", image.Name(), "/"+f.targetPath(), asTargetPath(dir))
	problem.Code = finding.GitTargetNotRead
	return problem
}
