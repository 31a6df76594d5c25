package resources

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A rendering is one of the two forms that the updater's settings are written in. The fields
// below are the same for both, and decode into the types of package updater by their JSON names.
type rendering func(annotation, field string) string

func asAnnotation(annotation, _ string) string {
	return " Becomes the annotation `" + annotation + "`."
}
func asResourceField(_, field string) string { return " Becomes `" + field + "`." }

// settings declares the settings that images inherit. scope is "<alias>." on an image.
func (becomes rendering) settings(scope string) tfschema.Fields {
	setting := func(annotation, field string) string { return becomes(scope+annotation, "commonUpdateSettings."+field) }
	return tfschema.Fields{
		tfschema.String("strategy", "How to pick a tag: `semver`, `newest-build`, `alphabetical` or `digest`; `latest` and `name` are old names "+
			"for `newest-build` and `alphabetical`. Default: inherited, "+
			"else `semver`."+setting(updater.KeyStrategy, "updateStrategy")).
			Same(sameSetting(func(s *updater.Settings) *string { return &s.Strategy })),
		tfschema.String("allow_tags", "A regular expression (RE2) that a tag must match, or `any`. "+
			"It can match any part of the tag, so anchor it with `^` and `$`. "+
			"The prefix `regexp:` is added for you. Default: inherited, else all tags."+setting(updater.KeyAllowTags, "allowTags")).
			Same(sameSetting(func(s *updater.Settings) *string { return &s.AllowTags })),
		tfschema.Strings("ignore_tags", "Globs, such as `*-rc*`, for whole tags that are never picked. A list replaces an inherited one."+
			setting(updater.KeyIgnoreTags, "ignoreTags")).KeepEmpty(),
		tfschema.OptionalBool("force_update", "Update the image even while no Pod runs it, as for a CronJob. Default: inherited, else `false`."+
			setting(updater.KeyForceUpdate, "forceUpdate")),
		tfschema.String("pull_secret", "The registry's login: the `reference` of an `argoimage_registry_credentials`, or `pullsecret:<namespace>/<name>`, "+
			"`secret:<namespace>/<name>#<key>`, `env:<VARIABLE>` or `ext:<path>`. Default: inherited, else the login in `registries.conf`."+
			setting(updater.KeyPullSecret, "pullSecret")),
	}
}

func sameSetting(field func(*updater.Settings) *string) func(a, b string) bool {
	written := func(text string) string {
		var s updater.Settings
		*field(&s) = text
		s = s.Written()
		return *field(&s)
	}
	return func(a, b string) bool { return written(a) == written(b) }
}

// platforms is apart from settings, because annotations have it only on an image.
func (becomes rendering) platforms() tfschema.Field {
	return tfschema.Strings("platforms", "Platforms, such as `linux/arm64`, that a tag must offer under `newest-build` and `digest`. "+
		"Default: the updater's own."+becomes("<alias>."+updater.KeyPlatforms, "commonUpdateSettings.platforms")).KeepEmpty()
}

// image declares the fields of an image block.
func (becomes rendering) image() tfschema.Fields {
	listed := becomes(updater.KeyImageList, "imageName")
	return becomes.settings("<alias>.").With(
		tfschema.String("alias", "A short name that ties the image to its settings. "+
			"On an Application, you can leave it out if the image has no settings of its own."+
			becomes(updater.KeyImageList, "alias")),
		tfschema.String("name", "The registry and repository, exactly as the Pods have them, with no tag."+listed).Required(),
		tfschema.String("constraint", "For `semver`: the range of versions, such as `~1.4` or `>=1.2 <2`. Default: any version."+listed).
			Same(func(a, b string) bool {
				return updater.Image{Constraint: a}.Written(updater.Settings{}).Constraint == updater.Image{Constraint: b}.Written(updater.Settings{}).Constraint
			}),
		tfschema.String("follow_tag", "For `digest`: the moving tag to follow, such as `latest`."+listed),
		tfschema.String("pin", "A tag to deploy now and hold the updater to, for a rollback or a promotion. Remove it to resume updates. "+
			"Under `argocd` write-back it may be `tag@sha256:…`, to roll a moving tag back. "+
			"While it is set, it is written in place of the image's strategy and filters."),
		becomes.platforms(),
		tfschema.Block("helm", "The Helm parameters that take the image.", becomes.target("helm", "parameter", " Default: `image.name`.", " Default: `image.tag`.")...),
		tfschema.Block("kustomize", "The Kustomize image to replace.",
			tfschema.String("image_name", "The image's name in the manifests, if it differs from `name`."+
				becomes("<alias>."+updater.KeyKustomizeName, "manifestTargets.kustomize.name"))),
	)
}

// target declares the fields of a helm or a plugin block.
func (becomes rendering) target(tool, noun, defaultName, defaultTag string) tfschema.Fields {
	field := func(name, doc string) tfschema.Field {
		return tfschema.String("image_"+name, "The "+noun+" for "+doc+becomes("<alias>."+tool+".image-"+name, "manifestTargets."+tool+"."+name))
	}
	return tfschema.Fields{
		field("name", "the registry and repository."+defaultName),
		field("tag", "the tag."+defaultTag),
		field("spec", "the whole reference, in place of the other two."),
	}
}

// writeBack declares the fields of a write_back block.
func (becomes rendering) writeBack() tfschema.Fields {
	method := becomes(updater.KeyMethod, "writeBackConfig.method")
	branch := becomes(updater.KeyBranch, "writeBackConfig.gitConfig.branch")
	target := becomes(updater.KeyTarget, "writeBackConfig.gitConfig.writeBackTarget")
	return tfschema.Fields{
		tfschema.String("method", "`argocd` writes new tags into the Application, and `git` commits them. Default: inherited, else `argocd`."+method),
		tfschema.String("credentials", "For `git`: the `reference` of an `argoimage_git_credentials`, `secret:<namespace>/<name>`, "+
			"or `repocreds` for Argo CD's own. Default: `repocreds`."+method),
		tfschema.String("repository", "The repository to commit to. Default: the source's."+becomes(updater.KeyRepository, "writeBackConfig.gitConfig.repository")),
		tfschema.String("branch", "The branch to start from. Default: the source's `target_revision`."+branch),
		tfschema.String("push_branch", "The branch to push to, which may be a Go template over `.SHA256` and `.Images`. Default: `branch`."+branch),
		tfschema.String("target", "The file to edit: `helmvalues` or `kustomization`. Default: `.argocd-source-<application>.yaml` in the source's path."+target),
		tfschema.String("path", "The values file, or the kustomization's directory. It is relative to the source's path, "+
			"or with a leading `/` to the repository's root. "+
			"Default: `values.yaml`, or the source's path."+target),
	}
}
