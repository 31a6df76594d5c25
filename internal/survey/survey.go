// Package survey gathers the facts that the checks need, from the cluster, the
// registries and Argo CD. It asks each question once a run, however many objects share it.
package survey

import (
	"context"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A Surveyor serves one run of the provider. It is safe for concurrent use.
type Surveyor struct {
	// Version is the updater's, if the configuration states it.
	Version updater.Version
}

// A Scope says how far a survey reaches beyond the cluster.
type Scope struct {
	// Registries says which images' registries are asked.
	Registries Reach
}

// A Reach selects images.
type Reach int

// The values of check_registries, as they apply to one survey.
const (
	NoImage Reach = iota
	ChangedImages
	AllImages
)

// A Report is the outcome of one survey.
type Report struct {
	// Wirings holds the facts of each wiring, those in effect first.
	Wirings  []*check.Facts
	Findings []check.Finding
	Gaps     []Gap
}

// A Gap is something that could not be checked.
type Gap struct {
	// Subject names what could not be read, such as "registry ghcr.io". A run says each once.
	Subject string
	// Message gives the cause, and what would let the check run.
	Message string
}

// Application surveys a live Application, whoever manages it.
func (s *Surveyor) Application(ctx context.Context, live object.Object, scope Scope) Report {
	own, _ := updater.SplitAnnotations(live.Metadata().Annotations)
	tracking := own.Track(s.Version)
	facts := &check.Facts{Ref: live.Ref(), Version: s.Version, WriteBack: tracking.WriteBack}
	for _, tracked := range tracking.Images {
		facts.Images = append(facts.Images, check.Image{Tracked: tracked})
	}
	report := Report{Wirings: []*check.Facts{facts}}
	report.Gaps = append(s.askRegistries(ctx, facts, scope.Registries), s.askArgoCD(ctx, facts)...)
	report.Findings = facts.Check()
	return report
}
