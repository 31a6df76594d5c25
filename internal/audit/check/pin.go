package check

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A Pin is an image of an Application's wiring, with the "tag" or "tag@digest" that it is pinned to.
type Pin struct {
	*Image
	Tag   string
	facts *Facts
}

// Pins returns the images that have a known and valid pin, given the pins by alias.
func (f *Facts) Pins(tags map[string]string) []Pin {
	var pins []Pin
	for i := range f.Images {
		image := &f.Images[i]
		tag := updater.UnmarkedPin(tags[image.Alias])
		if f.hasSource() && unknown.IsSet(tag) && updater.CheckPin(tag) == nil && !unknown.In(image.Identifier) && image.targetsKnown() {
			pins = append(pins, Pin{Image: image, Tag: tag, facts: f})
		}
	}
	return pins
}

func (p Pin) String() string { return p.Name() + ":" + p.Tag }

// InPlace reports whether the spec or git holds the pin, or needs no entry for it.
func (p Pin) InPlace() bool {
	held := p.writtenOrCommitted()
	return held == p.Tag || held == "" && p.RunsAlone()
}

// Settled reports whether the Application is Synced, and its Pods have no other tag. Git can then be taken to hold the pin.
func (p Pin) Settled() bool { return p.RunsAlone() && p.facts.App.isSynced() }

// Absent reports whether the Application is Synced, and its Pods have only other tags. Git can then be taken to lack the pin.
func (p Pin) Absent() bool {
	return p.facts.App.isSynced() && len(p.facts.ownTags(p.Image)) > 0 && !p.runs()
}

func (p Pin) runs() bool {
	return slices.ContainsFunc(p.facts.ownTags(p.Image), func(tag string) bool { return sameTag(tag, p.Tag) })
}

// RunsAlone reports whether the Pods have the pin, and no other tag.
func (p Pin) RunsAlone() bool {
	tags := p.facts.ownTags(p.Image)
	return len(tags) > 0 && !slices.ContainsFunc(tags, func(tag string) bool { return !sameTag(tag, p.Tag) })
}

// WhyUpdaterSkips says why the updater would not write the pin. It is "" if no reason is known.
func (p Pin) WhyUpdaterSkips() string {
	f := p.facts
	deployment := updater.Deref(f.Installation).Deployment
	switch {
	case p.Paused:
		return "its updates are paused"
	case updater.PinDigest(p.Tag) != "":
		return "it cannot deploy a digest"
	// The updater compares with one Pod's tag. Which one that is changes as Pods come and go.
	case p.runs():
		return "some Pods still run that tag, so it takes the tag for deployed"
	case p.Verification != nil:
		// Only the updater checks the signature, so the tag has to wait for it.
		return ""
	case f.updaterSkips(p.Image):
		return "no Pod runs the image"
	case deployment != nil && (deployment.ReadyReplicas == 0 || deployment.DryRun()):
		return "it is stopped"
	}
	return ""
}

// InDoubt reports whether the updater commits the pin only if an ImageUpdater that could not be read lets it.
func (p Pin) InDoubt() bool {
	return p.facts.MayBePaused && p.facts.WriteBack.InGit() && p.WhyUpdaterSkips() == ""
}

// DescribeEdit says where in git the pin belongs, so that a person could commit it.
func (p Pin) DescribeEdit() string {
	f := p.facts
	branch, _ := f.BaseRevision()
	if refs := f.refs(); refs != nil {
		branch = refs.Branch(branch)
	}
	if branch == "" || branch == "HEAD" {
		branch = "the default branch"
	}
	return fmt.Sprintf("  repository: %s\n  branch:     %s\n  file:       %s\n  key:        %s",
		redact.URL(f.Repository()), branch, f.pinFile(), p.describeKey())
}

