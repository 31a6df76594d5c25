package resources

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// A wiringForm is one of the two forms that the updater's settings are written in. Both have the same fields, which
// decode into the types of package updater. Only their docs differ.
type wiringForm int

const (
	inAnnotations wiringForm = iota
	inImageUpdater
)

// writtenAs names what a setting is written as in this form.
func (form wiringForm) writtenAs(annotation, field string) string {
	if form == inAnnotations {
		return "the annotation `" + annotation + "`"
	}
	return "`" + field + "`"
}

// becomes returns the last sentence of a setting's doc.
func (form wiringForm) becomes(annotation, field string) string {
	return " Becomes " + form.writtenAs(annotation, field) + "."
}

// becomesPartOf is becomes for a setting that shares its annotation or field with others.
func (form wiringForm) becomesPartOf(annotation, field string) string {
	return " Becomes part of " + form.writtenAs(annotation, field) + "."
}

const defaultFromOutside = "Default: the value in an enclosing block, else "

// settings declares the settings that images inherit. scope is "<alias>." on an image.
func (form wiringForm) settings(scope string) tfschema.Fields {
	becomes := func(annotation, field string) string {
		return form.becomes(scope+annotation, "commonUpdateSettings."+field)
	}
	return tfschema.Fields{
		tfschema.String("strategy", "How to pick a tag: `semver`, `newest-build`, `alphabetical` or `digest`. "+
			"`latest` and `name` are old names for `newest-build` and `alphabetical`. "+
			defaultFromOutside+"`semver`."+becomes(updater.KeyStrategy, "updateStrategy")).
			Same(sameAfter(writtenStrategy)),
		tfschema.String("allow_tags", "A regular expression (RE2) that a tag must match, or `any`. "+
			"It can match any part of the tag, so anchor it with `^` and `$`. The prefix `regexp:` is added for you. "+
			defaultFromOutside+"all tags."+becomes(updater.KeyAllowTags, "allowTags")).
			Same(sameAfter(writtenAllowTags)),
		tfschema.Strings("ignore_tags", "Globs, such as `*-rc*`, for tags that are never picked. "+
			"A glob must match the whole tag. The list replaces that of an enclosing block."+
			becomes(updater.KeyIgnoreTags, "ignoreTags")).KeepEmpty(),
		tfschema.OptionalBool("force_update", "Update the image even while no Pod runs it, as for a CronJob. "+
			defaultFromOutside+"`false`."+becomes(updater.KeyForceUpdate, "forceUpdate")),
		tfschema.String("pull_secret", "The registry's login: "+loginSourcesDoc+". "+
			defaultFromOutside+"the login in `registries.conf`."+becomes(updater.KeyPullSecret, "pullSecret")),
	}
}

const loginSourcesDoc = "the `reference` of an `argoimage_registry_credentials`, `pullsecret:<namespace>/<name>`, " +
	"`secret:<namespace>/<name>#<key>`, `env:<VARIABLE>` or `ext:<path of a script in the updater's Pod>`"

func writtenStrategy(text string) string { return updater.Settings{Strategy: text}.Written().Strategy }

func writtenAllowTags(text string) string {
	return updater.Settings{AllowTags: text}.Written().AllowTags
}

func writtenConstraint(text string) string {
	return updater.Image{Constraint: text}.Written(updater.Settings{}).Constraint
}

// platforms is not among the settings, because annotations have it only on an image.
func (form wiringForm) platforms() tfschema.Field {
	return tfschema.Strings("platforms",
		"The platforms, such as `linux/arm64`, that count under the strategies `newest-build` and `digest`. "+
			"A tag must offer one of them. Default: the platform that the updater runs on."+
			form.becomes("<alias>."+updater.KeyPlatforms, "commonUpdateSettings.platforms")).KeepEmpty()
}

// pausedField declares the switch that stops the updates of what is named.
func pausedField(what string) tfschema.Field {
	// A default would be planned as a change in a state that is older than the field.
	return tfschema.OptionalBool("paused", "Stop the updates of "+what+". "+
		"The running tags stay, and a `pin` is still deployed. Default: `false`.").OmitZero()
}

