package resources

import (
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
)

// updaterLocator points findings at the arguments of an ImageUpdater.
func updaterLocator(u apply.DeclaredUpdater) locator {
	return func(f finding.Finding) path.Path { return locateInUpdater(u.Updater, f) }
}

// locateInUpdater finds the argument that a finding is about, on the innermost level that has the setting.
func locateInUpdater(u imageupdater.Updater, f finding.Finding) path.Path {
	switch {
	case f.Subject != "", f.Reference == 0 && f.At.Image > 0:
		return path.Empty()
	case f.Reference == 0, f.At.Attribute == "application_namespace":
		return placePath(path.Empty(), f.At)
	case f.Reference > len(u.Refs) || f.At.Image > len(u.Refs[f.Reference-1].Images):
		return path.Root("raw_spec")
	}
	ref := u.Refs[f.Reference-1]
	switch {
	case f.At.Image > 0 && hasSetting(ref.Images[f.At.Image-1], f.At.Attribute):
	case hasSetting(ref.Level, f.At.Attribute):
		f.At.Image = 0
	case hasSetting(u.Level, f.At.Attribute):
		f.At.Image, f.Reference = 0, 0
	}
	return placePath(refPath(f.Reference), f.At)
}

// hasSetting reports whether one level of a declaration has a value for an attribute such as "write_back.branch".
func hasSetting[T any](level T, attribute string) bool { return jsonOf(level).At(attribute) != nil }

// refPath returns the path of a reference by its position from 1, or for 0 that of the resource.
func refPath(position int) path.Path {
	if position == 0 {
		return path.Empty()
	}
	return path.Root("application_ref").AtListIndex(position - 1)
}
