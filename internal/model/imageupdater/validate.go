package imageupdater

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Validate lists what the CRD would refuse, and what no version of the updater could use.
func (u Updater) Validate() []finding.Finding {
	var top place
	raw, faults := u.validateRaw()
	if !u.isDeclared() {
		faults = append(faults, top.with("application_ref", finding.ImageListEmpty,
			"No Application is selected, so there is nothing to update. Add an application_ref block."))
	}
	name := strings.TrimSpace(u.ApplicationNamespace)
	if err := object.CheckNamespace(name); err != nil && unknown.IsSet(name) {
		faults = append(faults, top.with("application_namespace", finding.SelectorInvalid,
			"This cannot be the name of a namespace: %s.", err))
	}
	rawMayHaveRefs := len(raw.children()) > 0 || unknown.In(u.RawSpec)
	someRefUsesSettings := slices.ContainsFunc(u.Refs, func(r Ref) bool { return !r.usesAnnotations() })
	if len(u.Refs) > 0 && !rawMayHaveRefs && !someRefUsesSettings {
		faults = append(faults, u.ignoredSettings(top)...)
	} else {
		faults = slices.Concat(faults, top.adopt(u.Settings.Validate()), top.adopt(u.validateWriteBack()))
	}
	faults = append(faults, u.Verification.validate(top)...)

	inherited := faults
	rawRefs := raw.childrenByKey()
	for i, ref := range u.Refs {
		at := top.child(i)
		pattern := ref.pattern()
		repeated := slices.ContainsFunc(u.Refs[:i], func(r Ref) bool { return r.pattern() == pattern })
		if repeated && !unknown.In(pattern) {
			faults = append(faults, at.with("name_pattern", finding.SelectorInvalid,
				"Two references have the pattern %q, and the CRD allows each once, even with different labels. "+
					"Put their images in one reference, or move one to another argoimage_updater.", pattern))
		}
		rawMayHaveImages := unknown.In(u.RawSpec) || rawRefs[pattern].Object != nil
		if len(ref.Images) == 0 && !ref.usesAnnotations() && !rawMayHaveImages {
			faults = append(faults, at.with("", finding.ImageListEmpty,
				"There is nothing to update in these Applications. "+
					"Add an image block, or set use_annotations = true to take the images from their annotations."))
		}
		for _, fault := range ref.validate(at, u.Level) {
			if fault.At.Image > 0 {
				fault.Image = ref.Images[fault.At.Image-1].Label()
			}
			if !slices.ContainsFunc(inherited, func(f finding.Finding) bool { return f.Message == fault.Message }) {
				faults = append(faults, fault)
			}
		}
	}
	return faults
}

// validateRaw also returns the parsed RawSpec, which is empty if it is unknown or at fault.
func (u Updater) validateRaw() (node, []finding.Finding) {
	invalid := func(format string, args ...any) (node, []finding.Finding) {
		return node{}, []finding.Finding{place{}.with("raw_spec", finding.RawSpecInvalid, format, args...)}
	}
	if strings.TrimSpace(u.RawSpec) == "" || unknown.In(u.RawSpec) {
		return node{}, nil
	}
	raw, err := u.raw()
	if err != nil {
		return invalid("%s. Write it with jsonencode, in the names of the CRD.", err)
	}
	kept := knownFields(raw.Object)
	if !reflect.DeepEqual(kept.Object, raw.Object) {
		return invalid("raw_spec has keys that are not settings of an ImageUpdater. The valid part is %s. "+
			"Correct the spelling of the rest, and give each reference its namePattern and each image its alias.",
			toJSON(kept.Object))
	}
	typed, err := u.typed()
	if err != nil {
		return invalid("%s", err)
	}
	var faults []finding.Finding
	raw.walk(func(n node) {
		for _, f := range fields {
			if f.path != levels[n.depth].key && f.get(n.Object) != nil && f.isSet(typed.counterpart(n).Object) {
				at := u.place(n, f.attributes[0])
				faults = append(faults, at.with(at.At.Attribute, finding.RawSpecInvalid,
					"raw_spec sets %s here too, and would win. Remove it from raw_spec.", f.path))
			}
		}
	})
	return raw, faults
}

