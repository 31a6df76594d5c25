package resources

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

func (c *Config) applicationReporter(app declaredApplication, diags *diag.Diagnostics) reporter {
	return reporter{Config: c, object: app.ref.String(), ignored: app.ignored, locate: app.locate, diags: diags}
}

// remember keeps a refreshed Application for its plan.
func (c *Config) remember(live object.Object) {
	if c.Checks != ChecksOff {
		c.checks.refreshes.Store(live.Ref().String(), live)
	}
}

// planApplication checks an Application as a plan would leave it. owner has no prior spec if the plan creates it.
func (c *Config) planApplication(ctx context.Context, owner application.Owner, want declaredApplication, plan tftypes.Value, diags *diag.Diagnostics) {
	refreshed, _ := c.checks.refreshes.LoadAndDelete(want.ref.String())
	changing := !reflect.DeepEqual(owner.Prior, want.Declaration)
	// A block that is not known yet looks like none, and what rests on that would be a guess.
	if diags.HasError() || changing && !blocksKnown(plan) {
		return
	}
	c.applicationReporter(want, diags).plan(changing, func(scope survey.Scope) survey.Report {
		change := survey.Change{Overrides: owner.Held}
		if owner.Prior.Spec == nil {
			change.After = built(want.ref, want.Declaration)
			return c.surveyor().Change(ctx, change, scope)
		}
		if change.Before, _ = refreshed.(object.Object); change.Before == nil {
			change.Before = built(want.ref, owner.Prior)
		}
		if changing {
			change.After, change.Restated = change.Before.Clone(), owner.Restated(want.Declaration)
			if change.Overrides = c.informed(ctx, owner, change.After).Apply(change.After, want.Declaration).Held; refreshed == nil {
				change.Overrides, _, _ = owner.Carry(want.Declaration)
			}
		}
		return c.surveyor().Change(ctx, change, scope)
	})
}

// blocksKnown reports whether all that decides on an Application's wiring and sources is known, but for single texts.
func blocksKnown(plan tftypes.Value) bool {
	values := tfschema.Split(plan)
	return !slices.ContainsFunc([]string{"annotations", "image_updater", "source", "source_hydrator", "sync_policy", "ignore_checks"},
		func(name string) bool { return !shapeKnown(values[name]) })
}

// built returns the Application that a declaration would create.
func built(ref object.Ref, declared application.Declaration) object.Object {
	app := kube.Applications.New(ref)
	application.Owner{Prior: application.Declaration{Spec: object.Object{}}}.Apply(app, declared)
	return app
}

// findings checks the Application that has just been written.
func (w *applicationWrite) findings(ctx context.Context) (diags diag.Diagnostics) {
	w.config.applicationReporter(w.want, &diags).written(ctx, func(scope survey.Scope) survey.Report {
		return w.config.surveyor().Change(ctx, survey.Change{Before: w.replaced, After: w.live, Written: true, Overrides: w.after.Held}, scope)
	})
	return diags
}

// annotationOf names the annotation behind each setting.
var annotationOf = map[string]string{
	"strategy": updater.KeyStrategy, "allow_tags": updater.KeyAllowTags, "ignore_tags": updater.KeyIgnoreTags,
	"force_update": updater.KeyForceUpdate, "pull_secret": updater.KeyPullSecret, "platforms": updater.KeyPlatforms,
	"helm.image_name": updater.KeyHelmName, "helm.image_tag": updater.KeyHelmTag, "helm.image_spec": updater.KeyHelmSpec,
	"kustomize.image_name": updater.KeyKustomizeName, "write_back.method": updater.KeyMethod, "write_back.credentials": updater.KeyMethod,
	"write_back.repository": updater.KeyRepository, "write_back.branch": updater.KeyBranch, "write_back.push_branch": updater.KeyBranch,
	"write_back.target": updater.KeyTarget, "write_back.path": updater.KeyTarget,
}

// locate finds the line of the configuration that a finding is about: a typed setting, on the level that sets it, or a raw annotation.
func (a declaredApplication) locate(f check.Finding) path.Path {
	if field, inSpec := strings.CutPrefix(f.Field, "spec"); inSpec {
		if rest, single := strings.CutPrefix(field, ".source"); single && (rest == "" || rest[0] == '.') {
			field = "sources" + rest
		}
		return specFields.Locate(path.Empty(), field)
	} else if name, inMetadata := strings.CutPrefix(f.Field, "metadata."); inMetadata {
		return path.Root(name)
	}

	name, typed := annotationOf[f.At.Attribute], a.Annotations()
	key := name
	if _, own := typed[f.Image+"."+name]; own {
		key = f.Image + "." + name
	}
	for _, key := range []string{f.Annotation, updater.Prefix + key, updater.Prefix + updater.KeyImageList} {
		if _, raw := a.Metadata.Annotations[key]; raw {
			return path.Root("annotations").AtMapKey(key)
		}
	}
	if a.Wiring == nil {
		return path.Empty()
	}
	// The live list may have another order than the blocks.
	at := f.At
	if _, shared := typed[name]; shared && key == name {
		at.Image = 0
	} else if i := slices.IndexFunc(a.Wiring.Images, func(image updater.Image) bool { return f.Image != "" && strings.TrimSpace(image.Alias) == f.Image }); i >= 0 {
		at.Image = i + 1
	}
	return placePath(imageUpdaterPath, at)
}
