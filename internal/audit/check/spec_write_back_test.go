package check

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func ownedBy(spec string) func(*Facts) {
	return func(f *Facts) {
		if kind, _ := f.App.SpecOwner(f.Tool, f.Source); kind != "" {
			f.App.Owner, _ = object.Parse([]byte(`{"metadata": {"name": "fleet"}, "spec": ` + spec + "}"))
		}
	}
}

const generated = "ownerReferences: [{kind: ApplicationSet, name: fleet}]"

// ignoring gives the Application an ApplicationSet with these JSON pointers.
func ignoring(pointers ...string) func(*Facts) {
	return ownedBy(`{"template": {}, "ignoreApplicationDifferences": [{"jsonPointers": ["` + strings.Join(pointers, `", "`) + `"]}]}`)
}

func childOf(source string) string {
	return "labels: {app.kubernetes.io/instance: fleet}, " + applied(`{"source": `+source+"}")
}

var heldTag = application.Override{Tool: updater.Helm, Name: "image.tag", Value: "1.4.2"}

// progressing is the status after a sync of a tag, while the Pods run 1.0.0. applied is the image in the Deployment that it applied, if known.
func progressing(tag, applied string) string {
	return fmt.Sprintf("sync: {status: Synced}, health: {status: Progressing}, summary: {images: ['%s:1.0.0']}, resources: [{kind: Deployment}], "+
		"operationState: {phase: Succeeded, syncResult: {source: {%s}, resources: [{kind: Deployment, status: Synced, images: [%s]}]}}",
		image, tagged(tag), applied)
}

func unedited(*Facts) {}

