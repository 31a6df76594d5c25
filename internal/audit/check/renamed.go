package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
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

// TagsLeftBy returns the committed versions that a rename would leave behind. Git has been read.
func (f *Facts) TagsLeftBy(renamed object.Ref) []LeftTag {
	newFile := gitfiles.Join(f.source().Path, gitfiles.OverrideFile(renamed, f.argoCDNamespace()))
	_, copied, _ := readOverrides(f.Git.target, nil, newFile) // A file that cannot be read holds no tag.
	var left []LeftTag
	for _, image := range f.Images {
		if image.Committed != "" && image.Committed != writtenVersion(image.Tracked, f.Tool, copied.view) {
			left = append(left, LeftTag{Image: image.Tracked, Version: image.Committed, File: f.overrideFile(), NewFile: newFile})
		}
	}
	return left
}
