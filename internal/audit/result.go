package audit

import (
	"cmp"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// An ApplicationResult is an Audit under the names of the data sources' attributes. What is not known is null.
type ApplicationResult struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Project   string          `json:"project"`
	Sync      *string         `json:"sync"`
	Health    *string         `json:"health"`
	Images    []ImageResult   `json:"images"`
	Findings  []FindingResult `json:"findings"`
}

// A DetailedResult adds what only the data source for one Application gives.
type DetailedResult struct {
	ApplicationResult
	Conditions []application.Condition `json:"conditions"`
}

// An ImageResult is an element of images.
type ImageResult struct {
	Alias        *string          `json:"alias"`
	Name         string           `json:"name"`
	Stage        check.Stage      `json:"stage"`
	EligibleTag  *string          `json:"eligible_tag"`
	WrittenTag   *string          `json:"written_tag"`
	CommittedTag *string          `json:"committed_tag"`
	RunningTag   *string          `json:"running_tag"`
	RunningTags  []string         `json:"running_tags"`
	StableTag    *string          `json:"stable_tag"`
	StableSince  *string          `json:"stable_since"`
	Workloads    []WorkloadResult `json:"workloads"`
}

// A WorkloadResult is an element of workloads.
type WorkloadResult struct {
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Tag       *string `json:"tag"`
	Ready     *int    `json:"ready"`
	Desired   *int    `json:"desired"`
	Reason    *string `json:"reason"`
}

// A FindingResult is an element of findings.
type FindingResult struct {
	Code     finding.Code     `json:"code"`
	Severity finding.Severity `json:"severity"`
	Message  string           `json:"message"`
	Docs     string           `json:"docs"`
}

// Result returns the audit as the data source for many Applications lists it.
func (a Audit) Result() ApplicationResult { return a.DetailedResult().ApplicationResult }

// DetailedResult returns the audit as the data source for one Application gives it.
func (a Audit) DetailedResult() DetailedResult {
	view, _ := application.ViewOf(a.Live) // The CRD gives it that shape.
	ref := view.Ref()
	result := ApplicationResult{
		ID: ref.String(), Name: ref.Name, Namespace: ref.Namespace, Project: cmp.Or(ref.Project, "default"),
		Sync: orNull(view.Status.Sync.Status), Health: orNull(view.Status.Health.Status),
		Images: []ImageResult{}, Findings: FindingResults(a.Findings),
	}
	for _, image := range a.Images {
		result.Images = append(result.Images, imageResult(image))
	}
	return DetailedResult{result, append([]application.Condition{}, view.Status.Conditions...)}
}

func imageResult(image check.ImageStatus) ImageResult {
	result := ImageResult{
		Alias: orNull(image.Alias), Name: image.Name, Stage: image.Stage,
		EligibleTag: orNull(image.Eligible), WrittenTag: orNull(image.Written), CommittedTag: orNull(image.Committed),
		RunningTag: orNull(image.Running), RunningTags: append([]string{}, image.RunningTags...),
		StableTag: orNull(image.StableTag), Workloads: []WorkloadResult{},
	}
	if !image.StableSince.IsZero() {
		result.StableSince = orNull(image.StableSince.UTC().Format(time.RFC3339))
	}
	for _, w := range image.Workloads {
		result.Workloads = append(result.Workloads, WorkloadResult{
			Kind: w.Kind, Namespace: w.Namespace, Name: w.Name,
			Tag: orNull(w.Tag), Ready: w.Ready, Desired: w.Desired, Reason: orNull(w.Reason),
		})
	}
	return result
}

// FindingResults never returns nil, so that JSON has an empty list.
func FindingResults(findings []finding.Finding) []FindingResult {
	results := make([]FindingResult, len(findings))
	for i, f := range findings {
		results[i] = findingResult(f)
	}
	return results
}

func findingResult(f finding.Finding) FindingResult {
	return FindingResult{Code: f.Code, Severity: f.Severity, Message: f.Message, Docs: finding.GuideSection(f.Code)}
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
