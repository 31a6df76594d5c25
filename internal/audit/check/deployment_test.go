package check

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// admitted is a scene in which Argo CD's settings say this about the Application.
func admitted(admission application.Admission) scene {
	admission.ArgoCDNamespace = "argocd"
	return scene{
		spec: "destination: {name: staging, namespace: shop}",
		edit: func(f *Facts) { f.App.Admission = admission },
	}
}

// reporting is a scene in which the second generation of an ImageUpdater has this condition.
func reporting(condition string) scene {
	return scene{
		updaters: []string{"metadata: {generation: 2}, spec: {" + adopter + "}, status: {conditions: [{" + condition + "}]}"},
		edit:     func(f *Facts) { f.Installation = &Installation{} },
	}
}

func forbiddenTo(verb string) scene {
	return scene{edit: func(f *Facts) {
		deployment := updater.Deployment{Ref: object.Ref{Namespace: "argocd", Name: "updater"}, Replicas: 1, ReadyReplicas: 1}
		f.Installation = &Installation{Deployment: &deployment}
		f.ForbiddenVerb = verb
	}}
}

var (
	noObjection = admitted(application.Admission{})
	crashing    = rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Degraded"}
	rolledBack  = rollout{list: "app=" + image, keys: pinnedTo100, written: "1.0.0", running: "1.0.0 1.1.0", sync: "OutOfSync", health: "Degraded"}
)

// applying is the part of a status whose last sync applied the Deployments api and worker, with these tags.
func applying(api, worker string) string {
	const resources = "resources: [{kind: Deployment, name: api, status: Synced, images: ['" + image + ":%s']}, " +
		"{kind: Deployment, name: worker, status: Synced, images: ['" + image + ":%s']}]"
	return fmt.Sprintf(resources+", operationState: {phase: Succeeded, syncResult: {"+resources+"}}", api, worker, api, worker)
}

// proposed has a tag in the branch review, while 1.1.0 is eligible.
func proposed(tag string) scene {
	behind := rollout{running: "1.0.0"}
	return behind.scene().with(scene{edit: func(f *Facts) {
		behind.addFacts(f)
		f.App.proposals["app"] = proposedTag{"review", tag}
	}})
}

var deploymentCases = map[string]ruleCase{
	"a destination with no cluster": {code: "destination-invalid", says: "names no cluster",
		fires: scene{spec: "destination: {namespace: x}"}, miss: scene{spec: "destination: {name: in-cluster}"}},
	"a destination with two": {code: "destination-invalid", says: "both server and name",
		fires: scene{spec: "destination: {name: a, server: 'https://a.example.com'}"},
		miss:  scene{spec: `destination: {name: "\0unknown", server: 'https://a.example.com'}`}},
	"a cluster that Argo CD lacks": {code: "destination-invalid", says: `no cluster with the name "staging"`,
		fires: admitted(application.Admission{ClusterMissing: true, Clusters: []string{"in-cluster"}}), miss: noObjection},
	"a missing project, in place of Argo CD's error": {code: "project-forbids", says: `Did you mean "defaults"?`,
		fires: admitted(application.Admission{ProjectMissing: true, Projects: []string{"defaults"}}).
			with(scene{status: "conditions: [{type: InvalidSpecError, message: no such project}]"}),
		miss: noObjection.with(scene{status: "conditions: []"})},
	"a forbidden repository": {code: "project-forbids", says: repo,
		fires: admitted(application.Admission{ForbiddenSources: []int{0}}), miss: noObjection},
	"a forbidden destination": {code: "project-forbids", says: `namespace "shop" of the cluster staging`,
		fires: admitted(application.Admission{DestinationForbidden: true}), miss: noObjection},
	"a forbidden namespace": {code: "project-forbids", says: "sourceNamespaces",
		fires: admitted(application.Admission{NamespaceForbidden: true}), miss: noObjection},
	"a namespace that Argo CD ignores": {code: "namespace-not-enabled", says: "application.namespaces",
		fires: admitted(application.Admission{NamespaceIgnored: true}), miss: noObjection},

	"a window holds a written tag": {code: "sync-window-closed", says: image + ":1.1.0",
		fires: rollout{window: true, written: "1.1.0", running: "1.0.0", sync: "OutOfSync"}.scene(),
		miss:  rollout{window: true, written: "1.0.0", running: "1.0.0", sync: "OutOfSync"}.scene()},
	"the new tag crashes": {code: "rollout-failing", says: "To roll back to 1.0.0",
		fires: crashing.scene(), miss: rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Progressing"}.scene()},
	"a sync that failed": {code: "sync-failed", says: "Invalid value",
		fires: rollout{written: "1.1.0", running: "1.0.0", sync: "OutOfSync", status: "operationState: {phase: Failed, message: Invalid value}"}.scene(),
		miss: rollout{written: "1.1.0", running: "1.0.0", sync: "OutOfSync",
			status: "operationState: {phase: Failed, syncResult: {source: {path: earlier}}}"}.scene()},
	"a sync that is retried": {code: "sync-failed", says: "retrying",
		fires: rollout{written: "1.1.0", running: "1.0.0", sync: "OutOfSync", status: "operationState: {phase: Running, retryCount: 3}"}.scene(),
		miss:  rollout{written: "1.1.0", running: "1.0.0", sync: "OutOfSync", status: "operationState: {phase: Running}"}.scene()},
	"one of two Deployments takes the tag": {code: "workload-behind", says: "Deployment/worker keeps 1.0.0",
		fires: rollout{written: "1.1.0", running: "1.0.0 1.1.0", status: applying("1.1.0", "1.0.0")}.scene(),
		miss:  rollout{written: "1.1.0", running: "1.0.0 1.1.0", status: applying("1.1.0", "1.1.0")}.scene()},
	"the controller has stopped": {code: "status-stale", says: "a month",
		fires: scene{edit: func(f *Facts) { f.App.Stale = "Argo CD has not looked for a month." }}, miss: scene{edit: unedited}},
	"a tag on a push branch": {code: "awaiting-merge", says: "the branch review",
		fires: proposed("1.1.0"), miss: proposed("1.0.1")},
	"entries that nothing tracks": {code: "override-orphaned", says: "nothing tracks",
		fires: scene{list: none, source: tagged("1.1.0"), metadata: "managedFields: [{manager: argocd-image-updater}]",
			edit: func(f *Facts) { f.App.Audited = true }},
		miss: scene{metadata: "managedFields: [{manager: kubectl}]"}},
	"a pin is about to undo the crash": {code: "rollout-failing", says: "Degraded", fires: crashing.scene(),
		miss: rolledBack.scene()},

	"the updater may not list": {code: "updater-forbidden", says: "argocd/default may not list",
		fires: forbiddenTo("list"), miss: forbiddenTo("")},
	"a cycle had errors": {code: "updater-reports-error", says: "ReconcileError",
		fires: reporting("type: Error, status: 'True', reason: ReconcileError, observedGeneration: 2"),
		miss:  reporting("type: Error, status: 'True', reason: ReconcileError, observedGeneration: 1")},
	"a cycle failed": {code: "updater-reports-error", says: "ReconcileFailed",
		fires: reporting("type: Ready, status: 'False', reason: ReconcileFailed"), miss: reporting("type: Error, status: 'False'")},
}
