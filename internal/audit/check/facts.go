package check

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Facts hold what is known about one wiring of one Application. A wiring is either the Application's
// annotations, or the reference of an ImageUpdater that selects it. What could not be read is zero.
type Facts struct {
	// Ref is the Application's address. For a reference that is checked by itself, it has only the namespace.
	Ref     object.Ref
	Version updater.Version
	// Now is when the facts were gathered. Rules never read the clock.
	Now time.Time
	// App is nil for a reference that is checked by itself.
	App *Application
	// Reference is nil if the annotations are the wiring.
	Reference *Reference
	// Annotations are the Application's, if they are the wiring.
	Annotations updater.Annotations

	Images    []Image
	WriteBack updater.RawWriteBack
	Faults    []*finding.Finding
	// Before is the write-back that a change replaces, or nil.
	Before *updater.RawWriteBack
	// Tool is the type that the updater takes the Application to have.
	// It is "" if it finds none, or that is not known yet.
	Tool updater.Tool
	// Source is the index of the one source that the updater changes.
	Source int

	Installation *Installation
	// Secrets holds the Secrets that were asked for. One that does not exist is nil.
	Secrets map[object.Ref]object.Object
	// ForbiddenSecrets lists the Secrets that the updater's service account may not read.
	ForbiddenSecrets []object.Ref
	// RepoCreds are Argo CD's repository Secrets. It is nil if they were not read.
	RepoCreds []object.Object

	// MayBePaused is set if an ImageUpdater that could not be read may pause the annotations. Only pins need it.
	MayBePaused bool
	// ForbiddenVerb is what the updater's service account has to do to the Application and may not, or "".
	ForbiddenVerb string
	// Audit is set if the facts are for a data source, where an error stops nothing.
	Audit bool
	// InYAML decides the language of the advice.
	InYAML InYAML

	// Trial is nil unless the source was rendered, with a result that Argo CD does not contradict.
	Trial *Trial
	// UnreadSource says why a source could not be fetched from git.
	UnreadSource error
	// Rendered is nil unless Argo CD's API was asked in place of a Trial.
	Rendered *Rendered
	// pruned is set if the images stand for entries that a change prunes.
	pruned bool

	// ArgoCDNamespace is the one that the provider is configured with.
	ArgoCDNamespace string
	// SetController is read if an ApplicationSet owns the Application, under argocd write-back.
	SetController appset.Controller
	// OtherGitEntries are the entries that the updater commits for other Applications, under the same path as for this one.
	OtherGitEntries []GitEntry
	// OthersUnread is set if those were not looked for.
	OthersUnread bool
	// GitAccess is nil unless the git server gave a verdict on the updater's login.
	GitAccess *GitAccess
	// Git is nil unless git was read. Under git write-back, that includes the branch that the updater commits to.
	Git *GitState
}

// An Image is one tracked image. Any of its strings may be unknown before apply.
type Image struct {
	updater.Tracked
	// Changed is set while the image's settings are being created or changed.
	Changed bool
	// PriorPin is the pin that the image had before a change, or "".
	PriorPin string
	// Running is the image that the updater finds among those of the Pods, or nil.
	Running *updater.Reference
	// Written is the "tag" or "tag@digest" that the spec holds where argocd write-back puts it, or "".
	Written string
	// Committed is the same for the file that git write-back edits.
	Committed string
	// FromGit is the version that a render of the source gives the image, or "" if there is no Trial.
	FromGit string
	// Listing is nil unless the registry was asked.
	Listing *Listing
}

// An Installation is what is known of the updater itself.
type Installation struct {
	Namespace string
	// Missing is set if the namespace certainly holds no updater.
	Missing    bool
	Deployment *updater.Deployment
	Scope      *updater.Scope
	// Registries is the updater's registries.conf, if RegistriesRead is set.
	Registries     registriesconf.Config
	RegistriesRead bool
	// RegistriesFault says why the updater would refuse that file.
	RegistriesFault error
	// Started is when the updater last started, and RegistriesChanged when the file was last written.
	Started, RegistriesChanged time.Time
}

// A Reference is one element of an ImageUpdater's applicationRefs.
type Reference struct {
	Updater *updater.Resource
	Index   int
	// Declared is set if the ImageUpdater is the resource being checked, which has already passed validation.
	Declared bool
	// Visible names the Applications that the ImageUpdater can see. It is nil if they were not read.
	Visible []string
	// Matches are those of them that this reference matches.
	Matches []Match
}

// A Match is an Application that a reference's pattern and labels match.
type Match struct {
	Application object.Object
	// Winner is the index of the reference that applies to it, or -1.
	Winner int
}

func (r *Reference) spec() updater.ApplicationRef { return r.Updater.Spec.ApplicationRefs[r.Index] }

// OfAnnotations starts the facts of an Application's annotations. adopted says that an ImageUpdater reads them.
func OfAnnotations(app *Application, version updater.Version, adopted bool) *Facts {
	f := &Facts{Ref: app.Ref(), Version: version, App: app}
	f.Annotations, _ = updater.SplitAnnotations(app.Metadata.Annotations)
	if version.Known() {
		tracking := f.Annotations.Track(version)
		f.track(tracking, tracking.Faults())
		return f
	}
	// While the version is unknown, a fault counts only if every version has it.
	readings := f.Annotations.EffectiveConfigs()
	reading, other := readings[0], readings[1]
	if adopted {
		reading, other = other, reading
	}
	faults := reading.Faults()
	if len(faults) > 0 && !adopted {
		others := other.Faults()
		faults = slices.DeleteFunc(faults, func(fault *finding.Finding) bool {
			return !slices.ContainsFunc(others, func(o *finding.Finding) bool { return o.Code == fault.Code })
		})
	}
	f.track(reading, faults)
	return f
}

