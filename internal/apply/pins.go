package apply

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A PinnedApplication is a live Application with the pins that one resource declares for it.
type PinnedApplication struct {
	Live object.Object
	// Updater is the ImageUpdater that lists the images. It is nil if the Application's annotations do.
	Updater *updater.Resource
	// Tags holds each pin by the alias of its image, as a plan or a state has it.
	Tags map[string]string
	// PriorTags holds the same from before an update.
	PriorTags map[string]string
	// Ignored holds the resource's ignore_checks.
	Ignored []string
}

// Pinned returns a live Application with the pins of this declaration.
func (a DeclaredApplication) Pinned(live object.Object) PinnedApplication {
	return PinnedApplication{Live: live, Tags: a.Config.Pins(), Ignored: a.Ignored}
}

// PlanApplicationPins is PlanPins for the create or the update of an Application.
func (r *Run) PlanApplicationPins(ctx context.Context, prior, want DeclaredApplication) []finding.Finding {
	commits := len(want.Config.Pins()) > 0 && want.Annotations().Track(updater.Latest).WriteBack.InGit()
	if !commits || reflect.DeepEqual(prior, want) || unknown.In(want.Ref.Namespace, want.Ref.Name) {
		return nil
	}
	if prior.Spec == nil {
		created := kube.Applications.New(want.Ref)
		ownershipOfNothing().Apply(created, want.Declaration)
		return r.PlanPins(ctx, want.Pinned(created))
	}
	applications, err := r.Store(kube.Applications)
	if err != nil {
		return nil
	}
	live, err := applications.Read(request.FailFast(ctx), prior.Ref)
	if err != nil {
		return nil // The apply reports that.
	}
	application.Ownership{Prior: prior.Declaration}.Apply(live, want.Declaration)
	return r.PlanPins(ctx, want.Pinned(live))
}

// Pinned returns the Application that has been written, with its pins.
func (w *ApplicationWrite) Pinned() PinnedApplication {
	pinned := w.Want.Pinned(w.Live)
	pinned.PriorTags = w.priorOwnership.Prior.Config.Pins()
	return pinned
}

// FailedPins returns the aliases of the pins for which DeployPins has returned an error.
func FailedPins(findings []finding.Finding) []string {
	var aliases []string
	for _, f := range findings {
		if f.Fails {
			aliases = append(aliases, f.Image)
		}
	}
	return aliases
}

// pinsOf returns the facts and the pins. It makes no request for an Application that has none.
func (r *Run) pinsOf(ctx context.Context, app PinnedApplication) (audit.PinFacts, []check.Pin) {
	if len(app.Tags) == 0 {
		return audit.PinFacts{}, nil
	}
	f, err := r.Auditor.Collector.PinFacts(ctx, app.Live, app.Updater)
	if err != nil {
		return audit.PinFacts{}, nil // The API server has accepted it as an Application.
	}
	return f, f.Pins(app.Tags)
}

// DeployPins writes an Application's pins into its spec or, where the updater would not, commits them to git.
// It returns a finding for each pin that it could not deploy.
func (r *Run) DeployPins(ctx context.Context, app PinnedApplication) []finding.Finding {
	// This comes before the ImageUpdaters are read, so that a pause is either seen here or finds the Application there.
	if app.Updater == nil {
		r.Pending.pinsLeftToUpdater.Put(app.Live.Ref(), app)
	}
	f, pins := r.pinsOf(ctx, app)
	var findings []finding.Finding
	switch {
	case len(pins) == 0:
	case f.WriteBack.InSpec():
		findings = r.writePins(ctx, app.Live, pins)
	case f.WriteBack.InGit():
		findings = r.commitPins(ctx, app, f, pins)
	}
	leftToUpdater := slices.ContainsFunc(pins, func(pin check.Pin) bool { return !isSkipped(pin) && f.WriteBack.InGit() })
	if app.Updater == nil && (!leftToUpdater || len(findings) > 0) {
		r.Pending.pinsLeftToUpdater.Take(app.Live.Ref())
	}
	return r.reporter(app.Live.Ref().String(), app.Ignored).Say(append(findings, invalidPins(app)...))
}

// invalidPins warns of each pin that a set's template has rendered as something other than a tag, such as "<no value>".
func invalidPins(app PinnedApplication) []finding.Finding {
	var findings []finding.Finding
	for _, alias := range slices.Sorted(maps.Keys(app.Tags)) {
		if err := updater.CheckPin(updater.UnmarkedPin(app.Tags[alias])); err != nil {
			findings = append(findings, finding.Finding{
				Code: finding.PinInvalid, Image: alias, Applications: []string{app.Live.Ref().Name},
				Summary: fmt.Sprintf("%s: %s, image %s", finding.PinInvalid, app.Live.Ref(), alias),
				Message: finding.Sentence(err) + " The image keeps its tag, and is not updated.",
			})
		}
	}
	return findings
}

