package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

// nameOf returns a "tag" or "tag@digest" without its digest.
func nameOf(version string) string {
	name, _, _ := strings.Cut(version, "@")
	return name
}

// sameTag reports whether a "tag", "tag@digest" or "@digest" is the wanted one. A wanted digest decides alone.
func sameTag(found, wanted string) bool {
	foundTag, foundDigest, _ := strings.Cut(found, "@")
	wantedTag, wantedDigest, _ := strings.Cut(wanted, "@")
	if wantedDigest != "" {
		return foundDigest == wantedDigest
	}
	return foundTag == wantedTag
}

// sameWrite is sameTag for what the spec or git holds, which may have no digest to compare.
func sameWrite(written, wanted string) bool {
	return sameTag(written, wanted) || written != "" && written == nameOf(wanted)
}

// followsDigests reports whether the updater writes a digest with the image's tag.
func (i *Image) followsDigests() bool { return i.strategy() == updater.Digest || i.isPinnedToDigest() }

// isTag reports whether a tag that a workload has is the wanted one, unless the registry says otherwise.
func (f *Facts) isTag(image *Image, found, wanted string) bool {
	if image.followsDigests() {
		return sameTag(found, wanted)
	}
	builds := buildsToConfirm(found, wanted)
	for _, build := range builds {
		if belongs, asked := f.App.Builds[image.Name()+":"+build]; asked && !belongs {
			return false
		}
	}
	foundTag, wantedTag := nameOf(found), nameOf(wanted)
	switch {
	case foundTag == wantedTag && foundTag != "":
		return true
	case foundTag == "" || wantedTag == "":
		// With a digest alone, only the registry can tell which tag it is.
		return sameTag(found, wanted) || len(builds) > 0 && f.App.Builds[image.Name()+":"+builds[0]]
	}
	return addsToTag(foundTag, wantedTag) && f.isWritten(image, wanted) && f.syncedToWrite()
}

// buildsToConfirm lists each "tag@digest" that the registry has to confirm, before found counts as wanted.
// A runtime pulls by the digest whatever the tag says, and a chart may append one of its own.
func buildsToConfirm(found, wanted string) []string {
	foundTag, foundDigest, _ := strings.Cut(found, "@")
	wantedTag, wantedDigest, _ := strings.Cut(wanted, "@")
	if foundTag == "" {
		foundTag = wantedTag
	}
	var builds []string
	for _, digest := range []string{foundDigest, wantedDigest} {
		if digest != "" && foundTag != "" && foundDigest != wantedDigest {
			builds = append(builds, foundTag+"@"+digest)
		}
	}
	return builds
}

// BuildsToConfirm lists what the registry is to be asked about an image. awaited are the tags of a wait.
func (f *Facts) BuildsToConfirm(image *Image, awaited []string) []string {
	if image.followsDigests() {
		return nil
	}
	images := f.evidenceFor(image)
	if slices.ContainsFunc(awaited, func(tag string) bool { return strings.Contains(tag, "@") }) {
		for _, w := range f.App.Workloads.Workloads {
			for _, pod := range w.Pods {
				images = append(images, pod.Pulled...)
			}
		}
	}
	var builds []string
	for _, found := range f.ownVersions(image, images) {
		for _, wanted := range append([]string{nameOf(found), image.newestTag(), image.eligible()}, awaited...) {
			builds = append(builds, buildsToConfirm(found, wanted)...)
		}
	}
	return sortedSet(builds)
}

// progressOfDigest is the last step for a tag that the workloads have by its name.
func (f *Facts) progressOfDigest(image *Image, tag string) Progress {
	for _, found := range f.ownVersions(image, f.evidenceFor(image)) {
		for _, build := range buildsToConfirm(found, tag) {
			if _, asked := f.App.Builds[image.Name()+":"+build]; !asked && !image.followsDigests() && f.isTag(image, found, tag) {
				name, digest, _ := strings.Cut(build, "@")
				return unseen("The workloads have %s:%s, and the registry has not confirmed that %s is the digest of %s. "+
					"Let the provider read the registry.", image.Name(), found, digest, name)
			}
		}
	}
	return Progress{Stage: Live}
}

