package apply

import (
	"slices"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// UnknownSuccessor stands for the id of a replacement whose name or namespace was not known at plan.
const UnknownSuccessor = "(known after apply)"

// Replacements link the two halves of each replacement in an apply, so that the updater's entries pass from the
// old Application to the new one. The CLI does not tell a provider that a delete and a create belong together:
//
//   - Normally the delete comes first. It receives the private state that the create's plan wrote, which names the
//     successor. It leaves the old Application here, and the create picks it up.
//   - Under create_before_destroy the create comes first, and neither half receives anything from the plan. The create
//     looks for an Application that deploys the same workloads. Failing that, the delete looks among this run's creates.
//   - An Application whose create got no reply is tainted, and may be running by the next plan. A provider cannot lift
//     a taint, so that replacement is made in place: its delete does nothing, and its create updates.
//
// All keys are Application ids.
type Replacements struct {
	// Unfinished passes the Ownership of a tainted Application from its refresh to its plan, which gets no prior state.
	Unfinished cache.Map[string, application.Ownership]
	// DeleteSkipped passes the arguments of the old state from a delete that does nothing to its create.
	DeleteSkipped cache.Map[string, object.Object]
	// DestroyPlanned marks each destroy that this run has planned. An apply plans a destroy only for the old half
	// of a replacement under create_before_destroy, which is how its delete is told from an ordinary one.
	DestroyPlanned cache.Map[string, bool]

	// handedOver marks the Applications whose entries a create has copied while they were still there.
	handedOver cache.Map[string, bool]
	// deployed holds the Applications of a namespace that Argo CD had deployed when the run first asked.
	deployed cache.Memo[string, []object.Object]

	mu sync.Mutex
	// deleted are the Applications that this run has deleted and that had entries of the updater.
	deleted []deletedApplication
	// created are the Applications that this run has created and that have no predecessor yet.
	created []DeclaredApplication
}

type deletedApplication struct {
	application.Observed
	// successor is the id of the replacement that the plan named, UnknownSuccessor, or "" for a plain destroy.
	successor string
}

func (r *Replacements) addDeleted(old application.Observed, successor string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.deleted = append(r.deleted, deletedApplication{old, successor})
}

func (r *Replacements) addCreated(app DeclaredApplication) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.created = append(r.created, app)
}

// predecessorOf returns the deleted Application that a new one replaces, and reports whether there is one.
func (r *Replacements) predecessorOf(app application.Observed) (deletedApplication, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := app.Live.Ref().String()
	// When names move between the instances of a resource, the same name says more than the plan does.
	for _, old := range r.deleted {
		if old.Live.Ref().String() == id && old.IsSameService(app) {
			return old, true
		}
	}
	candidates := make([]application.Declaration, len(r.deleted))
	for i, old := range r.deleted {
		switch old.successor {
		case id:
			return old, true
		case UnknownSuccessor:
			candidates[i] = old.Prior
		}
	}
	i := app.Prior.Counterpart(candidates)
	if i < 0 {
		return deletedApplication{}, false
	}
	r.deleted[i].successor = id
	return r.deleted[i], true
}

// takeSuccessor returns the created Application that replaces an old one, and reports whether it can be told.
func (r *Replacements) takeSuccessor(old application.Declaration) (DeclaredApplication, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	candidates := make([]application.Declaration, len(r.created))
	for i, app := range r.created {
		candidates[i] = app.Declaration
	}
	i := old.Counterpart(candidates)
	if i < 0 {
		return DeclaredApplication{}, false
	}
	successor := r.created[i]
	r.created = slices.Delete(r.created, i, i+1)
	return successor, true
}