// validateWriteBack allows git settings at the top that only some references use.
func (u Updater) validateWriteBack() []*finding.Finding {
	back := updater.Deref(u.WriteBack)
	for _, ref := range u.Refs {
		own := updater.Deref(ref.WriteBack).Written()
		if back.Written().InSpec() && (own.InGit() || unknown.In(own.Method)) {
			back.Method = updater.MethodGit
		}
	}
	return back.Validate(updater.WriteBack{})
}

func (r Ref) validate(at place, parent Level) []finding.Finding {
	faults := slices.Concat(r.validateSelection(at), r.Verification.validate(at, parent.Verification))
	if r.usesAnnotations() {
		for i := range r.Images {
			faults = append(faults, at.child(i).with("", finding.CRSettingsIgnored,
				"With use_annotations the updater takes the images from the Applications' annotations, "+
					"and ignores this one. Move it to their image_updater block, or remove use_annotations."))
		}
		return append(faults, r.ignoredSettings(at)...)
	}
	if len(r.Images) > updater.MaxImages {
		return append(faults, at.with("image", finding.ImageListTooLong,
			"There are %d images, and the limit is %d. Split the Application.", len(r.Images), updater.MaxImages))
	}
	images := make([]updater.Image, len(r.Images))
	for i, image := range r.Images {
		images[i] = image.Image
		if !strings.ContainsAny(image.alias(), ":@ ") && image.alias() != "." {
			images[i].Alias = image.alias()
		}
		faults = slices.Concat(faults, image.validatePlugin(at.child(i)),
			image.Verification.validate(at.child(i), r.Verification, parent.Verification))
	}
	writeBack, parentWriteBack := r.writeBack(parent), updater.Deref(parent.WriteBack)
	return slices.Concat(faults, at.adopt(r.Validate()), at.adopt(writeBack.Validate(parentWriteBack)),
		at.adopt(updater.ValidateImages(images, r.WithDefaults(parent.Settings))))
}

// ignoredSettings lists the settings of a level that only references with use_annotations would see.
func (l Level) ignoredSettings(at place) []finding.Finding {
	written, _ := object.From(l.written(Level{}))
	var faults []finding.Finding
	for _, f := range fields {
		if f.isSet(written) && f.block() != verified.block() {
			faults = append(faults, at.with(f.attributes[0], finding.CRSettingsIgnored,
				"With use_annotations the updater takes all settings from the Applications' annotations, "+
					"and ignores %s. Move it to their image_updater block, or remove use_annotations.", f.attributes[0]))
		}
	}
	return faults
}

// nameGlob matches the globs that can match the name of an Application.
var nameGlob = regexp.MustCompile(`^([a-z0-9*?]|\[[^]]*])([a-z0-9.*?-]|\\[.-]|\[[^]]*])*$`)

func (r Ref) validateSelection(at place) []finding.Finding {
	var faults []finding.Finding
	_, err := path.Match(r.pattern(), "")
	switch {
	case unknown.In(r.pattern()):
	case err != nil:
		faults = append(faults, at.with("name_pattern", finding.SelectorInvalid,
			`%q is a malformed glob, which disables the whole ImageUpdater. Close each "[" with "]".`, r.pattern()))
	case !nameGlob.MatchString(r.pattern()):
		faults = append(faults, at.with("name_pattern", finding.SelectorInvalid,
			"%q can match no Application, whose name has only "+
				`lower-case letters, digits, "-" and ".". `+
				`Write one name, or a glob such as "shop-*"; it is not a regular expression or a list.`, r.pattern()))
	}
	check := func(attribute string, selector metav1.LabelSelector) {
		if _, err := metav1.LabelSelectorAsSelector(&selector); err != nil {
			faults = append(faults, at.with(attribute, finding.SelectorInvalid,
				"The updater cannot read this selector, so it would match no Application: %s.", err))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(r.MatchLabels)) {
		if !unknown.In(key, r.MatchLabels[key]) {
			check("match_labels", metav1.LabelSelector{MatchLabels: map[string]string{key: r.MatchLabels[key]}})
		}
	}
	for _, e := range r.MatchExpressions {
		if !unknown.In(e.Key, string(e.Operator)) && !unknown.In(e.Values...) {
			check("match_expression", metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{e}})
		}
	}
	return faults
}

