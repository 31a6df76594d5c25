package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A RegistryEntry is one entry of a registries.conf, as a plan or a state declares it.
type RegistryEntry struct {
	registriesconf.Entry
	// ConfigMap holds the file. Its name is unknown until the first apply, unless the user gave one.
	ConfigMap object.Ref
	// Restart says whether to restart the updater after a change to the file.
	Restart bool
	// Ignored holds the resource's ignore_checks.
	Ignored []string
}

// A RegistriesEdit returns the changed text of a registries.conf. It may be called again, also on its own result.
type RegistriesEdit func(text string, version updater.Version) (string, error)

// An EditResult says what became of an edit to a registries.conf.
type EditResult struct {
	ConfigMap object.Ref
	// Changed is set if the file was changed. Beside an error, it means that the file may have been changed.
	Changed  bool
	Findings []finding.Finding
}

// CheckPlannedEntry checks the file as the apply would leave it. An invalid file is only a finding here,
// because the same apply may cure it, for instance by upgrading the updater.
func (r *Run) CheckPlannedEntry(ctx context.Context, entry RegistryEntry, changing bool) []finding.Finding {
	finder, err := r.Finder(entry.ConfigMap.Namespace)
	if err != nil || !r.Auditor.ChecksPlans() || r.Outage() != nil {
		return nil
	}
	readCtx, cancel := audit.WithClusterTimeout(ctx)
	defer cancel()
	ref := entry.configMapIn(readCtx, finder)
	configMap, err := finder.ReadConfigMap(readCtx, ref.Name)
	if err != nil {
		return nil // The refresh or the write reports it.
	}
	text, version := client.RegistriesConf(configMap), finder.Version(readCtx)
	if changing {
		if otherDefault(text, entry.ID()) != "" {
			// The same apply may move the default here. If it does not, the write says so.
			entry.Default = false
		}
		text, err = registriesconf.Put(text, entry.Entry, version)
	}
	var conf registriesconf.Config
	if err == nil {
		conf, err = registriesconf.Parse(text, version)
	}
	findings := check.RegistriesConfOwned(ref, client.ConfigMapOwner(configMap))
	findings = append(findings, check.RegistryEntry(conf, entry.ID(), version)...)
	if err != nil {
		findings = append(findings, check.RegistriesConfInvalid(ref, err))
	}
	reporter := r.entryReporter(entry)
	findings = reporter.AtPlan(false, func(audit.Scope) audit.Report { return audit.Report{Findings: findings} })
	if changing && err == nil {
		findings = append(findings, reporter.AtPlan(true, r.checkImagesOf(ctx, ref, client.RegistriesConf(configMap), conf))...)
	}
	return findings
}

// CheckPlannedRemoval checks the images that would lose an entry. Only an ordinary plan does so:
// one that destroys the whole configuration has no refresh, and takes the Applications too.
func (r *Run) CheckPlannedRemoval(ctx context.Context, entry RegistryEntry) []finding.Finding {
	finder, err := r.Finder(entry.ConfigMap.Namespace)
	if err != nil || !r.Auditor.ChecksPlans() || r.Phase() != client.Planning || r.Outage() != nil {
		return nil
	}
	readCtx, cancel := audit.WithClusterTimeout(ctx)
	defer cancel()
	configMap, err := finder.ReadConfigMap(readCtx, entry.ConfigMap.Name)
	if err != nil {
		return nil // The refresh reports it.
	}
	text := client.RegistriesConf(configMap)
	conf, _ := registriesconf.ParseLenient(text) // A malformed file has no entry to lose.
	conf = slices.DeleteFunc(conf, func(other registriesconf.Entry) bool { return other.ID() == entry.ID() })
	findings := r.entryReporter(entry).AtPlan(true, r.checkImagesOf(ctx, entry.ConfigMap, text, conf))
	for i, f := range findings {
		findings[i].Message = finding.AddSentence(f.Message, fmt.Sprintf("This was checked without the entry %q, which the plan removes. "+
			"If it also removes those Applications, or adds the entry again, you can ignore this warning.", entry.ID()))
	}
	return findings
}

// checkImagesOf returns the check of the images whose entry changes, if the file is the one that the updater reads.
func (r *Run) checkImagesOf(ctx context.Context, configMap object.Ref, textBefore string, after registriesconf.Config) audit.CheckFunc {
	return func(scope audit.Scope) audit.Report {
		if scope.Registries == audit.NoImage || configMap != r.UpdaterConfigMap(ctx) {
			return audit.Report{}
		}
		before, _ := registriesconf.ParseLenient(textBefore) // If the file was malformed, every entry is new.
		return r.Auditor.Collector.RegistriesConf(ctx, before, after, scope)
	}
}

