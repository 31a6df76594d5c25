// Package apply plans and makes every write: of Applications, sets, ImageUpdaters, logins and registries.
// It knows no Terraform types.
package apply

import (
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Run is one plan or one apply of a configured provider. It is safe for concurrent use.
type Run struct {
	*client.Client
	Auditor *audit.Auditor
	Pending Pending
	// IgnoreLabels and IgnoreAnnotations hold the keys that an import does not take over.
	IgnoreLabels, IgnoreAnnotations []string
	// CommitPins allows the one write to git, which deploys a pin.
	CommitPins bool

	// These hold an object by its id, from its refresh until its plan, which then needs no request of its own.
	refreshedApplications, refreshedSets cache.Map[string, object.Object]
	// existingSnapshots holds those of the Applications that the run first found, by their namespace and place.
	existingSnapshots cache.Memo[string, []application.Snapshot]
	// editLocks holds a lock for each ConfigMap whose registries.conf the run edits.
	editLocks cache.Map[object.Ref, *sync.Mutex]
	// pushLocks holds a lock for each repository to which the run commits.
	pushLocks cache.Map[string, *sync.Mutex]
}

// NewRun starts a run. It makes no request.
func NewRun(c *client.Client, checks audit.Settings) *Run {
	r := &Run{Client: c}
	r.Auditor = audit.New(c, checks, &r.Pending.planned)
	return r
}

// reporter returns the Reporter for a resource. ignored holds the resource's ignore_checks.
func (r *Run) reporter(name string, ignored []string) audit.Reporter {
	return audit.Reporter{Auditor: r.Auditor, Name: name, Ignored: ignored}
}