// maxVariable is the CRD's limit on the name of a plugin's variable.
const maxVariable = 253

func (i Image) validatePlugin(at place) []finding.Finding {
	plugin := i.Written(updater.Settings{}).Plugin
	switch {
	case i.Plugin == nil:
	case plugin == nil || plugin.Name+plugin.Spec == "":
		return []finding.Finding{at.with("plugin", finding.PluginTargetInvalid,
			"A plugin's variables have no default names. "+
				"Set image_spec for the whole reference, or image_name for the repository beside image_tag.")}
	case max(len(plugin.Name), len(plugin.Tag), len(plugin.Spec)) > maxVariable:
		return []finding.Finding{at.with("plugin", finding.PluginTargetInvalid,
			"The name of a variable has at most %d characters. Shorten it.", maxVariable)}
	}
	return nil
}

// validate takes the levels above v, innermost first.
func (v *Verification) validate(at place, above ...*Verification) []finding.Finding {
	if v == nil {
		return nil
	}
	resolved := *v
	for _, level := range above {
		resolved.Enabled = cmp.Or(resolved.Enabled, updater.Deref(level).Enabled)
		resolved.CosignKey = cmp.Or(resolved.CosignKey, updater.Deref(level).CosignKey)
	}
	key := v.written().CosignKey
	switch {
	case resolved.CosignKey == nil && (resolved.Enabled == nil || *resolved.Enabled):
		return []finding.Finding{at.with("verification", finding.VerificationInvalid,
			"There is no key to verify signatures with. "+
				"Add a cosign_key block here or on a level above, or set enabled = false.")}
	case key == nil:
	case !unknown.In(key.SecretName) && object.CheckName(key.SecretName) != nil:
		return []finding.Finding{at.with("verification.cosign_key.secret_name", finding.VerificationInvalid,
			"%q cannot be the name of a Secret, so the updater would skip the image. "+
				"Write the name alone; the Secret must be in the namespace of the ImageUpdater.", key.SecretName)}
	case !unknown.In(key.Key) && len(validation.IsConfigMapKey(key.Key)) > 0:
		return []finding.Finding{at.with("verification.cosign_key.key", finding.VerificationInvalid,
			"This cannot be a key of a Secret, so the updater would skip the image. "+
				"Write the name under which the Secret holds the public key, "+
				`such as "cosign.pub", and not the key itself.`)}
	}
	return nil
}

// EmptyLists lists the empty lists that are meant to clear an inherited one, which the updater does not keep.
func (u Updater) EmptyLists() []finding.Finding {
	spec, err := u.typed()
	if err != nil {
		return nil
	}
	var faults []finding.Finding
	spec.walk(func(n node) {
		for _, f := range fields {
			own, isList := f.get(n.Object).([]any)
			above, _ := n.parentValue(f).([]any)
			if isList && len(own) == 0 && len(above) > 0 {
				name := f.attributes[0]
				faults = append(faults, u.place(n, name).with(name, finding.EmptyListDropped,
					"The updater removes an empty list when it adds its finalizer, "+
						"so the inherited %s = %s would still apply here. "+
						"Set %[1]s only on the references or images that need it.", name, toJSON(above)))
			}
		}
	})
	return faults
}
