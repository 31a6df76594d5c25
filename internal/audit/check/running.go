package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// runningRules compare the images with those of the Application's Pods.
var runningRules = []Rule{
	{Code: finding.ImageSpellingMismatch, Needs: finding.Cluster, Image: spellingMismatch},
	{Code: finding.ImageNotRunning, Needs: finding.Cluster, Image: notRunning},
	{Code: finding.HelmvaluesImageNotRunning, Needs: finding.Cluster, Image: notRunningForValues},
	{Code: finding.ForceUpdateRepeatsPullRequest, Needs: finding.Cluster, Image: forcedWithPullRequests},
	{Code: finding.ImageRunningTwice, Needs: finding.Cluster, Image: runningTwice},
	{Code: finding.RunningTagNotSemver, Needs: finding.Cluster, Image: runningTagNotSemver},
}

// podsLack reports whether Argo CD's status shows that no Pod runs an image.
func (f *Facts) podsLack(image *Image) bool {
	app := f.App
	statusComplete := len(app.Status.Summary.Images) > 0 || app.isSynced() && app.Status.Health.Status == "Healthy"
	return image.Running == nil && statusComplete && app.isSettled()
}

// updaterSkips reports whether the updater passes over an image because no Pod runs it.
func (f *Facts) updaterSkips(image *Image) bool { return f.podsLack(image) && !image.Forced() }

// similarRunningName returns the name under which the Pods run what is probably the same image, or "".
func (f *Facts) similarRunningName(image *Image) string {
	pathOf := func(r updater.Reference) string { return "/" + strings.TrimPrefix(r.Repository, "library/") }
	for _, podImage := range f.App.Status.Summary.Images {
		running := updater.ParseReference(podImage)
		tracked := slices.ContainsFunc(f.Images, func(other Image) bool {
			return other.Running != nil && other.Running.SameImage(running)
		})
		// A host with a port that appears twice makes a name that the updater's parser cuts short.
		if strings.HasSuffix(imageName(podImage), "/"+image.Name()) && !tracked {
			return imageName(podImage)
		}
		similar := strings.HasSuffix(pathOf(running), pathOf(image.Reference)) ||
			strings.HasSuffix(pathOf(image.Reference), pathOf(running))
		if similar && !tracked {
			return running.Name()
		}
	}
	return ""
}

func spellingMismatch(f *Facts, image *Image) *finding.Finding {
	if !f.updaterSkips(image) {
		return nil
	}
	running := f.similarRunningName(image)
	if running == "" {
		return nil
	}
	// Any other host in front may be a mirror, unless the updater has written the name.
	hostDoubled := running == image.Registry+"/"+image.Name()
	nameWritten := image.Written != "" && f.Tool == updater.Helm
	if hostDoubled || image.Registry != "" && nameWritten && strings.HasSuffix(running, "/"+image.Name()) {
		return findingAt("helm.image_name", "The Pods run %q. The chart puts a registry "+
			"of its own before the name that the updater wrote, so the updater no longer finds the image. "+
			`Set the chart's registry value to "". Or point image_name at a parameter that the chart does not read, `+
			"and undo what was written to the old one.", running)
	}
	return findingAt("name", "The Pods run this image as %q. The updater looks for exactly %q, "+
		"so it never finds the image and skips it. Write name = %[1]q.", running, image.Name())
}

func notRunning(f *Facts, image *Image) *finding.Finding {
	if !f.updaterSkips(image) || image.isPinnedToDigest() || f.similarRunningName(image) != "" {
		return nil
	}
	fix := "If it runs only now and then, as in a CronJob or at zero replicas, set force_update = true."
	if f.opensPullRequests() {
		fix = "If it runs only now and then, as in a CronJob or at zero replicas, " +
			"it needs force_update, and push_branch in place of pull_request."
	}
	var names []string
	for _, podImage := range f.App.Status.Summary.Images {
		names = append(names, updater.ParseReference(podImage).Name())
	}
	names = slices.Compact(names)
	if len(names) == 0 {
		return findingAt("force_update", "The Application has no Pods, so the updater skips %s. %s", image.Name(), fix)
	}
	return findingAt("name", "No Pod runs %s, so the updater skips it. The Pods run %s.%s %s",
		image.Name(), finding.Enumerate(names), updater.DidYouMean(image.Name(), names), fix)
}

func (f *Facts) opensPullRequests() bool {
	return f.WriteBack.InGit() && unknown.IsSet(f.WriteBack.PullRequest)
}

func forcedWithPullRequests(f *Facts, image *Image) *finding.Finding {
	if !image.Forced() || !f.opensPullRequests() || !f.podsLack(image) {
		return nil
	}
	return findingAt("force_update", "No Pod runs %s, so the updater takes it to be out of date in every cycle. "+
		"Once git has the newest tag, it has nothing to commit, but still tries to open a pull request. "+
		"That fails each time, on GitHub with the status 422. Updates still arrive. "+
		"To stop the errors, use push_branch in place of pull_request.", image.Name())
}

