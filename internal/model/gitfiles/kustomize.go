package gitfiles

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// maxKustomizations ends a build whose kustomizations include each other.
const maxKustomizations = 500

// An Edit sets images in the kustomization of one directory. Each replaces the entry of its name, or is appended.
type Edit struct {
	Dir     string
	Entries []updater.Entry
	// Sorted is set for Argo CD's edit, which runs "kustomize edit set image" and so sorts the entries by name.
	Sorted bool
}

// A Build is what "kustomize build" would give, as far as the files tell without running it.
type Build struct {
	// Dirs are the directories of the kustomizations that it reads.
	Dirs []string
	// Images are those of its containers.
	Images []string
	// AllDirs is set if it certainly reads no other kustomization, and AllImages if Images are certain too.
	AllDirs, AllImages bool

	tree  Tree
	edits []Edit
}

// Kustomize follows the kustomization of a directory through the repository, with the edits made in order.
func (t Tree) Kustomize(dir string, edits ...Edit) Build {
	build := Build{AllDirs: true, AllImages: true, tree: t, edits: edits}
	build.Images = build.include(Join(dir, ""), nil)
	return build
}

// include adds the resources of a directory's kustomization to images, and then applies its own entries to them all.
func (b *Build) include(dir string, images []string) []string {
	kustomization, err := b.tree.Kustomization(dir)
	if err != nil || len(b.Dirs) >= maxKustomizations {
		// This is also what becomes of a remote resource, whose URL is no directory.
		b.AllDirs, b.AllImages = false, false
		return images
	}
	b.Dirs = append(b.Dirs, dir)
	b.markUncertain(dir, kustomization)

	for _, resource := range slices.Concat(kustomization.Resources, kustomization.Bases) {
		name := Join(dir, resource)
		if text, err := b.tree.Read(name); err == nil {
			images = append(images, b.manifestImages(name, text)...)
		} else {
			images = append(images, b.include(name, nil)...)
		}
	}
	for _, component := range kustomization.Components {
		images = b.include(Join(dir, component), images)
	}
	for _, entry := range b.editedImages(dir, kustomization.Images) {
		for i, image := range images {
			images[i] = entry.apply(image)
		}
	}
	return images
}

// patchesImage matches a patch that may set, add or remove an image. A patch of the environment, say, does not match.
var patchesImage = regexp.MustCompile(`\bimage\b|\$patch|\bremove\b`)

// markUncertain clears AllImages and AllDirs for the features whose effect only Kustomize itself could work out.
func (b *Build) markUncertain(dir string, k *Kustomization) {
	for _, field := range []string{
		"generators", "transformers", "replacements", "vars", "helmCharts", "helmChartInflationGenerator",
	} {
		if len(k.Others[field].elements) == 0 {
			continue
		}
		b.AllImages = false
		if field == "generators" || field == "transformers" {
			b.AllDirs = false
		}
	}
	patches := slices.Clone(k.PatchesStrategicMerge)
	for _, patch := range slices.Concat(k.Patches, k.PatchesJSON6902) {
		patches = append(patches, cmp.Or(patch.Path, patch.Patch))
	}
	for _, patch := range patches {
		file := b.tree.Lookup(Join(dir, patch))
		if file != nil {
			patch = file.Text
		}
		if file != nil && file.Unreadable != "" || patchesImage.MatchString(patch) {
			b.AllImages = false
		}
	}
}

func (b *Build) editedImages(dir string, images []Image) []Image {
	for _, edit := range b.edits {
		if Join(edit.Dir, "") != dir || len(edit.Entries) == 0 {
			continue
		}
		for _, entry := range edit.Entries {
			index := slices.IndexFunc(images, func(image Image) bool { return image.Name == entry.Name })
			if index >= 0 {
				images[index] = imageOf(entry)
			} else {
				images = append(images, imageOf(entry))
			}
		}
		if edit.Sorted {
			slices.SortStableFunc(images, func(a, b Image) int { return cmp.Compare(a.Name, b.Name) })
		}
	}
	return images
}

// containerImage matches the dotted name of a container's image, wherever in a manifest that is.
var containerImage = regexp.MustCompile(`\.(containers|initContainers)\[\d+\]\.image$`)

// parsedManifests maps the text of a file to its images. Many Applications share a base, and a large one is slow to parse.
var parsedManifests cache.Memo[string, []string]

func (b *Build) manifestImages(name, text string) []string {
	images, err := parsedManifests.Do(text, func() ([]string, error) { return containerImages(name, text) })
	if err != nil {
		b.AllImages = false
	}
	return images
}

func containerImages(name, text string) ([]string, error) {
	documents, err := decodeAll[value](name, text)
	var images []string
	for _, document := range documents {
		fields := Values{}
		document.flatten(fields, "")
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			if containerImage.MatchString(field) {
				images = append(images, fields[field])
			}
		}
	}
	return images, err
}