// EditRegistries changes the file that holds an entry, checks the result, and restarts the updater.
func (r *Run) EditRegistries(ctx context.Context, entry RegistryEntry, edit RegistriesEdit) (EditResult, error) {
	finder, err := r.Finder(entry.ConfigMap.Namespace)
	if err != nil {
		return EditResult{}, err
	}
	// The same apply may have just installed the updater.
	ctx = cache.Fresh(ctx)
	ref, version := entry.configMapIn(ctx, finder), finder.Version(ctx)
	var textBefore string
	configMap, changed, err := r.editAndHandOver(ctx, finder, ref, version, func(text string, version updater.Version) (string, error) {
		edited, err := edit(text, version)
		if edited != text {
			textBefore = text
		}
		return edited, err
	})
	if err != nil {
		return EditResult{ConfigMap: ref, Changed: changed && request.IsTransient(err)}, err
	}

	conf, _ := registriesconf.Parse(client.RegistriesConf(configMap), version) // The edit has validated the file.
	_, inFile := conf.Find(entry.ID())
	var findings []finding.Finding
	if inFile {
		findings = check.RegistriesConfOwned(ref, client.ConfigMapOwner(configMap))
		findings = append(findings, check.RegistryEntry(conf, entry.ID(), version)...)
	}
	if changed && entry.Restart {
		err = finder.Restart(cache.Fresh(ctx), ref.Name)
	}
	notInstalled := errors.Is(err, client.ErrNotInstalled)
	// After the entry is removed, it does not matter that there is no updater.
	if notInstalled && inFile {
		findings = append(findings, check.NothingToRestart(ref, err))
	}
	if r.Auditor.Checks == audit.ChecksOff {
		findings = nil
	}
	// Turning the checks off must not hide that a write failed.
	if err != nil && !notInstalled {
		findings = append(findings, check.RestartFailed(ref, err))
	}
	findings = r.entryReporter(entry).Say(findings)
	// Only the plan checks a removal, since it can tell one from the end of the whole configuration.
	if changed && inFile {
		findings = append(findings, r.entryReporter(entry).AfterWrite(ctx, r.checkImagesOf(ctx, ref, textBefore, conf))...)
	}
	return EditResult{ConfigMap: ref, Changed: changed, Findings: findings}, nil
}

// ReadRegistryEntry reads one entry afresh. It fails with store.ErrNotFound if the file lacks the entry.
func (r *Run) ReadRegistryEntry(ctx context.Context, configMap object.Ref, id string) (registriesconf.Entry, error) {
	finder, err := r.Finder(configMap.Namespace)
	if err != nil {
		return registriesconf.Entry{}, err
	}
	live, err := finder.ReadConfigMap(cache.Fresh(ctx), configMap.Name)
	if err != nil {
		return registriesconf.Entry{}, err
	}
	return FindRegistryEntry(client.RegistriesConf(live), id)
}

// FindRegistryEntry returns one entry of a file. It fails with store.ErrNotFound if the file lacks the entry.
func FindRegistryEntry(text, id string) (registriesconf.Entry, error) {
	entries, err := registriesconf.ParseLenient(text)
	entry, found := entries.Find(id)
	if err == nil && !found {
		err = store.ErrNotFound
	}
	return entry, err
}

// UpdaterConfigMap returns the address of the ConfigMap that the provider's updater reads.
// It is zero if there is no connection.
func (r *Run) UpdaterConfigMap(ctx context.Context) object.Ref {
	finder, err := r.Finder(r.UpdaterNamespace)
	if err != nil {
		return object.Ref{}
	}
	return finder.ConfigMap(ctx)
}

// configMapIn returns the entry's ConfigMap, which is the updater's own while its name is unknown.
func (e RegistryEntry) configMapIn(ctx context.Context, finder *client.UpdaterFinder) object.Ref {
	if unknown.In(e.ConfigMap.Name) {
		return finder.ConfigMap(ctx)
	}
	return e.ConfigMap
}

func (r *Run) entryReporter(entry RegistryEntry) audit.Reporter {
	return r.reporter(entry.ID(), entry.Ignored)
}
