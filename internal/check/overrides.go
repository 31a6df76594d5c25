package check

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
)

// overrideRules are about what the updater has written before, and what a plan does to that.
var overrideRules = []Rule{
	{Code: codes.OverrideFileMasksSpec, Needs: Git, Wiring: fileLeftBehind},
	{Code: codes.OverrideOrphaned, Needs: Cluster, Wiring: overrideOrphaned},
	{Code: codes.StartingValueIgnored, Needs: Config, Wiring: startingValueIgnored},
}

func overrideOrphaned(f *Facts) *Finding {
	if f.Reference != nil || len(f.App.Orphans) == 0 {
		return nil
	}
	var entries []string
	for _, orphan := range f.App.Orphans {
		entries = append(entries, fmt.Sprintf("%s = %q", orphan.Name, orphan.Value))
	}
	return findingAtField(f.App.sourceField(f.App.Orphans[0].Source), "The updater once wrote %s here, and no longer maintains that. It is kept, since removing it would roll the image back, "+
		"and it overrides what git says. Put the tag where it now belongs, then set prune_overrides = true.", Enumerate(entries))
}

func startingValueIgnored(f *Facts) *Finding {
	if f.Reference != nil || len(f.App.Restated) == 0 {
		return nil
	}
	r := f.App.Restated[0]
	return findingAtField(f.App.sourceField(r.Source)+"."+string(r.Tool), "The updater owns %s, so %q is only a starting value, written while there is none. The Application keeps %q. "+
		"To deploy a tag and hold it, set pin on the image.", r.Name, r.Declared, r.Value)
}
