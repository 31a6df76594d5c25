package apply

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Pending is all that one write leaves for another. The CLI applies resources in any order,
// so a later write may have to finish what an earlier one began.
//
// It lives in memory. Each field says what happens if the apply stops between the two writes.
type Pending struct {
	// Replacements carries an Application from one step of its replacement to the next.
	// If the apply stops after the delete, the next one finds the updater's entries where the delete has saved them.
	Replacements Replacements
	// writtenSets lets the write of an ImageUpdater add its rules to the sets that were written before it.
	// If the apply stops, the next plan finds the rules missing, and adds them.
	// It also carries a replaced set to its successor. If the apply stops, the next create takes the Applications over.
	writtenSets writtenSets
	// pinsLeftToUpdater holds each Application whose annotations have a pin that the updater is expected to commit, so that
	// a later write which pauses the updater deploys it. If the apply stops, the next plan finds the pin undeployed.
	pinsLeftToUpdater cache.Map[object.Ref, PinnedApplication]
	// plannedSets lets a plan see that it destroys a set and creates it again. No write depends on it.
	plannedSets plannedSets
	// keptSecrets holds each Secret from which the run has removed one of several logins, so that the create of a
	// replacement may write into it. If the apply stops, the other logins stay, and the next create asks for an import.
	keptSecrets cache.Map[object.Ref, bool]
	// nextDefaults holds, for each ConfigMap, the ID of the registry entry that waits to become the default.
	// If the apply stops, the old default stays, and the next plan finds that the new entry is not the default yet.
	nextDefaults cache.Map[object.Ref, string]
	// planned tells the checks of one resource about what others will write, such as host keys, logins and Applications.
	// Only findings depend on it, so nothing is lost if the apply stops.
	planned audit.Planned
}
