package updater

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// An EffectiveConfig is what the updater does for one Application.
type EffectiveConfig struct {
	Images    []Tracked
	WriteBack RawWriteBack
	// Skipped says why the updater gives up on the whole Application, or is nil.
	Skipped *finding.Finding
}

// A Tracked is one image with every setting resolved, in the updater's own spelling.
type Tracked struct {
	// Reference holds the alias, and the constraint or followed tag as its Tag.
	Reference
	// Identifier is the string that Reference was parsed from, without the alias.
	Identifier string
	Settings
	Helm, Kustomize, Plugin Target
	// Verification is set if the chosen tag must be signed.
	Verification *Verification
	// Paused is set if the image is kept from the updater for now. Its entries still count as the updater's.
	Paused bool
	// Siblings holds the Kustomize entry names of the Application's other images that have the same repository path.
	Siblings []string
}

// WithSiblings returns the images of one Application with their Siblings.
func WithSiblings(images []Tracked) []Tracked {
	byPath := map[string][]int{}
	for i := range images {
		byPath[images[i].Repository] = append(byPath[images[i].Repository], i)
	}
	images = slices.Clone(images)
	for i := range images {
		images[i].Siblings = nil
		for _, other := range byPath[images[i].Repository] {
			if other != i {
				images[i].Siblings = append(images[i].Siblings, images[other].KustomizeName())
			}
		}
	}
	return images
}

// Forced reports whether the image is updated even when no Pod runs it.
func (t Tracked) Forced() bool { return Deref(t.ForceUpdate) }

// Running finds the image among those of an Application's status, as the updater does.
func (t Tracked) Running(images []string) (Reference, bool) {
	wanted := []Reference{t.Reference}
	if t.Kustomize.Name != "" {
		wanted = []Reference{ParseReference(t.Kustomize.Name), t.Reference}
	}
	for _, want := range wanted {
		for _, image := range images {
			if running := ParseReference(image); running.SameImage(want) {
				return running, true
			}
		}
	}
	return Reference{}, false
}

// Track resolves a declared image, pin included, as the updater will read it.
func (i Image) Track(inherited Settings) Tracked {
	return i.Written(inherited).track(inherited.Written())
}

func (i Image) track(inherited Settings) Tracked {
	return Tracked{
		Reference:  ParseReference(i.Alias + "=" + i.Identifier()),
		Identifier: i.Identifier(),
		Settings:   i.WithDefaults(inherited),
		Helm:       Deref(i.Helm),
		Kustomize:  Deref(i.Kustomize),
		Plugin:     Deref(i.Plugin),
	}
}

// Faults lists the settings that the updater skips or misreads, whatever else is true of the Application.
// Settings are resolved, so one that several images inherit is reported on each.
func (t EffectiveConfig) Faults() []*finding.Finding {
	fs := faults{list: t.WriteBack.Faults()}
	if t.Skipped != nil {
		fs.list = append(fs.list, t.Skipped)
	}
	for n, image := range t.Images {
		fs.image = n + 1
		image.check(&fs)
		name, tag, _ := SplitImage(image.Identifier)
		nameErr := checkName(name)
		switch {
		case strings.Contains(image.Identifier, "\n"):
			fs.addf("name", finding.ImageMalformed, "The updater separates images by commas, not by lines, so it reads "+
				"%q as one image, which it never finds running. Put a comma after each image.", image.Identifier)
		case nameErr == nil:
			image.checkIdentifier(&fs)
			strategy, _ := ParseStrategy(image.Strategy)
			// The pin block of a set leaves the constraint of its template in the image list, for when the pin goes.
			if image.Pinned() == "" && !image.IgnoresLatest() {
				checkConstraint(&fs, strategy, tag)
			}
		case name != "" || t.Skipped == nil:
			fs.add("name", nameErr)
		}
	}
	checkConflicts(&fs, t.Images)
	return fs.list
}

