package resources

import (
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const applicationDoc = "An Argo CD Application, wired to Argo CD Image Updater. What the updater writes into it " +
	"never shows as drift and is never reverted."

const unmanagedDoc = "The names of Helm parameters, " +
	"Kustomize images and plugin variables that belong to another writer, such as a pipeline. "

var (
	applicationMetadata = metadataFields("Application").With(
		tfschema.StringSet("finalizers", "Finalizers to set. Those that others add are kept. "+
			"With `resources-finalizer.argocd.argoproj.io`, destroying the Application also deletes its "+
			"workloads. Without it they keep running."))

	annotationWiring = inAnnotations.settings("").With(
		pausedField("every image"),
		tfschema.Blocks("image", "image",
			"An image to keep up to date. Without an `image` block, no annotation is written.", inAnnotations.image()...),
		tfschema.Block("write_back", "Where the updater records a new tag.", inAnnotations.writeBack()...))

	imageUpdaterField = tfschema.Fields{tfschema.Block("image_updater",
		"Image Updater's settings. They are written as annotations that start with `"+updater.Prefix+"`. "+
			"Settings outside an `image` block apply to every image. Updater 1.1 and later reads the annotations only if "+
			"an `argoimage_updater` with `use_annotations` selects the Application.",
		annotationWiring...)}

	// applicationOptions steer the provider, and are not written to the cluster.
	applicationOptions = tfschema.Fields{
		tfschema.StringSet("unmanaged_overrides", unmanagedDoc+"The provider keeps them, "+
			"as it keeps those that the updater writes."),
		tfschema.Bool("prune_overrides", "Remove the entries of `updater_overrides` that the updater no longer writes. "+
			"The image then goes back to the tag in git."),
		tfschema.Bool("wait", "After a create or an update, wait until the Application is Synced and Healthy, "+
			"and its workloads run the tag that each image has, or its `pin`. A timeout, a failed sync or a crash loop fails an update. "+
			"On a create it is only a warning, because after an error the next apply would replace the Application."),
		ignoreChecksField("Application"),
		timeoutsBlock("create", "update", "delete"),
	}

	overridesField = tfschema.Fields{tfschema.Blocks("updater_overrides", "updater_overrides",
		"The Helm parameters, Kustomize images and plugin variables that the updater has written into the spec. "+
			"A refresh sorts them by source, kind and name. "+
			"An entry that the updater writes during an apply shows at the next refresh.",
		tfschema.Int("source",
			"The position of the `source` block, from 0. A hydrator's `dry_source` comes last.").ReadOnly(),
		tfschema.String("kind", "`helm`, `kustomize` or `plugin`.").ReadOnly(),
		tfschema.String("name", "The name of the parameter or variable, or of the image in the manifests.").ReadOnly(),
		tfschema.String("value", "The value, or for Kustomize the image with its tag. "+
			"It is empty if it may be a secret.").ReadOnly().KeepEmpty(),
	).ReadOnly()}

	applicationFields = slices.Concat(applicationMetadata, specFields, imageUpdaterField, applicationOptions, overridesField)
)

// applicationOptionArguments are the applicationOptions.
type applicationOptionArguments struct {
	Unmanaged []string `json:"unmanaged_overrides"`
	Prune     bool     `json:"prune_overrides"`
	ignoreChecksArguments
	waitArguments
}

// imageUpdaterArguments are the imageUpdaterField.
type imageUpdaterArguments struct {
	Config *updater.Config `json:"image_updater,omitempty"`
}

var imageUpdaterPath = path.Root("image_updater").AtListIndex(0)

func validateApplication(config tftypes.Value) diag.Diagnostics {
	diags := applicationFields.Validate(config)
	meta := metadataOf(config).Metadata
	if wiring := wiringOf(config); wiring != nil {
		annotations := wiring.Annotations()
		errs := wiringErrors(config, path.Empty(), wiring.Validate(), annotations)
		if errs.HasError() {
			return append(diags, errs...)
		}
		for name, value := range annotations {
			if !unknown.In(name) {
				meta.Annotations[updater.Prefix+name] = value
			}
		}
	}
	diags.Append(validateMetadata(meta)...)
	return diags
}
