package acceptance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A strategyCase is a strategy with filters that take an image from one tag to another.
type strategyCase struct{ name, constraint, allowTags, oldTag, newTag string }

var strategyCases = []strategyCase{
	{name: "semver", constraint: "~1", oldTag: "1.0.0", newTag: "1.1.0"},
	{name: "newest-build", allowTags: "regexp:^sha-[0-9a-f]{7}$", oldTag: "sha-f4c81e0", newTag: "sha-3b9e1f0"},
	{name: "alphabetical", allowTags: "regexp:^rel-[0-9]{4}$", oldTag: "rel-0041", newTag: "rel-0042"},
	{name: "digest", constraint: "stable", oldTag: "stable", newTag: "stable"},
}

// generatedAliases name the tracked images, their containers and, as a rule, their repositories.
var generatedAliases = []string{"api", "web", "job"}

// A generatedApp is a random Application with its files. Most of its choices are right, and some are usual mistakes.
type generatedApp struct {
	random                             *rand.Rand
	name, namespace, repoURL, registry string

	sources []*generatedSource
	images  []*generatedImage
	files   testenv.Files
	// method and target are those of the write-back.
	method, target string
}

type generatedSource struct {
	tool string
	// spec is the source as the Application has it.
	spec object.Object
	// containers holds what the manifests have as the image of each container, by its name.
	containers map[string]string
	// settings holds the chart's values, or the kustomization.
	settings object.Object
}

type generatedImage struct {
	alias, name string
	strategy    strategyCase
	forced      bool
	// targetTool is "helm", "kustomize" or empty, and target holds its name, tag and spec.
	targetTool string
	target     map[string]string
}

func (a *generatedApp) oneIn(n int) bool { return a.random.IntN(n) == 0 }

func pickOne[T any](a *generatedApp, choices ...T) T { return choices[a.random.IntN(len(choices))] }

// untrackedImage runs in every source that has no tracked image, and in some others. It must never change.
func (a *generatedApp) untrackedImage() string { return a.registry + "/acme/untracked" }

func (a *generatedApp) generate() {
	a.files = testenv.Files{}
	for i := range pickOne(a, 1, 1, 2, 2, 3) {
		a.addSource(path.Join(a.name, fmt.Sprint("source-", i)))
	}
	main := pickOne(a, a.sources...)
	for _, alias := range generatedAliases[:pickOne(a, 1, 1, 2, 3)] {
		source := main
		if a.oneIn(6) {
			source = pickOne(a, a.sources...)
		}
		a.addImage(alias, source)
	}
	for i, source := range a.sources {
		if len(source.containers) == 0 || a.oneIn(4) {
			a.addContainer(source, fmt.Sprint("untracked", i), a.untrackedImage(), "1.0.0")
		}
		if source == main && !a.oneIn(4) || a.oneIn(3) {
			source.addBlock()
		}
		a.writeFiles(source)
	}
	a.chooseWriteBack(main)
	// The commit that creates an override file keeps two entries of one image, and every later commit merges them.
	// A trial has only one cycle, so it starts with the file.
	if len(a.images) > 1 && a.images[0].name == a.images[1].name && a.method != "argocd" && a.target == "" {
		for _, source := range a.sources {
			if source.tool == "kustomize" {
				a.files[path.Join(source.spec.GetString("path"), ".argocd-source-"+a.name+".yaml")] = "kustomize: {}\n"
			}
		}
	}
}

func (a *generatedApp) addSource(dir string) {
	a.sources = append(a.sources, &generatedSource{
		tool:       pickOne(a, "helm", "kustomize"),
		spec:       object.Object{"repoURL": a.repoURL, "path": dir, "targetRevision": "main"},
		containers: map[string]string{},
		settings:   object.Object{},
	})
}

// addBlock gives the source a block of its tool. Argo CD would remove an empty one.
func (s *generatedSource) addBlock() {
	harmless := map[string]string{"helm": "releaseName", "kustomize": "namePrefix"}
	s.spec.Ensure(s.tool).SetString(harmless[s.tool], "shop")
}

