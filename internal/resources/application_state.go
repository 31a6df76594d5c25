package resources

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// applicationOf decodes a plan or a state of argoimage_application.
func applicationOf(v tftypes.Value) apply.DeclaredApplication {
	meta, options := metadataOf(v), argumentsOf[applicationOptionArguments](applicationOptions, v)
	app := apply.DeclaredApplication{Ref: meta.Ref, Ignored: options.Codes}
	app.Metadata, app.Config, app.Prune = meta.Metadata, wiringOf(v), options.Prune
	for _, name := range options.Unmanaged {
		app.Unmanaged = append(app.Unmanaged, strings.TrimSpace(name))
	}
	// Only a state that has not been read yet has no project.
	if !tfschema.Split(v)["project"].IsNull() {
		app.Spec = specFields.Encode(v)
		app.Ref.Project = app.Spec.GetString("project")
	}
	return app
}

func wiringOf(v tftypes.Value) *updater.Config {
	return argumentsOf[imageUpdaterArguments](imageUpdaterField, v).Config
}

// applicationPrivate is an Application's private state. An update must return updater_overrides as they were planned,
// so the overrides as of the last read or write are kept here.
type applicationPrivate struct {
	Overrides application.Overrides `json:"overrides,omitempty"`
	// Tracked are the images that ImageUpdaters were writing into the spec.
	Tracked []updater.Image `json:"tracked,omitempty"`
	// Cascades is set if the live Application has the finalizer that deletes its workloads.
	Cascades bool `json:"cascades,omitempty"`
	// Moved is set between a move from argocd_application and the first read.
	Moved *movedFrom `json:"moved,omitempty"`
	// Unfinished is set from when a refresh finds the result of a create that got no reply, until the next write.
	Unfinished bool `json:"unfinished,omitempty"`
	// Successor is set only in the plan of a create.
	Successor *apply.Successor `json:"next,omitempty"`
	// Renamed is set only in the plan of a rename. If the CLI makes that a replacement, it plans the create with this.
	Renamed *plannedRename `json:"renamed,omitempty"`
	// Final is set only in the plan that destroys the whole configuration.
	Final bool `json:"final,omitempty"`
	// CreatedFirst is set only in the plan that destroys the old half of a replacement under create_before_destroy.
	CreatedFirst bool `json:"created_first,omitempty"`
	// Spare is set only in the plan that replaces an unfinished Application.
	Spare bool `json:"spare,omitempty"`
}

// A plannedRename holds what apply.Preview has found.
type plannedRename struct {
	From        string `json:"from"`
	Displaces   bool   `json:"displaces,omitempty"`
	Unforceable string `json:"unforceable,omitempty"`
}

const applicationPrivateKey = "ledger"

// privateState is what the framework's unexported type offers.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// loadPrivate falls back on updater_overrides, so that a state which lost its private part rolls nothing back.
// The delete of a tainted Application needs that too, since its private state comes from a plan that had no prior state.
func loadPrivate(ctx context.Context, private privateState, state tftypes.Value) applicationPrivate {
	var stored applicationPrivate
	data, _ := private.GetKey(ctx, applicationPrivateKey)
	err := json.Unmarshal(data, &stored)
	fromPlanOfCreate := stored.Successor != nil && stored.Overrides == nil
	if err != nil || fromPlanOfCreate {
		stored.Overrides = orphansOf(state)
	}
	return stored
}

// orphansOf returns updater_overrides as orphans, which stay whether or not anything tracks them.
func orphansOf(state tftypes.Value) application.Overrides {
	stored := argumentsOf[storedOverrides](overridesField, state)
	for i := range stored.Overrides {
		stored.Overrides[i].Claim = application.Orphaned
	}
	return stored.Overrides
}

func (p applicationPrivate) save(ctx context.Context, private privateState) diag.Diagnostics {
	data, _ := json.Marshal(p) // It holds only strings, numbers and booleans.
	return private.SetKey(ctx, applicationPrivateKey, data)
}

// owner returns the Ownership of an Application that has this private state.
func (p applicationPrivate) owner(prior apply.DeclaredApplication) application.Ownership {
	return application.Ownership{Prior: prior.Declaration, PriorOverrides: p.Overrides, PriorTracked: p.Tracked}
}

func privateOf(live object.Object, owner application.Ownership) applicationPrivate {
	_, cascades := application.Cascade(live)
	return applicationPrivate{Overrides: owner.PriorOverrides, Tracked: owner.PriorTracked, Cascades: cascades}
}

type storedOverrides struct {
	Overrides application.Overrides `json:"updater_overrides"`
}

func overridesValue(overrides application.Overrides, prior tftypes.Value) tfschema.Values {
	return overridesField.Decode(jsonOf(storedOverrides{overrides}), prior)
}

// refreshed returns the state of a live Application, and the Ownership that has observed it. Without a prior spec it imports.
func refreshed(
	run *apply.Run, state tftypes.Value, owner application.Ownership, live object.Object,
) (tftypes.Value, application.Ownership) {
	annotations, _ := updater.SplitAnnotations(live.Metadata().Annotations)
	priorRaw, _ := updater.SplitAnnotations(owner.Prior.Metadata.Annotations)
	wiring, raw := annotations.Redeclare(owner.Prior.Config, priorRaw)

	prior := state
	if owner.Prior.Spec == nil {
		prior = tftypes.Value{}
	}
	meta := refreshedMetadata(run, state, live)
	_, others := updater.SplitAnnotations(meta.Annotations)
	meta.Annotations = raw.Join(others)

	owner = owner.Observe(live)
	spec := owner.Declared(live, owner.PriorOverrides, specFields.Project)
	meta.Annotations = hideMoved(spec, meta.Annotations, owner.Prior)
	return tfschema.Overlay(state,
		applicationMetadata.Decode(declaredMetadata{live.Ref(), meta}.json(), prior),
		specFields.Decode(spec, prior),
		imageUpdaterField.Decode(jsonOf(imageUpdaterArguments{wiring}), prior),
		applicationOptions.Decode(applicationOptions.Encode(state), prior),
		overridesValue(owner.PriorOverrides, prior),
	), owner
}

// hideMoved hides the values of a spec that drift has moved away from their sensitive marks, and returns the
// annotations likewise. Drift can move the repository of an image_updater block into the annotations.
func hideMoved(spec object.Object, annotations map[string]string, prior application.Declaration) map[string]string {
	if prior.Spec == nil {
		return annotations
	}
	now, before := object.Object{}, object.Object{}
	now.SetChild("spec", spec)
	now.SetStringMap("annotations", annotations)
	before.SetChild("spec", prior.Spec)
	before.SetStringMap("annotations", prior.Metadata.Annotations)
	if prior.Config != nil {
		before.SetString("repoURL", updater.Deref(prior.Config.WriteBack).Repository)
	}
	redact.HideMoved(now, before)
	return now.GetStringMap("annotations")
}
