package audit

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// settleRereadInterval is how often settle reads the registries and git again. It may be waiting for very many images.
const settleRereadInterval = 30 * time.Second

// A FleetAudit asks for an audit of many Applications.
type FleetAudit struct {
	Applications []object.Object
	// Query finds those Applications again, and maybe others. If it has a name, the audit is that of AuditApplication.
	Query store.Query
	// Unfiltered is set if no Application of their namespaces is missing, so that no check has to list them again.
	Unfiltered bool
	// Settle is how long to wait for images that are behind. If it is nil, no image counts as stuck.
	Settle  *time.Duration
	Ignored []string
	// Started is called with the first look, if the audit then waits. Progress is called whenever the list
	// of the images that it waits for changes. Either may be nil.
	Started  func(Result)
	Progress func(waiting []string)
}

// AuditApplications audits the Applications, in the given order. It leaves out any that is deleted meanwhile.
// The findings beside the result say what was not checked.
func (a *Auditor) AuditApplications(ctx context.Context, request FleetAudit) (Result, []finding.Finding, error) {
	in := a.inspection(request.Ignored)
	if request.Query.Name != "" {
		in = in.ofOne()
	}
	in.settling = request.Settle != nil
	if request.Unfiltered {
		a.Collector.gitEntries.useList(request.Applications)
	}
	audits := in.auditAll(a.forDataSource(ctx), request.Applications)
	var late lateImages
	if in.settling {
		late = lateImagesOf(audits)
	}
	if len(late) > 0 && *request.Settle > 0 {
		if request.Started != nil {
			request.Started(Summarize(audits))
		}
		latest, err := in.settle(ctx, request, late)
		if err != nil {
			return Result{}, nil, err
		}
		audits = in.auditAll(cache.Fresh(ctx), latest)
	}

	var diagnostics []finding.Finding
	for i := range audits {
		result := &audits[i]
		var behind []finding.Finding
		for _, image := range result.Images {
			if late.isStillLate(result.Live, image) {
				behind = append(behind, result.markStuck(image, *request.Settle)...)
			} else {
				behind = append(behind, ifNotLive(image)...)
			}
		}
		in.add(result, behind...)
		diagnostics = append(diagnostics, Reporter{Auditor: a, Ignored: request.Ignored}.Say(result.skipped)...)
	}
	if !tracksImages(audits) {
		nothing := []finding.Finding{nothingAudited(len(audits))}
		diagnostics = append(diagnostics, Reporter{Auditor: a, Ignored: request.Ignored}.Say(nothing)...)
	}
	return Summarize(audits), diagnostics, ctx.Err()
}

func (in inspection) auditAll(ctx context.Context, applications []object.Object) []Audit {
	in = in.asOfNow()
	return InParallel(applications, func(live object.Object) Audit { return in.audit(ctx, live) })
}

// settle waits until the late images are live, or the time is up. It returns the Applications as they then are.
func (in inspection) settle(ctx context.Context, request FleetAudit, late lateImages) ([]object.Object, error) {
	objectStore, err := in.auditor.Collector.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	in.scope.Waiting = true
	// Only the poll has a deadline, so that no audit is cut short and mistaken for an outage.
	pollCtx, cancel := context.WithTimeout(ctx, *request.Settle)
	defer cancel()
	var logged []string
	_, err = objectStore.AwaitList(pollCtx, request.Query, func(listed []object.Object) (bool, error) {
		roundCtx := cache.NotBefore(ctx, time.Now().Truncate(settleRereadInterval))
		waiting := late.update(in.auditAll(roundCtx, late.among(listed)))
		if !slices.Equal(waiting, logged) {
			logged = waiting
			slog.InfoContext(ctx, "Waiting for images to settle",
				"count", len(waiting), "images", finding.Enumerate(waiting))
			if request.Progress != nil {
				request.Progress(waiting)
			}
		}
		return len(waiting) == 0, nil
	})
	if err != nil && pollCtx.Err() == nil {
		return nil, err
	}
	listed, err := objectStore.List(ctx, request.Query)
	return latestOf(request.Applications, listed), err
}

// latestOf returns the listed version of each Application that is still there.
func latestOf(applications, listed []object.Object) []object.Object {
	byID := map[string]object.Object{}
	for _, live := range listed {
		byID[live.Ref().String()] = live
	}
	var latest []object.Object
	for _, old := range applications {
		live, found := byID[old.Ref().String()]
		if found {
			latest = append(latest, live)
		}
	}
	return latest
}

// lateImages holds the images that were behind when settle began, by the id of their Application.
type lateImages map[string][]*lateImage

type lateImage struct {
	// ImageStatus is as settle first found it.
	check.ImageStatus
	wasLive bool
}

func lateImagesOf(audits []Audit) lateImages {
	late := lateImages{}
	for _, result := range audits {
		id := result.Live.Ref().String()
		for _, image := range result.Images {
			if image.Behind && !image.Held {
				late[id] = append(late[id], &lateImage{ImageStatus: image})
			}
		}
	}
	return late
}

// among returns those of the Applications that had a late image.
func (l lateImages) among(applications []object.Object) []object.Object {
	return slices.DeleteFunc(slices.Clone(applications), func(live object.Object) bool {
		return l[live.Ref().String()] == nil
	})
}

func (l lateImages) find(live object.Object, image check.ImageStatus) *lateImage {
	for _, late := range l[live.Ref().String()] {
		if late.Alias == image.Alias && late.Name == image.Name {
			return late
		}
	}
	return nil
}

// isStillLate reports whether an image has been behind since settle began. A tag that was pushed after its
// predecessor went live has not had that long. The same tag has, if it was live only between two crashes.
func (l lateImages) isStillLate(live object.Object, image check.ImageStatus) bool {
	late := l.find(live, image)
	if late == nil || image.Stage == check.Live || image.Held || image.Unseen && !image.Behind {
		return false
	}
	return !late.wasLive || image.Eligible == late.Eligible
}

// update notes which images have become live, and describes those that are still late.
func (l lateImages) update(audits []Audit) []string {
	var waiting []string
	for _, result := range audits {
		for _, image := range result.Images {
			late := l.find(result.Live, image)
			if late != nil && image.Stage == check.Live {
				late.wasLive = true
			}
			if l.isStillLate(result.Live, image) {
				waiting = append(waiting, fmt.Sprintf("%s in %s (%s)", image.Name, result.Live.Ref(), image.Stage))
			}
		}
	}
	return waiting
}
