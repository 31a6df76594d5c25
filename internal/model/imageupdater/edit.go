package imageupdater

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Edited returns the fields that a configuration would render after an edit of one image of one reference,
// by their paths from that reference. It returns nil if there is no such image.
func Edited(spec updater.Spec, refIndex, imageIndex int, edit updater.Edit) map[string]any {
	u := parse(spec)
	ref := u.Refs[refIndex]
	if imageIndex >= len(ref.Images) {
		return nil
	}
	image := ref.Images[imageIndex]
	// A pin would hide an edit of the filter that it is written as.
	image.Image = image.Written(ref.WithDefaults(u.Settings))
	image.Pin = ""
	ref.WriteBack = new(updater.Deref(ref.WriteBack))
	edit(&image.Image, ref.WriteBack)
	ref.Images = []Image{image}
	u.Refs = []Ref{ref}

	rendered, _ := u.render(node{Object: object.Object{}}, "") // It fails only on a raw spec.
	refNode := rendered.children()[0]
	values := map[string]any{}
	for prefix, n := range map[string]node{"": refNode, fmt.Sprintf("images[%d].", imageIndex): refNode.children()[0]} {
		for _, f := range fields {
			if value := f.get(n.Object); value != nil {
				values[prefix+f.path] = value
			}
		}
	}
	return values
}
