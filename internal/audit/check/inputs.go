package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// PullsWith reports whether the updater reads a Secret in order to list an image's tags.
func (f *Facts) PullsWith(image *Image, secret object.Ref) bool {
	own, hasOwn := f.credential(image)
	entry, readsEntry := f.entryCredential(image)
	return hasOwn && own.Secret == secret || readsEntry && entry.Secret == secret
}

// PushesWith reports whether a Secret may hold the login with which the updater commits.
func (f *Facts) PushesWith(secret object.Object) bool {
	if ref, named := f.GitSecret(); named {
		return f.hasImages() && ref == secret.Ref()
	}
	return f.WantsRepoCreds() && f.Push().IsRepoCreds(secret)
}

// NewlySelected reports whether an ImageUpdater applies this wiring to the Application, and did not before a change,
// as when a label is added. before is nil for a new Application.
func (f *Facts) NewlySelected(before *Application) bool {
	applies := func(s Selection) bool {
		if f.Reference == nil {
			return s.Adopts()
		}
		return s.Updater == f.Reference.Updater && s.Index == f.Reference.Index
	}
	return slices.ContainsFunc(f.App.Selections, applies) && (before == nil || !slices.ContainsFunc(before.Selections, applies))
}
