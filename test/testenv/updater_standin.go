package testenv

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The source types that Image Updater can write to.
const (
	Helm      = "Helm"
	Kustomize = "Kustomize"
	Plugin    = "Plugin"
)

// An Update is a new tag that Image Updater has chosen. Only Image and Tag are required.
type Update struct {
	// Image is the name, without a tag, as the image list has it.
	Image string
	// Tag may end in @sha256:….
	Tag string
	// Tool is the source type. It defaults to what the status says, or without one to what the spec shows.
	Tool string
	// Target defaults to what the Application's annotations say of Image.
	Target Target
	// Stale is the Application as the updater read it at the start of its cycle, if that is not now.
	Stale object.Object
}

// A Target names the Helm parameters or plugin variables to set. For Kustomize, Name is the image as the manifests spell it.
type Target struct{ Name, Tag, Spec string }

// StandIn makes the write that Image Updater makes under argocd write-back, and returns the Application as stored.
// It shares no code with the provider. Unlike a real updater, it keeps fields that are newer than its Argo CD library.
func (n Namespace) StandIn(t T, app string, update Update) object.Object {
	t.Helper()
	return n.update(t, "Application", app, "?fieldManager=argocd-image-updater", func(live object.Object) {
		if update.Stale != nil {
			live.SetChild("spec", update.Stale.Clone().Child("spec"))
		}
		tool := cmp.Or(update.Tool, sourceType(live))
		if tool == "" {
			t.Fatalf("nothing shows whether %s is a Helm or a Kustomize Application; set Update.Tool", app)
		}
		source := chosenSource(live, tool)
		listed := listedTargets(live, tool)
		// The other listed images are written too, with the tags that they run.
		for _, running := range runningImages(live) {
			image, tag := splitTag(running)
			if target, found := listed[image]; found && image != update.Image && tag != "" {
				writeImage(source, tool, target, image, tag)
			}
		}
		writeImage(source, tool, cmp.Or(update.Target, listed[update.Image]), update.Image, update.Tag)
		dropZeros(live.Child("spec"))
	})
}

func sourcesOf(app object.Object) []object.Object {
	spec := app.Child("spec")
	if dry := spec.Child("sourceHydrator", "drySource"); dry != nil {
		return []object.Object{dry}
	}
	if sources := spec.Children("sources"); len(sources) > 0 {
		return sources
	}
	return []object.Object{spec.Child("source")}
}

func sourceType(app object.Object) string {
	tools := []string{Helm, Kustomize, Plugin}
	status := app.Child("status")
	for _, reported := range append(status.GetStrings("sourceTypes"), status.GetString("sourceType")) {
		if slices.Contains(tools, reported) {
			return reported
		}
	}
	for _, source := range sourcesOf(app) {
		for _, tool := range tools {
			if source.Child(strings.ToLower(tool)) != nil || tool == Helm && source.GetString("chart") != "" {
				return tool
			}
		}
	}
	return ""
}

// chosenSource follows the rule that all versions from 0.18 share.
func chosenSource(app object.Object, tool string) object.Object {
	sources := sourcesOf(app)
	hasBlock := func(s object.Object) bool { return s.Child(strings.ToLower(tool)) != nil }
	return sources[max(0, slices.IndexFunc(sources, hasBlock))]
}

// listedTargets returns the target of each image in the image list, by name.
func listedTargets(app object.Object, tool string) map[string]Target {
	annotations := app.Metadata().Annotations
	setting := func(key string) string { return annotations["argocd-image-updater.argoproj.io/"+key] }
	targets := map[string]Target{}
	for entry := range strings.SplitSeq(setting("image-list"), ",") {
		alias, reference, aliased := strings.Cut(strings.TrimSpace(entry), "=")
		if !aliased {
			alias, reference = "", alias
		}
		image, _ := splitTag(reference)
		prefix := alias + "." + strings.ToLower(tool) + ".image-"
		targets[image] = Target{setting(prefix + "name"), setting(prefix + "tag"), setting(prefix + "spec")}
	}
	return targets
}

func splitTag(reference string) (image, tag string) {
	afterSlash := strings.LastIndex(reference, "/") + 1
	name, tag, _ := strings.Cut(reference[afterSlash:], ":")
	return reference[:afterSlash] + strings.TrimSuffix(name, "@sha256"), tag
}

func writeImage(source object.Object, tool string, target Target, image, tag string) {
	block := source.Ensure(strings.ToLower(tool))
	if tool == Kustomize {
		writeKustomizeImage(block, target.Name, image, tag)
		return
	}
	list := "env"
	if tool == Helm {
		list, target.Name, target.Tag = "parameters", cmp.Or(target.Name, "image.name"), cmp.Or(target.Tag, "image.tag")
	}
	set := func(name, value string) {
		entry := object.Object{"name": name, "value": value, "forceString": tool == Helm}
		sameName := func(o object.Object) bool { return o.GetString("name") == name }
		block.SetChildren(list, replaceOrAppend(block.Children(list), entry, sameName))
	}
	if target.Spec != "" {
		set(target.Spec, image+":"+tag)
		return
	}
	set(target.Name, image)
	if target.Tag != "" {
		set(target.Tag, tag)
	}
}

func writeKustomizeImage(kustomize object.Object, spelling, image, tag string) {
	entry := image + ":" + tag
	if spelling != "" {
		entry = spelling + "=" + entry
	}
	entries := kustomize.GetStrings("images")
	for i, other := range entries {
		if repositoryPath(other) == repositoryPath(entry) {
			entries[i] = entry
		}
	}
	sameName := func(other string) bool { return kustomizeName(other) == kustomizeName(entry) }
	kustomize.SetStrings("images", replaceOrAppend(entries, entry, sameName))
}

// kustomizeName returns the image that a Kustomize entry, [old=]new[:tag], replaces.
func kustomizeName(entry string) string {
	old, _, _ := strings.Cut(entry, "=")
	name, _ := splitTag(old)
	return name
}

// repositoryPath returns a Kustomize entry's new image, without registry and tag.
func repositoryPath(entry string) string {
	image, _ := splitTag(entry[strings.Index(entry, "=")+1:])
	if host, path, found := strings.Cut(image, "/"); found && strings.ContainsAny(host, ".:") {
		return path
	}
	return image
}

func replaceOrAppend[E any](list []E, element E, same func(E) bool) []E {
	if i := slices.IndexFunc(list, same); i >= 0 {
		list[i] = element
		return list
	}
	return append(list, element)
}

// dropZeros removes false and empty lists, as a round trip through Argo CD's Go types does.
// Those keep Helm's values as they are, and automated.enabled, which is a pointer.
func dropZeros(o object.Object) {
	for key, value := range o {
		if key == "valuesObject" || key == "enabled" {
			continue
		}
		if list, isList := value.([]any); value == false || isList && len(list) == 0 {
			delete(o, key)
		}
		for _, child := range append(o.Children(key), o.Child(key)) {
			dropZeros(child)
		}
	}
}
