package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// A Verdict sums an audit up. Its value is the exit status of the command.
type Verdict int

// The verdicts.
const (
	// AllLive also allows for images that are held back on purpose, as by a sync window.
	AllLive Verdict = iota
	// NotLive means that an image is behind, or that a finding is an error.
	NotLive
	// Unseen means that nothing is known to be wrong, and that something could not be seen.
	Unseen
)

// A Result is an audit of many Applications, under the names of the attributes of argoimage_applications.
type Result struct {
	Applications []ApplicationResult `json:"applications"`
	Causes       []Cause             `json:"causes"`
	AllLive      bool                `json:"all_live"`
	Report       string              `json:"report"`

	Verdict Verdict `json:"-"`
	Audits  []Audit `json:"-"`
}

// A Cause is a finding, with the ids of all Applications that have it.
type Cause struct {
	FindingResult
	Applications []string `json:"applications"`
}

// nothingAudited keeps an audit that saw nothing from being green.
func nothingAudited(applications int) finding.Finding {
	message := "No Application was found, so nothing was audited. " +
		"Check the cluster, the namespace and the filters, and that the account may read the Applications."
	if applications > 0 {
		message = "No image is tracked in the Applications that were found, so nothing was audited. " +
			"Check the filters, and that the updater's annotations or an ImageUpdater are still there."
	}
	return finding.Finding{Code: finding.NotChecked, Severity: finding.Warning, Subject: "the audit", Message: message}
}

func tracksImages(audits []Audit) bool {
	return slices.ContainsFunc(audits, func(a Audit) bool { return len(a.Images) > 0 })
}

// explainsAllThatIsBehind reports whether an error names the cause for each image that is behind.
// That they are behind is then an effect, and no cause.
func (a Audit) explainsAllThatIsBehind() bool {
	return !slices.ContainsFunc(a.Images, func(image check.ImageStatus) bool {
		explains := func(f finding.Finding) bool { return f.Severity == finding.Error && image.IsExplainedBy(f) }
		return image.Behind && !slices.ContainsFunc(a.Findings, explains)
	})
}

// Summarize merges audits into one result, which has each cause once.
func Summarize(audits []Audit) Result {
	result := Result{Applications: []ApplicationResult{}, Causes: []Cause{}, Audits: audits}
	var findings []finding.Finding
	for _, audited := range audits {
		result.Applications = append(result.Applications, audited.Result())
		for _, f := range audited.Findings {
			if f.Code == finding.ImageBehind && audited.explainsAllThatIsBehind() {
				continue
			}
			f.Applications = []string{audited.Live.Ref().String()}
			findings = append(findings, f)
		}
	}
	if !tracksImages(audits) {
		findings = append(findings, nothingAudited(len(audits)))
	}
	for _, cause := range finding.Causes(findings) {
		result.Causes = append(result.Causes, Cause{findingResult(cause), append([]string{}, cause.Applications...)})
	}
	result.Verdict = verdictOf(audits, findings)
	result.AllLive = result.Verdict == AllLive
	result.Report = result.Table(nil) + result.CausesText()
	return result
}

func verdictOf(audits []Audit, findings []finding.Finding) Verdict {
	unseen := false
	for _, f := range findings {
		if f.Severity == finding.Error {
			return NotLive
		}
		unseen = unseen || f.Code == finding.NotChecked
	}
	for _, audited := range audits {
		for _, image := range audited.Images {
			switch {
			case image.Stage == check.Live || image.Held:
			case image.Stage == check.Unknown:
				unseen = true
			default:
				return NotLive
			}
		}
	}
	if unseen {
		return Unseen
	}
	return AllLive
}

// stageColumn is the index of the table's column that Table lets the caller paint.
const stageColumn = 2

// Table has a line for each image, and is empty if there is none. paint may add colour to a stage, and may be nil.
func (r Result) Table(paint func(stage check.Stage, text string) string) string {
	if !tracksImages(r.Audits) {
		return ""
	}
	rows := [][]string{{"APPLICATION", "IMAGE", "STAGE", "ELIGIBLE", "RUNNING"}}
	for _, audited := range r.Audits {
		for _, image := range audited.Images {
			rows = append(rows, []string{
				audited.Live.Ref().String(), cmp.Or(image.Alias, image.Name), string(image.Stage),
				shortTags(image.Eligible), shortTags(image.RunningTags...),
			})
		}
	}
	// A tabwriter would count the codes of a colour as text.
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for column, cell := range row {
			widths[column] = max(widths[column], len(cell))
		}
	}
	var table strings.Builder
	for i, row := range rows {
		var line string
		for column, cell := range row {
			padding := strings.Repeat(" ", widths[column]-len(cell)+2)
			if paint != nil && i > 0 && column == stageColumn {
				cell = paint(check.Stage(cell), cell)
			}
			line += cell + padding
		}
		table.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return table.String()
}

// shortTags joins tags for a cell of the table, and cuts each digest to the length that docker shows.
func shortTags(tags ...string) string {
	var short []string
	for _, tag := range tags {
		if name, digest, found := strings.Cut(tag, "@sha256:"); found {
			tag = fmt.Sprintf("%s@sha256:%.12s", name, digest)
		}
		short = append(short, tag)
	}
	return cmp.Or(strings.Join(short, " "), "-")
}

// CausesText has a paragraph for each cause. Each starts with an empty line, so that it can follow the Table.
func (r Result) CausesText() string {
	var text strings.Builder
	for _, cause := range r.Causes {
		var where string
		if len(cause.Applications) > 0 {
			where = " in " + strings.Join(cause.Applications, ", ")
		}
		fmt.Fprintf(&text, "\n%s: %s%s: %s\n", cause.Severity, cause.Code, where, cause.Message)
	}
	return text.String()
}
