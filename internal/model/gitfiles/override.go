package gitfiles

import (
	"encoding/json"
	"errors"
	"io/fs"

	jsonpatch "github.com/evanphx/json-patch"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// SharedOverrideFile is the name of the override file that applies to every Application of a directory.
const SharedOverrideFile = ".argocd-source.yaml"

// OverrideFile returns the name of an Application's own override file.
// The name has the Application's namespace in it unless that is Argo CD's.
func OverrideFile(app object.Ref, argoCDNamespace string) string {
	if app.Namespace == argoCDNamespace {
		return ".argocd-source-" + app.Name + ".yaml"
	}
	return ".argocd-source-" + app.Namespace + "_" + app.Name + ".yaml"
}

// An Override is a file that Argo CD lays over a source as a JSON merge patch, so its lists replace the source's.
type Override struct {
	Path  string
	Patch object.Object
}

// Overrides reads those of the named override files that exist and are not empty.
func (t Tree) Overrides(names ...string) ([]Override, error) {
	var overrides []Override
	for _, name := range names {
		text, err := t.Read(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		var patch object.Object
		if yaml.Unmarshal([]byte(text), &patch) != nil {
			return nil, malformed(name)
		}
		if len(patch) > 0 {
			overrides = append(overrides, Override{Path: name, Patch: patch})
		}
	}
	return overrides, nil
}

// Sets reports whether the file replaces or removes a field of a tool's block, such as "parameters" of "helm".
func (o Override) Sets(block, field string) bool {
	_, found := o.Patch.Child(block)[field]
	return found
}

// Apply returns a source with the file laid over it.
func (o Override) Apply(source object.Object) (object.Object, error) {
	// A file cannot change where the source is, so only the blocks of the tools count.
	blocks := object.Object{}
	for _, block := range []string{"helm", "kustomize", "plugin"} {
		if value, found := o.Patch[block]; found {
			blocks[block] = value
		}
	}
	patch, err := json.Marshal(blocks)
	if err != nil {
		return nil, err
	}
	original, err := json.Marshal(source)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(original, patch)
	if err != nil {
		return nil, malformed(o.Path)
	}
	return object.Parse(merged)
}
