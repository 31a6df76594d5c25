package resources

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// deployPins finishes the deployment of the pins of an Application that has just been written.
func deployPins(ctx context.Context, write *apply.ApplicationWrite) []finding.Finding {
	if write.Want.Annotations().Track(updater.Latest).WriteBack.InGit() {
		return write.Run.DeployPins(ctx, write.Pinned())
	}
	// The write itself has put each pin into the spec, if it knew where.
	var warnings []finding.Finding
	for _, pin := range write.NewPins() {
		if pin.Deployable(write.Live) {
			continue
		}
		summary, deployer := "waits for the updater", "the updater's next cycle"
		paused := slices.ContainsFunc(write.Want.Annotations().Track(updater.Latest).Images, func(image updater.Tracked) bool {
			return image.Alias == pin.Image.Alias && image.Paused
		})
		if paused || updater.PinDigest(pin.Tag) != "" {
			summary, deployer = "is not deployed yet", "the first apply after Argo CD has rendered it"
		}
		warnings = append(warnings, finding.Finding{
			Summary: fmt.Sprintf("The pin of %s in %s %s", pin.Image.Alias, write.Want.Ref, summary),
			Message: fmt.Sprintf("The Application does not show whether it uses Helm or Kustomize, so %s is deployed by %s. "+
				"To deploy a pin at once, give the source a helm {} or kustomize {} block.", pin.Tag, deployer),
		})
	}
	return warnings
}

// markPins returns an Application's state in which the pins with these aliases, and no others, are marked as not deployed.
func markPins(state tftypes.Value, undeployed []string) tftypes.Value {
	wiring := wiringOf(state)
	changed := false
	for i, image := range updater.Deref(wiring).Images {
		wiring.Images[i].MarkPin(slices.Contains(undeployed, strings.TrimSpace(image.Alias)))
		changed = changed || wiring.Images[i].Pin != image.Pin
	}
	if !changed {
		return state
	}
	return tfschema.Overlay(state, imageUpdaterField.Decode(jsonOf(imageUpdaterArguments{wiring}), state))
}

// asWarnings is for the findings of a create, where an error would taint the resource.
func asWarnings(findings []finding.Finding) []finding.Finding {
	for i := range findings {
		findings[i].Fails = false
	}
	return findings
}