// deployedImages returns the images of the Application's templates and Pods, without those that are known to be a Job's.
func (a *Application) deployedImages() []string {
	var images []string
	if a.Stale == "" || a.Workloads.Source != workload.Kubernetes {
		images = slices.Clone(a.Workloads.OtherImages)
	}
	for _, w := range a.Workloads.Workloads {
		if w.Kind != workload.Job {
			images = append(images, w.Template...)
		}
		for _, pod := range w.Pods {
			if w.KeepsPods() {
				images = append(images, pod.Images...)
			}
		}
	}
	return sortedSet(images)
}

// runsTag reports whether a tag has reached a workload or a Pod.
func (f *Facts) runsTag(image *Image, tag string) bool {
	return slices.ContainsFunc(f.versionsIn(image, f.evidenceFor(image)), func(found string) bool { return f.isTag(image, found, tag) })
}

// evidenceFor returns the images by which an image is judged. Jobs count only for one that no other workload has.
func (f *Facts) evidenceFor(image *Image) []string {
	if images := f.App.deployedImages(); len(f.ownVersions(image, images)) > 0 {
		return images
	}
	return slices.Clone(f.App.Status.Summary.Images)
}

// versionsIn returns the tags that an image has among some images, also if they spell its name in another way.
func (f *Facts) versionsIn(image *Image, images []string) []string {
	var similar string
	if image.Running == nil && len(images) > 0 {
		similar = f.similarRunningName(image)
	}
	var versions []string
	for _, text := range images {
		found := updater.ParseReference(text)
		isImage := shortName(found) == shortName(image.Reference) ||
			image.Running != nil && found.SameImage(*image.Running) || path.Join(found.Registry, found.Repository) == similar
		// A container whose image has no tag has none to list.
		if isImage && versionOf(found) != "" {
			versions = append(versions, versionOf(found))
		}
	}
	return sortedSet(versions)
}

// shortName returns a name without the parts that may be left out for Docker Hub.
func shortName(r updater.Reference) string {
	return strings.TrimPrefix(strings.TrimPrefix(r.Name(), "docker.io/"), "library/")
}

// ownVersions is versionsIn without the tags that belong to another alias of the same repository.
func (f *Facts) ownVersions(image *Image, images []string) []string {
	return slices.DeleteFunc(f.versionsIn(image, images), func(version string) bool { return f.isAnotherAliases(image, version) })
}

// isAnotherAliases reports whether a tag is the one that another alias of the same repository deploys,
// or one that only that alias admits.
func (f *Facts) isAnotherAliases(image *Image, version string) bool {
	return slices.ContainsFunc(f.Images, func(other Image) bool {
		if other.Alias == image.Alias || !other.SameImage(image.Reference) {
			return false
		}
		deploysIt := func(i *Image) bool { return sameTag(version, i.newestTag()) || f.isWritten(i, version) }
		return deploysIt(&other) && !deploysIt(image) && image.newestTag() != "" && !sameTag(version, image.eligible()) ||
			f.rejection(&other, version) == "" && f.rejection(image, version) != ""
	})
}

// runningTags returns every tag of the image that Argo CD lists for a Pod, even one that has ended.
func (f *Facts) runningTags(image *Image) []string {
	return f.versionsIn(image, f.App.Status.Summary.Images)
}

func (f *Facts) ownTags(image *Image) []string {
	return f.ownVersions(image, f.App.Status.Summary.Images)
}

// rejection says why the image's settings rule out a tag by its name. It is "" if they do not.
func (f *Facts) rejection(image *Image, tag string) string {
	// With a sort mode the selector asks for no manifest.
	listing := updater.Listing{Tags: []string{nameOf(tag)}, SortMode: "latest-last"}
	rejected := image.Selector(f.Version).Select(listing, "").Rejected
	if len(rejected) == 0 {
		return ""
	}
	return rejected[0].Why()
}

func (f *Facts) podsRun(image *Image) string {
	tags := f.ownTags(image)
	if len(tags) == 0 {
		return "No Pod runs the image."
	}
	return fmt.Sprintf("The Pods run %s.", finding.Enumerate(tags))
}
