package imageupdater

import (
	"cmp"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// parse is the inverse of Updater.typed.
func parse(spec updater.Spec) Updater {
	u := Updater{ApplicationNamespace: spec.Namespace, Paused: spec.Paused, Level: parseLevel(spec.Level)}
	for _, written := range spec.ApplicationRefs {
		u.Refs = append(u.Refs, parseRef(written, u.Level))
	}
	return u
}

func parseRef(written updater.ApplicationRef, parent Level) Ref {
	selector := updater.Deref(written.LabelSelectors)
	ref := Ref{
		NamePattern: written.NamePattern, MatchExpressions: selector.MatchExpressions, Level: parseLevel(written.Level),
	}
	if len(selector.MatchLabels) > 0 {
		ref.MatchLabels = selector.MatchLabels
	}
	if written.UseAnnotations {
		ref.UseAnnotations = new(true)
	}
	if updater.Deref(ref.WriteBack).Method == updater.MethodGit && updater.Deref(parent.WriteBack).Credentials != "" {
		// Left out, the credentials would be inherited.
		ref.WriteBack.Credentials = cmp.Or(ref.WriteBack.Credentials, updater.RepoCreds)
	}
	for _, config := range written.Images {
		ref.Images = append(ref.Images, parseImage(config, ref.WithDefaults(parent.Settings)))
	}
	return ref
}

func parseImage(config updater.ImageConfig, inherited updater.Settings) Image {
	targets := updater.Deref(config.Targets)
	image := updater.Image{
		Alias:     config.Alias,
		Paused:    config.Paused,
		Settings:  config.Settings.Value().Declared(),
		Helm:      (*updater.Target)(targets.Helm),
		Kustomize: (*updater.Target)(targets.Kustomize),
		Plugin:    (*updater.Target)(targets.Plugin),
	}
	image.SetIdentifier(config.ImageName, inherited)
	pin := updater.Tracked{Settings: image.WithDefaults(inherited).Written()}.Pinned()
	if pin != "" && slices.Equal(image.IgnoreTags, []string{noTag}) {
		image.Pin, image.Strategy, image.AllowTags, image.IgnoreTags = pin, "", "", nil
	}
	return Image{image, parseVerification(config.Verification)}
}

func parseLevel(written updater.Level) Level {
	level := Level{Settings: written.Settings.Value().Declared(), Verification: parseVerification(written.Verification)}
	back := written.WriteBack.Value()
	if back != (updater.RawWriteBack{}) {
		level.WriteBack = new(back.Declared())
	}
	return level
}

func parseVerification(written *updater.Verification) *Verification {
	if written == nil {
		return nil
	}
	return &Verification{Enabled: written.Enabled, CosignKey: (*CosignKey)(written.CosignKey)}
}
