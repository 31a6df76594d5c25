package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// buildKustomization does what Argo CD does: it puts the source's settings into the top kustomization, and builds that.
func buildKustomization(source rendering.Source, ask func(string) file, found *scanner) error {
	files := &checkout{FileSystem: filesys.MakeFsInMemory(), ask: ask, known: map[string]file{}}
	if err := files.applySettings(gitfiles.Join(source.Path, ""), source.Kustomize); err != nil {
		return err
	}
	defer forgetCustomSchema()
	options := krusty.MakeDefaultOptions()
	// Argo CD's kustomize.buildOptions may allow this, and there is nothing but the commit to read.
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(files, path.Join("/", source.Path))
	if err != nil {
		return cmp.Or(files.unreadable, explainBuildError(err))
	}
	found.Kustomizations = files.kustomizations
	for i, resource := range resources.Resources() {
		found.scanManifest(strconv.Itoa(i), resource.YNode())
	}
	return nil
}

// forgetCustomSchema drops the schema that a kustomization names under openapi. The library keeps it in a global variable,
// and would merge the patches of every later build by it. The built-in schema stays, because it is slow to load.
func forgetCustomSchema() {
	if openapi.GetSchemaVersion() != builtInSchema {
		openapi.ResetOpenAPI()
	}
}

var builtInSchema = openapi.GetSchemaVersion()

// explainBuildError replaces Kustomize's error, which may quote a file. It has no types to tell its causes by.
func explainBuildError(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, errNoNetwork.Error()), strings.Contains(text, "no 'git' program"):
		return errors.New("a kustomization names a URL, which the provider does not fetch")
	case strings.Contains(text, "--enable-helm"), strings.Contains(text, "external plugins disabled"):
		return errors.New("a kustomization needs helmCharts or a plugin, which the provider does not run")
	}
	return errors.New(`"kustomize build" fails`)
}

// A checkout shows Kustomize the files of a commit, for which it asks the parent process.
// A build only uses the methods below. The others find an empty file system.
type checkout struct {
	filesys.FileSystem
	ask   func(string) file
	known map[string]file

	kustomizations []string
	// unreadable is about the first file that Kustomize wanted and that git did not send.
	unreadable error
}

func (c *checkout) lookup(name string) (inRepository string, found file) {
	inRepository = gitfiles.Join("", filepath.ToSlash(name))
	found, isKnown := c.known[inRepository]
	if !isKnown {
		found = c.ask(inRepository)
		c.known[inRepository] = found
	}
	if found.Unreadable != "" && c.unreadable == nil {
		c.unreadable = fmt.Errorf("%s is %s", inRepository, found.Unreadable)
	}
	return inRepository, found
}

func (c *checkout) Exists(name string) bool {
	_, found := c.lookup(name)
	return found.Exists
}

func (c *checkout) IsDir(name string) bool {
	_, found := c.lookup(name)
	return found.IsDir
}

func (c *checkout) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	name, found := c.lookup(name)
	absolute := filepath.FromSlash("/" + name)
	switch {
	case !found.Exists:
		return "", "", fs.ErrNotExist
	case found.IsDir:
		return filesys.ConfirmedDir(absolute), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(absolute)), filepath.Base(absolute), nil
}

func (c *checkout) ReadFile(name string) ([]byte, error) {
	name, found := c.lookup(name)
	if !found.Exists || found.IsDir || found.Unreadable != "" {
		return nil, fs.ErrNotExist
	}
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name)) {
		c.kustomizations = append(c.kustomizations, gitfiles.Join(name, ".."))
	}
	return []byte(found.Text), nil
}

// applySettings makes the edits of "kustomize edit" that can bear on an image.
func (c *checkout) applySettings(dir string, settings rendering.Kustomize) error {
	names := konfig.RecognizedKustomizationFileNames()
	index := slices.IndexFunc(names, func(name string) bool { return c.Exists(path.Join(dir, name)) })
	if index < 0 {
		return fmt.Errorf("the directory %q has no kustomization", "/"+dir)
	}
	name, top := c.lookup(path.Join(dir, names[index]))
	var kustomization types.Kustomization
	if kustomization.Unmarshal([]byte(top.Text)) != nil {
		return cmp.Or(c.unreadable, fmt.Errorf("%s is not a valid kustomization", name))
	}
	kustomization.NamePrefix = cmp.Or(settings.NamePrefix, kustomization.NamePrefix)
	kustomization.NameSuffix = cmp.Or(settings.NameSuffix, kustomization.NameSuffix)
	kustomization.Namespace = cmp.Or(settings.Namespace, kustomization.Namespace)
	for _, image := range settings.Images {
		kustomization.Images = setImage(kustomization.Images, updater.ParseKustomizeImage(image))
	}
	for _, text := range settings.Patches {
		var patch types.Patch
		if json.Unmarshal(text, &patch) != nil {
			return errors.New("a patch of the source is malformed")
		}
		kustomization.Patches = append(kustomization.Patches, patch)
	}
	for _, component := range settings.Components {
		skipped := settings.IgnoreMissingComponents && !c.Exists(path.Join(dir, component))
		if !skipped && !slices.Contains(kustomization.Components, component) {
			kustomization.Components = append(kustomization.Components, component)
		}
	}
	edited, err := json.Marshal(kustomization)
	c.known[name] = file{Exists: true, Text: string(edited)}
	return err
}

// setImage is "kustomize edit set image". It sorts the entries, and keeps the old value of a part that is "*".
func setImage(images []types.Image, entry updater.Entry) []types.Image {
	var old types.Image
	hasName := func(image types.Image) bool { return image.Name == entry.Name }
	if index := slices.IndexFunc(images, hasName); index >= 0 {
		old = images[index]
	}
	orOld := func(part, oldPart string) string {
		if part == "*" {
			return oldPart
		}
		return part
	}
	name, tag, digest := updater.SplitImage(entry.Value)
	images = append(slices.DeleteFunc(images, hasName), types.Image{
		Name: entry.Name, NewName: orOld(name, old.NewName), NewTag: orOld(tag, old.NewTag), Digest: orOld(digest, old.Digest),
	})
	slices.SortStableFunc(images, func(a, b types.Image) int { return cmp.Compare(a.Name, b.Name) })
	return images
}
