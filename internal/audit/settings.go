package session

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Settings are the provider's arguments, apart from its connections.
type Settings struct {
	// Namespace is Argo CD's, and UpdaterNamespace is the updater's. Each is empty while it is unknown.
	Namespace        string
	UpdaterNamespace string
	// UpdaterVersion is set if the user overrides its detection.
	UpdaterVersion    updater.Version
	Checks            CheckMode
	CheckGit          Frequency
	CheckRegistries   Frequency
	IgnoreChecks      []string
	IgnoreLabels      []string
	IgnoreAnnotations []string
	FallbackLogins    audit.FallbackLogins
	// CommandID identifies the CLI command that started the run, so that an apply does not repeat the warnings of its plan.
	// It may be empty.
	CommandID string
	// PlanningCommandID is set if that command starts with a plan. Unlike CommandID, it does not depend on the
	// provider's configuration, which may be unknown at plan.
	PlanningCommandID string
}

// A CheckMode is the value of the provider's checks argument. It says what a finding is at plan.
type CheckMode string

// The check modes.
const (
	ChecksWarn  CheckMode = "warn"
	ChecksError CheckMode = "error"
	ChecksOff   CheckMode = "off"
)

// A Frequency says when a plan contacts a server outside the cluster, such as a registry.
type Frequency string

// The frequencies.
const (
	OnChanges Frequency = "changes"
	Always    Frequency = "always"
	Never     Frequency = "never"
)

// reach returns the images that a check checks, given those that it would check by default.
func (f Frequency) reach(usual audit.Reach) audit.Reach {
	switch f {
	case Never:
		return audit.NoImage
	case Always:
		return audit.AllImages
	}
	return usual
}

// scope returns what a check reads outside the cluster, given the images that it would check by default.
func (s Settings) scope(usual audit.Reach) audit.Scope {
	return audit.Scope{Registries: s.CheckRegistries.reach(usual), Git: s.CheckGit.reach(usual)}
}
