package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// overrideFile returns the path, from the repository's root, of the file that git write-back writes without a target.
func (f *Facts) overrideFile() string {
	name, home := f.Ref.Name, f.Ref.Namespace
	if i := f.Installation; i != nil && i.Scope != nil {
		home = i.Scope.ArgoCDNamespace
	} else if i != nil {
		home = i.Namespace
	}
	if home != f.Ref.Namespace && home != "default" && home != "" {
		name = f.Ref.Namespace + "_" + name
	}
	return pathFromRoot(f.source().Path, ".argocd-source-"+name+".yaml")
}

func writesOverrideFile(back updater.RawWriteBack) bool { return back.InGit() && back.Target == "" }

// ownEntries returns the entries of the chosen source that no image writes.
func (f *Facts) ownEntries(source application.Source) []updater.Entry {
	return slices.DeleteFunc(slices.Clone(entriesOf(source, f.Tool)), func(entry updater.Entry) bool {
		return slices.ContainsFunc(f.Images, func(image Image) bool {
			return image.Overwrites(f.Tool, entry) || !image.targetsKnown()
		})
	})
}

func entryNames(entries []updater.Entry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names
}

func fileMasksEntries(f *Facts) *Finding {
	if !writesOverrideFile(f.WriteBack) || !isGit(f.source()) {
		return nil
	}
	own := f.ownEntries(f.source())
	if f.Tool == updater.Helm && len(own) > 0 && f.Version.AtLeast(1, 3, 0) {
		return findingAt("write_back.target", "Updater %s commits only the image's parameters to %s, and that list replaces the Application's. From the first commit on, %s "+
			`would fall back to the chart's default, with no sign of it. Move them to values_object, or set target = "helmvalues".`,
			f.Version, f.overrideFile(), Enumerate(entryNames(own))).withSeverity(Error)
	}
	if f.App.Before == nil || f.Before == nil || !writesOverrideFile(*f.Before) || len(f.App.Before.Sources()) <= f.Source {
		return nil
	}
	earlier := f.ownEntries(f.App.Before.Sources()[f.Source])
	edited := slices.DeleteFunc(slices.Concat(own, earlier), func(e updater.Entry) bool { return slices.Contains(own, e) && slices.Contains(earlier, e) })
	if len(edited) == 0 {
		return nil
	}
	finding := findingAtField(f.App.sourceField(f.Source)+"."+string(f.Tool), "Once the updater has committed %s, the list in that file replaces the Application's, so this change to %s "+
		"does not take effect by itself. Make it in that file too, or give write_back a target.", f.overrideFile(), Enumerate(slices.Compact(slices.Sorted(slices.Values(entryNames(edited))))))
	finding.Needs = Git
	return finding
}

func fileCopiesSecret(f *Facts) *Finding {
	if !writesOverrideFile(f.WriteBack) || f.Tool != updater.Helm {
		return nil
	}
	secrets := slices.DeleteFunc(f.ownEntries(f.source()), func(e updater.Entry) bool {
		return !application.HoldsSecret(e.Name) || slices.Contains([]string{"", "true", "false"}, e.Value)
	})
	if len(secrets) == 0 {
		return nil
	}
	return findingAt("write_back.target", "Updater %s copies every Helm parameter into %s, so it would commit %s to git in plain text. "+
		`Keep secrets out of the parameters, or set target = "helmvalues".`, f.Version, f.overrideFile(), Enumerate(entryNames(secrets)))
}
