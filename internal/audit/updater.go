package audit

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// maxSampledApplications is for how many of a reference's Applications Argo CD is asked to render a source that the
// provider cannot. The others then get not-checked.
const maxSampledApplications = 10

// Updater checks an ImageUpdater as it will be, with the Applications that it selects. before is nil for a new one.
// The annotations that it adopts are checked with their Applications, and here only when it starts to adopt them.
func (collector *Collector) Updater(ctx context.Context, before, after *updater.Resource, scope Scope) Report {
	c := collector.collect(scope)
	c.readInstallation(ctx)
	namespace := check.VisibleNamespace(after, c.version)
	apps, read := c.applicationsOf(ctx, namespace)
	read = read && selectorsKnown(after)
	changed := before == nil || !reflect.DeepEqual(before.Spec, after.Spec)

	others, err := c.updaters(ctx, namespace)
	c.recordRead("the ImageUpdaters of "+namespace, err)
	others = slices.DeleteFunc(others, func(r *updater.Resource) bool { return r.Ref() == after.Ref() })

	var pairs []pairing
	for _, reference := range check.DeclaredReferences(after, apps, read && !c.version.Before(1, 0, 0)) {
		selected, adopts := reference.Selected(), after.Spec.ApplicationRefs[reference.Index].UseAnnotations
		if adopts && changed {
			c.checkNewlyAdopted(ctx, before, selected)
		}
		// With use_annotations, report only overlaps with another ImageUpdater.
		if adopts && (!changed || len(others) == 0) || len(selected) == 0 {
			selected = []object.Object{nil}
		}
		for n, live := range selected {
			pairs = append(pairs, pairing{reference: reference, live: live, sampled: n < maxSampledApplications})
		}
	}
	updaters := slices.Concat(others, []*updater.Resource{after})
	findings := make([][]finding.Finding, len(after.Spec.ApplicationRefs))
	for i, part := range InParallel(pairs, func(p pairing) *collection { return c.checkPairing(ctx, p, before, updaters, changed) }) {
		index := pairs[i].reference.Index
		findings[index] = append(findings[index], part.report.Findings...)
		c.addSkipped(part.report.Skipped)
		for _, what := range part.unread {
			c.recordRead(what, part.cause)
		}
	}
	for _, ofReference := range findings {
		c.report.Findings = append(c.report.Findings, groupByPlace(ofReference)...)
	}
	return c.finish()
}

// A pairing is a reference with one of the Applications that it selects. live is nil if it selects none.
type pairing struct {
	reference check.Reference
	live      object.Object
	sampled   bool
}

// checkPairing checks in a collection of its own, so that several can run at once.
func (c *collection) checkPairing(ctx context.Context, p pairing, before *updater.Resource, updaters []*updater.Resource,
	changed bool,
) *collection {
	own := &collection{Collector: c.Collector, scope: c.scope, version: c.version, installed: c.installed}
	var app *check.Application
	if p.live != nil {
		var err error
		if app, err = check.ApplicationOf(p.live); err != nil {
			return own
		}
		if annotations, planned := c.planned.annotations.Get(app.Ref().String()); planned {
			app.Metadata.Annotations, app.Planned = annotations, true
		}
		app.SelectAmong(slices.Clone(updaters), c.version)
	}
	f := check.OfReference(p.reference, app, c.version)
	if changed {
		markChanged(f, c.earlier(before, p.reference.Updater.Spec.ApplicationRefs[p.reference.Index], app))
	}
	own.addFacts(ctx, f, p.live, p.sampled)
	// A registry's answer is shared, and each Application may run another tag.
	if !p.sampled && c.Outage() == nil {
		own.addSkipped(own.askRegistries(ctx, f, c.scope.Registries))
	}
	own.report.Findings = own.check(f)
	return own
}

// checkNewlyAdopted checks those of the Applications whose annotations an ImageUpdater did not read before.
// before is nil for a new one.
func (c *collection) checkNewlyAdopted(ctx context.Context, before *updater.Resource, apps []object.Object) {
	// In an upgrade, each Application's own resource reports all this.
	if c.planned.versionChanged.Load() {
		return
	}
	c.reportDependents(InParallel(apps, func(live object.Object) Report {
		app, err := check.ApplicationOf(live)
		if err != nil {
			return Report{}
		}
		if before != nil {
			app.SelectAmong([]*updater.Resource{before}, c.version)
		}
		if slices.ContainsFunc(app.Selections, check.Selection.Adopts) {
			return Report{}
		}
		return c.checkDependent(ctx, []*check.Facts{check.OfAnnotations(app, c.version, true)}, func(*check.Facts) dependence {
			return dependence{git: true, write: true, image: func(*check.Image) bool { return true }}
		})
	}))
}

func (c *collection) applicationsOf(ctx context.Context, namespace string) ([]object.Object, bool) {
	if object.CheckNamespace(namespace) != nil {
		return nil, false // It is not known yet.
	}
	objectStore, err := c.Store(kube.Applications)
	var apps []object.Object
	err = cmp.Or(err, c.Outage())
	if err == nil {
		// A refresh may share this list, so it gets all the time that it needs.
		apps, err = objectStore.ListCached(request.FailFast(ctx), store.Query{Namespace: namespace})
	}
	return apps, c.recordRead("the Applications of "+namespace, err)
}

// selectorsKnown reports whether it is known which Applications each reference selects.
func selectorsKnown(r *updater.Resource) bool {
	return !slices.ContainsFunc(r.Spec.ApplicationRefs, func(ref updater.ApplicationRef) bool {
		return unknown.In(ref.NamePattern + ref.LabelSelectors.String())
	})
}

// earlier returns the wiring that a reference replaces, or nil.
func (c *collection) earlier(before *updater.Resource, ref updater.ApplicationRef, app *check.Application) *check.Facts {
	if before == nil {
		return nil
	}
	var index int
	if app == nil {
		index = slices.IndexFunc(before.Spec.ApplicationRefs, func(old updater.ApplicationRef) bool {
			return old.NamePattern == ref.NamePattern
		})
		if index < 0 {
			return nil
		}
	} else {
		var selected bool
		index, _, selected = before.Choose(app.Ref(), app.Raw.Metadata())
		if !selected {
			return nil
		}
		if before.Spec.ApplicationRefs[index].UseAnnotations {
			return check.OfAnnotations(app, c.version, true)
		}
	}
	return check.OfReference(check.Reference{Updater: before, Index: index}, app, c.version)
}

// groupByPlace makes one finding of those that many Applications have at one place.
func groupByPlace(findings []finding.Finding) []finding.Finding {
	grouped := finding.Merge(findings, func(f finding.Finding) string {
		if f.Needs == finding.Git && f.Fix == "" {
			// Each Application has a file of its own to delete.
			return fmt.Sprint(f.Code, f.At, f.Applications)
		}
		return fmt.Sprint(f.Code, f.At, f.Fix)
	})
	for i, f := range grouped {
		if len(f.Applications) > 1 {
			grouped[i].Message += fmt.Sprintf(" The same holds for %s.", finding.Enumerate(f.Applications[1:]))
		}
	}
	return grouped
}
