package command

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fatih/color"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// journeys follows each image of an Application from the registry to the Pods.
func journeys(audited audit.Audit) string {
	var text strings.Builder
	fmt.Fprintln(&text, bold("Application "+audited.Live.Ref().String()))
	statuses := audited.Images
	for _, f := range audited.Configs {
		for i := range f.Images {
			text.WriteString("\n" + journey{f, &f.Images[i], statuses[0]}.String())
			statuses = statuses[1:]
		}
	}
	return text.String()
}

// A journey is the way of one image's tag.
type journey struct {
	facts  *check.Facts
	image  *check.Image
	status check.ImageStatus
}

// The steps of a journey, in their order.
const (
	atRegistry = iota
	atWrite
	atSync
	atWorkloads
	arrived
)

// position returns the step that the tag has yet to take. It reports false if that is not known.
func (j journey) position() (int, bool) {
	if j.status.Eligible == "" {
		return atRegistry, j.image.Listing != nil
	}
	step, known := map[check.Stage]int{
		check.NotWritten: atWrite, check.NotSynced: atSync, check.RollingOut: atWorkloads, check.Failing: atWorkloads, check.Live: arrived,
	}[j.status.Stage]
	return step, known
}

func (j journey) String() string {
	var text strings.Builder
	stage := j.status.Stage
	name := j.status.Name
	if j.status.Alias != "" {
		name = fmt.Sprintf("%s (%s)", j.status.Alias, name)
	}
	fmt.Fprintf(&text, "%s: %s\n", name, paintStage(stage, string(stage)))
	const row = "  %s %-10s %s\n"
	fmt.Fprintf(&text, row, " ", "settings", j.settings())
	position, known := j.position()
	for i, step := range []struct {
		name  string
		lines []string
	}{
		atRegistry: {"registry", []string{j.registry()}}, atWrite: {"write", []string{j.write()}},
		atSync: {"sync", []string{j.sync()}}, atWorkloads: {"workloads", j.workloads()},
	} {
		mark := " "
		if known && i < position {
			mark = paintStage(check.Live, "✓")
		} else if known && i == position {
			mark = paintStage(stage, "✗")
		}
		for _, line := range step.lines {
			fmt.Fprintf(&text, row, mark, step.name, line)
			mark, step.name = " ", ""
		}
	}
	return text.String()
}

func (j journey) settings() string {
	parts := []string{strings.TrimSpace(cmp.Or(j.image.Strategy, string(updater.Semver)) + " " + j.image.Tag)}
	if pin := j.image.Pinned(); pin != "" {
		parts = []string{"pinned to " + pin}
	} else if j.image.AllowTags != "" {
		parts = append(parts, "allowing "+j.image.AllowTags)
	}
	if ignored := strings.TrimSpace(strings.Join(j.image.IgnoreTags, " ")); ignored != "" {
		parts = append(parts, "ignoring "+ignored)
	}
	source := "from the annotations"
	if j.facts.Reference != nil {
		source = "from the ImageUpdater " + j.facts.Reference.Updater.Ref().String()
	}
	// A setting may have a stray line break, which its finding shows.
	return oneLine(strings.Join(append(parts, source), ", "))
}

func (j journey) registry() string {
	listing := j.image.Listing
	switch {
	case listing == nil:
		return "not read"
	case listing.Err != nil:
		return "cannot be read"
	case listing.Eligible == "":
		return fmt.Sprintf("no tag is eligible, out of %d", len(listing.Tags))
	}
	return fmt.Sprintf("%s is the updater's choice, out of %d", listing.Eligible, len(listing.Tags))
}

func (j journey) write() string {
	if !j.facts.WriteBack.InGit() {
		return j.holds("the Application's spec", j.status.Written)
	}
	place := "git"
	if sources := j.facts.App.Sources(); j.facts.Source >= 0 && j.facts.Source < len(sources) {
		place = redact.URL(cmp.Or(j.facts.WriteBack.Repository, sources[j.facts.Source].RepoURL))
	}
	if j.facts.Git == nil {
		return place + " was not read"
	}
	return j.holds(place, j.status.Committed)
}

// holds says which tag a place of the write-back has. The tag may be "".
func (j journey) holds(place, tag string) string {
	if tag != "" {
		return tag + " is in " + place
	}
	if position, known := j.position(); known && position > atWrite {
		return "none is needed, since the source has the tag"
	}
	return "the updater has written no tag to " + place
}

func (j journey) sync() string {
	status := j.facts.App.Status
	if status.Sync.Status == "" {
		return "Argo CD has not looked at the Application"
	}
	text := fmt.Sprintf("%s and %s", status.Sync.Status, cmp.Or(status.Health.Status, "of unknown health"))
	if !j.facts.App.Spec.AutoSync() {
		text += ", with automated sync off"
	}
	return text
}

func (j journey) workloads() []string {
	var lines []string
	for _, w := range j.status.Workloads {
		if w.Reason == workload.ReasonMissing {
			lines = append(lines, fmt.Sprintf("%s %s/%s does not exist", w.Kind, w.Namespace, w.Name))
			continue
		}
		line := fmt.Sprintf("%s %s/%s has %s", w.Kind, w.Namespace, w.Name, cmp.Or(w.Tag, "no tag"))
		if w.Ready != nil && w.Desired != nil {
			line += fmt.Sprintf(", %d of %d ready", *w.Ready, *w.Desired)
		}
		if w.Reason != "" {
			line += ", " + w.Reason
		}
		lines = append(lines, line)
	}
	switch {
	case len(lines) > 0:
		return lines
	case len(j.status.RunningTags) == 0:
		return []string{"no Pod runs the image"}
	}
	return []string{"the Pods run " + finding.Enumerate(j.status.RunningTags)}
}

func bold(text string) string { return color.New(color.Bold).Sprint(text) }
