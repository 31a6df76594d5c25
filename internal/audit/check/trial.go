package check

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Trial is the outcome of rendering an Application's source as it is, and with the updater's write of each image.
// It does not depend on the status, so Applications with the same TrialKey can share one.
type Trial struct {
	// application is the name of the one that was rendered, whose workloads the findings name.
	application string
	// current is the render of the source as it is.
	current  rendering.Output
	verdicts []verdict
}

// A verdict is what the write of one image does.
type verdict struct {
	// problem is nil if the tag arrives and nothing else changes.
	problem *finding.Finding
	// containers are those that the write reaches or, if there are none, those that have the image.
	containers []rendering.Container
}

// A Renderer renders one source. It returns an error if it could not try.
type Renderer func(rendering.Input) (rendering.Output, error)

var trialRules = []Rule{{Needs: finding.Git, Image: trialProblem}}

func (f *Facts) hasTrial() bool { return f.Trial != nil }

func (f *Facts) verdictOf(image *Image) verdict { return f.Trial.verdicts[len(f.earlierImages(image))] }

func trialProblem(f *Facts, image *Image) *finding.Finding {
	problem := f.verdictOf(image).problem
	// The Pods are better evidence of which images there are, and have rules of their own.
	aboutPods := problem != nil && problem.At.Attribute == "name"
	if problem == nil || aboutPods && (image.Running != nil || f.podsLack(image)) {
		return nil
	}
	// Containers that stay behind may be those that another alias of the image is meant for.
	for i, other := range f.Trial.verdicts {
		otherFails := other.problem != nil && other.problem.Severity != finding.Warning
		if problem.Severity == finding.Warning && otherFails && f.Images[i].SameImage(image.Reference) {
			return nil
		}
	}
	return new(*problem)
}

// Serves reports whether an Application with the same TrialKey can do without a trial of its own. A chart names its
// workloads after the Application. Those names matter to a finding, and to a rule that ignores differences.
func (t *Trial) Serves(f *Facts) bool {
	hasProblems := slices.ContainsFunc(t.verdicts, func(v verdict) bool { return v.problem != nil })
	return t.application == f.Ref.Name || !hasProblems && !f.App.ignoresImageDifferences()
}

// NeedsTrial reports whether a trial that is missing leaves anything unknown.
func (f *Facts) NeedsTrial() bool {
	// A tag that the updater wrote and that runs is proof enough.
	unproven := slices.ContainsFunc(f.Images, func(image Image) bool {
		written := image.writtenOrCommitted()
		return image.Changed || written == "" || !sameTag(image.RunningTag(), written)
	})
	// If Argo CD cannot render the source either, that is the finding.
	return unproven && !f.pruned && f.Tool != updater.Plugin && applicationError(f) == nil
}

// TrialKey identifies all that decides the images of a trial. It is "" if there is nothing to render,
// or that is not known yet. The error says which file could not be read.
func (f *Facts) TrialKey() (string, error) {
	f = f.trimmed()
	inputs, err := f.renderInputs(write{})
	if err != nil || len(inputs) == 0 {
		return "", err
	}
	key := []any{f.Ref.Project, f.Version, f.WriteBack, f.Source, f.App.Sources(), f.listOverride() == f.overrideFile()}
	for _, input := range inputs {
		key = append(key, input.Source, input.ValueFiles)
	}
	for i := range f.App.Sources() {
		// A source that the write does not reach may be rendered too. One that is malformed cannot be.
		settings, _ := object.As[rendering.Source](f.App.rawSource(i))
		key = append(key, settings)
		if f.Git.tree(i) != nil {
			key = append(key, f.Git.commits[i].Hash)
		}
	}
	for _, image := range f.Images {
		key = append(key, image.Alias, image.Name(), image.Helm, image.Kustomize, image.Forced(), image.Paused, image.trialVersion(""))
	}
	encoded, err := json.Marshal(key)
	return fmt.Sprintf("%x", sha256.Sum256(encoded)), err
}

// trimmed returns the facts without stray white space in their settings, which is a finding of its own.
func (f *Facts) trimmed() *Facts { return f.withConfig(f.effectiveConfig().Trimmed()) }