func (a *generatedApp) addImage(alias string, source *generatedSource) {
	image := &generatedImage{alias: alias, name: a.registry + "/acme/" + alias, targetTool: source.tool}
	image.strategy, image.forced = pickOne(a, strategyCases...), a.oneIn(8)
	if len(a.images) == 1 && a.images[0].strategy != image.strategy && a.oneIn(6) {
		image.name = a.images[0].name
	}
	image.target = a.addContainer(source, alias, image.name, image.strategy.oldTag)
	switch a.random.IntN(24) {
	case 0, 1:
		image.target = nil
	case 2:
		image.targetTool, image.target = "helm", map[string]string{"name": "other.repository", "tag": "other.tag"}
	case 3:
		image.targetTool, image.target = "kustomize", map[string]string{"name": "other"}
	}
	a.images = append(a.images, image)
}

// addContainer runs an image in one of the usual ways, and returns the target that sets it.
func (a *generatedApp) addContainer(source *generatedSource, container, name, tag string) map[string]string {
	if source.tool == "helm" {
		return a.addHelmContainer(source, container, name, tag)
	}
	placeholder := container + "-image"
	switch a.random.IntN(4) {
	case 0:
		rename := object.Object{"name": placeholder, "newName": name, "newTag": tag}
		source.settings.SetChildren("images", append(source.settings.Children("images"), rename))
	case 1:
		block := source.spec.Ensure("kustomize")
		block.SetStrings("images", append(block.GetStrings("images"), placeholder+"="+name+":"+tag))
	default:
		source.containers[container] = name + ":" + tag
		return nil
	}
	source.containers[container] = placeholder
	return map[string]string{"name": placeholder}
}

func (a *generatedApp) addHelmContainer(source *generatedSource, container, name, tag string) map[string]string {
	key := container
	if source.settings["image"] == nil && a.oneIn(2) {
		key = "image"
	}
	values := source.settings.Ensure(key)
	value := func(field string) string { return "{{ .Values." + key + "." + field + " }}" }
	if a.oneIn(5) {
		values["reference"] = name + ":" + tag
		source.containers[container] = value("reference")
		return map[string]string{"spec": key + ".reference"}
	}
	nameField := pickOne(a, "repository", "repository", "name")
	values[nameField], values["tag"] = name, tag
	source.containers[container] = value(nameField) + ":" + value("tag")
	if a.oneIn(10) {
		values["registry"], values[nameField], _ = strings.Cut(name, "/")
		source.containers[container] = value("registry") + "/" + source.containers[container]
	}
	return map[string]string{"name": key + "." + nameField, "tag": key + ".tag"}
}

func (a *generatedApp) writeFiles(source *generatedSource) {
	dir := source.spec.GetString("path")
	manifest := "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: " + path.Base(dir) +
		"\nspec:\n  template:\n    spec:\n      containers:\n"
	for _, container := range slices.Sorted(maps.Keys(source.containers)) {
		manifest += fmt.Sprintf("        - name: %s\n          image: %q\n", container, source.containers[container])
	}
	if source.tool == "helm" {
		a.files[dir+"/Chart.yaml"] = "apiVersion: v2\nname: chart\nversion: 1.0.0\n"
		a.files[dir+"/values.yaml"] = toYAML(source.settings)
		a.files[dir+"/templates/deployment.yaml"] = manifest
		return
	}
	source.settings.SetStrings("resources", []string{"deployment.yaml"})
	a.files[dir+"/kustomization.yaml"] = toYAML(source.settings)
	a.files[dir+"/deployment.yaml"] = manifest
}

func toYAML(o object.Object) string {
	data, _ := yaml.Marshal(o) // It holds only JSON values.
	return string(data)
}

