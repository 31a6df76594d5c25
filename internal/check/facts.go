package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// Facts are what is known of one wiring of one Application: its annotations, or the
// reference of an ImageUpdater that selects it. What could not be read is zero.
type Facts struct {
	// Ref is the Application's. It is zero for a reference that selects none.
	Ref     object.Ref
	Version updater.Version

	Images    []Image
	WriteBack updater.WrittenBack
	// Tool is what the updater takes the Application for, or "". Source is the index of the source that it changes.
	Tool   updater.Tool
	Source int

	// Rendered is nil unless Argo CD's API was asked.
	Rendered *Rendered
}

// An Image is one tracked image. Any text of it may hold updater.Pending.
type Image struct {
	updater.Tracked
	// Changed is set while the image's settings are being created or changed.
	Changed bool
	// Pin is the tag that the configuration holds the image to, or "".
	Pin string
	// Running is the image as the updater finds it among the Pods', or nil.
	Running *updater.Reference
	// Written is the "tag" or "tag@digest" that the spec holds where argocd write-back puts it, or "".
	Written string
	// Listing is nil unless the registry was asked.
	Listing *Listing
}
