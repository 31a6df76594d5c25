package session

import (
	"context"
	"fmt"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/installation"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// The updater does not start with two default registries. When one apply moves default = true from one entry to
// another, the CLI may write either first, and does not tell the first write that the second will come.
// So the new default waits for the old one to let go. If the CLI runs them in turn, the wait is in vain,
// and the entry is written without the default, which the later write then hands over.

// defaultTimeout is how long an entry waits for another to give up the default.
const defaultTimeout = 10 * time.Second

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

// AwaitDefault returns at once unless the entry is to be the default. Then it waits until no other entry is,
// or the time is up. It leaves any failure for the edit that follows to report.
func (s *Session) AwaitDefault(ctx context.Context, entry RegistryEntry) {
	finder, err := s.Installation(entry.ConfigMap.Namespace, Fresh)
	if err != nil || !entry.Default {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	_, _ = finder.ConfigMaps.Await(ctx, entry.configMapIn(ctx, finder), func(live object.Object) (bool, error) {
		return otherDefault(installation.RegistriesConf(live), entry.ID()) == "", nil
	})
}

// PostponeDefault returns the entry as it can be written to this file now. If another entry is still the default,
// the result is not, and the text of a warning says so. A later write of this run then hands the default over.
func (s *Session) PostponeDefault(ctx context.Context, text string, entry RegistryEntry,
) (postponed registriesconf.Entry, warning string) {
	holder := otherDefault(text, entry.ID())
	if !entry.Default || holder == "" {
		return entry.Entry, ""
	}
	finder, _ := s.Installation(entry.ConfigMap.Namespace, Fresh) // The file was just read through it.
	s.nextDefaults.Put(entry.configMapIn(ctx, finder), entry.ID())
	entry.Default = false
	return entry.Entry, fmt.Sprintf("Only one entry may be the default, and %q still is. "+
		"If this apply removes default from that entry, "+
		"this one will become the default. Otherwise remove default from that entry, and apply again.", holder)
}

// handOverDefault makes the entry that PostponeDefault held back the default, once the file has none.
func (s *Session) handOverDefault(ctx context.Context, finder *installation.Finder, configMap object.Object,
	version updater.Version,
) error {
	ref := configMap.Ref()
	if otherDefault(installation.RegistriesConf(configMap), "") != "" {
		return nil
	}
	id, waiting := s.nextDefaults.Take(ref)
	if !waiting {
		return nil
	}
	_, _, err := finder.Edit(ctx, ref.Name, func(text string) (string, error) {
		entry, err := FindRegistryEntry(text, id)
		if err != nil {
			return "", err
		}
		entry.Default = true
		return registriesconf.Put(text, entry, version)
	})
	return err
}