// chooseWriteBack picks a method, and a target that is meant for the source that has the images.
func (a *generatedApp) chooseWriteBack(main *generatedSource) {
	if a.oneIn(2) {
		a.method = "argocd"
		return
	}
	a.method = "git:secret:" + a.namespace + "/git"
	dir := main.spec.GetString("path")
	if main.tool == "kustomize" {
		a.target = pickOne(a, "", "", "kustomization", "kustomization", "kustomization:/"+dir, "kustomization:/"+dir, "helmvalues")
		return
	}
	ownFile, sharedFile := "helmvalues:prod.yaml", "helmvalues:/"+a.name+"/prod.yaml"
	a.target = pickOne(a, "", "", "", "helmvalues", "helmvalues:/"+dir+"/values.yaml", ownFile, ownFile, sharedFile, "kustomization")
	switch a.target {
	case ownFile:
		a.files[dir+"/prod.yaml"] = toYAML(main.settings)
		if !a.oneIn(4) {
			main.spec.Ensure("helm").SetStrings("valueFiles", []string{"prod.yaml"})
		}
	case sharedFile:
		a.files[a.name+"/prod.yaml"] = toYAML(main.settings)
		main.spec.Ensure("helm").SetStrings("valueFiles", []string{"$values/" + a.name + "/prod.yaml"})
		values := &generatedSource{spec: object.Object{"repoURL": a.repoURL, "targetRevision": "main", "ref": "values"}}
		a.sources = slices.Insert(a.sources, pickOne(a, 0, len(a.sources)), values)
	}
}

func (i *generatedImage) listedName() string {
	return strings.TrimSuffix(i.name+":"+i.strategy.constraint, ":")
}

// manifest returns the Application with no wiring.
func (a *generatedApp) manifest() object.Object {
	app := object.New("", "Application", object.Ref{Name: a.name})
	spec := app.Ensure("spec")
	spec.SetString("project", "default")
	spec.SetChild("destination", object.Object{"server": testenv.InCluster, "namespace": a.name})
	spec.Ensure("syncPolicy", "automated")
	var sources []object.Object
	for _, source := range a.sources {
		sources = append(sources, source.spec)
	}
	if len(sources) == 1 {
		spec.SetChild("source", sources[0])
	} else {
		spec.SetChildren("sources", sources)
	}
	return app
}

// annotations returns the wiring as annotations.
func (a *generatedApp) annotations() object.Object {
	annotations := object.Object{}
	set := func(key, value string) { annotations.SetString(updaterKey+key, value) }
	var list []string
	for _, image := range a.images {
		list = append(list, image.alias+"="+image.listedName())
		set(image.alias+".update-strategy", image.strategy.name)
		set(image.alias+".allow-tags", image.strategy.allowTags)
		if image.forced {
			set(image.alias+".force-update", "true")
		}
		for field, value := range image.target {
			set(image.alias+"."+image.targetTool+".image-"+field, value)
		}
	}
	set("image-list", strings.Join(list, ","))
	set("write-back-method", a.method)
	set("write-back-target", a.target)
	return annotations
}

// applicationRef returns the wiring as an element of an ImageUpdater's applicationRefs.
func (a *generatedApp) applicationRef() object.Object {
	var images []object.Object
	for _, image := range a.images {
		entry := object.Object{"alias": image.alias, "imageName": image.listedName()}
		settings := object.Object{"updateStrategy": image.strategy.name, "forceUpdate": image.forced}
		settings.SetString("allowTags", image.strategy.allowTags)
		entry.SetChild("commonUpdateSettings", settings)
		if image.target != nil {
			entry.Ensure("manifestTargets").SetStringMap(image.targetTool, image.target)
		}
		images = append(images, entry)
	}
	ref := object.Object{"namePattern": a.name}
	ref.SetChildren("images", images)
	ref.Ensure("writeBackConfig").SetString("method", a.method)
	if a.target != "" {
		ref.Ensure("writeBackConfig", "gitConfig").SetString("writeBackTarget", a.target)
	}
	return ref
}
