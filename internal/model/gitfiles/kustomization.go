package gitfiles

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v2"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// kustomizationNames are the names that a kustomization may have, in the order in which the updater tries them.
var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// A Kustomization is the part of a kustomization file that bears on images.
type Kustomization struct {
	Path string `yaml:"-"`
	// Documents counts the file's YAML documents that are not empty. The other fields are those of the first.
	Documents int     `yaml:"-"`
	Images    []Image `yaml:"images"`
	// Replacements are applied after Images, and so can undo them.
	Replacements []struct{} `yaml:"replacements"`
}

// An Image is an entry of a kustomization's images.
type Image struct {
	Name    string `yaml:"name"`
	NewName string `yaml:"newName"`
	NewTag  string `yaml:"newTag"`
	Digest  string `yaml:"digest"`
}

// Kustomization reads the kustomization of a directory. The error matches fs.ErrNotExist if there is none.
func (t Tree) Kustomization(dir string) (*Kustomization, error) {
	for _, name := range kustomizationNames {
		name = Join(dir, name)
		text, err := t.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		documents, err := decodeAll[Kustomization](name, text)
		if err != nil {
			return nil, err
		}
		kustomization := &Kustomization{}
		if len(documents) > 0 {
			kustomization = documents[0]
		}
		kustomization.Path, kustomization.Documents = name, len(documents)
		return kustomization, nil
	}
	return nil, fs.ErrNotExist
}

// KustomizationDirs returns the sorted directories that have a kustomization.
func (t Tree) KustomizationDirs() []string {
	var dirs []string
	for _, name := range t.Under("") {
		if slices.Contains(kustomizationNames, path.Base(name)) {
			dirs = append(dirs, Join(name, ".."))
		}
	}
	return slices.Compact(dirs)
}

// decodeAll decodes each document of a file that is not empty.
func decodeAll[T any](name, text string) ([]*T, error) {
	var documents []*T
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document *T
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil {
			return nil, malformed(name)
		}
		if document != nil {
			documents = append(documents, document)
		}
	}
}

// Version returns the "tag", "tag@digest" or "@digest" that the kustomization gives an image, or "".
func (k *Kustomization) Version(tracked updater.Tracked) string {
	index := slices.IndexFunc(k.Images, func(image Image) bool { return image.Name == tracked.KustomizeName() })
	// For an image with an image_name, any other entry is that of another alias.
	if index < 0 && tracked.Kustomize.Name == "" {
		index = slices.IndexFunc(k.Images, func(image Image) bool { return image.NewName == tracked.Name() })
	}
	switch {
	case index < 0:
		return ""
	case k.Images[index].Digest == "":
		return k.Images[index].NewTag
	}
	return k.Images[index].NewTag + "@" + k.Images[index].Digest
}