func checkConstraint(fs *faults, strategy Strategy, tag string) {
	switch {
	case unknown.In(tag):
	case strategy == Digest && tag == "":
		fs.addf("follow_tag", finding.DigestNeedsTag, "The digest strategy has no tag to follow, so every check of this "+
			`image fails. Set follow_tag, such as "latest".`)
	case strategy == Digest:
		if err := CheckTag(tag); err != nil {
			fs.addf("follow_tag", finding.DigestNeedsTag,
				"The digest strategy follows one tag by its exact name, but %s.", err)
		}
	case strategy == Semver:
		check(fs, "constraint", tag, ParseConstraint)
	case tag != "":
		fs.addf("constraint", finding.ConstraintIgnored, "The %s strategy ignores the constraint %q, and would deploy "+
			`tags outside it. Limit the tags with allow_tags, or use strategy = "semver".`, strategy, tag)
	}
}

// IgnoresLatest reports whether the image is written with the tag latest, and its strategy ignores that.
// People write that tag out of habit, and mean no constraint by it.
func (t Tracked) IgnoresLatest() bool {
	strategy, err := ParseStrategy(t.Strategy)
	return t.Tag == "latest" && err == nil && strategy != Semver && strategy != Digest
}

// BareName returns the image's name as the user wrote it, without a constraint or digest.
func (t Tracked) BareName() string {
	name, _, _ := SplitImage(t.Identifier)
	return name
}

// checkIdentifier finds the valid names that the two parsers of every updater version get wrong.
func (t Tracked) checkIdentifier(fs *faults) {
	plain := ParseReference(t.BareName())
	onDockerHub := plain.Registry == "" || plain.Registry == "docker.io"
	switch {
	case plain.Registry != "" && t.Registry == "":
		fs.addf("constraint", finding.RegistryHostMisparsed, "The host %q has no dot. When the constraint has an "+
			"operator, the updater does not take such a host for a registry. Write the constraint like a tag, such as "+
			`"1.x", or use a host name with a dot.`, plain.Registry)
	case onDockerHub && !t.SameImage(plain) && !t.Forced():
		fs.addf("name", finding.LibraryConstraintMismatch, "When the constraint has an operator, the updater reads this "+
			"name as %q, but the Pods' image as %q. It would never find the image running. Write name = %[2]q.",
			t.Name(), plain.Name())
	}
}

// Trimmed returns the tracking without the white space around its values, which some versions keep.
func (t EffectiveConfig) Trimmed() EffectiveConfig {
	t.WriteBack = t.WriteBack.Declared().Written()
	t.Images = slices.Clone(t.Images)
	for i := range t.Images {
		image := &t.Images[i]
		for _, value := range []*string{&image.Identifier, &image.Strategy, &image.AllowTags, &image.PullSecret} {
			*value = strings.TrimSpace(*value)
		}
		image.Reference = ParseReference(image.Alias + "=" + image.Identifier)
		image.Helm, image.Kustomize = Deref(image.Helm.trimmed()), Deref(image.Kustomize.trimmed())
	}
	t.Images = WithSiblings(t.Images)
	return t
}

func checkConflicts(fs *faults, images []Tracked) {
	for n, image := range images {
		fs.image = n + 1
		sameAlias := func(t Tracked) bool { return t.Alias == image.Alias }
		if unknown.IsSet(image.Alias) && slices.ContainsFunc(images[:n], sameAlias) {
			fs.addf("alias", finding.AliasDuplicate, "Two images have the alias %q, so they would share all their "+
				"settings. Give each its own.", image.Alias)
			continue
		}
		// Whether an image without a target goes to Helm at all depends on the source, so that is left to the checks.
		for _, earlier := range images[:n] {
			if image.Helm == (Target{}) || earlier.Helm == (Target{}) {
				continue
			}
			if name, ok := image.SharedParameter(earlier); ok {
				fs.addf("helm", finding.HelmParameterCollision, "The images %q and %q both set the Helm parameter %q, "+
					"so one overwrites the other. Give each image its own image_name and image_tag.",
					cmp.Or(earlier.Alias, earlier.Name()), cmp.Or(image.Alias, image.Name()), name)
				break
			}
		}
	}
}
