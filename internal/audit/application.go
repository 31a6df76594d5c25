package audit

import (
	"context"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Change is an Application as a plan or a write leaves it.
type Change struct {
	// Before is nil for a new Application. If nothing changes, After is nil and Before is checked.
	Before, After object.Object
	// Replaced is the Application of another name that a new one replaces, or nil. Only its pins count.
	Replaced object.Object
	// Written is set once After is what the cluster holds.
	Written bool
	// Overrides are the updater's entries in the result, and Pruned those that the change prunes.
	Overrides, Pruned application.Overrides
	// IgnoredStartingValues are those that the change edits, although their entries belong to the updater.
	IgnoredStartingValues []application.IgnoredStartingValue
	// Owner is the ApplicationSet that generates it, as the same plan or write leaves that.
	// If it is nil, any owner is read.
	Owner object.Object
}

// Result returns the Application as the change leaves it.
func (c Change) Result() object.Object {
	if c.After == nil {
		return c.Before
	}
	return c.After
}

// editsSpec reports whether the change creates the Application or edits its spec. Pruned entries count by themselves:
// when an apply plans again there is no refresh, so Before does not have them either.
func (c Change) editsSpec() bool {
	return len(c.Pruned) > 0 || c.After != nil && !reflect.DeepEqual(c.Before["spec"], c.After["spec"])
}

// editsSources reports whether the change creates the Application or edits its sources.
func (c Change) editsSources() bool {
	before, after := c.Before.Child("spec"), c.Result().Child("spec")
	return !reflect.DeepEqual(before["source"], after["source"]) || !reflect.DeepEqual(before["sources"], after["sources"])
}

// Application checks a live Application, whoever manages it.
func (collector *Collector) Application(ctx context.Context, live object.Object, scope Scope) Report {
	return collector.Change(ctx, Change{Before: live}, scope)
}

// Change checks an Application as it will be.
func (collector *Collector) Change(ctx context.Context, change Change, scope Scope) Report {
	c := collector.collect(scope)
	app, before, err := change.applications()
	if err != nil {
		message := "It cannot be read as an Application: " + err.Error() + "."
		return Report{Skipped: []finding.Finding{{Code: finding.NotChecked, Subject: "Application " + change.Result().Ref().String(), Message: message}}}
	}
	if !scope.Audit {
		c.planned.annotations.Put(app.Ref().String(), app.Metadata.Annotations)
		c.PlanResource(kube.Applications.Kind, app.Ref())
	}
	c.applicationChanged, c.sourcesChanged = change.editsSpec(), change.editsSources()
	stored := change.Before
	if change.Written {
		stored = change.After
	}

	updaters := c.readUpdaters(ctx, app)
	c.readAdmission(ctx, app, change.Written)
	if before != nil {
		before.SelectAmong(slices.Clone(updaters), c.version)
	}
	references := app.SelectAmong(updaters, c.version)

	adopted := slices.ContainsFunc(app.Selections, check.Selection.Adopts)
	annotated := check.OfAnnotations(app, c.version, adopted)
	if before != nil {
		markChanged(annotated, check.OfAnnotations(before, c.version, adopted))
	} else if change.After != nil {
		markChanged(annotated, nil)
	}
	if change.Replaced != nil {
		replaced, _ := check.ApplicationOf(change.Replaced) // It was built from a declaration.
		markPriorPins(annotated, check.OfAnnotations(replaced, c.version, adopted))
	}
	wirings := []*check.Facts{annotated}
	for _, reference := range references {
		wirings = append(wirings, check.OfReference(reference, app, c.version))
	}
	for _, f := range wirings {
		if change.After != nil && f.NewlySelected(before) {
			markChanged(f, nil)
		}
	}
	if change.After != nil {
		c.planned.changed.Put(app.Ref().String(), c.unchangedPartsOf(wirings))
	}
	for _, f := range wirings {
		c.addFacts(ctx, f, stored, true)
	}
	if len(change.Pruned) > 0 {
		app.Pruned = check.OfPruned(app, c.version, change.Pruned)
		c.readGitForPrune(ctx, app.Pruned, wirings)
	}
	if scope.Observe != nil {
		scope.Observe(ctx, app, wirings)
	}
	for _, f := range wirings {
		c.report.Findings = append(c.report.Findings, c.checkForCauses(ctx, f, stored)...)
		superseded := f == annotated && !adopted && len(app.Selections) > 0
		if len(f.Images) > 0 && !superseded {
			c.report.Configs = append(c.report.Configs, f)
		}
	}
	if len(c.report.Configs) == 0 && !scope.Audit {
		// Nothing says that this Application is meant to update, so nothing is missing from its checks.
		c.cause = nil
	}
	return c.finish()
}

// checkForCauses applies the rules. If they find a written tag that is not deployed, it reads git even though nothing
// has changed, since only the files can tell why.
func (c *collection) checkForCauses(ctx context.Context, f *check.Facts, stored object.Object) []finding.Finding {
	findings := c.check(f)
	notDeployed := slices.ContainsFunc(findings, func(found finding.Finding) bool { return found.Code == finding.OverrideNotDeployed })
	if !notDeployed || f.Git != nil || c.scope.Git != ChangedImages {
		return findings
	}
	c.scope.Git = AllImages
	c.addFacts(ctx, f, stored, true)
	return c.check(f)
}

// readUpdaters returns the ImageUpdaters that may select an Application.
// It also reads the updater's installation, unless nothing could wire the Application to it.
func (c *collection) readUpdaters(ctx context.Context, app *check.Application) []*updater.Resource {
	what := "the ImageUpdaters of " + app.Metadata.Namespace
	updaters, err := c.updaters(ctx, app.Metadata.Namespace)
	// An outage is reported whatever the updater's version, which it may hide too.
	if isOutage(err) {
		c.recordRead(what, err)
	}
	annotations, _ := updater.SplitAnnotations(app.Metadata.Annotations)
	if len(annotations) > 0 || len(updaters) > 0 {
		c.readInstallation(ctx)
	}
	// Any other failure matters only if the updater reads ImageUpdaters.
	if !c.version.Before(1, 0, 0) {
		c.recordRead(what, err)
	}
	return updaters
}

// applications returns the result of the change, and the Application that it edits or nil.
func (c Change) applications() (app, before *check.Application, err error) {
	app, err = check.ApplicationOf(c.Result())
	if err == nil && c.Before != nil && c.After != nil {
		before, err = check.ApplicationOf(c.Before)
	}
	if err != nil {
		return nil, nil, err
	}
	if before != nil {
		app.AfterChangeFrom(before)
	}
	app.IgnoredStartingValues, app.Owner = c.IgnoredStartingValues, c.Owner
	for _, override := range c.Overrides {
		if override.Claim == application.Orphaned {
			app.Orphans = append(app.Orphans, override)
		}
	}
	return app, before, nil
}
