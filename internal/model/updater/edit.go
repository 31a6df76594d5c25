package updater

import "path"

// An Edit changes the declared settings of one image, and of the write-back.
type Edit func(*Image, *WriteBack)

// Edited returns the annotations that a configuration would render after an edit of the image at an index.
// Keys that no configuration has are left out. It returns nil if there is no such image.
func (a Annotations) Edited(index int, edit Edit) Annotations {
	w := a.parse()
	if index >= len(w.Images) {
		return nil
	}
	image := &w.Images[index]
	w.WriteBack = new(Deref(w.WriteBack))
	edit(image, w.WriteBack)
	hasOwnSettings := !image.IsZero() || image.Pin != "" || image.Helm != nil || image.Kustomize != nil
	if image.Alias == "" && hasOwnSettings {
		image.Alias = path.Base(image.Name)
	}
	return w.Annotations()
}
