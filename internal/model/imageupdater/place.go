package imageupdater

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A place is a setting of the spec, of one of its references, or of an image of a reference.
type place struct {
	// Reference counts from 1. It is 0 for a setting above the references.
	Reference int
	At        finding.Place
}

// indexes leads from the spec to the reference or image.
func (p place) indexes() []int {
	switch {
	case p.Reference == 0:
		return nil
	case p.At.Image == 0:
		return []int{p.Reference - 1}
	}
	return []int{p.Reference - 1, p.At.Image - 1}
}

// child returns the place of a reference of the spec, or of an image of the reference.
func (p place) child(index int) place {
	if p.Reference == 0 {
		p.Reference = index + 1
	} else {
		p.At.Image = index + 1
	}
	return p
}

// with returns a finding at an attribute of the same spec, reference or image.
func (p place) with(attribute string, code finding.Code, format string, args ...any) finding.Finding {
	p.At.Attribute = attribute
	return finding.Finding{Code: code, Message: fmt.Sprintf(format, args...), Reference: p.Reference, At: p.At}
}

// adopt places findings of package updater in the same spec or reference.
func (p place) adopt(faults []*finding.Finding) []finding.Finding {
	placed := make([]finding.Finding, len(faults))
	for i, fault := range faults {
		placed[i] = *fault
		placed[i].Reference = p.Reference
	}
	return placed
}

// place returns where u declares a field of a node of its spec, which is in RawSpec if nowhere else.
func (u Updater) place(n node, attribute string) place {
	var at place
	if n.parent == nil {
		at.At.Attribute = attribute
		return at
	}
	at = u.place(*n.parent, attribute)
	if n.depth == 1 {
		for i, ref := range u.Refs {
			if ref.pattern() == strings.TrimPrefix(n.key(), updater.PausedPrefix) {
				return at.child(i)
			}
		}
	} else if at.Reference > 0 {
		for i, image := range u.Refs[at.Reference-1].Images {
			if image.alias() == n.key() {
				return at.child(i)
			}
		}
	}
	return place{At: finding.Place{Attribute: "raw_spec"}}
}
