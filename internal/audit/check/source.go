package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// sourceRules ask whether the updater can put a tag where the Application's sources take it.
var sourceRules = []Rule{
	{Code: finding.SourceTypeUnsupported, Needs: finding.Config, Config: sourceUnsupported},
	{Code: finding.WrongSource, Needs: finding.Config, Config: sourceOfOtherType},
	{Code: finding.WrongSource, Needs: finding.Config, Image: targetOfOtherSource},
	{Code: finding.WrongSource, Needs: finding.Cluster, Image: sourceOfOtherImage},
	{Code: finding.WrongSource, Needs: finding.Cluster, Image: valuesOfOtherChart},
	{Code: finding.WrongSource, Needs: finding.Cluster, Config: sourceUncertain},
	{Code: finding.TargetTypeMismatch, Needs: finding.Config, Config: drySourceWithoutBlock},
	{Code: finding.TargetTypeMismatch, Needs: finding.Config, Image: targetMismatch},
	{Code: finding.HelmParameterCollision, Needs: finding.Config, Image: defaultParameterShared},
	{Code: finding.KustomizeEntryCollision, Needs: finding.Config, Image: fileMergesUntrackedEntry},
	{Code: finding.KustomizeNameMismatch, Needs: finding.Config, Image: renameLost},
}

// dependsOnSourceType marks a finding as needing the cluster if only Argo CD's status gives the source's type.
func (f *Facts) dependsOnSourceType(problem *finding.Finding) *finding.Finding {
	source := f.source()
	if source.Tool() == "" && source.Chart == "" && source.Directory == nil && !source.IsValuesOnly() {
		problem.Needs = finding.Cluster
	}
	return problem
}

func sourceUnsupported(f *Facts) *finding.Finding {
	field := f.App.sourceField(f.Source) + ".path"
	mayTakeTag := func(tool updater.Tool) bool { return tool != updater.Directory }
	switch {
	case f.App.isHydrated() && f.Version.Before(1, 3, 0):
		return findingAtField("spec.sourceHydrator", "Updater %s does not know the source hydrator, "+
			"and cannot update this Application. Upgrade it to 1.3 or later.", f.Version)
	case f.Tool == updater.Plugin && f.Version.Before(1, 3, 0):
		return f.dependsOnSourceType(findingAtField(field, "Updater %s skips an Application whose source is a plugin. "+
			"Upgrade it to 1.3, and name the plugin's variables in an argoimage_updater. "+
			`If the plugin runs Kustomize, you can instead set method = "git" with target = "kustomization". `+
			`If it runs Helm, use the target "helmvalues".`, f.Version))
	case f.Tool == updater.Plugin && f.Reference == nil && !f.Version.Known() && f.WriteBack.InSpec():
		return f.dependsOnSourceType(findingAtField(field, "No "+
			"version of the updater sets a plugin's variables by annotations, so nothing is updated. "+
			"With 1.3 or later, name them in the plugin block of an argoimage_updater."))
	case f.Tool == "" && !f.App.isHydrated() && !slices.ContainsFunc(f.App.sourceTypes(), mayTakeTag):
		return f.dependsOnSourceType(findingAtField(field, "The source is a directory of plain manifests, "+
			"which has no place for an image's tag, so the updater skips this Application. "+
			"Add a kustomization.yaml that lists the manifests, and remove any directory block."))
	}
	return nil
}

func drySourceWithoutBlock(f *Facts) *finding.Finding {
	if !f.App.isHydrated() || f.source().Tool() != "" || !f.Version.AtLeast(1, 3, 0) || f.writesValuesFile() {
		return nil
	}
	return findingAtField(f.App.sourceField(0), "The dry source has no helm, kustomize or plugin block, so the "+
		"updater has nowhere to put a tag, and writes none. Add the block of its tool, with at least one setting.")
}
