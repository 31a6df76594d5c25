package survey

import (
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/knownhosts"
)

// plannedAnnotations holds the annotations that this run leaves on each Application that it has checked so far.
// The checks of an ImageUpdater use them in place of the live ones, which the same apply may be about to change.
type plannedAnnotations struct {
	mu   sync.Mutex
	byID map[string]map[string]string
}

func (p *plannedAnnotations) record(app *check.Application) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byID == nil {
		p.byID = map[string]map[string]string{}
	}
	p.byID[app.Ref().String()] = app.Metadata.Annotations
}

func (p *plannedAnnotations) applyTo(app *check.Application) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if annotations, found := p.byID[app.Ref().String()]; found {
		app.Metadata.Annotations, app.Planned = annotations, true
	}
}

// PlanKnownHost has the checks that follow trust a host's keys, which this run is about to give to Argo CD.
func (s *Surveyor) PlanKnownHost(namespace string, entry knownhosts.Entry) {
	if namespace == s.Namespace {
		s.plannedHosts.Store(entry.Host, entry)
	}
}

// withPlannedHost returns Argo CD's known hosts with the keys that this run adds for an address.
// A data source describes the cluster as it is, so it gets none of them.
func (v *visit) withPlannedHost(knownHosts, address string) string {
	host, _ := knownhosts.ParseHost(address) // Nothing is planned for an invalid host.
	entry, planned := v.plannedHosts.Load(host)
	if !planned || v.scope.Audit {
		return knownHosts
	}
	return knownhosts.Replace(knownHosts, nil, entry.(knownhosts.Entry))
}
