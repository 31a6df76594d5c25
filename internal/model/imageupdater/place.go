package imageupdater

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Fault is a setting of an Updater that cannot work. Without a code, it only marks a place.
type Fault struct {
	updater.Fault
	// Ref is the position of the reference, from 1, within which At lies. It is 0 for a setting above the references.
	Ref int
}

// indexes leads from the spec to the reference or image at fault.
func (f Fault) indexes() []int {
	switch {
	case f.Ref == 0:
		return nil
	case f.At.Image == 0:
		return []int{f.Ref - 1}
	}
	return []int{f.Ref - 1, f.At.Image - 1}
}

// child returns the place of a reference of the spec, or of an image of the reference.
func (f Fault) child(index int) Fault {
	if f.Ref == 0 {
		f.Ref = index + 1
	} else {
		f.At.Image = index + 1
	}
	return f
}

// with returns a fault at an attribute of the same spec, reference or image.
func (f Fault) with(attribute string, code finding.Code, format string, args ...any) Fault {
	f.Code, f.Message, f.At.Attribute = code, fmt.Sprintf(format, args...), attribute
	return f
}

// adopt places faults of package updater in the same spec or reference.
func (f Fault) adopt(faults []*updater.Fault) []Fault {
	placed := make([]Fault, len(faults))
	for i, fault := range faults {
		placed[i] = Fault{*fault, f.Ref}
	}
	return placed
}

// place returns where u declares a field of a node of its spec, which is in RawSpec if nowhere else.
func (u Updater) place(n node, attribute string) Fault {
	var at Fault
	if n.parent == nil {
		at.At.Attribute = attribute
		return at
	}
	at = u.place(*n.parent, attribute)
	if n.depth == 1 {
		for i, ref := range u.Refs {
			if ref.pattern() == n.key() {
				return at.child(i)
			}
		}
	} else if at.Ref > 0 {
		for i, image := range u.Refs[at.Ref-1].Images {
			if image.alias() == n.key() {
				return at.child(i)
			}
		}
	}
	return Fault{Fault: updater.Fault{At: updater.Place{Attribute: "raw_spec"}}}
}
