package updater

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Declare is the inverse of Config.Annotations. It returns the wiring, nil if there is none, and the
// annotations that stay raw. A value becomes typed only if it is valid and renders back to the same
// meaning, so that broken wiring is imported without loss. The keys of keepRaw always stay raw.
func (a Annotations) Declare(keepRaw Annotations) (*Config, Annotations) {
	typed := maps.Clone(a)
	maps.DeleteFunc(typed, func(key, _ string) bool {
		_, raw := keepRaw[key]
		return raw || strings.HasSuffix(key, "."+KeyTagMatch)
	})
	for _, key := range a.Unread() {
		delete(typed, key)
	}
	if _, listed := typed[KeyImageList]; !listed || len(a.imageList()) > MaxImages {
		return nil, a
	}
	if !a.canDeclare(typed) {
		typed = a.largestDeclarable(typed)
		if typed == nil {
			return nil, a
		}
	}
	return new(typed.parse()), a.without(typed)
}

// canDeclare reports whether the typed part of a is valid and, together with the raw rest, means what a does.
func (a Annotations) canDeclare(typed Annotations) bool {
	w := typed.parse()
	if len(w.Images) == 0 || len(w.Validate()) > 0 {
		return false
	}
	rendered := w.Annotations()
	maps.Copy(rendered, a.without(typed))
	return rendered.Equivalent(a)
}

// largestDeclarable returns as many of the candidates as can be typed, adding them one at a time.
// It returns nil if the image list itself cannot be typed.
func (a Annotations) largestDeclarable(candidates Annotations) Annotations {
	// The list's tags are valid only under their strategies, and some names only when forced.
	typed := maps.Clone(candidates)
	maps.DeleteFunc(typed, func(key, _ string) bool {
		return !isImageList(key) && !strings.HasSuffix(key, KeyStrategy) && !strings.HasSuffix(key, KeyForceUpdate)
	})
	if !a.canDeclare(typed) {
		maps.DeleteFunc(typed, func(key, _ string) bool { return !isImageList(key) })
		if !a.canDeclare(typed) {
			return nil
		}
	}
	// Git settings are valid only after the method.
	for _, key := range slices.Concat([]string{KeyMethod}, slices.Sorted(maps.Keys(candidates))) {
		value, candidate := candidates[key]
		if _, taken := typed[key]; candidate && !taken {
			typed[key] = value
			if !a.canDeclare(typed) {
				delete(typed, key)
			}
		}
	}
	return typed
}

// isImageList reports whether a key is one of those that list the images.
func isImageList(key string) bool {
	return key == KeyImageList || key == KeyPausedList || key == placeholderForceKey
}

func (a Annotations) without(other Annotations) Annotations {
	rest := maps.Clone(a)
	for key := range other {
		delete(rest, key)
	}
	return rest
}

func (a Annotations) parse() Config {
	w := Config{Settings: a.parseSettings("")}
	entries := a.imageList()
	w.Paused = !slices.ContainsFunc(entries, func(entry listEntry) bool { return !entry.paused })
	for _, listed := range entries {
		var image Image
		entry := listed.text
		if alias, identifier, ok := strings.Cut(entry, "="); ok {
			scope := alias + "."
			image, entry = Image{Alias: alias, Settings: a.parseSettings(scope)}, identifier
			if platforms := splitList(a[scope+KeyPlatforms]); len(platforms) > 0 {
				image.Platforms = platforms
			}
			helm := Target{Name: a[scope+KeyHelmName], Tag: a[scope+KeyHelmTag], Spec: a[scope+KeyHelmSpec]}
			kustomize := Target{Name: a[scope+KeyKustomizeName]}
			image.Helm, image.Kustomize = helm.trimmed(), kustomize.trimmed()
		}
		image.SetIdentifier(entry, w.Settings)
		image.Paused = listed.paused && !w.Paused
		w.Images = append(w.Images, image)
	}
	back := RawWriteBack{Method: a[KeyMethod], Repository: a[KeyRepository], Branch: a[KeyBranch], Target: a[KeyTarget]}
	if back != (RawWriteBack{}) {
		w.WriteBack = new(back.Declared().trimmed())
	}
	return w
}

func (a Annotations) parseSettings(scope string) Settings {
	s := Settings{Strategy: a[scope+KeyStrategy], AllowTags: a[scope+KeyAllowTags], PullSecret: a[scope+KeyPullSecret]}
	if globs, set := a[scope+KeyIgnoreTags]; set {
		s.IgnoreTags = splitList(globs)
	}
	if forced, err := strconv.ParseBool(a[scope+KeyForceUpdate]); err == nil {
		s.ForceUpdate = &forced
	}
	return s.Declared()
}

// Redeclare is Declare for a refresh: each part of prior that still means what is live keeps its
// spelling, so that drift shows only where it is. A pin, which annotations do not name, is kept this way.
func (a Annotations) Redeclare(prior *Config, priorRaw Annotations) (*Config, Annotations) {
	if Render(prior, priorRaw).Equivalent(a) {
		return prior, priorRaw
	}
	w, raw := a.Declare(priorRaw)
	if w == nil || prior == nil {
		return w, raw
	}
	fits := func() bool { return Render(w, raw).Equivalent(a) }
	keepSpelling(&w.Settings, prior.Settings, fits)
	keepSpelling(&w.WriteBack, prior.WriteBack, fits)
	for n := range w.Images {
		image := &w.Images[n]
		i := slices.IndexFunc(prior.Images, func(p Image) bool { return p.Alias == image.Alias && p.Name == image.Name })
		if i >= 0 {
			keepSpelling(image, prior.Images[i], fits)
		}
	}
	return w, raw
}

// keepSpelling sets *field to prior if the result still fits.
func keepSpelling[T any](field *T, prior T, fits func() bool) {
	read := *field
	*field = prior
	if !fits() {
		*field = read
	}
}

// Render returns the annotations of a wiring, which may be nil, together with raw ones.
func Render(w *Config, raw Annotations) Annotations {
	a := Deref(w).Annotations()
	maps.Copy(a, raw)
	return a
}