// RunTrial renders the source, and then again for each image. Where a write goes wrong, it looks for one that works.
// The error says why the source cannot be rendered as it is. A caller that has interrupted a render must discard the trial.
func (f *Facts) RunTrial(render Renderer) (*Trial, error) {
	f = f.trimmed()
	current, err := f.renderWith(render, write{})
	if err == nil && current.Failure != "" {
		err = errors.New(current.Failure)
	}
	if err != nil {
		return nil, err
	}
	trial := &Trial{application: f.Ref.Name, current: current, verdicts: make([]verdict, len(f.Images))}
	unreached := map[int][]rendering.Container{}
	for i := range f.Images {
		image := &f.Images[i]
		if !image.targetsKnown() || unknown.In(image.Name(), image.Strategy) {
			continue
		}
		run := &imageTrial{Facts: f, image: image, render: render, before: current, unreached: unreached}
		if trial.verdicts[i] = run.judge(); run.err != nil {
			return nil, run.err
		}
	}
	return trial, nil
}

// SetTrial records a trial, unless its render of the source as it is disagrees with what Argo CD has deployed.
// The provider cannot see all that Argo CD gives a chart, such as the destination's APIs.
func (f *Facts) SetTrial(trial *Trial) error {
	for i := range f.Images {
		if image := &f.Images[i]; f.contradicts(trial.verdicts[i], image) {
			return fmt.Errorf("the provider's render does not give %s:%s, which Argo CD has deployed", image.Name(), image.RunningTag())
		}
	}
	f.Trial = trial
	for i, verdict := range trial.verdicts {
		if len(verdict.containers) > 0 {
			f.Images[i].FromGit = versionOf(updater.ParseReference(verdict.containers[0].Image))
		}
	}
	return nil
}

// contradicts reports whether the Pods have an image otherwise than the render, although both are of the same source.
func (f *Facts) contradicts(v verdict, image *Image) bool {
	app := f.App
	if image.Running == nil || !app.isSettled() || !app.isSynced() || app.Status.Health.Status != "Healthy" {
		return false
	}
	if len(v.containers) == 0 {
		return v.problem != nil && v.problem.Code != finding.WrongSource
	}
	// Only of a Deployment does Healthy say that its Pods have the template's image.
	isDeployment := func(c rendering.Container) bool { return c.Kind == "Deployment" }
	runs := func(c rendering.Container) bool {
		// A wrong target reaches the container of another image, which the Pods may well have as it is rendered.
		return slices.Contains(app.Status.Summary.Images, c.Image) ||
			slices.Contains(app.versions(*image.Running), versionOf(updater.ParseReference(c.Image)))
	}
	return f.syncedToRendered() && !app.ignoresImageDifferences() &&
		slices.ContainsFunc(v.containers, isDeployment) && !slices.ContainsFunc(v.containers, runs)
}

// syncedToRendered reports whether the status is about the very revisions that the provider has read.
func (f *Facts) syncedToRendered() bool {
	sync := f.App.Status.Sync
	for i, source := range f.App.Sources() {
		revision := source.TargetRevision
		if f.Git.tree(i) != nil {
			revision = f.Git.commits[i].Hash
		}
		if revision == "" || revision != sync.Revision && !slices.Contains(sync.Revisions, revision) {
			return false
		}
	}
	return true
}

// marker is in the version that a trial writes, so that the version is recognised whatever a chart adds to it.
const marker = "98765"

var majorAndMinor = regexp.MustCompile(`^v?(\d+\.\d+)\.\d`)

// trialTag returns a tag with a mark in it. Templates compare versions, so it is a later patch release of the current tag.
func trialTag(current, mark string) string {
	if match := majorAndMinor.FindStringSubmatch(current); match != nil {
		return match[1] + "." + mark
	}
	return "99.0." + mark
}

// trialVersion returns a version with the marker, in the form that the updater writes for this image.
func (i *Image) trialVersion(current string) string {
	if i.strategy() != updater.Digest && !i.isPinnedToDigest() {
		return trialTag(current, marker)
	}
	tag, _, _ := strings.Cut(cmp.Or(i.Pinned(), i.Tag), "@")
	if updater.CheckTag(tag) != nil {
		tag = "latest"
	}
	return tag + "@sha256:" + marker + strings.Repeat("0", 64-len(marker))
}
