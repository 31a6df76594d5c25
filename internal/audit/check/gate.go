package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Goal is what a wait waits for.
type Goal struct {
	// Alias is the image's alias or name. It may be empty if the Application has one image.
	Alias string
	// Tag has to be live. If it is empty, any tag has to be stable.
	Tag string
	// StableFor is for how long the Application has to be Synced, with that tag live.
	StableFor time.Duration
}

// Version returns the goal's tag as "tag", "tag@digest" or "@digest".
func (g Goal) Version() string {
	if strings.HasPrefix(g.Tag, "sha256:") {
		return "@" + g.Tag
	}
	return g.Tag
}

// A Verdict is what one look at an Application says of a Goal.
type Verdict struct {
	Reached bool
	// Terminal is set if waiting cannot help.
	Terminal bool
	// Status says where the image stands, in whole sentences.
	Status string
}

// A Gate follows a Goal through the looks of one wait.
type Gate struct {
	Goal
	// AcceptsIdle lets a tag count that is deployed to workloads which have no Pod now.
	AcceptsIdle bool

	looked bool
	// steadyTag is the tag that was stable at the last look,
	// and steadySince the time of the look that first found it so.
	steadyTag   string
	steadySince time.Time
}

// Evaluate judges the latest facts of an Application. The findings are those that the user does not ignore.
func (g *Gate) Evaluate(wirings []*Facts, findings []finding.Finding) Verdict {
	f, image, problem := g.image(wirings)
	if image == nil {
		return Verdict{Terminal: true, Status: problem}
	}
	faults := slices.DeleteFunc(slices.Clone(findings), func(reported finding.Finding) bool {
		return reported.Severity != finding.Error || !concerns(reported, image)
	})
	if g.Tag == "" {
		return g.lookForStableTag(f, image, faults)
	}
	return g.lookForTag(f, image, faults)
}

// image returns the image that the goal is about, or else says why there is none.
func (g *Gate) image(wirings []*Facts) (*Facts, *Image, string) {
	var labels []string
	for _, f := range wirings {
		for i := range f.Images {
			image := &f.Images[i]
			if g.Alias != "" && (g.Alias == image.Alias || g.Alias == image.Name()) {
				return f, image, ""
			}
			if !slices.Contains(labels, image.label()) {
				labels = append(labels, image.label())
			}
		}
	}
	switch {
	case len(labels) == 0:
		return nil, nil, "The stage is unknown, because neither its annotations nor any ImageUpdater " +
			"that the provider can read tracks an image."
	case g.Alias != "":
		return nil, nil, fmt.Sprintf("It has no image with the alias %q. It tracks %s.", g.Alias, finding.Enumerate(labels))
	case len(labels) > 1:
		return nil, nil, fmt.Sprintf("It tracks the images %s. Set alias to the one to wait for.", finding.Enumerate(labels))
	}
	return wirings[0], &wirings[0].Images[0], ""
}

func (g *Gate) lookForStableTag(f *Facts, image *Image, faults []finding.Finding) Verdict {
	tag := f.stableTag(image)
	since := g.observe(f, tag)
	if tag != "" {
		return g.judgeStableTime(f, image, tag, since)
	}
	isAtRest := f.App.isSynced() && f.App.isSettled() && f.App.Status.Health.Status == "Healthy" && f.App.Stale == ""
	if isAtRest && len(f.ownTags(image)) == 0 {
		return Verdict{Terminal: true, Status: fmt.Sprintf("No Pod runs %s, so no tag of it is stable. "+
			"If it runs only now and then, as in a CronJob, set tag.", image.Name())}
	}
	status := fmt.Sprintf("No tag of %s is stable. The Application is %s and %s. %s",
		image.Name(), cmp.Or(f.App.Status.Sync.Status, "not synced"),
		cmp.Or(f.App.Status.Health.Status, "of unknown health"), f.podsRun(image))
	newest := image.newestTag()
	progress := f.Progress(image, newest)
	if newest != "" {
		status = strings.TrimSpace(status + " " + describeProgress(image, newest, progress))
	}
	return Verdict{Status: status, Terminal: blocks(faults, finding.BlocksSync) || progress.endsWait(faults)}
}

