package updater

import (
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The updater has no pause, and a filter that allows no tag does not make one: up to 1.1 it then writes the tag of some
// Pod whenever it updates another image. So a paused image is taken out of the list that the updater reads. The whole
// list is kept where no updater looks, so that nothing is lost and an import finds it.
//
// A list that would be left empty gets a placeholder that no Pod runs. Without one, the updater would pass the
// Application on to a less specific reference.
const (
	// KeyPausedList is the annotation that holds the whole image list while any image is paused.
	KeyPausedList = "paused-image-list"
	// PausedPrefix starts the pattern of a reference that is set aside. No Application's name has a slash.
	PausedPrefix = "paused/"
	// PausedField marks a paused spec or image in the form that RevealPaused gives. It is never written to the cluster.
	PausedField = "paused"

	placeholderAlias = "nothing-while-paused"
	placeholderImage = "paused.invalid/nothing"
	placeholderEntry = placeholderAlias + "=" + placeholderImage
	// placeholderForceKey keeps an inherited force-update from making the updater look for the placeholder.
	placeholderForceKey = placeholderAlias + "." + KeyForceUpdate
)

// A listEntry is one image of an image list.
type listEntry struct {
	text   string
	paused bool
}

// setImageList is the inverse of imageList.
func (a Annotations) setImageList(entries []listEntry) {
	var all, active []string
	for _, entry := range entries {
		all = append(all, entry.text)
		if !entry.paused {
			active = append(active, entry.text)
		}
	}
	if len(active) < len(all) {
		a[KeyPausedList] = strings.Join(all, ",")
	}
	if len(active) == 0 {
		active, a[placeholderForceKey] = []string{placeholderEntry}, "false"
	}
	a[KeyImageList] = strings.Join(active, ",")
}

// imageList returns the images that the updater reads, together with the paused ones.
func (a Annotations) imageList() []listEntry {
	var entries []listEntry
	for _, text := range splitList(a[KeyPausedList]) {
		entries = append(entries, listEntry{text: text, paused: true})
	}
	for _, text := range splitList(a[KeyImageList]) {
		alias, _, _ := strings.Cut(text, "=")
		i := slices.IndexFunc(entries, func(entry listEntry) bool {
			return entry.paused && (entry.text == text || strings.HasPrefix(entry.text, alias+"="))
		})
		switch {
		case i >= 0:
			entries[i] = listEntry{text: text}
		case text != placeholderEntry:
			entries = append(entries, listEntry{text: text})
		}
	}
	return entries
}

// The keys of an ImageUpdater's spec that a pause rearranges.
const (
	refsKey    = "applicationRefs"
	patternKey = "namePattern"
	imagesKey  = "images"
	aliasKey   = "alias"
)

// HidePaused rewrites an ImageUpdater's spec so that the updater does not see what PausedField marks.
func HidePaused(spec object.Object) {
	allPaused := takePausedMark(spec)
	var active, setAside []object.Object
	for _, ref := range spec.Children(refsKey) {
		whole := maps.Clone(ref)
		whole.SetString(patternKey, PausedPrefix+ref.GetString(patternKey))
		images := slices.DeleteFunc(ref.Children(imagesKey), takePausedMark)
		if allPaused || len(images) < len(ref.Children(imagesKey)) {
			setAside = append(setAside, whole.Clone())
			if len(images) == 0 {
				images = []object.Object{placeholderConfig()}
			}
			ref.SetChildren(imagesKey, images)
		}
		if !allPaused {
			active = append(active, ref)
		}
	}
	if len(setAside) > 0 {
		spec.SetChildren(refsKey, append(active, setAside...))
	}
}

func takePausedMark(o object.Object) bool {
	paused := o[PausedField] == true
	delete(o, PausedField)
	return paused
}

func placeholderConfig() object.Object {
	config, _ := object.From(ImageConfig{ // It holds only texts and a switch.
		Alias: placeholderAlias, ImageName: placeholderImage, Settings: &CommonSettings{ForceUpdate: new(false)},
	})
	return config
}

// RevealPaused is the inverse of HidePaused.
func RevealPaused(spec object.Object) {
	refs := spec.Children(refsKey)
	isActive := func(ref object.Object) bool { return !strings.HasPrefix(ref.GetString(patternKey), PausedPrefix) }
	allPaused := !slices.ContainsFunc(refs, isActive)
	var revealed []object.Object
	for _, ref := range refs {
		pattern, setAside := strings.CutPrefix(ref.GetString(patternKey), PausedPrefix)
		active := indexByKey(refs, patternKey, pattern)
		switch {
		case allPaused:
			spec[PausedField] = true
			ref.SetString(patternKey, pattern)
		case setAside && active >= 0:
			restoreImages(refs[active], ref.Children(imagesKey))
			continue
		}
		revealed = append(revealed, ref)
	}
	if len(revealed) < len(refs) {
		spec.SetChildren(refsKey, revealed)
	}
}

// restoreImages gives a reference the whole list of its images, and marks those that it lacked.
func restoreImages(ref object.Object, all []object.Object) {
	for _, image := range all {
		image[PausedField] = true
	}
	for _, image := range ref.Children(imagesKey) {
		alias := image.GetString(aliasKey)
		if i := indexByKey(all, aliasKey, alias); i >= 0 {
			all[i] = image
		} else if alias != placeholderAlias {
			all = append(all, image)
		}
	}
	ref.SetChildren(imagesKey, all)
}

func indexByKey(objects []object.Object, key, value string) int {
	return slices.IndexFunc(objects, func(o object.Object) bool { return o.GetString(key) == value })
}

// UnmarshalJSON reads a spec together with its paused references and images.
func (s *Spec) UnmarshalJSON(data []byte) error {
	type plain Spec
	spec, err := object.Parse(data)
	if err != nil {
		return err
	}
	RevealPaused(spec)
	revealed, err := object.As[plain](spec)
	*s = Spec(revealed)
	return err
}
