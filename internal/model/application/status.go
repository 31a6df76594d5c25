package application

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Compared reports whether an Application's status describes its current spec.
// The generation cannot tell, because every write of the status raises it.
func Compared(live object.Object) bool {
	spec, compared := live.Child("spec"), live.Child("status", "sync", "comparedTo")
	if compared == nil {
		return false
	}
	// Argo CD may fill in the server for a name, or the reverse.
	for key := range spec.Child("destination") {
		want := spec.Child("destination").GetString(key)
		if want != "" && want != compared.Child("destination").GetString(key) {
			return false
		}
	}
	if drySource(spec) != nil {
		return comparedHydrated(live)
	}
	return hasSourcesOf(spec, compared)
}

// hasSourcesOf compares the source or the sources of a spec with those that a status has recorded.
func hasSourcesOf(spec, recorded object.Object) bool {
	sources := func(o object.Object) string {
		list := specWithSourceList(object.Object{"spec": map[string]any(o)})["sources"]
		return byContent(object.Object{"sources": list})
	}
	return sources(spec) == sources(recorded)
}

// comparedHydrated reports whether the hydrator has rendered the spec as it is, and Argo CD has compared the result.
// Until then the Application stays Synced to the commit before.
func comparedHydrated(live object.Object) bool {
	declared, status := live.Child("spec", "sourceHydrator"), live.Child("status")
	current, last := status.Child("sourceHydrator", "currentOperation"), status.Child("sourceHydrator", "lastSuccessfulOperation")
	phase := current.GetString("phase")
	if phase == "Hydrating" || phase == "Failed" || byContent(last.Child("sourceHydrator")) != byContent(declared) {
		return false
	}
	if status.At("sync.revision") == last["hydratedSHA"] {
		return true
	}
	// Under hydrateTo a merge makes another commit, so only a sync since then shows that it has come.
	// Kubernetes writes its times in UTC and in one format, so they can be compared as text.
	history, finished := status.Children("history"), current.GetString("finishedAt")
	return declared.Child("hydrateTo") != nil && finished != "" && len(history) > 0 &&
		history[len(history)-1].GetString("deployStartedAt") > finished
}

// LastSyncHadSources reports whether the last sync was of the sources that the spec has now.
// A hydrated branch is not among those, so only its commit can tell.
func LastSyncHadSources(live object.Object) bool {
	spec := live.Child("spec")
	return drySource(spec) != nil || hasSourcesOf(spec, live.Child("status", "operationState", "syncResult"))
}

// Ready reports whether an Application is Synced to its current spec, and Healthy.
func Ready(live object.Object) bool {
	status := live.Child("status")
	synced, healthy := status.At("sync.status") == "Synced", status.At("health.status") == "Healthy"
	syncing := live["operation"] != nil || status.At("operationState.phase") == "Running"
	return synced && healthy && !syncing && Compared(live)
}

// Progress says where an Application stands, with Argo CD's own words for what is wrong.
func Progress(live object.Object) string {
	view, err := ViewOf(live)
	status := view.Status
	if err != nil || status.Sync.Status == "" && len(status.Conditions) == 0 {
		return "Argo CD has not looked at it. Is the application controller running, and does it watch this namespace?"
	}
	sync, health := cmp.Or(status.Sync.Status, "Unknown"), cmp.Or(status.Health.Status, "of unknown health")
	lines := []string{fmt.Sprintf("It is %s and %s.", sync, health)}
	if !Compared(live) {
		lines = append(lines, "Argo CD has not compared the current spec yet.")
	}
	if status.Sync.Status == "OutOfSync" && !view.Spec.AutoSync() {
		lines = append(lines, "Automated sync is off, so it stays OutOfSync until someone syncs it.")
	}
	if status.Health.Message != "" {
		lines = append(lines, "Health: "+status.Health.Message)
	}
	for _, condition := range status.Conditions {
		lines = append(lines, condition.Type+": "+condition.Message)
	}
	if operation := status.OperationState; operation.Phase != "" && operation.Phase != "Succeeded" {
		lines = append(lines, fmt.Sprintf("Last sync (%s): %s", operation.Phase, operation.Message))
	}
	return strings.Join(lines, "\n")
}
