package resources

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// annotationOf names the annotation behind each setting.
var annotationOf = map[string]string{
	"strategy":               updater.KeyStrategy,
	"allow_tags":             updater.KeyAllowTags,
	"ignore_tags":            updater.KeyIgnoreTags,
	"force_update":           updater.KeyForceUpdate,
	"pull_secret":            updater.KeyPullSecret,
	"platforms":              updater.KeyPlatforms,
	"helm.image_name":        updater.KeyHelmName,
	"helm.image_tag":         updater.KeyHelmTag,
	"helm.image_spec":        updater.KeyHelmSpec,
	"kustomize.image_name":   updater.KeyKustomizeName,
	"write_back.method":      updater.KeyMethod,
	"write_back.credentials": updater.KeyMethod,
	"write_back.repository":  updater.KeyRepository,
	"write_back.branch":      updater.KeyBranch,
	"write_back.push_branch": updater.KeyBranch,
	"write_back.target":      updater.KeyTarget,
	"write_back.path":        updater.KeyTarget,
}

// applicationLocator points findings at the arguments of an Application.
func applicationLocator(app apply.DeclaredApplication) locator {
	return func(f finding.Finding) path.Path { return locateInApplication(app.Declaration, f) }
}

// locateInSpec finds the argument behind a JSON path below the spec, which may start with "source" or "sources".
func locateInSpec(field string) path.Path { return specFields.Locate(path.Empty(), field) }

// locateInApplication finds the argument that a finding is about: a field of the spec or the metadata,
// a raw annotation, or a setting of image_updater on the level that sets it.
func locateInApplication(app application.Declaration, f finding.Finding) path.Path {
	if field, inSpec := strings.CutPrefix(f.Field, "spec"); inSpec {
		return locateInSpec(field)
	}
	if name, inMetadata := strings.CutPrefix(f.Field, "metadata."); inMetadata {
		return path.Root(name)
	}

	annotations, key := app.Annotations(), annotationOf[f.At.Attribute]
	_, setOnImage := annotations[f.Image+"."+key]
	_, setForAll := annotations[key]
	if setOnImage {
		key = f.Image + "." + key
	}
	for _, candidate := range []string{f.Annotation, updater.Prefix + key, updater.Prefix + updater.KeyImageList} {
		if _, raw := app.Metadata.Annotations[candidate]; raw {
			return path.Root("annotations").AtMapKey(candidate)
		}
	}
	if app.Config == nil {
		return path.Empty()
	}

	// The live list may have another order than the blocks, so the image is found by its alias.
	block := slices.IndexFunc(app.Config.Images, func(image updater.Image) bool {
		return f.Image != "" && strings.TrimSpace(image.Alias) == f.Image
	})
	if setForAll && !setOnImage {
		f.At.Image = 0
	} else if block >= 0 {
		f.At.Image = block + 1
	}
	return placePath(imageUpdaterPath, f.At)
}
