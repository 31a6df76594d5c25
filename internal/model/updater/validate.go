package updater

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// maxAlias leaves room for the longest key, <alias>.kustomize.image-name, in an annotation's 63 characters.
const maxAlias = 42

var aliasPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// Validate lists the settings of w that no version of the updater could use if they were written as annotations.
func (w Config) Validate() []*finding.Finding {
	var fs faults
	if len(w.Images) > MaxImages {
		fs.addf("image", finding.ImageListTooLong, "There are %d images, and the limit is %d. Split the Application.",
			len(w.Images), MaxImages)
		return fs.list
	}
	fs.list = slices.Concat(w.Settings.Validate(), ValidateImages(w.Images, w.Settings),
		Deref(w.WriteBack).Validate(WriteBack{}))
	w.checkCommas(&fs)
	for n, image := range w.Images {
		fs.image = n + 1
		image.trimmed().checkAsAnnotations(&fs)
	}
	for _, fault := range fs.list {
		if fault.At.Image > 0 {
			fault.Image = w.Images[fault.At.Image-1].Label()
		}
	}
	return fs.list
}

// Label names the image in a message: by its alias, or else by its name.
func (i Image) Label() string {
	return cmp.Or(strings.TrimSpace(i.Alias), redact.URL(strings.TrimSpace(i.Name)))
}

// Validate lists the faults of the settings of one level.
func (s Settings) Validate() []*finding.Finding {
	var fs faults
	s.Written().check(&fs)
	return fs.list
}

// check takes settings in the updater's spelling.
func (s Settings) check(fs *faults) {
	check(fs, "strategy", s.Strategy, ParseStrategy)
	check(fs, "allow_tags", s.AllowTags, ParseAllowTags)
	check(fs, "pull_secret", s.PullSecret, ParseCredential)
	fs.checkEach("ignore_tags", s.IgnoreTags, CheckIgnoreGlob)
	fs.checkEach("platforms", s.Platforms, CheckPlatform)
}

// Validate lists the faults of w, given the write-back of the level above it.
func (w WriteBack) Validate(parent WriteBack) []*finding.Finding {
	var fs faults
	w = w.trimmed()
	written := w.Written().WithDefaults(parent.Written())
	switch {
	case strings.Contains(w.Method, ":"):
		fs.addf("write_back.method", finding.MethodInvalid, `The method is just "argocd" or "git". `+
			`What follows "git:" belongs in credentials.`)
	case w.Credentials != "" && w.Method != MethodGit && !unknown.In(w.Method, w.Credentials):
		fs.addf("write_back.credentials", finding.GitSettingsIgnored, `Credentials are used only to commit. `+
			`Set method = "git" beside them, or remove them.`)
	case strings.Contains(w.Branch, ":"):
		fs.addf("write_back.branch", finding.GitBranchInvalid, "A branch has no colon. "+
			"Put the branch to start from here, and the one to push to in push_branch.")
	case strings.Contains(w.Target, ":"):
		fs.addf("write_back.target", finding.GitTargetInvalid, `The target is just "helmvalues" or "kustomization". `+
			`What follows the colon belongs in path.`)
	case w.Method != MethodGit && unknown.In(w.Credentials):
	case written.InSpec():
		// A level opts out of git by setting the method alone, so inherited git settings are not a fault.
		if w.Path != "" && w.Target == "" {
			w.checkTarget(&fs)
		}
		w.checkIgnoredGitSettings(&fs)
	default:
		return written.Faults()
	}
	return fs.list
}

// ValidateImages lists the faults of images that inherit the given settings, in annotations or in an ImageUpdater.
func ValidateImages(images []Image, inherited Settings) []*finding.Finding {
	var fs faults
	tracked := make([]Tracked, len(images))
	for n, image := range images {
		fs.image = n + 1
		image = image.trimmed()
		image.check(&fs)
		image.checkFields(&fs, image.WithDefaults(inherited.Written()))
		tracked[n] = image.Track(inherited)
		if err := checkName(image.Name); err != nil {
			fs.add("name", err)
		} else if !unknown.In(image.Identifier(), image.Pin) {
			tracked[n].checkIdentifier(&fs)
		}
	}
	checkConflicts(&fs, tracked)
	return fs.list
}

