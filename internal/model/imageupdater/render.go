package imageupdater

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Spec renders the spec of an ImageUpdater in the given namespace. Each setting is written
// at the level that declares it. It fails only if RawSpec is not a JSON object.
func (u Updater) Spec(ownNamespace string) (object.Object, error) {
	spec, err := u.revealedSpec(ownNamespace)
	updater.HidePaused(spec.Object)
	return spec.Object, err
}

// revealedSpec is Spec with what is paused still in its place, which is the form in which specs are compared and merged.
func (u Updater) revealedSpec(ownNamespace string) (node, error) {
	raw, err := u.raw()
	if err != nil {
		return node{}, err
	}
	return u.render(raw, ownNamespace)
}

func (u Updater) raw() (node, error) {
	if strings.TrimSpace(u.RawSpec) == "" {
		return node{Object: object.Object{}}, nil
	}
	raw, err := object.Parse([]byte(u.RawSpec))
	if err == nil {
		_, err = object.As[updater.Spec](raw)
	}
	if err != nil {
		return node{}, fmt.Errorf("raw_spec is not part of an ImageUpdater's spec: %w", err)
	}
	return node{Object: raw}, nil
}

func (u Updater) render(raw node, ownNamespace string) (node, error) {
	spec, err := u.typed()
	if err != nil {
		return node{}, err
	}
	spec.overlay(raw)
	spec.dropNamespace(ownNamespace)
	for _, ref := range spec.children() {
		// The updater does not look above such a reference, and would deploy its images unverified.
		if useAnnotations.get(ref.Object) == true && spec.Child(verified.block()) != nil {
			ref.Ensure(verified.block())
		}
	}
	spec.walk(node.fillDefaults)
	return spec, nil
}

// dropNamespace removes a spec.namespace that names the object's own namespace, since newer CRDs lack the field.
func (n node) dropNamespace(own string) {
	if namespace.get(n.Object) == own {
		namespace.set(n.Object, nil)
	}
}

// typed renders what is declared outside RawSpec, with nothing filled in.
func (u Updater) typed() (node, error) {
	spec := updater.Spec{Namespace: strings.TrimSpace(u.ApplicationNamespace), Paused: u.Paused, Level: u.written(Level{})}
	for _, ref := range u.Refs {
		written := updater.ApplicationRef{
			NamePattern: ref.pattern(), LabelSelectors: ref.selector(),
			UseAnnotations: ref.usesAnnotations(), Level: ref.written(u.Level),
		}
		for _, image := range ref.Images {
			written.Images = append(written.Images, image.written(ref.WithDefaults(u.Settings)))
		}
		spec.ApplicationRefs = append(spec.ApplicationRefs, written)
	}
	o, err := object.From(spec)
	return node{Object: o}, err
}

func (l Level) written(parent Level) updater.Level {
	level := updater.Level{Settings: writtenSettings(l.Written()), Verification: l.Verification.written()}
	back := l.writeBack(parent).Written()
	if back == (updater.RawWriteBack{}) {
		return level
	}
	level.WriteBack = &updater.WriteBackConfig{Method: back.Method}
	if back != (updater.RawWriteBack{Method: back.Method}) {
		level.WriteBack.Git = &updater.GitConfig{Repository: back.Repository, Branch: back.Branch, Target: back.Target}
	}
	if back.PullRequest != "" {
		level.WriteBack.Git.PullRequest = updater.PullRequest{back.PullRequest: {}}
	}
	return level
}

// noTag is a glob that matches no tag.
const noTag = ""

func (i Image) written(inherited updater.Settings) updater.ImageConfig {
	image := i.Written(inherited)
	if image.Pin != "" {
		// The updater drops an empty list, and an inherited one could hide the pin.
		image.IgnoreTags = []string{noTag}
	}
	config := updater.ImageConfig{
		Alias: i.alias(), ImageName: image.Identifier(), Settings: writtenSettings(image.Settings),
		Paused: i.Paused, Verification: i.Verification.written(),
	}
	targets := updater.ManifestTargets{
		Helm: (*updater.ManifestTarget)(image.Helm), Kustomize: (*updater.ManifestTarget)(image.Kustomize),
		Plugin: (*updater.ManifestTarget)(image.Plugin),
	}
	if targets != (updater.ManifestTargets{}) {
		config.Targets = &targets
	}
	return config
}

func writtenSettings(s updater.Settings) *updater.CommonSettings {
	if s.IsZero() {
		return nil
	}
	return (*updater.CommonSettings)(&s)
}

func (v *Verification) written() *updater.Verification {
	if v == nil {
		return nil
	}
	written := &updater.Verification{Enabled: v.Enabled}
	if key := v.CosignKey; key != nil {
		written.CosignKey = &updater.CosignKey{SecretName: strings.TrimSpace(key.SecretName), Key: strings.TrimSpace(key.Key)}
	}
	return written
}