var specCases = map[string]ruleCase{
	"a namesake": {code: "app-name-ambiguous", says: "in staging too",
		fires: scene{edit: func(f *Facts) { f.App.SameNameIn = []string{"staging"} }}, miss: scene{keys: inGit}},
	"paused sync under 0.17": {code: "updater-drops-field", says: "turns automated sync on",
		fires: scene{version: "0.17.0", spec: "syncPolicy: {automated: {enabled: false}}"}, miss: scene{version: "0.18.0"}},
	"a newer retry setting": {code: "updater-drops-field", says: "1.1.0",
		fires: scene{spec: "syncPolicy: {retry: {refresh: true}}"}, miss: scene{spec: "syncPolicy: {retry: {refresh: false}}"}},
	"a newer Kustomize switch": {code: "updater-drops-field", says: "kustomize.ignoreMissingComponents",
		fires: scene{version: "0.17.0", source: "kustomize: {ignoreMissingComponents: true}"}, miss: scene{keys: inGit}},

	"an ApplicationSet": {code: "write-back-reverted", says: "application_set_rules",
		fires: scene{metadata: generated, edit: ownedBy(`{"template": {}}`)},
		miss:  scene{metadata: generated, edit: ignoring("/spec/source/helm", "/spec/source/kustomize")}},
	"an ApplicationSet that ignores another field of the source": {code: "write-back-reverted", says: `ApplicationSet "fleet"`,
		fires: scene{metadata: generated, edit: ignoring("/spec/source/targetRevision")},
		miss: scene{metadata: generated, edit: func(f *Facts) {
			ownedBy(`{"template": {}, "syncPolicy": {"applicationsSync": "create-only"}}`)(f)
			f.SetController = appset.Controller{Known: true, SetsOverride: true}
		}}},
	"a RollingSync": {code: "no-auto-sync", says: "RollingSync",
		fires: scene{metadata: generated, edit: func(f *Facts) {
			ownedBy(`{"template": {}, "strategy": {"type": "RollingSync", "rollingSync": {"steps": [{}]}}}`)(f)
			f.SetController.Policy = "create-only"
		}},
		miss: scene{keys: inGit}},
	"a parent that declares the list": {code: "write-back-reverted", says: `Application "fleet"`,
		fires: scene{source: helm, metadata: childOf(`{"helm": {"parameters": [{"name": "a"}]}}`), edit: ownedBy("{}")},
		miss:  scene{metadata: childOf(`{"helm": {"releaseName": "api"}}`)}},
	"a parent that ignores other differences": {code: "write-back-reverted", says: "ignoreDifferences",
		fires: scene{source: helm, metadata: childOf(`{"helm": {"parameters": [{"name": "a"}]}}`),
			edit: ownedBy(`{"ignoreDifferences": [{"kind": "Application", "jsonPointers": ["/spec/syncPolicy"]}]}`)},
		miss: scene{edit: ownedBy(`{"ignoreDifferences": [{"kind": "Application", "jqPathExpressions": [".spec.source.helm"]}]}`)}},

	"a tag that waits for a sync": {code: "no-auto-sync", says: "holds ghcr.io/acme/api:1.1.0, but the Pods still run 1.0.0",
		fires: scene{source: tagged("1.1.0"), status: "sync: {status: OutOfSync}, summary: {images: ['" + image + ":1.0.0']}"},
		miss:  scene{spec: "syncPolicy: {automated: {}}"}},
	"a parameter that deploys nothing": {code: "override-not-deployed", says: "does not read image.tag",
		fires: scene{source: tagged("1.1.0"), status: synced(image + ":1.0.0")}, miss: scene{status: synced(image+":1.0.0", image+":1.1.0")}},
	"a chart that dresses the tag": {code: "override-not-deployed", says: "api/.argocd-source-api.yaml",
		fires: scene{source: tagged("1.1.0"), status: synced(image + ":1.1.0-rc1")}, miss: scene{status: synced(image + ":v1.1.0-alpine")}},
	"a digest that deploys nothing": {code: "override-not-deployed", says: "kustomize { image_name }",
		fires: scene{list: image + ":latest", keys: "update-strategy: digest", source: "kustomize: {images: ['" + image + ":latest@sha256:b']}", status: synced(image + ":latest@sha256:a")},
		miss:  scene{status: synced(image + "@sha256:b")}},
	"an ignored image": {code: "override-not-deployed", says: "ignore_difference",
		fires: scene{source: tagged("1.1.0"), status: synced(image + ":1.0.0"), spec: "ignoreDifferences: [{jsonPointers: [/spec/template/spec/containers/0/image]}]"},
		miss:  scene{status: synced(image+":1.0.0") + ", resources: [{kind: CronJob}]", spec: "ignoreDifferences: [{jsonPointers: [/spec/replicas]}]"}},
	"a tag that started no sync, beside another rollout": {code: "override-not-deployed", says: "does not read",
		fires: scene{source: tagged("1.1.0"), status: progressing("1.0.0", "")}, miss: scene{status: progressing("1.1.0", "")}},
	"a sync that applied another tag": {code: "override-not-deployed", says: "does not read",
		fires: scene{source: tagged("1.1.0"), status: progressing("1.1.0", image+":1.0.0")},
		miss:  scene{status: progressing("1.1.0", image+":1.1.0")}},

	"a leftover entry": {code: "override-orphaned", says: `image.tag = "1.4.2"`,
		fires: scene{list: none, edit: func(f *Facts) { f.App.Orphans = application.Overrides{heldTag} }}, miss: scene{edit: unedited}},
	"an edited value that is unmanaged": {code: "starting-value-ignored", says: "unmanaged_overrides names db.url, so its value here is",
		fires: scene{edit: func(f *Facts) {
			unmanaged := application.Override{Tool: updater.Helm, Name: "db.url", Claim: application.ByName}
			f.App.IgnoredStartingValues = []application.IgnoredStartingValue{{Override: unmanaged, Declared: "secret"}}
		}}, miss: scene{edit: unedited}},
	"an edited starting value": {code: "starting-value-ignored", says: `"2.0.0" is only a starting value`,
		fires: scene{edit: func(f *Facts) {
			f.App.IgnoredStartingValues = []application.IgnoredStartingValue{{Override: heldTag, Declared: "2.0.0"}}
		}}, miss: scene{edit: unedited}},
}