func (g *Gate) lookForTag(f *Facts, image *Image, faults []finding.Finding) Verdict {
	tag, known := g.exactTag(image)
	if !known {
		return Verdict{
			Terminal: image.Listing == nil || blocks(faults, finding.BlocksWrite),
			Status: fmt.Sprintf("The stage of %s:%s is unknown, because the registry has not given its digest. "+
				`Let the provider read the registry, or write tag = "%[2]s@sha256:…".`, image.Name(), g.Tag),
		}
	}
	progress := f.Progress(image, tag)
	if progress.idle && g.AcceptsIdle {
		progress.Stage = Live
	}
	steadyTag := ""
	if progress.Stage == Live && f.App.isSynced() && f.App.isCompared() {
		steadyTag = tag
	}
	since := g.observe(f, steadyTag)
	switch {
	case progress.Stage == Live && g.StableFor == 0:
		return Verdict{Reached: true, Status: fmt.Sprintf("%s:%s is live.", image.Name(), tag)}
	case steadyTag != "":
		return g.judgeStableTime(f, image, tag, since)
	case progress.Stage == Live:
		return Verdict{Status: fmt.Sprintf("%s:%s is live, but the Application is not Synced.",
			image.Name(), tag)}
	}

	verdict := Verdict{Status: describeProgress(image, tag, progress)}
	switch {
	// A tag that is rolling out is past both steps, for instance because a person has put it where the manifests read it.
	case progress.Stage != RollingOut && blocks(faults, finding.BlocksRender|finding.BlocksSync):
		verdict.Terminal = true
	case progress.needsUpdater || progress.Stage == Unknown && !f.isWritten(image, tag) && !f.runsTag(image, tag):
		why := f.whyNeverPicked(image, tag, progress.Stage)
		if why != "" {
			verdict.Status += fmt.Sprintf(" The updater will not pick it, because %s.", why)
		}
		verdict.Terminal = why != "" || blocks(faults, finding.BlocksWrite)
	default:
		verdict.Terminal = progress.endsWait(faults)
	}
	return verdict
}

// endsWait reports whether waiting cannot help a tag that has been written. faults lacks the codes that the user ignores.
func (p Progress) endsWait(faults []finding.Finding) bool {
	if p.Stage == Failing {
		return p.final && blocks(faults, finding.BlocksHealth)
	}
	return p.final || p.cause != "" && blocks(faults, finding.BlocksRollout)
}

// exactTag returns the goal's tag as the Pods will have it. Under the digest strategy the name alone would also
// match the previous build, so it stands for the digest that the registry has now.
func (g *Gate) exactTag(image *Image) (tag string, known bool) {
	tag = g.Version()
	switch {
	case image.strategy() != updater.Digest || image.isPinnedToDigest():
		return tag, true
	case strings.HasPrefix(tag, "@"):
		return image.Tag + tag, true
	case tag != image.Tag:
		return tag, true
	}
	return image.eligible(), strings.Contains(image.eligible(), "@")
}

// whyNeverPicked says why the updater will not write a tag, in words that can follow "because". It is "" if it may.
func (f *Facts) whyNeverPicked(image *Image, tag string, stage Stage) string {
	if pin := image.Pinned(); pin != "" && !sameTag(pin, tag) {
		return "the image is pinned to " + pin
	}
	if !image.followsDigests() {
		tag = nameOf(tag)
	}
	if why := f.rejection(image, tag); why != "" && tag != "" {
		return "it " + why
	}
	if image.Listing == nil || stage != NotWritten {
		return ""
	}
	for _, rejection := range image.Listing.Rejected {
		if rejection.Tag == tag {
			return "it " + rejection.Why()
		}
	}
	if slices.Index(image.Listing.Candidates, tag) > 0 {
		return image.Listing.Tag() + " wins"
	}
	return ""
}

// observe records which tag is stable, or "" for none, and returns since when it has been.
// Before 2.14 Argo CD does not record when health changes, so what this wait has seen counts too.
func (g *Gate) observe(f *Facts, tag string) time.Time {
	recorded := f.App.lastChange()
	if tag != g.steadyTag && (g.looked || recorded.IsZero()) {
		g.steadySince = f.Now
	}
	g.looked = true
	g.steadyTag = tag
	return later(recorded, g.steadySince)
}

// judgeStableTime says whether a tag has been stable for as long as the goal asks.
func (g *Gate) judgeStableTime(f *Facts, image *Image, tag string, since time.Time) Verdict {
	status := fmt.Sprintf("%s:%s has been stable since %s.", image.Name(), tag, since.UTC().Format(time.RFC3339))
	until := since.Add(g.StableFor)
	if g.StableFor == 0 || !f.Now.Before(until) {
		return Verdict{Reached: true, Status: status}
	}
	status += fmt.Sprintf(" For a stable_for of %s, it has to stay so until %s.",
		g.StableFor, until.UTC().Format(time.RFC3339))
	return Verdict{Status: status}
}

// blocks reports whether one of the errors blocks one of the steps. An updater with no ready Pod does not count,
// because it may be restarting.
func blocks(errors []finding.Finding, steps finding.Blocks) bool {
	return slices.ContainsFunc(errors, func(f finding.Finding) bool {
		restarting := f.Code == finding.UpdaterNotRunning && f.MayResolveInApply
		return f.Code.Entry().Blocks&steps != 0 && !restarting
	})
}
