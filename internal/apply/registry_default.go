package apply

import (
	"context"
	"fmt"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// The updater does not start with two default registries. When one apply moves default = true from one entry to
// another, the CLI may write either first, and does not tell the first write that the second will come.
// If the new default comes first, it is written as an ordinary entry, and the second write makes it the default.

// otherDefault returns the ID of the file's default entry, or "" if that is this entry or there is none.
func otherDefault(text, id string) string {
	entries, _ := registriesconf.ParseLenient(text) // The edit reports a file that cannot be read.
	for _, entry := range entries {
		if entry.Default && entry.ID() != id {
			return entry.ID()
		}
	}
	return ""
}

// PostponeDefault returns the entry as it can be written to this file now. If another entry is still the default,
// the result is not, and the text of a warning says so. A later write of this run then hands the default over.
func (r *Run) PostponeDefault(ctx context.Context, text string, entry RegistryEntry,
) (postponed registriesconf.Entry, warning string) {
	holder := otherDefault(text, entry.ID())
	if !entry.Default || holder == "" {
		return entry.Entry, ""
	}
	finder, _ := r.Finder(entry.ConfigMap.Namespace) // The file was just read through it.
	r.Pending.nextDefaults.Put(entry.configMapIn(ctx, finder), entry.ID())
	entry.Default = false
	return entry.Entry, fmt.Sprintf("Only one entry may be the default, and %q still is. "+
		"If this apply removes default from that entry, "+
		"this one will become the default. Otherwise remove default from that entry, and apply again.", holder)
}

// editAndHandOver makes an edit, and hands the default over if the edit frees it.
func (r *Run) editAndHandOver(ctx context.Context, finder *client.UpdaterFinder, ref object.Ref,
	version updater.Version, edit RegistriesEdit,
) (configMap object.Object, changed bool, err error) {
	// The run's edits of one file take turns. Otherwise an entry could be postponed while the write that
	// frees the default is under way, and then neither would make it the default.
	lock, _ := r.editLocks.PutIfAbsent(ref, new(sync.Mutex))
	lock.Lock()
	defer lock.Unlock()
	return finder.Edit(ctx, ref.Name, func(text string) (string, error) {
		text, err := edit(text, version)
		if err != nil {
			return "", err
		}
		return r.handOverDefault(ref, text, version)
	})
}

// handOverDefault makes the entry that PostponeDefault held back the default, if the file has no other.
// It is part of the write that frees the default, so the updater never reads a file without one.
func (r *Run) handOverDefault(configMap object.Ref, text string, version updater.Version) (string, error) {
	id, postponed := r.Pending.nextDefaults.Get(configMap)
	if !postponed || otherDefault(text, id) != "" {
		return text, nil
	}
	entry, err := FindRegistryEntry(text, id)
	if err != nil || entry.Default {
		return text, nil // The entry's own write has failed, or it has been handed the default already.
	}
	entry.Default = true
	return registriesconf.Put(text, entry, version)
}
