package resources

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// annotationOf names the annotation behind each setting.
var annotationOf = map[string]string{
	"strategy": updater.KeyStrategy, "allow_tags": updater.KeyAllowTags, "ignore_tags": updater.KeyIgnoreTags,
	"force_update": updater.KeyForceUpdate, "pull_secret": updater.KeyPullSecret, "platforms": updater.KeyPlatforms,
	"helm.image_name": updater.KeyHelmName, "helm.image_tag": updater.KeyHelmTag, "helm.image_spec": updater.KeyHelmSpec,
	"kustomize.image_name": updater.KeyKustomizeName, "write_back.method": updater.KeyMethod, "write_back.credentials": updater.KeyMethod,
	"write_back.repository": updater.KeyRepository, "write_back.branch": updater.KeyBranch, "write_back.push_branch": updater.KeyBranch,
	"write_back.target": updater.KeyTarget, "write_back.path": updater.KeyTarget,
}

// applicationLocator points findings at the arguments of an Application.
func applicationLocator(app session.DeclaredApplication) locator {
	return func(f check.Finding) path.Path { return locateInApplication(app.Declaration, f) }
}

// locateInApplication finds the argument that a finding is about: a typed setting, on the level that sets it, or a raw annotation.
func locateInApplication(a application.Declaration, f check.Finding) path.Path {
	if field, inSpec := strings.CutPrefix(f.Field, "spec"); inSpec {
		if rest, single := strings.CutPrefix(field, ".source"); single && (rest == "" || rest[0] == '.') {
			field = "sources" + rest
		}
		return specFields.Locate(path.Empty(), field)
	} else if name, inMetadata := strings.CutPrefix(f.Field, "metadata."); inMetadata {
		return path.Root(name)
	}

	name, typed := annotationOf[f.At.Attribute], a.Annotations()
	key := name
	if _, own := typed[f.Image+"."+name]; own {
		key = f.Image + "." + name
	}
	for _, key := range []string{f.Annotation, updater.Prefix + key, updater.Prefix + updater.KeyImageList} {
		if _, raw := a.Metadata.Annotations[key]; raw {
			return path.Root("annotations").AtMapKey(key)
		}
	}
	if a.Wiring == nil {
		return path.Empty()
	}
	// The live list may have another order than the blocks.
	at := f.At
	if _, shared := typed[name]; shared && key == name {
		at.Image = 0
	} else if i := slices.IndexFunc(a.Wiring.Images, func(image updater.Image) bool { return f.Image != "" && strings.TrimSpace(image.Alias) == f.Image }); i >= 0 {
		at.Image = i + 1
	}
	return placePath(imageUpdaterPath, at)
}
