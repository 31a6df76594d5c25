package resources

import (
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	tf "github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const setDoc = "An Argo CD ApplicationSet whose Applications are wired to Argo CD Image Updater. " +
	"The provider writes the rules that stop the set from undoing what the updater deploys."

var (
	setMetadata = metadataFields("ApplicationSet").With(
		tf.StringSet("finalizers", "Finalizers to set on the ApplicationSet itself. Those that others add are kept."))

	// setSpecFields are the fields of an ApplicationSet's spec as of Argo CD 3.5, apart from its template.
	setSpecFields = tf.Fields{
		tf.Blocks("generator", generatorsKey,
			"Supplies the parameters that fill in the template, once for each Application. "+
				"Give it one of `list`, `clusters`, `git`, `matrix`, `merge` and `raw`.", generatorFields...),
		tf.Bool("goTemplate", "Read `{{ }}` as Go templates, as in `{{ .service }}`. Otherwise write `{{service}}`."),
		tf.Strings("goTemplateOptions",
			"Options for Go templates. With `missingkey=error`, a misspelt parameter is an error."),
		tf.String("templatePatch", "A template for YAML that is merged into each Application. "+
			"Use it for fields that are not strings."),
		tf.Block("syncPolicy", "What Argo CD may do to the Applications.",
			tf.Bool("preserveResourcesOnDeletion", "Keep the workloads running when an Application is deleted."),
			tf.String("applicationsSync", "Which changes Argo CD makes to the Applications: `sync` for all, "+
				"`create-only`, `create-update` or `create-delete`. "+
				"A controller that has a policy of its own ignores this. Default: that policy, or else `sync`."),
		),
		tf.Block("strategy",
			"The order in which the Applications are synced. Progressive syncs must be turned on in Argo CD.",
			tf.String("type", "`AllAtOnce` or `RollingSync`. Use git write-back with `RollingSync`."),
			tf.String("deletionOrder", "`AllAtOnce` or `Reverse`."),
			tf.Block("rollingSync", "The steps of a `RollingSync`.",
				tf.Blocks("step", "steps", "A group of Applications that are synced together.",
					tf.IntOrString("maxUpdate", "How many Applications to sync at a time, as a number or a percentage."),
					tf.Blocks("match_expression", "matchExpressions",
						"A condition that selects Applications by their labels.",
						tf.String("key", "The label's key."),
						tf.String("operator", "`In` or `NotIn`."),
						tf.Strings("values", "The values to compare with."),
					),
				),
			),
		),
		tf.Block("preservedFields", "Metadata that others set on the Applications, and that the set leaves alone.",
			tf.Strings("labels", "The keys of labels."),
			tf.Strings("annotations", "The keys of annotations."),
		),
		tf.Blocks("ignore_application_difference", "ignoreApplicationDifferences",
			"Fields of the Applications that the set leaves alone. For the updater's tags, use `keep_overrides` instead.",
			tf.String("name", "Limits the rule to the Application of this name."),
			tf.Strings("jsonPointers", "The fields, as JSON pointers."),
			tf.Strings("jqPathExpressions", "The fields, as jq paths."),
		),
		tf.Bool("applyNestedSelectors",
			"Apply the selectors of generators inside a nested matrix or merge. Argo CD 3 always does."),
	}.Under("spec")

	templateMetadata = tf.Fields{
		tf.String("name", "The name of each Application. Put a parameter in it, so that the names differ."),
		tf.String("namespace", "Has no effect: Argo CD puts the Applications in the set's namespace."),
		tf.StringMap("labels", "Labels of each Application."),
		tf.StringMap("annotations", "Annotations of each Application."),
		tf.StringSet("finalizers", "Finalizers of each Application. With none, "+
			"Argo CD adds the one that deletes the workloads, unless `preserve_resources_on_deletion` is set."),
	}

	templateOptions = tf.Fields{
		tf.StringSet("unmanaged_overrides", unmanagedDoc+"`keep_overrides` keeps them, "+
			"as it keeps those that the updater writes."),
		tf.OptionalBool("prune_overrides", "Remove the entries that the updater no longer writes, as after a switch to git "+
			"write-back. The image then goes back to the tag in git."),
	}

	templateFields = slices.Concat(templateMetadata, specFields, imageUpdaterField, templateOptions)

	templateField = tf.Fields{tf.Block("template", "What each Application looks like, "+
		"in the same form as an `argoimage_application`. "+
		"Any text may hold `{{ }}`.", templateFields...).Required()}

	// setOptions steer the provider, and are not written to the cluster.
	setOptions = tf.Fields{
		tf.String("keep_overrides", "How the updater's tags are kept under `argocd` write-back. "+
			"`carry` makes the set ignore them, and carry them over when it replaces the list that holds them. "+
			"`rules` only makes it ignore them, and `none` writes no rules. "+
			"If the live set lacks a rule that it needs, a refresh shows `none`. "+
			"If an apply was stopped before it had finished with the set, a refresh shows `unfinished`.").
			Default(string(appset.ModeCarry)).Check(checkMode),
		tf.Bool("wait", "After a create or an update, wait until the ApplicationSet controller has acted and all "+
			"Applications are Synced and Healthy, and run their tags. "+
			"An error of the controller, a failed sync, a crash loop or a timeout fails an update. "+
			"On a create it is only a warning, because after an error the next apply would replace the set. "+
			"A destroy waits until the Applications are gone."),
		ignoreChecksField("ApplicationSet"),
		timeoutsBlock("create", "update", "delete"),
	}

	setFields = slices.Concat(setMetadata, setSpecFields, templateField, setPinField, setOptions)
)

// setOptionArguments are the setOptions.
type setOptionArguments struct {
	Mode appset.Mode `json:"keep_overrides"`
	ignoreChecksArguments
	waitArguments
}

var templatePath = path.Root("template").AtListIndex(0)

func checkMode(text string) error {
	modes := []string{string(appset.ModeRules), string(appset.ModeCarry), string(appset.ModeNone)}
	if !slices.Contains(modes, text) {
		return errors.New(`it must be "rules", "carry" or "none".` + updater.DidYouMean(text, modes))
	}
	return nil
}

// validateSet leaves the faults of templates and generators to the plan, which can tell a new one from one that was
// imported.
func validateSet(config tftypes.Value) diag.Diagnostics {
	diags := setFields.Validate(config)
	diags.Append(validateMetadata(metadataOf(config).Metadata)...)
	diags.Append(validateGenerators(setSpecFields.Encode(config), path.Empty())...)

	template := templateOf(config)
	if wiring := wiringOf(template); wiring != nil {
		faults, written := appset.ValidateConfig(wiring), appset.Annotations(wiring, false)
		diags.Append(wiringErrors(template, templatePath, faults, written)...)
	}
	return diags
}
