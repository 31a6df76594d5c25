package apply

import (
	"fmt"
	"slices"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// plannedSets are the sets that a plan creates, and those that it destroys. If a set gets another address in the
// configuration, the CLI plans the two steps apart and in any order, and the destroy would take its workloads down.
type plannedSets struct {
	mu      sync.Mutex
	created []appset.Change
	// destroyed holds the Applications that go with each set.
	destroyed map[object.Ref][]object.Object
}

// create notes a new set, and refuses it if it takes the place of one that the plan destroys.
func (p *plannedSets) create(change appset.Change) []finding.Finding {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.created = append(p.created, change)
	var findings []finding.Finding
	for ref, deleted := range p.destroyed {
		findings = append(findings, refuseNewAddress(ref, deleted, change)...)
	}
	return findings
}

// destroy is the counterpart of create.
func (p *plannedSets) destroy(ref object.Ref, deleted []object.Object) []finding.Finding {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.destroyed == nil {
		p.destroyed = map[object.Ref][]object.Object{}
	}
	p.destroyed[ref] = deleted
	var findings []finding.Finding
	for _, change := range p.created {
		findings = append(findings, refuseNewAddress(ref, deleted, change)...)
	}
	return findings
}

func refuseNewAddress(old object.Ref, deleted []object.Object, created appset.Change) []finding.Finding {
	successor := created.After.Ref()
	again := slices.DeleteFunc(slices.Clone(deleted), func(app object.Object) bool {
		return successor.Namespace != old.Namespace || successor.Name != old.Name && !created.Preview.Generates(app)
	})
	if len(again) == 0 {
		return nil
	}
	return []finding.Finding{{
		Code: finding.SetDropsOverrides, Fails: true, Summary: fmt.Sprintf("%s: %s", finding.SetDropsOverrides, old),
		Message: fmt.Sprintf("This plan destroys the ApplicationSet %s with %s, and another resource creates %s, which generates "+
			"them anew from the tags in git. To keep them running, write a moved block from the old resource to the new one. "+
			"If the new set exists already, as under create_before_destroy, delete that one with kubectl, remove its resource from "+
			"the state, and import the old set in its place. The next apply then renames it. "+
			"To accept the loss, add %q to the provider's ignore_checks for this apply.",
			old, namesOf(again), successor, finding.SetDropsOverrides),
	}}
}
