package survey

import (
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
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
