package application

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A Snapshot holds the updater's entries of an Application that is going away, and enough about that Application to
// decide which new one may have them. It is stored outside the state, so its JSON form is fixed.
type Snapshot struct {
	ID      string       `json:"id"`
	UID     string       `json:"uid"`
	Outline outline      `json:"outline"`
	Entries []savedEntry `json:"entries"`
	// Images names the images that it tracks.
	Images []string `json:"images,omitempty"`

	// Successor is the id of the Application that replaces this one under another name, if there is one.
	Successor string `json:"successor,omitempty"`
	// HandedOver is set once that successor exists.
	HandedOver bool      `json:"handedOver,omitempty"`
	SavedAt    time.Time `json:"savedAt"`
	// Stays is set if the Application still exists, and nothing shows that it is going away.
	Stays bool `json:"-"`
}

// An outline is what a declaration deploys, and where. It holds no value that can be a secret.
type outline struct {
	// Spec has only what identifies each source, and for each tool that the source declares, what names its objects.
	Spec        object.Object `json:"spec"`
	Destination string        `json:"destination"`
	Project     string        `json:"project,omitempty"`
	// Digest is equal for two declarations that deploy and track the same, whatever their Applications are called.
	Digest string `json:"digest"`
}

// A savedEntry is one of the updater's entries. Its Source is a position in the outline, and its Value may be hidden.
type savedEntry struct {
	Override
	// Fields is the JSON of a Helm parameter or a plugin variable.
	Fields object.Object `json:"fields,omitempty"`
	// Image is the tracked image that the entry belongs to, if there is one.
	Image string `json:"image,omitempty"`
	// Tag is the tag that the entries of that image deploy, if the updater could have chosen it.
	Tag string `json:"tag,omitempty"`
}

// Snapshot returns the updater's entries in a live Application.
func (o Ownership) Snapshot(live object.Object) Snapshot {
	s := Snapshot{ID: live.Ref().String(), UID: live.Child("metadata").GetString("uid"), Outline: o.Prior.outline(live.Ref())}
	t := o.trackersOf(live)
	trackings := slices.Concat(t.annotations, t.resources, t.former)
	for _, image := range imagesOf(trackings) {
		if !slices.Contains(s.Images, image.Name()) {
			s.Images = append(s.Images, image.Name())
		}
	}
	sources, priorIndex := SourcesOf(live), pairSources(specWithSourceList(live), o.Prior.Spec)
	for _, override := range o.Overrides(live) {
		list := entriesOf(sources[override.Source], override.Tool)
		e := list[list.index(entry{Entry: override.Entry()})]
		saved := savedEntry{Override: override, Fields: e.fields}
		saved.Source = priorIndex[override.Source]
		if writers := writersOf(trackings, override.Tool, e.Entry); len(writers) > 0 {
			saved.Image, saved.Tag = writers[0].Name(), admittedTag(writers[0], override.Tool, list)
		}
		s.Entries = append(s.Entries, saved)
	}
	return s
}

// OwnershipOfLive returns the Ownership of an Application whose declaration is not at hand.
func OwnershipOfLive(live object.Object) Ownership {
	return Ownership{Prior: Declaration{Spec: specWithSourceList(live)}}
}

// WithoutSecrets returns the Snapshot without the entries whose values may be secrets.
func (s Snapshot) WithoutSecrets() Snapshot {
	s.Entries = slices.DeleteFunc(slices.Clone(s.Entries), func(e savedEntry) bool { return e.Value == "" })
	return s
}

// Ref returns the address of the Application.
func (s Snapshot) Ref() object.Ref {
	namespace, name, _ := strings.Cut(s.ID, "/")
	return object.Ref{Namespace: namespace, Name: name}
}

// Overrides returns the entries, for a message.
func (s Snapshot) Overrides() Overrides {
	var overrides Overrides
	for _, e := range s.Entries {
		overrides = append(overrides, e.Override)
	}
	return overrides
}

func (e savedEntry) asEntry() entry {
	if e.Tool == updater.Kustomize {
		return newUpdaterEntry(e.Tool, e.Entry())
	}
	return entry{Entry: updater.Entry{Name: e.Name, Value: e.Fields.GetString("value")}, fields: e.Fields}
}

// writersOf returns the tracked images that an entry belongs to, under either write-back.
func writersOf(trackings []updater.EffectiveConfig, tool updater.Tool, e updater.Entry) []updater.Tracked {
	return slices.DeleteFunc(imagesOf(trackings), func(image updater.Tracked) bool { return !image.Owns(tool, e) })
}

func imagesOf(trackings []updater.EffectiveConfig) []updater.Tracked {
	var images []updater.Tracked
	for _, tracking := range trackings {
		images = append(images, tracking.Images...)
	}
	return images
}

// admittedTag returns the tag that a list of entries gives an image, or "" if the image's settings do not admit it.
func admittedTag(image updater.Tracked, tool updater.Tool, list entries) string {
	for _, e := range list {
		tag, _, _ := strings.Cut(strings.TrimPrefix(e.Value, image.Name()+":"), "@")
		if e.Value != image.Name() && image.Owns(tool, e.Entry) && admits(image, tag) {
			return tag
		}
	}
	return ""
}

func admits(image updater.Tracked, tag string) bool {
	return updater.CheckTag(tag) == nil && image.Selector(updater.Latest).Admits(tag)
}

// outline returns the outline of the declaration, for the Application at ref.
func (d Declaration) outline(ref object.Ref) outline {
	spec := object.Object{}
	var sources []object.Object
	for _, source := range d.Spec.Children("sources") {
		sources = append(sources, outlineOfSource(source, ref))
	}
	spec.SetChildren("sources", sources)
	if drySource(d.Spec) != nil {
		spec.Ensure("sourceHydrator").SetChild("drySource", outlineOfSource(drySource(d.Spec), ref))
	}
	destination := byContent(d.Spec.Child("destination"))
	whole := object.Object{"destination": destination}
	whole.SetStringMap("tracking", d.Annotations())
	var digests []string
	for _, source := range sourcesOfSpec(spec) {
		digests = append(digests, source.GetString("digest"))
	}
	whole.SetStrings("sources", slices.Sorted(slices.Values(digests)))
	return outline{Spec: spec, Destination: digest(destination), Project: d.Spec.GetString("project"), Digest: digest(byContent(whole))}
}

func outlineOfSource(source object.Object, ref object.Ref) object.Object {
	outlined := object.Object{}
	for _, key := range []string{"name", "chart", "path", "ref"} {
		outlined.SetString(key, source.GetString(key))
	}
	outlined.SetString("repoURL", redact.URL(source.GetString("repoURL")))
	for _, key := range toolKeys {
		if source.Child(key) != nil {
			outlined.Ensure(key)
		}
	}
	// A rename often sets the release's name to keep the workloads, so that is no change of the source.
	content := source.Clone()
	if release := content.Child("helm").GetString("releaseName"); release != "" {
		outlined.Ensure("helm").SetString("releaseName", release)
		delete(content.Child("helm"), "releaseName")
	}
	if namespace := source.Child("helm").GetString("namespace"); namespace != "" {
		outlined.Ensure("helm").SetString("namespace", namespace)
	}
	for _, key := range []string{"namePrefix", "nameSuffix", "namespace"} {
		if value := source.Child("kustomize").GetString(key); value != "" {
			outlined.Ensure("kustomize").SetString(key, value)
		}
	}
	// Argo CD replaces this variable, so equal sources that use it deploy different things.
	outlined.SetString("digest", digest(strings.ReplaceAll(byContent(content), "ARGOCD_APP_NAME", ref.Name)))
	return outlined
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
