package session

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// Replacements carry an Application through a replacement that is made in place.
//
// An Application whose create got no reply is tainted, and may be running by the next plan. A provider cannot lift a
// taint, so the replacement that the CLI plans is carried out in place: its delete does nothing, and its create updates.
// The CLI gives the plan of a tainted object no prior state, so each step hands over to the next by the Application's id.
type Replacements struct {
	// Unfinished passes the Owner from the refresh to the plan.
	Unfinished cache.Handoff[string, application.Owner]
	// Spared passes the arguments of the old state from the delete to the create.
	Spared cache.Handoff[string, object.Object]
}