// writePins writes pins into an Application's spec, all in one update.
func (r *Run) writePins(ctx context.Context, live object.Object, pins []check.Pin) []finding.Finding {
	var findings []finding.Finding
	var writable []check.Pin
	for _, pin := range pendingPins(pins) {
		if specPin(pin).Deployable(live) {
			writable = append(writable, pin)
		} else if pin.WhyUpdaterSkips() != "" {
			findings = append(findings, pinNotDeployed(live.Ref(), pin, false, "The Application does not show yet whether "+
				"it uses Helm or Kustomize, so %s is not written. Apply again once Argo CD has rendered it.", pin))
		}
	}
	if len(writable) == 0 {
		return findings
	}
	applications, err := r.Store(kube.Applications)
	if err == nil {
		_, err = applications.Update(ctx, live.Ref(), func(live object.Object) (err error) {
			for _, pin := range writable {
				err = errors.Join(err, specPin(pin).Deploy(live))
			}
			return err
		})
	}
	if err == nil {
		return findings
	}
	for _, pin := range writable {
		findings = append(findings, pinNotDeployed(live.Ref(), pin, isSkipped(pin),
			"%s cannot be written into the Application. %s Fix that, and apply again.", pin, finding.Sentence(err)))
	}
	return findings
}

func specPin(pin check.Pin) application.Pin { return application.Pin{Image: pin.Tracked, Tag: pin.Tag} }

// pendingPins returns the pins that the provider may write, and that are not in place.
// A tag that needs a signature is left to the updater, which checks it, unless the updater would not write it.
func pendingPins(pins []check.Pin) []check.Pin {
	return slices.DeleteFunc(slices.Clone(pins), func(pin check.Pin) bool {
		return pin.InPlace() || pin.Verification != nil && !isSkipped(pin)
	})
}

// isSkipped reports whether a pin cannot be left to the updater.
func isSkipped(pin check.Pin) bool { return pin.WhyUpdaterSkips() != "" || pin.InDoubt() }

func pinNotDeployed(app object.Ref, pin check.Pin, fails bool, format string, args ...any) finding.Finding {
	return finding.Finding{
		Code: finding.PinNotDeployed, Fails: fails, Image: pin.Alias, Applications: []string{app.Name},
		Summary: fmt.Sprintf("%s: %s, image %s", finding.PinNotDeployed, app, pin.Alias), Message: fmt.Sprintf(format, args...),
	}
}

// UndeployedPins returns the aliases of the pins that only another apply would deploy. A refresh marks them in state.
func (r *Run) UndeployedPins(ctx context.Context, app PinnedApplication) []string {
	if r.Auditor.Ignores(finding.PinNotDeployed, app.Ignored) {
		return nil
	}
	f, pins := r.pinsOf(ctx, app)
	var aliases []string
	for _, pin := range pins {
		marked := updater.IsMarkedPin(app.Tags[pin.Alias])
		var undeployed bool
		switch {
		case pin.WhyUpdaterSkips() == "":
		case f.WriteBack.InSpec():
			undeployed = !pin.InPlace() && specPin(pin).Deployable(app.Live)
		case (marked || !pin.Settled()) && r.readForPlan(ctx, f):
			undeployed = !pin.InPlace()
		default:
			// Without git, only the Pods tell.
			undeployed = marked && !pin.Settled() || pin.Absent()
		}
		if undeployed {
			aliases = append(aliases, pin.Alias)
		}
	}
	return aliases
}

// readForPlan adds git to the facts if a plan may read it, and reports whether it has.
func (r *Run) readForPlan(ctx context.Context, f audit.PinFacts) bool {
	if r.Auditor.CheckGit == audit.Never || !f.WriteBack.InGit() {
		return false
	}
	_, err := f.ReadBranch(ctx)
	return err == nil
}

// PlanPins says which commits the apply will make, and which it will ask for. Live is as the plan leaves it.
func (r *Run) PlanPins(ctx context.Context, app PinnedApplication) []finding.Finding {
	if r.Phase() == client.Applying {
		return nil
	}
	f, pins := r.pinsOf(ctx, app)
	if !slices.ContainsFunc(pins, isSkipped) || !r.readForPlan(ctx, f) {
		return nil
	}
	pins = pendingPins(pins)
	if !slices.ContainsFunc(pins, isSkipped) {
		return nil
	}
	reporter := r.reporter(f.Ref.String(), app.Ignored)
	if _, err := r.pinCommit(ctx, f, pins); err != nil {
		return reporter.Say(commitByHand(f.Ref, pins, err, false))
	}
	var news []finding.Finding
	for _, pin := range pins {
		news = append(news, finding.Finding{
			Summary: fmt.Sprintf("The apply commits a pin to git: %s, image %s", f.Ref, pin.Alias),
			Message: fmt.Sprintf("%s So the apply pushes this change, with the updater's login:\n\n%s",
				explainSkip(pin), pin.DescribeEdit()),
		})
	}
	return reporter.Say(news)
}
