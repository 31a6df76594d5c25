package updater

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// Track reads the annotations as the given version does; an unknown version reads them as the newest does.
// Without an image list it tracks nothing. The nameless images that 0.x makes of stray commas are left out.
func (a Annotations) Track(v Version) EffectiveConfig {
	if _, listed := a[KeyImageList]; !listed {
		return EffectiveConfig{}
	}
	r := reader{Annotations: a, old: v.Before(1, 0, 0)}
	r.tracking.WriteBack = RawWriteBack{
		Method:     strings.TrimSpace(a[KeyMethod]),
		Branch:     strings.TrimSpace(a[KeyBranch]),
		Repository: r.value(KeyRepository),
		Target:     r.value(KeyTarget),
	}
	if _, set := a[KeyMethod]; set && r.old && r.tracking.WriteBack.Method == "" {
		r.skip(finding.Place{Attribute: "write_back.method"}, finding.MethodInvalid, `The write-back method is empty, so this version `+
			`writes nothing. Write "argocd" or "git".`)
	}
	for n, entry := range a.imageList() {
		image := r.image(n+1, entry.text)
		image.Paused = entry.paused
		r.tracking.Images = append(r.tracking.Images, image)
	}
	r.tracking.Images = WithSiblings(r.tracking.Images)
	if len(r.tracking.Images) == 0 {
		r.skip(finding.Place{Attribute: "image"}, finding.ImageListEmpty, "The image list is empty, so there is nothing to update. "+
			"Add an image, or remove the annotation.")
	}
	return r.tracking
}

// EffectiveConfigs returns the annotations as 0.x reads them, and as the newest version does. 1.0 does not read them.
func (a Annotations) EffectiveConfigs() []EffectiveConfig {
	return []EffectiveConfig{a.Track(LastWithoutResources), a.Track(Latest)}
}

// A reader collects the EffectiveConfig of some annotations. old is set for 0.x.
type reader struct {
	Annotations
	old      bool
	tracking EffectiveConfig
}

func (r *reader) skip(at finding.Place, code finding.Code, message string) {
	r.tracking.Skipped = cmp.Or(r.tracking.Skipped, &finding.Finding{Code: code, Message: message, At: at})
}

func (r *reader) image(position int, entry string) Tracked {
	alias, identifier, aliased := strings.Cut(entry, "=")
	if !aliased {
		alias, identifier = "", entry
	}
	scope := strings.ReplaceAll(alias, "/", "_") + "."
	if !r.old {
		alias, identifier = strings.TrimSpace(alias), strings.TrimSpace(identifier)
		scope = alias + "."
	}
	t := Tracked{Reference: ParseReference(alias + "=" + identifier), Identifier: identifier}
	t.Strategy = r.value(scope+KeyStrategy, KeyStrategy)
	t.AllowTags = r.value(scope+KeyAllowTags, KeyAllowTags)
	t.PullSecret = r.value(scope+KeyPullSecret, KeyPullSecret)
	t.ForceUpdate = new(r.flag(position, scope+KeyForceUpdate, KeyForceUpdate))
	if globs, set := r.first(scope+KeyIgnoreTags, KeyIgnoreTags); set {
		t.IgnoreTags = splitList(globs)
	}
	if platforms, set := r.first(scope + KeyPlatforms); set && (r.old || len(splitList(platforms)) > 0) {
		t.Platforms = splitList(platforms)
	}
	t.Helm = Target{Name: r.value(scope + KeyHelmName), Tag: r.value(scope + KeyHelmTag), Spec: r.value(scope + KeyHelmSpec)}
	t.Kustomize.Name = r.value(scope + KeyKustomizeName)

	switch {
	case r.old:
		t.AllowTags = cmp.Or(t.AllowTags, r.value(scope+KeyTagMatch))
	case identifier == "":
		r.skip(finding.Place{Image: position, Attribute: "name"}, finding.ImageNameEmpty, "The entry "+strconv.Quote(entry)+" has no image, "+
			"so the updater skips the whole Application. Add its name.")
	case t.Helm != (Target{}) && t.Kustomize != (Target{}):
		r.skip(finding.Place{Image: position}, finding.TargetBothKinds, "The alias "+strconv.Quote(alias)+
			" has both Helm and Kustomize settings, so the updater skips the whole Application. "+
			"Keep only those that fit the source.")
	}
	return t
}

func (r *reader) first(keys ...string) (string, bool) {
	for _, key := range keys {
		if value, set := r.Annotations[key]; set {
			return value, true
		}
	}
	return "", false
}

// value returns the value of the first key that counts: in 0.x one that is present, and later one that is not blank.
func (r *reader) value(keys ...string) string {
	if r.old {
		value, _ := r.first(keys...)
		return value
	}
	for _, key := range keys {
		if value := strings.TrimSpace(r.Annotations[key]); value != "" {
			return value
		}
	}
	return ""
}

func (r *reader) flag(position int, keys ...string) bool {
	value, _ := r.first(keys...)
	if r.old {
		return value == "true"
	}
	for _, key := range keys {
		raw, set := r.Annotations[key]
		if _, err := strconv.ParseBool(strings.TrimSpace(raw)); set && err != nil {
			r.skip(finding.Place{Image: position, Attribute: "force_update"}, finding.ForceUpdateInvalid,
				key+" is "+strconv.Quote(raw)+`, so the updater skips the whole Application. Write "true" or "false".`)
		}
	}
	forced, _ := strconv.ParseBool(strings.TrimSpace(value))
	return forced
}
