package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// editRules find files that the updater edits with no error, and not as anyone means it to.
var editRules = []Rule{
	{Code: finding.GitTargetInvalid, Needs: finding.Git, Image: overrideEntryRepeated},
	{Code: finding.GitTargetInvalid, Needs: finding.Git, Config: kustomizationImagesNull},
	{Code: finding.GitTargetInvalid, Needs: finding.Git, Image: valuesKeyRepeated},
	{Code: finding.GitTargetInvalid, Needs: finding.Git, Image: valuesListMissing},
	{Code: finding.WriteHasSideEffects, Needs: finding.Git, Config: valuesDocumentDropped},
}

func (f *Facts) readsTargetFiles() bool { return f.writesToGit() && !f.skipsTargetFiles() }

func overrideEntryRepeated(f *Facts, image *Image) *finding.Finding {
	if !writesOverrideFile(f.WriteBack) {
		return nil
	}
	_, source, _ := readOverrides(f.Git.target, nil, f.overrideFile()) // A file that cannot be read is reported as that.
	name, _ := tagEntry(image.Tracked, f.Tool)
	entries := slices.DeleteFunc(entriesOf(source.view, f.Tool), func(entry updater.Entry) bool { return entry.Name != name })
	if len(entries) < 2 {
		return nil
	}
	return findingAt("write_back", "The file %s has %d entries for %s. The updater rewrites the first, and the last is "+
		"the one that is deployed, so no update arrives. Keep only the last.", f.overrideFile(), len(entries), name)
}

func kustomizationImagesNull(f *Facts) *finding.Finding {
	kustomization, err := f.Git.target.Kustomization(f.targetPath())
	if !f.writesKustomization() || err != nil {
		return nil
	}
	if text, _ := f.Git.target.Read(kustomization.Path); !gitfiles.IsNull(text, "images") {
		return nil
	}
	return findingAt("write_back.path", `In %s nothing follows "images:". The updater then reports success, and writes no `+
		`tag. Delete that line, or make it "images: []".`, kustomization.Path)
}

// valuesText returns the text of the values file that the updater edits. It is "" if there is none.
func (f *Facts) valuesText() string {
	if !f.writesValuesFile() {
		return ""
	}
	text, _ := f.Git.target.Read(f.targetPath())
	return text
}

func valuesKeyRepeated(f *Facts, image *Image) *finding.Finding {
	name, _ := tagEntry(image.Tracked, updater.Helm)
	repeated := gitfiles.RepeatedKey(f.valuesText(), name)
	if repeated == "" {
		return nil
	}
	return findingAt("write_back.path", "The file %s has the key %s twice. The updater edits the first, and Helm reads "+
		"the last, so no update arrives. Merge the two.", f.targetPath(), repeated)
}

func valuesListMissing(f *Facts, image *Image) *finding.Finding {
	name, _ := tagEntry(image.Tracked, updater.Helm)
	list := gitfiles.MissingList(f.valuesText(), name)
	if !f.writesValuesFile() || list == "" {
		return nil
	}
	return findingAt("write_back.path", "The file %s has no list %s. For %s the updater would then add a key with the "+
		"index in its name, which Helm does not take for an element, so no update arrives. Helm replaces a list as a whole, "+
		"so copy all of %[2]s from the chart's values into that file.", f.targetPath(), list, name)
}

func valuesDocumentDropped(f *Facts) *finding.Finding {
	file, _ := f.Git.target.ValuesFile(f.targetPath()) // A file that cannot be read is reported as that.
	if !f.writesValuesFile() || len(file.Later) == 0 {
		return nil
	}
	return findingAt("write_back.path", "The file %s holds several YAML documents. The updater reads only the first, and "+
		"its commit can delete the others with their values. Merge them into one.", file.Path)
}
