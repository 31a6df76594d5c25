package client

// A Phase says whether a run is a plan or an apply.
//
// The CLI does not tell a provider which it is, and an apply plans each change again. So a run goes by what it has been
// asked to do: only a plan refreshes a resource, and only an apply changes one.
type Phase int32

// The phases.
const (
	// Undecided is the phase of a run that has done neither yet.
	Undecided Phase = iota
	// Planning is also the phase of any other run that changes nothing.
	Planning
	Applying
)

// Phase returns what is known of the run so far.
func (c *Client) Phase() Phase { return Phase(c.phase.Load()) }

// SetPhase records what the run has turned out to be.
func (c *Client) SetPhase(phase Phase) { c.phase.Store(int32(phase)) }