func (p Pin) describeKey() string {
	f := p.facts
	// The value has quotes where it needs them, since it will be pasted.
	describe := func(key, value string) string { return key + "\n  value:      " + gitfiles.Scalar(value) }
	if f.writesKustomization() {
		key := fmt.Sprintf("images[name=%s].newTag", p.KustomizeName())
		tag, digest, _ := strings.Cut(p.Tag, "@")
		if digest != "" {
			return fmt.Sprintf("%s, with digest: %s beside it", describe(key, tag), digest)
		}
		return describe(key, tag)
	}
	tool := f.pinTool()
	if tool == "" {
		return describe("the entry of "+p.Name(), p.Tag)
	}
	entries := p.Writes(tool, p.Tag)
	entry := updater.Entry{Value: p.Tag}
	if len(entries) > 0 {
		entry = entries[len(entries)-1]
	}
	switch {
	case f.writesValuesFile():
		return describe(entry.Name, entry.Value)
	case tool == updater.Kustomize:
		return describe("kustomize.images", entry.KustomizeImage())
	}
	return describe(fmt.Sprintf("%s.%s[name=%s].value", tool, gitfiles.OverrideLists[tool], entry.Name), entry.Value)
}

func (f *Facts) pinTool() updater.Tool {
	if f.writesValuesFile() {
		return updater.Helm
	}
	return f.Tool
}

// pinFile returns the path of the file that git write-back edits.
func (f *Facts) pinFile() string {
	switch {
	case f.writesValuesFile():
		return f.targetPath()
	case !f.writesKustomization():
		return f.overrideFile()
	}
	if kustomization, err := updater.Deref(f.Git).target.Kustomization(f.targetPath()); err == nil {
		return kustomization.Path
	}
	return gitfiles.Join(f.targetPath(), "kustomization.yaml")
}

// EditForPins returns the file that git write-back edits, with the text that deploys the pins. Git must have been read.
func (f *Facts) EditForPins(pins []Pin) (path, text string, err error) {
	path = f.pinFile()
	text, err = f.Git.target.Read(path)
	// The updater creates any file but a kustomization.
	if errors.Is(err, fs.ErrNotExist) && !f.writesKustomization() {
		err = nil
	}
	if err == nil && writesOverrideFile(f.WriteBack) {
		text, err = f.withOverrideList(path, text)
	}
	for i := 0; i < len(pins) && err == nil; i++ {
		switch pin := pins[i]; {
		case f.writesValuesFile():
			text, err = gitfiles.WriteValues(text, pin.Tracked, pin.Tag)
		case f.writesKustomization():
			text, err = gitfiles.WriteKustomization(text, pin.Tracked, pin.Tag)
		default:
			text, err = gitfiles.WriteOverrides(text, f.Tool, pin.Writes(f.Tool, pin.Tag))
		}
	}
	if err == nil && !f.holdsPins(path, text, pins) {
		err = errors.New("the updater's edit would not set the tag, as when a key appears twice")
	}
	if err != nil {
		return "", "", fmt.Errorf("%s cannot be edited: %w", path, err)
	}
	return path, text, nil
}

// holdsPins reports whether Argo CD would read the pins from the file that git write-back edits, if it had this text.
func (f *Facts) holdsPins(path, text string, pins []Pin) bool {
	edited := *f
	edited.Git = &GitState{target: gitfiles.NewTree(map[string]string{path: text})}
	return !slices.ContainsFunc(pins, func(pin Pin) bool {
		version, err := edited.committedVersion(pin.Tracked)
		return err != nil || version != pin.Tag
	})
}

// withOverrideList starts the list of an override file that has none with the spec's entries, since it will replace them.
func (f *Facts) withOverrideList(path, text string) (string, error) {
	if !slices.Contains(updater.Tools, f.Tool) {
		return "", errors.New("the Application does not show whether it uses Helm or Kustomize")
	}
	files, err := f.Git.target.Overrides(path)
	if err != nil || len(files) > 0 && files[0].Sets(string(f.Tool), gitfiles.OverrideLists[f.Tool]) {
		return text, err
	}
	// Leaving these out would change the Application, and copying them could put a secret into git.
	if own := f.ownEntries(f.source()); len(own) > 0 && f.Tool != updater.Kustomize {
		return "", fmt.Errorf("a new list there would replace the Application's own %s, so it needs a copy of those too",
			strings.Join(entryNames(own), ", "))
	}
	return gitfiles.WriteOverrides(text, f.Tool, entriesOf(f.source(), f.Tool))
}