// OfReference starts the facts of a reference, for one Application or, if app is nil, by itself.
func OfReference(ref Reference, app *Application, version updater.Version) *Facts {
	f := &Facts{Version: version, App: app, Reference: &ref}
	f.Ref.Namespace = VisibleNamespace(ref.Updater, version)
	if app != nil {
		f.Ref = app.Ref()
	}
	if !ref.spec().UseAnnotations {
		tracking := ref.Updater.Spec.Track(ref.spec(), nil)
		f.track(tracking, tracking.Faults())
	}
	return f
}

// VisibleNamespace returns the namespace whose Applications an ImageUpdater sees.
// Only 1.1.0 and the releases before 1.0.3 honour spec.namespace.
func VisibleNamespace(r *updater.Resource, v updater.Version) string {
	if v.AtLeast(1, 0, 3) && v != (updater.Version{Major: 1, Minor: 1}) {
		return r.Metadata.Namespace
	}
	return cmp.Or(r.Spec.Namespace, r.Metadata.Namespace)
}

// track fills in the images and the write-back, with what the Application shows of each image.
func (f *Facts) track(tracking updater.EffectiveConfig, faults []*finding.Finding) {
	f.WriteBack, f.Faults = tracking.WriteBack, faults
	if f.App != nil && len(tracking.Images) > 0 {
		f.Tool, f.Source = f.App.chooseSource(f.Version, f.WriteBack)
	}
	for _, tracked := range tracking.Images {
		image := Image{Tracked: tracked}
		image.Paused = image.Paused || f.usesAnnotations() && f.App.adoptersPaused()
		if f.App != nil {
			if running, ok := tracked.Running(f.App.Status.Summary.Images); ok {
				image.Running = &running
			}
			if f.WriteBack.InSpec() && f.Tool != "" {
				image.Written = writtenVersion(tracked, f.Tool, f.source())
			}
		}
		if f.keepsLibraryPath() && inLibraryProject(tracked) {
			image.Repository = strings.TrimPrefix(tracked.BareName(), tracked.Registry+"/")
		}
		f.Images = append(f.Images, image)
	}
}

func (f *Facts) hasApplication() bool { return f.App != nil }

func (f *Facts) usesAnnotations() bool { return f.Reference == nil && f.App != nil }

func (f *Facts) usesReference() bool { return f.Reference != nil }

func (f *Facts) hasImages() bool { return len(f.Images) > 0 }

// needsUpdater reports whether the wiring relies on an updater, and that updater was looked for.
func (f *Facts) needsUpdater() bool {
	return f.Installation != nil && (f.hasImages() || f.usesReference())
}

// hasSource reports whether there are images, and a source for them to go to.
func (f *Facts) hasSource() bool { return f.hasImages() && f.App != nil && len(f.App.Sources()) > 0 }

func (f *Facts) writesToSpec() bool { return f.hasSource() && f.WriteBack.InSpec() }

func (f *Facts) writesToGit() bool { return f.hasSource() && f.WriteBack.InGit() && f.GitKnown() }

// targetsKnown reports whether the image's helm, kustomize and plugin settings are known before apply.
func (i *Image) targetsKnown() bool {
	return !unknown.In(i.Helm.Name, i.Helm.Tag, i.Helm.Spec, i.Kustomize.Name, i.Plugin.Name, i.Plugin.Tag, i.Plugin.Spec)
}

// label names the image in a message: by its alias, or else by its name.
func (i *Image) label() string {
	return strings.Join(strings.Fields(cmp.Or(i.Alias, i.Name())), " ")
}

// strategy is the strategy that the updater uses. It is "" while the setting is not known.
func (i *Image) strategy() updater.Strategy {
	if unknown.In(i.Strategy) {
		return ""
	}
	strategy, _ := updater.ParseStrategy(i.Strategy)
	return strategy
}

func (i *Image) readsManifests() bool {
	return i.strategy() == updater.NewestBuild || i.strategy() == updater.Digest
}

// Selector returns the image's Selector, which also reads the build date of the running tag.
func (i *Image) Selector(v updater.Version) updater.Selector {
	return i.Tracked.Selector(v).WithRunning(updater.Deref(i.Running).Tag)
}

// RunningTag returns the "tag", "tag@digest" or "@digest" that the Pods run, or "".
func (i *Image) RunningTag() string {
	if i.Running == nil {
		return ""
	}
	return versionOf(*i.Running)
}

// effectiveConfig returns the wiring that the facts were started from.
func (f *Facts) effectiveConfig() updater.EffectiveConfig {
	tracking := updater.EffectiveConfig{WriteBack: f.WriteBack}
	for _, image := range f.Images {
		tracking.Images = append(tracking.Images, image.Tracked)
	}
	return tracking
}

// withConfig returns the facts as they would be with other settings for the same images.
func (f *Facts) withConfig(tracking updater.EffectiveConfig) *Facts {
	other := *f
	other.Images = nil
	other.track(tracking, tracking.Faults())
	for i, image := range f.Images {
		changed := &other.Images[i]
		changed.Changed, changed.PriorPin = image.Changed, image.PriorPin
		// What a registry said holds only for the settings that it was asked with.
		if changed.Identifier == image.Identifier && reflect.DeepEqual(changed.Settings, image.Settings) {
			changed.Listing = image.Listing
		}
	}
	return &other
}
