package audit

// Settings say which checks run, and which of their findings are reported.
type Settings struct {
	Checks          CheckMode
	CheckGit        Frequency
	CheckRegistries Frequency
	IgnoreChecks    []string
	FallbackLogins  FallbackLogins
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
func (f Frequency) reach(usual Reach) Reach {
	switch f {
	case Never:
		return NoImage
	case Always:
		return AllImages
	}
	return usual
}

// Scope returns what a check reads outside the cluster, given the images that it would check by default.
func (s Settings) Scope(usual Reach) Scope {
	return Scope{Registries: s.CheckRegistries.reach(usual), Git: s.CheckGit.reach(usual)}
}