func checkName(name string) error {
	if unknown.In(name) {
		return nil
	}
	bare, tag, _ := SplitImage(name)
	_, err := reference.ParseNormalizedNamed(name)
	switch {
	case name == "":
		return finding.New(finding.ImageNameEmpty, "The image has no name. Write its registry and repository, such as "+
			`"ghcr.io/acme/api".`)
	case strings.Contains(name, "://"):
		_, rest, _ := strings.Cut(name, "://")
		return finding.New(finding.ImageMalformed, "An image's name has no URL scheme, so the updater would never find it "+
			"running. Write %q.", rest)
	case len(strings.Fields(name)) == 1 && (tag != "" || strings.Contains(name, "@")):
		return finding.New(finding.ImageMalformed, "An image's name has no tag or digest, so write %q. A range of versions "+
			`belongs in constraint, a tag that moves in follow_tag with strategy = "digest", and a tag to hold the `+
			"image at in pin.", bare)
	case err != nil:
		return finding.New(finding.ImageMalformed, "%q is not the name of an image (%s), so the updater would never find it "+
			"running. Write one registry and repository, in lower case, as the Pods spell it.", name, err)
	}
	return nil
}

// checkFields checks what only the declared form can get wrong.
func (i Image) checkFields(fs *faults, effective Settings) {
	if unknown.IsSet(i.Alias) && !aliasPattern.MatchString(i.Alias) {
		fs.addf("alias", finding.AliasInvalid, `%q cannot be an alias. Use letters, digits, ".", "_" and "-", starting `+
			"with a letter or digit.", i.Alias)
	}
	if err := CheckPin(i.Pin); err != nil && unknown.IsSet(i.Pin) {
		fs.addf("pin", finding.PinInvalid, "This cannot be pinned: %s.", err)
	}
	if len(slices.DeleteFunc([]*Target{i.Helm, i.Kustomize, i.Plugin}, (*Target).mayBeEmpty)) > 1 {
		fs.addf("", finding.TargetBothKinds, "This image has settings for two types of source. Since 1.1 the updater "+
			"then skips the whole Application. Keep only the block that fits the source.")
	}
	strategy, err := ParseStrategy(effective.Strategy)
	switch {
	case err != nil:
	case strategy == Digest && unknown.IsSet(i.Constraint):
		fs.addf("constraint", finding.DigestNeedsTag, "The digest strategy follows one tag, and takes no range. "+
			"Write follow_tag in place of constraint.")
	case strategy != Digest && unknown.IsSet(i.FollowTag):
		fs.addf("follow_tag", finding.ConstraintIgnored, `Only the digest strategy follows a tag, and this image's is %s. `+
			`Set strategy = "digest", or remove follow_tag.`, strategy)
	default:
		checkConstraint(fs, strategy, i.FollowTag+i.Constraint)
	}
}

func (s Settings) checkCommas(fs *faults) {
	for _, glob := range s.IgnoreTags {
		if strings.Contains(glob, ",") {
			fs.addf("ignore_tags", finding.IgnoreTagsNotGlob, "No tag has a comma, and an annotation would split %q "+
				"there. Write each glob as an element of its own.", glob)
		}
	}
}

// checkAsAnnotations checks what annotations cannot hold, though an ImageUpdater can.
func (i Image) checkAsAnnotations(fs *faults) {
	i.checkCommas(fs)
	switch {
	case len(i.Alias) > maxAlias && !unknown.In(i.Alias):
		fs.addf("alias", finding.AliasInvalid, "The alias has %d characters, and an annotation's key leaves room for "+
			"%d. Shorten it.", len(i.Alias), maxAlias)
	case i.Alias != "":
	case i.hasOwnSettings():
		fs.addf("alias", finding.AliasUnknown, "The updater finds an image's own settings by its alias, and this image "+
			"has none. Set alias.")
	case strings.Contains(i.Constraint, "="):
		fs.addf("alias", finding.ConstraintNeedsAlias, `The updater takes everything before the first "=" for the `+
			"alias, so it would split the constraint %q. Set alias.", i.Constraint)
	}
}

// mayBeEmpty reports whether the target may turn out to name nothing.
func (t *Target) mayBeEmpty() bool {
	v := Deref(t)
	return !slices.ContainsFunc([]string{v.Name, v.Tag, v.Spec}, unknown.IsSet)
}

// hasOwnSettings does not count an unknown value, which may turn out null.
func (i Image) hasOwnSettings() bool {
	values := slices.Concat([]string{i.Strategy, i.AllowTags, i.PullSecret, i.Pin}, i.IgnoreTags, i.Platforms)
	clearsIgnoreTags := i.IgnoreTags != nil && len(i.IgnoreTags) == 0
	return i.ForceUpdate != nil || clearsIgnoreTags || slices.ContainsFunc(values, unknown.IsSet) ||
		!i.Helm.mayBeEmpty() || !i.Kustomize.mayBeEmpty()
}
