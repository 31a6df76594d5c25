package check

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// rollbackAdvice says how to take an image from a failing tag back to the previous one, which is "" if it is not known.
// A filter alone does not do that: while the old Pods run, the updater takes their tag for deployed, and writes nothing.
func (f *Facts) rollbackAdvice(image *Image, failing, previous string) string {
	if pin := image.Pinned(); pin != "" && !sameTag(failing, pin) {
		return fmt.Sprintf("The pin to %s is not deployed yet, and an apply of the resource that has it deploys it. "+
			"To do that by hand, %s", pin, f.writeByHand(image, pin))
	}
	tag, goal := cmp.Or(previous, "<tag>"), cmp.Or(previous, "a tag that works")
	if !f.InYAML.Settings {
		return fmt.Sprintf("To roll back to %s, add %s, and apply:\n\n%s", goal, f.pinAndPlace(), f.pinLines(image, tag))
	}
	failingTag, _, _ := strings.Cut(failing, "@")
	ignored, _ := json.Marshal(append(slices.Clone(image.IgnoreTags), failingTag)) // They are strings.
	return fmt.Sprintf("To roll back to %s, set this where the settings are kept:\n\n  ignore_tags = %s\n\nThen %s",
		goal, ignored, f.writeByHand(image, tag))
}

// generatingSet returns the name of the ApplicationSet that the Application and its wiring come from, or "".
func (f *Facts) generatingSet() string {
	if f.usesReference() {
		return ""
	}
	return f.App.setName()
}

// pinAndPlace says what to add where. An image block is there already, and has to keep its other settings.
func (f *Facts) pinAndPlace() string {
	switch {
	case f.generatingSet() != "":
		return fmt.Sprintf("this block to the argoimage_application_set %q", f.generatingSet())
	case f.usesReference() && strings.ContainsAny(f.Reference.spec().NamePattern, "*?["):
		return fmt.Sprintf("the pin to this image in the argoimage_updater %q, in a copy of the application_ref %q that has name_pattern = %q",
			f.Reference.Updater.Metadata.Name, f.Reference.spec().NamePattern, f.Ref.Name)
	case f.usesReference():
		return fmt.Sprintf("the pin to this image in the argoimage_updater %q", f.Reference.Updater.Metadata.Name)
	}
	return "the pin to this image in the Application's image_updater block"
}

// pinAlias returns the image's alias, or one to give it, since a pin needs one.
func (i *Image) pinAlias() string { return cmp.Or(i.Alias, path.Base(i.Repository)) }

func (f *Facts) pinLines(image *Image, tag string) string {
	if f.generatingSet() == "" {
		return fmt.Sprintf("  image {\n    alias = %q\n    name  = %q\n    pin   = %q\n  }", image.pinAlias(), image.BareName(), tag)
	}
	lines := fmt.Sprintf("  pin {\n    application = %q\n    alias       = %q\n    tag         = %q\n  }",
		f.Ref.Name, image.pinAlias(), tag)
	if image.Alias == "" {
		lines += fmt.Sprintf("\n\nAlso give the template's image alias = %q.", image.pinAlias())
	}
	return lines
}

// writeByHand describes the write that deploys a tag, as the end of a sentence.
func (f *Facts) writeByHand(image *Image, tag string) string {
	if f.WriteBack.InGit() {
		return "commit this:\n\n" + Pin{Image: image, Tag: tag, facts: f}.DescribeEdit()
	}
	entries := image.Writes(f.Tool, tag)
	if len(entries) == 0 {
		return fmt.Sprintf("set the image to %s:%s in the Application's source.", image.Name(), tag)
	}
	entry := entries[len(entries)-1]
	if f.Tool == updater.Kustomize {
		return fmt.Sprintf("put %q into kustomize.images of the Application's source.", entry.KustomizeImage())
	}
	return fmt.Sprintf("set %s to %q in %s.%s of the Application's source.",
		entry.Name, entry.Value, f.Tool, gitfiles.OverrideLists[f.Tool])
}
