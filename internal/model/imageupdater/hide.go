package imageupdater

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// HideDriftedLogins returns u with redact.Moved for each repository that has a login and is not where prior has it.
// The CLI marks a value as sensitive by its position, so a plan would print one that drift has moved to another
// reference, or into or out of RawSpec. The apply that repairs the drift writes the configured repository again.
func (u Updater) HideDriftedLogins(prior Updater) Updater {
	u.Level = u.hideDriftedLogin(prior.Level)
	u.Refs = slices.Clone(u.Refs)
	for i, ref := range u.Refs {
		var before Level
		if i < len(prior.Refs) {
			before = prior.Refs[i].Level
		}
		u.Refs[i].Level = ref.hideDriftedLogin(before)
	}

	raw, err := u.raw()
	if err != nil || u.RawSpec == prior.RawSpec {
		return u
	}
	raw.walk(func(n node) {
		url, _ := repository.get(n.Object).(string)
		if hasLogin(url) {
			repository.set(n.Object, redact.Moved)
			u.RawSpec = toJSON(raw.Object)
		}
	})
	return u
}

func (l Level) hideDriftedLogin(prior Level) Level {
	writeBack := updater.Deref(l.WriteBack)
	if hasLogin(writeBack.Repository) && writeBack.Repository != updater.Deref(prior.WriteBack).Repository {
		writeBack.Repository = redact.Moved
		l.WriteBack = &writeBack
	}
	return l
}

func hasLogin(url string) bool { return redact.URL(url) != url }
