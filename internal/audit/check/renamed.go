package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A LeftTag is a version in an Application's override file that the file of its new name does not have.
type LeftTag struct {
	Image   updater.Tracked
	Version string
	// File and NewFile are paths from the repository's root.
	File, NewFile string
}

// WritesOverrideFile reports whether the updater commits to the file that is named after the Application.
func (f *Facts) WritesOverrideFile() bool { return f.hasSource() && writesOverrideFile(f.WriteBack) }

// Renamed returns the facts of another Application that the updater would commit for as it does for this one.
// It returns nil if the source of those commits is not known.
func (f *Facts) Renamed(app Application) *Facts {
	renamed := OfAnnotations(&app, f.Version, false)
	if f.Reference != nil {
		renamed = OfReference(*f.Reference, &app, f.Version)
	} else if !renamed.WriteBack.InGit() {
		// Argo CD reads the file under any write-back.
		app.Metadata.Annotations = f.App.Metadata.Annotations
		renamed = OfAnnotations(&app, f.Version, false)
	}
	if !renamed.hasSource() {
		return nil
	}
	return renamed
}

// TagsLeftBy returns the committed versions that a rename would leave behind. Git has been read for both names.
func (f *Facts) TagsLeftBy(renamed *Facts) []LeftTag {
	newFile := gitfiles.Join(renamed.source().Path, gitfiles.OverrideFile(renamed.Ref, f.argoCDNamespace()))
	_, copied, _ := readOverrides(renamed.Git.target, nil, newFile) // A file that cannot be read holds no tag.
	var left []LeftTag
	for _, image := range f.Images {
		if image.Committed != "" && image.Committed != writtenVersion(image.Tracked, f.Tool, copied.view) {
			left = append(left, LeftTag{Image: image.Tracked, Version: image.Committed, File: f.overrideFile(), NewFile: newFile})
		}
	}
	return left
}
