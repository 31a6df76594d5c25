package check

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// overrideRules are about what the updater has written before, and what a plan does to that.
var overrideRules = []Rule{
	{Code: finding.OverrideFileMasksSpec, Needs: finding.Git, Config: fileLeftBehind},
	{Code: finding.OverrideOrphaned, Needs: finding.Cluster, Config: overrideOrphaned},
	{Code: finding.OverrideOrphaned, Needs: finding.Cluster, Config: nothingTracksEntries},
	{Code: finding.StartingValueIgnored, Needs: finding.Config, Config: startingValueIgnored},
}

func overrideOrphaned(f *Facts) *finding.Finding {
	if f.Reference != nil || len(f.App.Orphans) == 0 {
		return nil
	}
	var entries []string
	for _, orphan := range f.App.Orphans {
		entry := orphan.Name
		// The value is empty if it may be a secret.
		if orphan.Value != "" {
			entry += fmt.Sprintf(" = %q", orphan.Value)
		}
		entries = append(entries, entry)
	}
	return findingAtField(f.App.sourceField(f.App.Orphans[0].Source), "The updater once wrote %s here, "+
		"and no longer maintains that. It overrides what git says. The provider keeps it, since removing it would "+
		"roll the image back. Put the tag where it now belongs, then set prune_overrides = true.", finding.Enumerate(entries))
}

// nothingTracksEntries is for an audit, which would otherwise pass over an Application whose updates have stopped.
func nothingTracksEntries(f *Facts) *finding.Finding {
	updatersRead := f.App.Updaters != nil || f.Version.Before(1, 0, 0)
	if !f.App.Audited || f.Reference != nil || f.hasImages() || len(f.App.Selections) > 0 || !updatersRead {
		return nil
	}
	entries := f.App.LeftByUpdater()
	if len(entries) == 0 {
		return nil
	}
	return findingAtField(f.App.sourceField(0), "The updater once wrote to this spec, which holds %s, and nothing tracks "+
		"an image of the Application now. So it stays at that tag. Restore its ImageUpdater or its annotations, "+
		"or put the tag into git and remove the entries.", finding.Enumerate(entries)).WithSeverity(finding.Error)
}

func startingValueIgnored(f *Facts) *finding.Finding {
	if f.Reference != nil || len(f.App.IgnoredStartingValues) == 0 {
		return nil
	}
	r := f.App.IgnoredStartingValues[0]
	field := f.App.sourceField(r.Source) + "." + string(r.Tool)
	switch {
	case r.Claim == application.ByName:
		// Such an entry can hold anything, so neither value is shown.
		return findingAtField(field, "unmanaged_overrides names %s, so its value here is only a starting value, "+
			"written while there is none. The Application keeps the value that it has. "+
			"To change it here, remove the name from unmanaged_overrides, and set prune_overrides = true.", r.Name)
	case r.Value == "":
		return findingAtField(field, "Another writer owns %s, so its value here is only a starting value, "+
			"written while there is none. The Application keeps the value that it has.", r.Name)
	}
	return findingAtField(field, "The updater owns %s, so %q is only a starting value, written while there is none. "+
		"The Application keeps %q. To deploy a tag and hold it, set pin on the image.", r.Name, r.Declared, r.Value)
}