func notRunningForValues(f *Facts, image *Image) *finding.Finding {
	if !f.writesValuesFile() || len(f.Images) < 2 || !f.updaterSkips(image) {
		return nil
	}
	harm := "writes this image's constraint into the values file as if that were a tag"
	if f.Version.Before(1, 1, 0) {
		harm = "fails the whole commit"
	}
	return findingAt("name", "No Pod runs %s. Whenever another image is updated, updater %s therefore %s. "+
		"Set force_update = true, remove the image, or upgrade to 1.2.", image.Name(), f.Version, harm)
}

// versions lists the "tag" or "tag@digest" of each running image that has the name of r.
func (a *Application) versions(r updater.Reference) []string {
	var versions []string
	for _, podImage := range a.Status.Summary.Images {
		if running := updater.ParseReference(podImage); running.SameImage(r) {
			versions = append(versions, versionOf(running))
		}
	}
	return versions
}

func runningTwice(f *Facts, image *Image) *finding.Finding {
	if image.Running == nil || image.strategy() == updater.Digest && !f.Version.Before(1, 3, 0) {
		return nil
	}
	running := f.App.versions(*image.Running)
	if len(running) < 2 || !f.App.isSettled() {
		return nil
	}
	for _, earlier := range f.earlierImages(image) {
		if earlier.Running == nil || !earlier.Running.SameImage(*image.Running) {
			continue
		}
		cause := fmt.Sprintf("The Pods run %s with the tags %s. ", image.Name(), finding.Enumerate(running))
		needsNewerUpdater := f.Tool == updater.Kustomize || f.writesValuesFile() || image.strategy() == updater.Digest
		switch {
		case needsNewerUpdater && f.Version.Before(1, 3, 0):
			upgrade := "Upgrade it to 1.3"
			if f.mergedInOverrideFile(&earlier, image) {
				upgrade += " and have it commit to the kustomization in place of an override file"
			}
			return findingAt("name", "%sUpdater %s cannot keep %q and %q apart, so it can miss an update, or write "+
				"one's tag for the other. %s, or publish the variants as repositories of their own.",
				cause, f.Version, earlier.label(), image.label(), upgrade)
		case !f.haveSeparateTags(&earlier, image, running):
			return findingAt("name", "%sThe updater compares both %q and %q with the first of those tags, "+
				"so it can miss an update. Give each an allow_tags that admits only its own variant.",
				cause, earlier.label(), image.label())
		}
	}
	return nil
}

// haveSeparateTags reports whether each of two images admits a running tag, and neither admits the other's.
// The updater then never mistakes one's newest tag for what the other runs.
func (f *Facts) haveSeparateTags(a, b *Image, running []string) bool {
	var aRuns, bRuns bool
	for _, version := range running {
		tag, _, _ := strings.Cut(version, "@")
		inA, inB := a.Selector(f.Version).Admits(tag), b.Selector(f.Version).Admits(tag)
		if inA && inB {
			return false
		}
		aRuns, bRuns = aRuns || inA, bRuns || inB
	}
	return aRuns && bRuns || unknown.In(a.AllowTags, b.AllowTags)
}

func runningTagNotSemver(f *Facts, image *Image) *finding.Finding {
	if image.Running == nil || image.Running.Tag == "" || image.strategy() != updater.Semver {
		return nil
	}
	if _, err := semver.NewVersion(image.Running.Tag); err == nil || !f.App.isSettled() {
		return nil
	}
	return findingAt("strategy", "The Pods run the tag %q, "+
		"and updater %s gives up on semver while the running tag is not a version. "+
		"Deploy a version once, for instance with pin, or upgrade to 1.1.1.", image.Running.Tag, f.Version)
}

// runs reports whether a Pod runs an image at a written "tag" or "tag@digest", under any registry's name.
func (a *Application) runs(image *Image, written string) bool {
	tag, digest, _ := strings.Cut(written, "@")
	return slices.ContainsFunc(a.Status.Summary.Images, func(podImage string) bool {
		running := updater.ParseReference(podImage)
		switch {
		case !strings.HasSuffix("/"+running.Repository, "/"+image.Repository) &&
			(image.Running == nil || !running.SameImage(*image.Running)):
			return false
		case digest != "":
			return running.Digest == digest
		}
		return addsToTag(running.Tag, tag)
	})
}

// addsToTag reports whether a tag is the written one, or what a chart makes of it, as in "v1.4.2" or "1.4.2-alpine".
func addsToTag(found, written string) bool {
	rest, hasTag := strings.CutPrefix(strings.TrimPrefix(found, "v"), strings.TrimPrefix(written, "v"))
	return hasTag && (rest == "" || strings.HasPrefix(rest, "-") && !prerelease.MatchString(rest))
}

// prerelease matches a suffix that makes a tag another build, so that no chart can have added it.
var prerelease = regexp.MustCompile(`^-(?i:rc|alpha|beta|pre|dev|snapshot|\d)`)