// image declares the fields of an image block.
func (form wiringForm) image() tfschema.Fields {
	inName := form.becomesPartOf(updater.KeyImageList, "imageName")
	aliasDoc := map[wiringForm]string{
		inAnnotations:  "You can leave it out if the image has no settings of its own." + inName,
		inImageUpdater: "Default: the last part of `name`. Becomes `alias`.",
	}[form]
	return form.settings("<alias>.").With(
		tfschema.String("alias", "A short name that ties the image to its settings. "+aliasDoc),
		tfschema.String("name", "The registry and repository with no tag, such as `ghcr.io/acme/api`. "+
			"Spell it exactly as the Pods do."+inName).Required(),
		tfschema.String("constraint", "For the `semver` strategy: the range of versions, such as `~1.4` or `>=1.2 <2`. "+
			"Default: any version."+inName).Same(sameAfter(writtenConstraint)),
		tfschema.String("follow_tag", "For the `digest` strategy: the moving tag to follow, such as `latest`."+inName),
		tfschema.String("pin", "A tag to deploy and stay on, for a rollback or a promotion. "+
			"Remove it to resume updates. It may be `tag@sha256:…`, to roll a moving tag back. "+
			"While it is set, it is written in place of the image's strategy and filters."),
		pausedField("this image"),
		form.platforms(),
		tfschema.Block("helm", "The Helm parameters that the updater writes the image to.",
			form.target("helm", "parameter", " Default: `image.name`.", " Default: `image.tag`.")...),
		tfschema.Block("kustomize", "The Kustomize image that the updater replaces.",
			tfschema.String("image_name", "The image's name in the manifests, if it differs from `name`."+
				form.becomes("<alias>."+updater.KeyKustomizeName, "manifestTargets.kustomize.name"))),
	)
}

// target declares the fields of a helm or a plugin block.
func (form wiringForm) target(tool, noun, defaultName, defaultTag string) tfschema.Fields {
	field := func(part, doc string) tfschema.Field {
		becomes := form.becomes("<alias>."+tool+".image-"+part, "manifestTargets."+tool+"."+part)
		return tfschema.String("image_"+part, "The "+noun+" that takes "+doc+becomes)
	}
	return tfschema.Fields{
		field("name", "the registry and repository."+defaultName),
		field("tag", "the tag."+defaultTag),
		field("spec", "the image with its tag, in place of `image_name` and `image_tag`."),
	}
}

// writeBack declares the fields of a write_back block.
func (form wiringForm) writeBack() tfschema.Fields {
	method := form.becomesPartOf(updater.KeyMethod, "writeBackConfig.method")
	branch := form.becomesPartOf(updater.KeyBranch, "writeBackConfig.gitConfig.branch")
	target := form.becomesPartOf(updater.KeyTarget, "writeBackConfig.gitConfig.writeBackTarget")
	return tfschema.Fields{
		tfschema.String("method",
			"`argocd` writes new tags into the Application, and `git` commits them. Default: `argocd`."+method),
		tfschema.String("credentials",
			"The login for the `git` method: the `reference` of an `argoimage_git_credentials`, "+
				"`secret:<namespace>/<name>`, or `repocreds` for Argo CD's own login. Default: `repocreds`."+method),
		tfschema.String("repository", "The repository to commit to. Default: the source's `repo_url`."+
			form.becomes(updater.KeyRepository, "writeBackConfig.gitConfig.repository")),
		tfschema.String("branch", "The branch to start from. Default: the source's `target_revision`."+branch),
		tfschema.String("push_branch", "The branch to push to. "+
			"It may be a Go template that uses `.SHA256` and `.Images`. Default: `branch`."+branch),
		tfschema.String("target", "The kind of file to edit: `helmvalues` or `kustomization`. "+
			"By default the updater writes `.argocd-source-<application>.yaml` in the source's path."+target),
		tfschema.String("path", "The values file, or the kustomization's directory. "+
			"It is relative to the source's path, or to the repository's root if it starts with `/`. "+
			"Default: `values.yaml` for `helmvalues`, and the source's path for `kustomization`."+target),
	}
}
