package application

import (
	"reflect"
	"regexp"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An Observed is a live Application with its Ownership.
type Observed struct {
	Ownership
	Live object.Object
}

// HandOver copies the updater's entries to the Application that replaces this one, which want declares.
// It keeps and loses the same entries as an update to want would. The kept ones are indexed by their new source.
func (app Observed) HandOver(successor object.Object, want Declaration) (kept, lost Overrides) {
	// The plan of a replacement does not show what is pruned, so pruning is left to the next plan.
	want.Prune = false
	_, lost, _ = app.PlanOverrides(want)

	updated := app.Live.Clone()
	from := app.Apply(updated, want).PriorOverrides
	updatedSources, sources := SourcesOf(updated), SourcesOf(successor)
	for _, override := range from {
		source := at(sources, override.Source)
		if source == nil {
			// Another writer added that source after the plan.
			lost = append(lost, override)
			continue
		}
		entriesOf(updatedSources[override.Source], override.Tool).store(source, override.Tool)
		delete(source, "directory")
		kept = append(kept, override)
	}
	deployPins(successor, want.pins())
	return kept, lost
}

// IsSameService reports whether two Applications with different names can be one service before and after a rename.
// The CLI also takes it for a rename when the names in a count move by one, and those are different services.
func (app Observed) IsSameService(other Observed) bool {
	ownImages, images := app.TrackedRepositories(), other.TrackedRepositories()
	if len(ownImages) > 0 && len(images) > 0 {
		return slices.ContainsFunc(images, func(image string) bool { return slices.Contains(ownImages, image) })
	}
	return sameSources(app.Prior, other.Prior) || sameDestination(app.Prior, other.Prior)
}

// TrackedRepositories returns the repository of each image that is tracked under argocd write-back.
func (app Observed) TrackedRepositories() []string {
	t := app.trackersOf(app.Live)
	var repositories []string
	for _, image := range imagesWrittenToSpec(slices.Concat(t.annotations, t.resources, t.former)) {
		repositories = append(repositories, updater.ParseReference(image.Name).Repository)
	}
	return repositories
}

var appNameVariable = regexp.MustCompile(`\bARGOCD_APP_NAME\b`)

// DeclaresWorkloadsOf reports whether Prior declares the very workloads that another Application has deployed with
// entries of the updater. Prior's Application would take those workloads over, and roll them back if it lacked the entries.
func (o Ownership) DeclaresWorkloadsOf(other object.Object, normalize Normalizer) bool {
	live := Declaration{Spec: specWithSourceList(other)}
	if other.Deleting() || !sameSources(o.Prior, live) || !sameDestination(o.Prior, live) {
		return false
	}
	// Argo CD replaces this variable with each Application's own name, so equal specs can deploy different workloads.
	if appNameVariable.MatchString(byContent(live.Spec)) {
		return false
	}
	overrides, sources := o.Overrides(other), sourcesOfSpec(live.Spec)
	for _, override := range overrides {
		// Without a release name, Helm and plugins can name the workloads after the Application.
		if override.Tool != updater.Kustomize && sources[override.Source].Child("helm").GetString("releaseName") == "" {
			return false
		}
	}
	return len(overrides) > 0 && reflect.DeepEqual(normalize(o.Declared(other, overrides, normalize)), o.Prior.Spec)
}

// Counterpart returns the index of the one candidate that has the same sources and destination as d, or -1.
// Among several, it takes the one that also has the same spec, wiring or metadata, and never guesses.
func (d Declaration) Counterpart(candidates []Declaration) int {
	var matches []int
	for i, candidate := range candidates {
		if sameSources(d, candidate) && sameDestination(d, candidate) {
			matches = append(matches, i)
		}
	}
	for _, differs := range []func(int) bool{
		func(i int) bool { return !reflect.DeepEqual(d.Spec, candidates[i].Spec) },
		func(i int) bool { return !reflect.DeepEqual(d.Config, candidates[i].Config) },
		func(i int) bool { return !reflect.DeepEqual(d.Metadata, candidates[i].Metadata) },
	} {
		closer := slices.DeleteFunc(slices.Clone(matches), differs)
		if len(closer) > 0 {
			matches = closer
		}
	}
	if len(matches) != 1 {
		return none
	}
	return matches[0]
}

func sameSources(a, b Declaration) bool {
	return slices.EqualFunc(sourcesOfSpec(a.Spec), sourcesOfSpec(b.Spec), func(x, y object.Object) bool {
		return byRepositoryAndLocation(x) == byRepositoryAndLocation(y)
	})
}

func sameDestination(a, b Declaration) bool {
	return byContent(a.Spec.Child("destination")) == byContent(b.Spec.Child("destination"))
}
