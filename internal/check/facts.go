package check

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// Facts are what is known of one wiring of one Application: its annotations, or the
// reference of an ImageUpdater that selects it. What could not be read is zero.
type Facts struct {
	// Ref is the Application's. It has only the namespace for a reference that is checked by itself.
	Ref     object.Ref
	Version updater.Version
	// App is nil for a reference that is checked by itself, and Reference is nil for annotations.
	App       *Application
	Reference *Reference
	// Annotations are the Application's, if they are the wiring.
	Annotations updater.Annotations

	Images    []Image
	WriteBack updater.RawWriteBack
	Faults    []*updater.Fault
	// Before is the write-back that a change replaces, or nil.
	Before *updater.RawWriteBack
	// Tool is what the updater takes the Application for, or "". Source is the index of the source that it changes.
	Tool   updater.Tool
	Source int

	Installation *Installation
	// Secrets holds those that were asked for. One that does not exist is nil.
	Secrets map[object.Ref]object.Object
	// Hidden lists the Secrets that the updater's service account may not read.
	Hidden []object.Ref
	// RepoCreds are Argo CD's repository Secrets. It is nil if they were not read.
	RepoCreds []object.Object

	// Rendered is nil unless Argo CD's API was asked.
	Rendered *Rendered
}

// An Image is one tracked image. Any text of it may hold unknown.String.
type Image struct {
	updater.Tracked
	// Changed is set while the image's settings are being created or changed.
	Changed bool
	// Running is the image as the updater finds it among the Pods', or nil.
	Running *updater.Reference
	// Written is the "tag" or "tag@digest" that the spec holds where argocd write-back puts it, or "".
	Written string
	// Listing is nil unless the registry was asked.
	Listing *Listing
}

// An Installation is what is known of the updater itself.
type Installation struct {
	Namespace string
	// Missing is set if the namespace certainly holds no updater.
	Missing    bool
	Deployment *installation.Deployment
	Scope      *installation.Scope
	// Registries is its registries.conf if RegistriesRead is set. RegistriesFault says why it would refuse the file.
	Registries      registriesconf.Config
	RegistriesRead  bool
	RegistriesFault error
	// Started is when it last started, and RegistriesChanged when the file was last written.
	Started, RegistriesChanged time.Time
}

// A Reference is one of an ImageUpdater's.
type Reference struct {
	Updater *updater.Resource
	Index   int
	// Declared is set if the ImageUpdater is the resource being checked, whose own validation has had its say.
	Declared bool
	// Peers are the Applications within the ImageUpdater's reach. It is nil if they were not read.
	Peers []Peer
}

// A Peer is an Application that an ImageUpdater could select.
type Peer struct {
	Name string
	// Matched is set if this reference matches it. Winner is the index of the one that applies, or -1.
	Matched bool
	Winner  int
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
	// With the version unknown, only what every version gets wrong is a fault.
	readings := f.Annotations.Trackings()
	reading, other := readings[0], readings[1]
	if adopted {
		reading, other = other, reading
	}
	faults := reading.Faults()
	if len(faults) > 0 && !adopted {
		others := other.Faults()
		faults = slices.DeleteFunc(faults, func(fault *updater.Fault) bool {
			return !slices.ContainsFunc(others, func(o *updater.Fault) bool { return o.Code == fault.Code })
		})
	}
	f.track(reading, faults)
	return f
}

// OfReference starts the facts of a reference, for one Application or, if app is nil, by itself.
func OfReference(ref Reference, app *Application, version updater.Version) *Facts {
	f := &Facts{Ref: object.Ref{Namespace: ReachOf(ref.Updater, version)}, Version: version, App: app, Reference: &ref}
	if app != nil {
		f.Ref = app.Ref()
	}
	if !ref.spec().UseAnnotations {
		tracking := ref.Updater.Spec.Track(ref.spec(), nil)
		f.track(tracking, tracking.Faults())
	}
	return f
}

// ReachOf returns the namespace whose Applications an ImageUpdater sees.
func ReachOf(r *updater.Resource, v updater.Version) string {
	if v.AtLeast(1, 0, 3) && v != (updater.Version{Major: 1, Minor: 1}) {
		return r.Metadata.Namespace
	}
	return cmp.Or(r.Spec.Namespace, r.Metadata.Namespace)
}

func (f *Facts) track(tracking updater.Tracking, faults []*updater.Fault) {
	f.WriteBack, f.Faults = tracking.WriteBack, faults
	if f.App != nil && len(tracking.Images) > 0 {
		f.Tool, f.Source = f.App.choose(f.Version, f.WriteBack)
	}
	for _, tracked := range tracking.Images {
		image := Image{Tracked: tracked}
		if f.App != nil {
			if running, ok := tracked.Running(f.App.Status.Summary.Images); ok {
				image.Running = &running
			}
			if f.WriteBack.InSpec() && f.Tool != "" {
				image.Written = written(tracked, f.Tool, f.source())
			}
		}
		f.Images = append(f.Images, image)
	}
}

func (f *Facts) annotated() bool { return f.Reference == nil && f.App != nil }

func (f *Facts) tracks() bool { return len(f.Images) > 0 }

// located reports whether there is a source for the images to go to.
func (f *Facts) located() bool { return f.tracks() && f.App != nil && len(f.App.Sources()) > 0 }

func (i *Image) label() string {
	return strings.Join(strings.Fields(cmp.Or(i.Alias, i.Name())), " ")
}

// order is the strategy that the updater uses. It is "" while the setting is not known.
func (i *Image) order() updater.Strategy {
	if unknown.In(i.Strategy) {
		return ""
	}
	strategy, _ := updater.ParseStrategy(i.Strategy)
	return strategy
}

func (i *Image) readsManifests() bool {
	return i.order() == updater.NewestBuild || i.order() == updater.Digest
}
