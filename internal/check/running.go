package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// runningRules compare the images with those of the Application's Pods.
var runningRules = []Rule{
	{Code: codes.ImageSpellingMismatch, Needs: Cluster, Image: spellingMismatch},
	{Code: codes.ImageNotRunning, Needs: Cluster, Image: notRunning},
	{Code: codes.HelmvaluesImageNotRunning, Needs: Cluster, Image: notRunningForValues},
	{Code: codes.ImageRunningTwice, Needs: Cluster, Image: runningTwice},
	{Code: codes.RunningTagNotSemver, Needs: Cluster, Image: runningTagNotSemver},
}

// updaterSkips reports whether the updater passes over an image because it does not find it among the Pods'.
func (f *Facts) updaterSkips(image *Image) bool {
	app := f.App
	return image.Running == nil && !image.Forced() &&
		(len(app.Status.Summary.Images) > 0 || app.isSynced() && app.Status.Health.Status == "Healthy") && app.isSettled()
}

// similarRunningName returns the name under which the Pods run what is probably the same image, or "".
func (f *Facts) similarRunningName(image *Image) string {
	bare := func(r updater.Reference) string { return "/" + strings.TrimPrefix(r.Repository, "library/") }
	for _, text := range f.App.Status.Summary.Images {
		running := updater.ParseReference(text)
		claimed := slices.ContainsFunc(f.Images, func(other Image) bool { return other.Running != nil && other.Running.SameImage(running) })
		if !claimed && (strings.HasSuffix(bare(running), bare(image.Reference)) || strings.HasSuffix(bare(image.Reference), bare(running))) {
			return running.Name()
		}
	}
	return ""
}

func spellingMismatch(f *Facts, image *Image) *Finding {
	if !f.updaterSkips(image) {
		return nil
	}
	switch running := f.similarRunningName(image); {
	case running == "":
		return nil
	case image.Registry != "" && image.Written != "" && f.Tool == updater.Helm && strings.HasSuffix(running, "/"+image.Name()):
		return findingAt("helm.image_name", "The Pods run %q: the chart puts a registry of its own before the name that the updater wrote, and the updater no longer finds the image. "+
			"Set the chart's registry value to \"\", or point image_name at a parameter that the chart does not read.", running)
	default:
		return findingAt("name", "The Pods run this image as %q. The updater compares that with %q letter by letter, so it never finds the image and skips it. Write name = %[1]q.",
			running, image.Name())
	}
}

func notRunning(f *Facts, image *Image) *Finding {
	if !f.updaterSkips(image) || f.similarRunningName(image) != "" {
		return nil
	}
	const cronJob = "If it runs only now and then, as in a CronJob or at zero replicas, set force_update = true."
	var names []string
	for _, text := range f.App.Status.Summary.Images {
		names = append(names, updater.ParseReference(text).Name())
	}
	if len(names) == 0 {
		return findingAt("force_update", "The Application has no Pods, so the updater skips %s. "+cronJob, image.Name())
	}
	return findingAt("name", "No Pod runs %s, so the updater skips it. The Pods run %s.%s "+cronJob,
		image.Name(), Enumerate(slices.Compact(names)), updater.DidYouMean(image.Name(), names))
}

func notRunningForValues(f *Facts, image *Image) *Finding {
	if !f.writesValuesFile() || len(f.Images) < 2 || !f.updaterSkips(image) {
		return nil
	}
	harm := "writes its constraint into the values file as if that were a tag"
	if f.Version.Before(1, 1, 0) {
		harm = "fails the whole commit"
	}
	return findingAt("name", "No Pod runs %s, and whenever another image is updated, updater %s then %s. Set force_update = true, remove the image, or upgrade to 1.2.",
		image.Name(), f.Version, harm)
}

// versions lists the "tag" or "tag@digest" of each running image that is spelt like r.
func (a *Application) versions(r updater.Reference) []string {
	var versions []string
	for _, text := range a.Status.Summary.Images {
		if running := updater.ParseReference(text); running.SameImage(r) {
			versions = append(versions, versionOf(running))
		}
	}
	return versions
}

func runningTwice(f *Facts, image *Image) *Finding {
	if image.Running == nil || image.strategy() == updater.Digest && !f.Version.Before(1, 3, 0) {
		return nil
	}
	first := &f.Images[slices.IndexFunc(f.Images, func(other Image) bool { return other.Running != nil && other.Running.SameImage(*image.Running) })]
	if first == image {
		return nil
	}
	running := f.App.versions(*image.Running)
	if len(running) < 2 || !f.App.isSettled() {
		return nil
	}
	return findingAt("name", "The Pods run %s with the tags %s. The updater compares both %q and %q with the first of them, so it can miss an update, "+
		"or write one's tag for the other. Publish the variants as repositories of their own.", image.Name(), Enumerate(running), first.label(), image.label())
}

func runningTagNotSemver(f *Facts, image *Image) *Finding {
	if image.Running == nil || image.Running.Tag == "" || image.strategy() != updater.Semver {
		return nil
	}
	if _, err := semver.NewVersion(image.Running.Tag); err == nil || !f.App.isSettled() {
		return nil
	}
	return findingAt("strategy", "The Pods run the tag %q, and updater %s gives up on semver while the running tag is not a version. "+
		"Deploy a version once, for instance with pin, or upgrade to 1.1.1.", image.Running.Tag, f.Version)
}

// runs reports whether a Pod runs an image at a written "tag" or "tag@digest", under any registry's name.
func (a *Application) runs(image *Image, written string) bool {
	tag, digest, _ := strings.Cut(written, "@")
	return slices.ContainsFunc(a.Status.Summary.Images, func(text string) bool {
		running := updater.ParseReference(text)
		switch {
		case !strings.HasSuffix("/"+running.Repository, "/"+image.Repository) && (image.Running == nil || !running.SameImage(*image.Running)):
			return false
		case digest != "":
			return running.Digest == digest
		}
		// A chart may dress the tag, as in "v1.4.2" or "1.4.2-alpine".
		rest, dressed := strings.CutPrefix(strings.TrimPrefix(running.Tag, "v"), strings.TrimPrefix(tag, "v"))
		return dressed && (rest == "" || strings.HasPrefix(rest, "-") && !prerelease.MatchString(rest))
	})
}

var prerelease = regexp.MustCompile(`^-(?i:rc|alpha|beta|pre|dev|snapshot|\d)`)
