package check

import (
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
)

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
	"the new tag crashes": {code: "rollout-failing", says: `add "1.1.0" to ignore_tags`,
		fires: crashing.scene(), miss: rollout{written: "1.1.0", running: "1.0.0 1.1.0", health: "Progressing"}.scene()},
	"a pin is about to undo the crash": {code: "rollout-failing", says: "Degraded", fires: crashing.scene(),
		miss: rollout{list: "app=" + image, keys: pinnedTo100, written: "1.0.0", running: "1.0.0 1.1.0", sync: "OutOfSync", health: "Degraded"}.scene()},

	"the updater may not list": {code: "updater-forbidden", says: "argocd/default may not list",
		fires: forbiddenTo("list"), miss: forbiddenTo("")},
	"a cycle had errors": {code: "updater-reports-error", says: "PartialErrors",
		fires: reporting("type: Error, status: 'True', reason: PartialErrors, observedGeneration: 2"),
		miss:  reporting("type: Error, status: 'True', reason: PartialErrors, observedGeneration: 1")},
	"a cycle failed": {code: "updater-reports-error", says: "ReconcileFailed",
		fires: reporting("type: Ready, status: 'False', reason: ReconcileFailed"), miss: reporting("type: Error, status: 'False'")},
}
