package check

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An Application is one as it is, or as a plan will leave it, with the status that still holds for it.
type Application struct {
	application.View
	Observed
	// Raw is the whole of it. Rules must not change it.
	Raw object.Object
	// Before is the Application that a plan changes, or nil.
	Before *application.View
	// Planned is set if this run manages the Application, and its annotations are those that the run leaves.
	Planned bool
	// Orphans are the entries that were the updater's and that it no longer maintains.
	Orphans application.Overrides
	// Pruned holds the facts of the entries that a plan prunes, or is nil.
	Pruned *Facts
	// IgnoredStartingValues are those that a plan edits, although the updater has taken their entries over.
	IgnoredStartingValues []application.IgnoredStartingValue

	// Updaters are the ImageUpdaters that could select it. It is nil if they were not read.
	Updaters []*updater.Resource
	// Selections holds what each of those that does select it makes of it.
	Selections []Selection
	// Owner is the ApplicationSet or the parent Application that maintains it, or nil.
	Owner object.Object
	// Admission is what Argo CD's own settings say about it.
	Admission application.Admission
	// SameNameIn are the other namespaces with an Application of this name.
	SameNameIn []string

	// outdated is set if a change has left the status behind.
	outdated bool
	// typesInGit holds each source's type as its files show it, or "". It is nil unless git was read.
	typesInGit []updater.Tool
}

// ApplicationOf fails on an object that is not shaped as an Application.
func ApplicationOf(o object.Object) (*Application, error) {
	view, err := application.ViewOf(o)
	return &Application{View: view, Observed: observedIn(view.Status), Raw: o}, err
}

// AfterChangeFrom marks a as the result of changing before. It drops the parts of the status that no longer hold.
func (a *Application) AfterChangeFrom(before *Application) {
	a.Before = &before.View
	was, is := before.Raw.Child("spec"), a.Raw.Child("spec")
	if !reflect.DeepEqual(was, is) {
		a.Status.Conditions = nil
	}
	comparedFields := []string{"source", "sources", "sourceHydrator", "destination"}
	changed := func(field string) bool { return !reflect.DeepEqual(was[field], is[field]) }
	if slices.ContainsFunc(comparedFields, changed) && !application.Compared(a.Raw) {
		a.outdated = true
		if !slices.Equal(a.sourceTypeInputs(), before.sourceTypeInputs()) {
			a.Status.SourceType, a.Status.SourceTypes = "", nil
		}
	}
}

// sourceTypeInputs returns, for each source, the fields by which Argo CD tells its type, as one string.
func (a *Application) sourceTypeInputs() []string {
	var inputs []string
	for i, s := range a.Sources() {
		directory := a.rawSource(i).Child("directory")
		inputs = append(inputs, fmt.Sprintln(s.RepoURL, s.Path, s.TargetRevision, s.Tool(), directory))
	}
	return inputs
}

// A Selection is the reference of an ImageUpdater that applies to an Application.
type Selection struct {
	Reference
	Config updater.EffectiveConfig
}

// Adopts reports whether the reference has the updater read the Application's annotations.
func (s Selection) Adopts() bool { return s.spec().UseAnnotations }

// sourceTypes is SourceTypes, with the files in git to tell where the spec and the status do not.
func (a *Application) sourceTypes() []updater.Tool {
	types := a.SourceTypes()
	for i, tool := range a.typesInGit {
		types[i] = cmp.Or(types[i], tool)
	}
	return types
}

// chooseSource returns the tool and the source that the updater picks.
// The tool is "" if it finds none, or if that is not known yet.
func (a *Application) chooseSource(v updater.Version, back updater.RawWriteBack) (updater.Tool, int) {
	choices := a.Choices()
	if len(choices.Blocks) == 0 {
		return "", 0
	}
	choices.Types = a.sourceTypes()
	if untyped := slices.Index(choices.Types, ""); untyped >= 0 {
		choices.Types = choices.Types[:untyped]
	}
	tool := choices.Tool(v, back)
	return tool, choices.Choose(v, tool)
}

func (a *Application) isHydrated() bool {
	return len(a.Spec.Sources) == 0 && a.Spec.SourceHydrator != nil
}

func (a *Application) rawSource(i int) object.Object {
	spec := a.Raw.Child("spec")
	switch {
	case len(a.Spec.Sources) > 0:
		return spec.Children("sources")[i]
	case a.isHydrated():
		return spec.Child("sourceHydrator", "drySource")
	}
	return spec.Child("source")
}

// sourceField is the JSON path of a source.
func (a *Application) sourceField(i int) string {
	switch {
	case len(a.Spec.Sources) > 0:
		return fmt.Sprintf("spec.sources[%d]", i)
	case a.isHydrated():
		return "spec.sourceHydrator.drySource"
	}
	return "spec.source"
}

// entriesOf returns the list to which the updater writes in a source: Helm parameters, Kustomize images or variables.
func entriesOf(s application.Source, tool updater.Tool) []updater.Entry {
	switch {
	case tool == updater.Helm && s.Helm != nil:
		return s.Helm.Parameters
	case tool == updater.Plugin && s.Plugin != nil:
		return s.Plugin.Env
	case tool == updater.Kustomize && s.Kustomize != nil:
		entries := make([]updater.Entry, len(s.Kustomize.Images))
		for i, image := range s.Kustomize.Images {
			entries[i] = updater.ParseKustomizeImage(image)
		}
		return entries
	}
	return nil
}

// tagEntry returns the name of the entry that takes an image's tag, and whether it holds the whole reference.
func tagEntry(image updater.Tracked, tool updater.Tool) (name string, whole bool) {
	const probe = "\x00"
	for _, entry := range image.Writes(tool, probe) {
		if strings.HasSuffix(entry.Value, probe) {
			return entry.Name, entry.Value != probe
		}
	}
	return "", false
}

// writtenVersion returns the tag, with its digest, that a source holds for an image.
func writtenVersion(image updater.Tracked, tool updater.Tool, source application.Source) string {
	name, whole := tagEntry(image, tool)
	for _, entry := range slices.Backward(entriesOf(source, tool)) {
		// Argo CD substitutes its own variables, so a value with one is no tag.
		if entry.Name != name || strings.Contains(entry.Value, "$") || unknown.In(entry.Value) {
			continue
		}
		if !whole {
			return entry.Value
		}
		if held := updater.ParseReference(entry.Value); held.Repository == image.Repository {
			return versionOf(held)
		}
	}
	return ""
}

// versionOf is a reference's "tag", "tag@digest" or "@digest".
func versionOf(r updater.Reference) string {
	if r.Digest == "" {
		return r.Tag
	}
	return r.Tag + "@" + r.Digest
}

func (f *Facts) source() application.Source { return f.App.Sources()[f.Source] }

func (f *Facts) describeSource(index int) string {
	s := f.App.Sources()[index]
	return fmt.Sprintf("source %d (%s)", index+1, cmp.Or(s.Name, s.Chart, s.Path, s.RepoURL))
}
