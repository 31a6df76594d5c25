package check

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// sourceRules ask whether the updater can put a tag where the Application's sources take it.
var sourceRules = []Rule{
	{Code: codes.SourceTypeUnsupported, Needs: Config, Wiring: sourceUnsupported},
	{Code: codes.WrongSource, Needs: Config, Wiring: sourceOfOtherType},
	{Code: codes.WrongSource, Needs: Cluster, Image: sourceOfOtherImage},
	{Code: codes.TargetTypeMismatch, Needs: Config, Wiring: drySourceWithoutBlock},
	{Code: codes.TargetTypeMismatch, Needs: Config, Image: targetMismatch},
	{Code: codes.HelmParameterCollision, Needs: Config, Image: defaultParameterShared},
	{Code: codes.KustomizeNameMismatch, Needs: Config, Image: renameLost},
}

// dependsOnSourceType marks a finding as resting on the cluster if only Argo CD's status tells the source's type.
func (f *Facts) dependsOnSourceType(finding *Finding) *Finding {
	if source := f.source(); source.Tool() == "" && source.Chart == "" && source.Directory == nil && !source.IsValuesOnly() {
		finding.Needs = Cluster
	}
	return finding
}

func sourceUnsupported(f *Facts) *Finding {
	field, types := f.App.sourceField(f.Source)+".path", f.App.sourceTypes()
	switch {
	case f.App.isHydrated() && f.Version.Before(1, 3, 0):
		return findingAtField("spec.sourceHydrator", "Updater %s does not know the source hydrator, and cannot update this Application. Upgrade it to 1.3 or later.", f.Version)
	case f.Tool == updater.Plugin && f.Version.Before(1, 3, 0):
		return f.dependsOnSourceType(findingAtField(field, "Updater %s skips an Application whose source is a plugin. Upgrade it to 1.3 and name the plugin's variables in an "+
			`argoimage_updater, or write back to git with target = "kustomization" or "helmvalues".`, f.Version))
	case f.Tool == updater.Plugin && f.Reference == nil && !f.Version.Known() && f.WriteBack.InSpec():
		return f.dependsOnSourceType(findingAtField(field, "No version of the updater sets a plugin's variables by annotations, so nothing is updated. "+
			"With 1.3 or later, name them in the plugin block of an argoimage_updater."))
	case f.Tool == "" && !f.App.isHydrated() && !slices.ContainsFunc(types, func(t updater.Tool) bool { return t != updater.Directory }):
		return f.dependsOnSourceType(findingAtField(field, "The source is a directory of plain manifests, which has no place for an image's tag, so the updater skips this Application. "+
			"Add a kustomization.yaml that lists the manifests, and remove any directory block."))
	}
	return nil
}

// sourceChoiceMatters is false where a commit goes to a file that is named from the repository's root.
func (f *Facts) sourceChoiceMatters() bool {
	return len(f.App.Sources()) > 1 && f.Tool != "" && (f.WriteBack.InSpec() || !strings.HasPrefix(f.WriteBack.Declared().Path, "/"))
}

func sourceOfOtherType(f *Facts) *Finding {
	if !f.sourceChoiceMatters() {
		return nil
	}
	types, sources := f.App.sourceTypes(), f.App.Sources()
	right := slices.Index(types, f.Tool)
	// A values file is named from the chosen source's path, which may well be the source that holds the values.
	if right < 0 || types[f.Source] == f.Tool || types[f.Source] == "" || f.writesValuesFile() {
		return nil
	}
	return f.dependsOnSourceType(findingAtField(f.App.sourceField(right), "The updater would write its %s settings into %s, where they do nothing or break it, and not into %s. "+
		"Give that one a %[1]s {} block, which is how the updater finds it.", f.Tool, describeSource(f.Source, sources[f.Source]), describeSource(right, sources[right])))
}

