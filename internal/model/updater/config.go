package updater

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// MaxImages is the most images that one Config may declare.
const MaxImages = 200

// A Config is what a user declares for one Application, in the user's own spelling.
// The JSON names are those of the configuration. An empty string and a nil list are unset.
type Config struct {
	Settings
	Paused    bool       `json:"paused,omitempty"`
	Images    []Image    `json:"image,omitempty"`
	WriteBack *WriteBack `json:"write_back,omitempty"`
}

// Settings choose tags. An image inherits each one that it does not set.
type Settings struct {
	Strategy    string   `json:"strategy,omitempty"`
	AllowTags   string   `json:"allow_tags,omitempty"`
	IgnoreTags  []string `json:"ignore_tags,omitzero"`
	Platforms   []string `json:"platforms,omitzero"`
	ForceUpdate *bool    `json:"force_update,omitempty"`
	PullSecret  string   `json:"pull_secret,omitempty"`
}

// An Image is one repository to watch.
type Image struct {
	Alias      string `json:"alias,omitempty"`
	Name       string `json:"name,omitempty"`
	Constraint string `json:"constraint,omitempty"`
	FollowTag  string `json:"follow_tag,omitempty"`
	Pin        string `json:"pin,omitempty"`
	Paused     bool   `json:"paused,omitempty"`
	Settings
	Helm      *Target `json:"helm,omitempty"`
	Kustomize *Target `json:"kustomize,omitempty"`
	Plugin    *Target `json:"plugin,omitempty"`
}

// A Target names the Helm parameters or plugin variables that take an image.
// For Kustomize only Name is used: the image's name in the manifests.
type Target struct {
	Name string `json:"image_name,omitempty"`
	Tag  string `json:"image_tag,omitempty"`
	Spec string `json:"image_spec,omitempty"`
}

// WithDefaults fills what s does not set from its parent.
func (s Settings) WithDefaults(parent Settings) Settings {
	s.Strategy = cmp.Or(s.Strategy, parent.Strategy)
	s.AllowTags = cmp.Or(s.AllowTags, parent.AllowTags)
	s.ForceUpdate = cmp.Or(s.ForceUpdate, parent.ForceUpdate)
	s.PullSecret = cmp.Or(s.PullSecret, parent.PullSecret)
	if s.IgnoreTags == nil {
		s.IgnoreTags = parent.IgnoreTags
	}
	if s.Platforms == nil {
		s.Platforms = parent.Platforms
	}
	return s
}

// IsZero reports whether nothing is set.
func (s Settings) IsZero() bool {
	return s.Strategy+s.AllowTags+s.PullSecret == "" && s.ForceUpdate == nil && s.IgnoreTags == nil && s.Platforms == nil
}

// Written spells the settings as every version of the updater reads them:
// trimmed, with the current strategy names and the filter's prefix.
func (s Settings) Written() Settings {
	s.Strategy = strings.TrimSpace(s.Strategy)
	if strategy, err := ParseStrategy(s.Strategy); err == nil && s.Strategy != "" {
		s.Strategy = string(strategy)
	}
	s.AllowTags = strings.TrimSpace(s.AllowTags)
	switch {
	case strings.EqualFold(s.AllowTags, allowAny):
		s.AllowTags = allowAny
	case s.AllowTags != "":
		pattern, _ := cutRegexpPrefix(s.AllowTags)
		s.AllowTags = regexpPrefix + strings.TrimSpace(pattern)
	}
	s.IgnoreTags, s.Platforms = trimEach(s.IgnoreTags), trimEach(s.Platforms)
	s.PullSecret = strings.TrimSpace(s.PullSecret)
	return s
}

// Declared is the inverse of Written: it drops the filter's prefix where Written would add it again.
func (s Settings) Declared() Settings {
	pattern, prefixed := cutRegexpPrefix(s.AllowTags)
	if prefixed && (Settings{AllowTags: pattern}).Written().AllowTags == regexpPrefix+pattern {
		s.AllowTags = pattern
	}
	return s
}

// Written spells the image as every version of the updater reads it, given the settings that it
// inherits. A pin becomes settings that leave one tag to pick, whatever that tag looks like.
func (i Image) Written(inherited Settings) Image {
	i = i.trimmed()
	i.Pin = UnmarkedPin(i.Pin)
	if i.Pin == "" {
		return i
	}
	i.Constraint, i.FollowTag = "", ""
	i.Strategy, i.AllowTags = string(Alphabetical), regexpPrefix+"^"+regexp.QuoteMeta(i.Pin)+"$"
	i.IgnoreTags, i.Platforms = nil, nil
	if len(inherited.IgnoreTags) > 0 {
		i.IgnoreTags = []string{}
	}
	if PinDigest(i.Pin) != "" && Deref(i.WithDefaults(inherited).ForceUpdate) {
		// Up to 1.1, the updater would write a forced image that has no eligible tag, and no Pod, without any tag.
		i.ForceUpdate = new(false)
	}
	return i
}

func (i Image) trimmed() Image {
	i.Alias, i.Name = strings.TrimSpace(i.Alias), strings.TrimSpace(i.Name)
	i.FollowTag, i.Pin = strings.TrimSpace(i.FollowTag), strings.TrimSpace(i.Pin)
	// A comma would end the entry of an image list, and a space means the same in a range.
	i.Constraint = strings.Join(strings.Fields(strings.ReplaceAll(i.Constraint, ",", " ")), " ")
	i.Settings = i.Settings.Written()
	i.Helm, i.Kustomize, i.Plugin = i.Helm.trimmed(), i.Kustomize.trimmed(), i.Plugin.trimmed()
	return i
}

// Identifier is the name with its constraint or followed tag, as an image list or an ImageUpdater holds it.
func (i Image) Identifier() string {
	if tag := cmp.Or(i.FollowTag, i.Constraint); tag != "" {
		return i.Name + ":" + tag
	}
	return i.Name
}

// SetIdentifier is the inverse of Identifier. The image's strategy decides what a tag means.
func (i *Image) SetIdentifier(identifier string, inherited Settings) {
	name, tag := splitTag(identifier)
	i.Name = name
	if strategy, _ := ParseStrategy(i.WithDefaults(inherited).Strategy); strategy == Digest {
		i.FollowTag = tag
	} else {
		i.Constraint = tag
	}
}

// trimmed returns nil for a target that names nothing.
func (t *Target) trimmed() *Target {
	v := Deref(t)
	v = Target{strings.TrimSpace(v.Name), strings.TrimSpace(v.Tag), strings.TrimSpace(v.Spec)}
	if v == (Target{}) {
		return nil
	}
	return &v
}

// Deref returns what p points to, or the zero value.
func Deref[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

// trimEach trims the elements and drops the empty ones. An empty list stays distinct from nil.
func trimEach(values []string) []string {
	values = slices.Clone(values)
	for i, value := range values {
		values[i] = strings.TrimSpace(value)
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}
