package audit

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// addFacts adds the facts from the cluster to a wiring. If remote is set, it also asks the registries and Argo CD.
// stored is the Application as the cluster holds it, or nil.
func (c *collection) addFacts(ctx context.Context, f *check.Facts, stored object.Object, remote bool) {
	f.Now, f.Installation, f.ArgoCDNamespace = time.Now(), c.installed, c.Namespace
	if len(f.Images) == 0 {
		return
	}
	f.Audit = c.scope.Audit
	c.readUpdaterAccess(ctx, f)
	c.readCredentials(ctx, f)
	if f.App != nil {
		c.readOtherGitEntries(ctx, f)
	}
	if f.App != nil && f.WriteBack.InSpec() && c.Namespace != "" && c.Outage() == nil {
		c.readOwner(ctx, f)
		c.readSameNames(ctx, f)
	}
	var untried []finding.Finding
	if c.wantsGit(f) {
		c.addSkipped(c.askGit(ctx, f))
		if f.App != nil && !c.skipsTrial {
			untried = c.tryWrites(ctx, f)
		}
	}
	// The cluster says how to reach each registry. While it is down, we could be asking the wrong one.
	if remote && c.Outage() == nil {
		c.addSkipped(c.askRegistries(ctx, f, c.scope.Registries))
	}
	if remote && f.App != nil {
		c.addSkipped(c.askArgoCD(ctx, f, stored))
	}
	// That a source cannot be tried is no news to someone who edits another part of the spec.
	if f.Rendered == nil && (c.scope.Git == AllImages || c.sourcesChanged || wiringChanged(f)) {
		c.addSkipped(untried)
	}
}

// markChanged compares a wiring with the one that it replaces, which may be nil.
func markChanged(f, earlier *check.Facts) {
	for i := range f.Images {
		image := &f.Images[i]
		image.Changed = earlier == nil || !slices.ContainsFunc(earlier.Images, func(old check.Image) bool {
			return old.Written == image.Written && reflect.DeepEqual(old.Tracked, image.Tracked)
		})
	}
	if earlier == nil || len(earlier.Images) == 0 {
		return
	}
	f.Before = &earlier.WriteBack
	markPriorPins(f, earlier)
}

// markPriorPins gives each image the pin that it had in an earlier wiring.
func markPriorPins(f, earlier *check.Facts) {
	for i, image := range f.Images {
		// An image may change its alias, and two aliases may share a name.
		same := slices.DeleteFunc(slices.Clone(earlier.Images), func(old check.Image) bool {
			return !old.SameImage(image.Reference)
		})
		sameAlias := slices.IndexFunc(same, func(old check.Image) bool { return old.Alias == image.Alias })
		if sameAlias >= 0 {
			f.Images[i].PriorPin = same[sameAlias].Pinned()
		} else if len(same) == 1 {
			f.Images[i].PriorPin = same[0].Pinned()
		}
	}
}

func anyImageChanged(f *check.Facts) bool {
	return slices.ContainsFunc(f.Images, func(image check.Image) bool { return image.Changed })
}

func wiringChanged(f *check.Facts) bool {
	return anyImageChanged(f) || f.Before != nil && *f.Before != f.WriteBack
}