// sourceOfOtherImage fires if only a source that the updater leaves alone names the image.
func sourceOfOtherImage(f *Facts, image *Image) *Finding {
	if !f.sourceChoiceMatters() || f.writesValuesFile() || image.Written != "" && f.App.runs(image, image.Written) {
		return nil
	}
	whole, err := regexp.Compile(`[^\w./-]` + regexp.QuoteMeta(image.Name()) + `[^\w./-]`)
	names := func(i int) bool {
		raw := f.App.rawSource(i)
		data, _ := json.Marshal([]any{raw["helm"], raw["kustomize"]})
		return err == nil && whole.Match(data)
	}
	if image.Written == "" && names(f.Source) {
		return nil
	}
	sources := f.App.Sources()
	for i, source := range sources {
		if i != f.Source && names(i) {
			return findingAt("", "The updater puts every image into one source, here %s, but it is %s that sets %s. Put that source first, or give it an Application of its own.",
				describeSource(f.Source, sources[f.Source]), describeSource(i, source), image.Name()).withSeverity(Warning)
		}
	}
	return nil
}

func drySourceWithoutBlock(f *Facts) *Finding {
	if !f.App.isHydrated() || f.source().Tool() != "" || !f.Version.AtLeast(1, 3, 0) || f.writesValuesFile() {
		return nil
	}
	return findingAtField(f.App.sourceField(0), "The dry source has no helm, kustomize or plugin block, so the updater has nowhere to put a tag, and writes none. "+
		"Add the block of its tool, with at least one setting.")
}

func targetMismatch(f *Facts, image *Image) *Finding {
	if f.Tool == "" || image.Target(f.Tool) != (updater.Target{}) || f.App.sourceTypes()[f.Source] != f.Tool {
		return nil
	}
	if f.Tool == updater.Plugin {
		if !f.Version.AtLeast(1, 3, 0) {
			return nil
		}
		return f.dependsOnSourceType(findingAt("plugin", "The source is a plugin, whose variables have no default names, so the updater counts %s as updated and sets nothing. "+
			"Name them in the plugin block of an argoimage_updater.", image.Name()))
	}
	for _, other := range updater.Tools {
		switch {
		case image.Target(other) == (updater.Target{}):
		case f.Tool == updater.Helm:
			return f.dependsOnSourceType(findingAt(string(other), "The updater takes this Application for Helm, so it does not write these %s settings, and sets image.name and image.tag instead. "+
				"Replace them with helm { image_name, image_tag }.", other))
		default:
			return f.dependsOnSourceType(findingAt(string(other), "The updater takes this Application for Kustomize, so it ignores these %s settings, and replaces the image that the manifests call %q. "+
				"Remove them. If the manifests use another name, set kustomize { image_name }.", other, image.Name()).withSeverity(Warning))
		}
	}
	return nil
}

func defaultParameterShared(f *Facts, image *Image) *Finding {
	if f.Tool != updater.Helm {
		return nil
	}
	for i := range f.Images {
		earlier := &f.Images[i]
		if earlier == image {
			break
		}
		if name, ok := image.SharedParameter(earlier.Tracked); ok && (image.Helm == updater.Target{} || earlier.Helm == updater.Target{}) {
			return f.dependsOnSourceType(findingAt("helm", "The images %q and %q both set the Helm parameter %q, which is the default, so one overwrites the other. "+
				"Give each its own helm { image_name, image_tag }.", earlier.label(), image.label(), name))
		}
	}
	return nil
}

func renameLost(f *Facts, image *Image) *Finding {
	if f.Tool != updater.Kustomize || image.Kustomize.Name != "" {
		return nil
	}
	for _, entry := range entriesOf(f.source(), updater.Kustomize) {
		named := slices.ContainsFunc(f.Images, func(other Image) bool { return cmp.Or(other.Kustomize.Name, other.Name()) == entry.Name })
		if image.Overwrites(updater.Kustomize, entry) && !named && updater.ParseKustomizeImage(entry.Value).Name != entry.Name {
			return findingAt("kustomize", "The updater would replace the entry %q with one for %q alone, so the manifests' %q would no longer be renamed. "+
				"Set kustomize { image_name = %[3]q }.", entry.KustomizeImage(), image.Name(), entry.Name)
		}
	}
	return nil
}
