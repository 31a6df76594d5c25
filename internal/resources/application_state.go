package resources

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A declaredApplication is a plan or a state of argoimage_application.
type declaredApplication struct {
	application.Declaration
	ref     object.Ref
	wait    bool
	ignored []string
}

func applicationOf(v tftypes.Value) declaredApplication {
	meta, options := metadataOf(v), applicationOptions.Encode(v)
	app := declaredApplication{ref: meta.Ref, wait: options["wait"] == true, ignored: options.GetStrings("ignore_checks")}
	app.Metadata, app.Wiring = meta.Metadata, wiringOf(v)
	app.Unmanaged, app.Prune = options.GetStrings("unmanaged_overrides"), options["prune_overrides"] == true
	for i, name := range app.Unmanaged {
		app.Unmanaged[i] = strings.TrimSpace(name)
	}
	// Only a state that has not been read yet has no project.
	if project, set := tfschema.Split(v)["project"]; set && !project.IsNull() {
		app.Spec = specFields.Encode(v)
		app.ref.Project = app.Spec.GetString("project")
	}
	return app
}

func wiringOf(v tftypes.Value) *updater.Wiring {
	block := imageUpdaterField.Encode(v).Child("image_updater")
	if block == nil {
		return nil
	}
	wiring, _ := object.As[updater.Wiring](block) // The schema gives it that shape.
	return &wiring
}

// A ledger is an Application's private state. Unlike updater_overrides, which an
// update must return as planned, it is always as of the last read or write.
type ledger struct {
	Overrides application.Overrides `json:"overrides,omitempty"`
	// Cascades is set if the live Application has the finalizer that deletes its workloads.
	Cascades bool `json:"cascades,omitempty"`
	// Moved is set between a move from argocd_application and the first read.
	Moved *movedFrom `json:"moved,omitempty"`
	// Unfinished is set from when a refresh finds the result of a create that got no reply, until the next write.
	Unfinished bool `json:"unfinished,omitempty"`
	// Spare is set only in the plan that replaces an unfinished Application.
	Spare bool `json:"spare,omitempty"`
}

const ledgerKey = "ledger"

// privateState is what the framework's unexported type offers.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

// loadLedger falls back on updater_overrides, so that a state which lost its private part rolls nothing back.
func loadLedger(ctx context.Context, private privateState, state tftypes.Value) ledger {
	var l ledger
	if data, _ := private.GetKey(ctx, ledgerKey); json.Unmarshal(data, &l) == nil {
		return l
	}
	return ledger{Overrides: orphansOf(state)}
}

// orphansOf returns updater_overrides with the claim that needs no proof.
func orphansOf(state tftypes.Value) application.Overrides {
	stored, _ := tfschema.As[storedOverrides](overridesField, state) // The schema gives it that shape.
	for i := range stored.Overrides {
		stored.Overrides[i].Claim = application.Orphaned
	}
	return stored.Overrides
}

func (l ledger) save(ctx context.Context, private privateState) diag.Diagnostics {
	data, _ := json.Marshal(l) // It holds only texts, numbers and switches.
	return private.SetKey(ctx, ledgerKey, data)
}

func ledgerOf(live object.Object, overrides application.Overrides) ledger {
	_, cascades := application.Cascade(live)
	return ledger{Overrides: overrides, Cascades: cascades}
}

type storedOverrides struct {
	Overrides application.Overrides `json:"updater_overrides"`
}

func overridesValue(overrides application.Overrides, prior tftypes.Value) tfschema.Values {
	o, _ := object.From(storedOverrides{overrides}) // It holds only texts and numbers.
	return overridesField.Decode(o, prior)
}

// refreshed returns the state of a live Application, and its overrides. Without a prior spec it imports.
func (c *Config) refreshed(state tftypes.Value, owner application.Owner, live object.Object) (tftypes.Value, application.Overrides) {
	meta := live.Metadata()
	annotations, _ := updater.SplitAnnotations(meta.Annotations)
	priorRaw, _ := updater.SplitAnnotations(owner.Prior.Metadata.Annotations)
	wiring, raw := annotations.Redeclare(owner.Prior.Wiring, priorRaw)

	prior := state
	if owner.Prior.Spec == nil {
		meta, prior = c.claimMetadata(meta), tftypes.Value{}
	} else {
		meta = ownMetadata(meta, owner.Prior.Metadata)
	}
	_, others := updater.SplitAnnotations(meta.Annotations)
	meta.Annotations = raw.Join(others)

	block := object.Object{}
	if wiring != nil {
		o, _ := object.From(wiring) // It holds only texts and switches.
		block.SetChild("image_updater", o)
	}
	overrides := owner.Overrides(live)
	return tfschema.Overlay(state,
		applicationMetadata.Decode(declaredMetadata{live.Ref(), meta}.json(), prior),
		specFields.Decode(owner.Declared(live, overrides, specFields.Project), prior),
		imageUpdaterField.Decode(block, prior),
		applicationOptions.Decode(applicationOptions.Encode(state), prior),
		overridesValue(overrides, prior),
	), overrides
}
