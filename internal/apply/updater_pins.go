package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A digestPin is a pin with a digest in an ImageUpdater, for one Application that it applies to.
type digestPin struct {
	application.Pin
	declared *imageupdater.Image
	app      object.Object
}

// digestPins returns the ImageUpdater's pins that have a digest. It reads no Application unless there is one.
func (r *Run) digestPins(ctx context.Context, u DeclaredUpdater) ([]digestPin, error) {
	hasDigest := func(image imageupdater.Image) bool { return updater.PinDigest(image.Pin) != "" }
	if !slices.ContainsFunc(u.Refs, func(ref imageupdater.Ref) bool { return slices.ContainsFunc(ref.Images, hasDigest) }) {
		return nil, nil
	}
	objectStore, err := r.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	resource := u.resource()
	apps, err := objectStore.ListCached(ctx, store.Query{Namespace: cmp.Or(resource.Spec.Namespace, u.Namespace)})
	var pins []digestPin
	for _, app := range apps {
		index, tracking, selected := resource.Choose(app.Ref(), app.Metadata())
		// The references of raw_spec come after the typed ones, and have no pin.
		if !selected || index >= len(u.Refs) || !tracking.WriteBack.InSpec() {
			continue
		}
		for i, image := range u.Refs[index].Images {
			if hasDigest(image) {
				pins = append(pins, digestPin{application.PinOf(image.Image), &u.Refs[index].Images[i], app})
			}
		}
	}
	return pins, err
}

// DeployDigestPins writes each pinned digest into the Applications that an ImageUpdater selects, because the updater
// can deploy only a tag. It only warns, since the next plan finds any digest that is still missing.
func (r *Run) DeployDigestPins(ctx context.Context, u DeclaredUpdater) []finding.Finding {
	var warnings []finding.Finding
	warn := func(where object.Ref, err error) {
		warnings = append(warnings, finding.Finding{
			Summary: fmt.Sprintf("A pinned digest is not deployed in %s", where),
			Message: finding.Sentence(err) + " The updater now leaves the image alone, but cannot deploy a digest. " +
				"Fix this, and apply again.",
		})
	}
	pins, err := r.digestPins(ctx, u)
	if err != nil {
		warn(u.Ref, fmt.Errorf("the Applications cannot be listed: %w", err))
	}
	for _, pin := range pins {
		objectStore, _ := r.Store(kube.Applications) // The Applications were just listed through it.
		_, err := objectStore.Update(ctx, pin.app.Ref(), pin.Deploy)
		if err != nil {
			warn(pin.app.Ref(), err)
		}
	}
	return warnings
}

// MarkMissingDigests removes the digest from each pin that one of its Applications lacks, so that the next plan
// deploys it again. If the Applications cannot be read, the pins stay as they are.
func (r *Run) MarkMissingDigests(ctx context.Context, u DeclaredUpdater) {
	pins, _ := r.digestPins(ctx, u)
	for _, pin := range pins {
		if pin.LacksDigest(pin.app) {
			pin.declared.Pin = pin.WithoutDigest()
		}
	}
}
