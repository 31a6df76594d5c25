package check

const (
	apiImages = "images: [{alias: app, imageName: '" + image + ":1.x'}]"
	tracksAPI = "applicationRefs: [{namePattern: api, " + apiImages + "}]"
	finalized = "finalizers: [resources-finalizer.argocd-image-updater.argoproj.io]"
)

// applied records a spec as kubectl apply does.
func applied(spec string) string {
	return `annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": ` + spec + `}'}`
}

var selectionCases = map[string]ruleCase{
	"no ImageUpdater": {code: "annotations-not-read", says: `namespace = "argocd"`, fires: scene{updaters: []string{}}, miss: scene{updaters: []string{adopter}}},
	"no ImageUpdater and no version": {code: "annotations-not-read", says: "use_annotations",
		fires: scene{updaters: []string{}}, miss: scene{version: "unknown"}},
	"annotations in 1.0": {code: "annotations-not-read", says: "reads no annotations", fires: scene{version: "1.0.2"}, miss: scene{version: "1.1.0"}},
	"an ImageUpdater that adopts others": {code: "annotations-not-read", says: `"*" with the labels team=shop (ImageUpdater one)`,
		fires: scene{updaters: []string{"applicationRefs: [{namePattern: '*', useAnnotations: true, labelSelectors: {matchLabels: {team: shop}}}]"}},
		miss:  scene{metadata: "labels: {team: shop}"}},
	"annotations under a reference with images": {code: "annotations-not-read", says: "images of its own",
		fires: scene{updaters: []string{tracksAPI}}, miss: scene{list: none}},
	"broken annotations are not also called unread": {code: "method-invalid", says: `"gti"`,
		fires: scene{keys: "write-back-method: gti", updaters: []string{adopter}}, miss: scene{keys: inGit}},
	"a reference that the updater gives up on": {code: "method-invalid", says: "credentials",
		fires: scene{list: none, updaters: []string{"writeBackConfig: {method: 'git:token'}, " + tracksAPI}},
		miss:  scene{updaters: []string{"writeBackConfig: {method: 'git:repocreds'}, " + tracksAPI}}},

	"an Application under an ImageUpdater in 0.x": {code: "cr-not-read", says: "argocd/one",
		fires: scene{version: "0.18.0", list: none, updaters: []string{tracksAPI}}, miss: scene{updaters: []string{adopter}}},
	"an ImageUpdater in 0.x": {code: "cr-not-read", says: "does nothing",
		fires: scene{version: "0.18.0", declared: true, updaters: []string{tracksAPI}}, miss: scene{version: "unknown"}},
	"an Application under an ImageUpdater elsewhere": {code: "cr-namespace-mismatch", says: "updater/one",
		fires: scene{version: "1.1.1", list: none, updaters: []string{"metadata: {namespace: updater}, spec: {namespace: argocd, " + tracksAPI + "}"}},
		miss:  scene{version: "1.1.0"}},
	"an ImageUpdater for another namespace": {code: "cr-namespace-mismatch", says: `"apps"`,
		fires: scene{version: "1.0.3", declared: true, updaters: []string{"namespace: apps, " + tracksAPI}}, miss: scene{version: "1.0.2"}},

	"a misspelt pattern": {code: "selector-matches-nothing", says: `Did you mean "api"?`,
		fires: scene{declared: true, updaters: []string{"applicationRefs: [{namePattern: apl, " + apiImages + "}]"}}, miss: scene{updaters: []string{tracksAPI}}},
	"labels that nothing has": {code: "selector-matches-nothing", says: "matches api, but their labels do not match team=shop",
		fires: scene{declared: true, updaters: []string{"applicationRefs: [{namePattern: '*', labelSelectors: {matchLabels: {team: shop}}, " + apiImages + "}]"}},
		miss:  scene{metadata: "labels: {team: shop}"}},
	"a malformed pattern beside the Application's": {code: "selector-invalid", says: `"web-["`,
		fires: scene{list: none, updaters: []string{"applicationRefs: [{namePattern: api, " + apiImages + "}, {namePattern: 'web-[', useAnnotations: true}]"}},
		miss:  scene{updaters: []string{"applicationRefs: [{namePattern: api, " + apiImages + "}, {namePattern: 'web-[ab]', useAnnotations: true}]"}}},
	"a malformed selector": {code: "selector-invalid", says: "Is", beside: "selector-matches-nothing",
		fires: scene{declared: true, updaters: []string{"applicationRefs: [{namePattern: api, labelSelectors: {matchExpressions: [{key: a, operator: Is}]}, " + apiImages + "}]"}},
		miss:  scene{updaters: []string{"applicationRefs: [{namePattern: api, labelSelectors: {matchExpressions: [{key: a, operator: Exists}]}, " + apiImages + "}]"}}},

	"a running image under a losing reference": {code: "ref-shadowed", says: "envoy never updates",
		fires: scene{list: none, status: synced(image+":1.0.0", "envoy:1.0"),
			updaters: []string{"applicationRefs: [{namePattern: '*', images: [{alias: proxy, imageName: envoy}]}, {namePattern: api, " + apiImages + "}]"}},
		miss: scene{status: synced(image + ":1.0.0")}},
	"a reference that always loses": {code: "ref-shadowed", says: "applies to no Application",
		fires: scene{declared: true, updaters: []string{"applicationRefs: [{namePattern: '*', images: [{alias: proxy, imageName: envoy}]}, {namePattern: api, " + apiImages + "}]"}},
		miss:  scene{updaters: []string{"applicationRefs: [{namePattern: '*', " + apiImages + "}, {namePattern: api, " + apiImages + "}]"}}},
	"two ImageUpdaters on one Application": {code: "cr-overlap", says: "argocd/one and argocd/two",
		fires: scene{updaters: []string{adopter, tracksAPI}}, miss: scene{list: "envoy"}},
	"an ImageUpdater beside another": {code: "cr-overlap", says: image,
		fires: scene{declared: true, updaters: []string{tracksAPI, adopter}}, miss: scene{list: "envoy"}},

	"settings beside useAnnotations": {code: "cr-settings-ignored", says: "writeBackConfig",
		fires: scene{updaters: []string{"writeBackConfig: {method: git}, " + adopter}},
		miss:  scene{updaters: []string{"writeBackConfig: {method: git}, applicationRefs: [{namePattern: '*', useAnnotations: true}, {namePattern: web, " + apiImages + "}]"}}},
	"a default strategy over an inherited one": {code: "inherited-setting-reset", says: "newest-build",
		fires: scene{list: none, updaters: []string{resetStrategy}},
		miss:  scene{updaters: []string{"metadata: {managedFields: [{manager: argoimage}]}, spec: {" + resetStrategy + "}"}}},
	"a default forceUpdate over an inherited one": {code: "inherited-setting-reset", says: "forceUpdate",
		fires: scene{list: none, updaters: []string{resetForce(`{"allowTags": "any"}`)}},
		miss:  scene{updaters: []string{resetForce(`{"forceUpdate": false}`)}}},
	"a default method over an inherited one": {code: "inherited-method-reset", says: "commits nothing",
		fires: scene{version: "1.2.2", list: none, updaters: []string{"writeBackConfig: {method: git}, applicationRefs: [{namePattern: api, writeBackConfig: {method: argocd, gitConfig: {branch: main}}, " + apiImages + "}]"}},
		miss:  scene{updaters: []string{"writeBackConfig: {method: git}, applicationRefs: [{namePattern: api, writeBackConfig: {method: argocd}, " + apiImages + "}]"}}},
	"a pull request that the CRD dropped": {code: "field-pruned", says: "no review",
		fires: scene{list: none, updaters: []string{stored(`"writeBackConfig": {"method": "git", "gitConfig": {"pullRequest": {"github": {}}}}`, "writeBackConfig: {method: git}")}},
		miss:  scene{updaters: []string{stored(`"writeBackConfig": {"method": "git"}`, "writeBackConfig: {method: git}")}}},
	"a verification that the CRD dropped": {code: "field-pruned", says: "signature",
		fires: scene{list: none, updaters: []string{stored(cosign, "namespace: argocd")}}, miss: scene{updaters: []string{stored(cosign, cosign)}}},
	"an empty list before the finalizer": {code: "empty-list-dropped", says: `["latest"]`,
		fires: scene{list: none, updaters: []string{emptyList}},
		miss:  scene{updaters: []string{"metadata: {" + finalized + "}, spec: {" + emptyList + "}"}}},
}

const (
	resetStrategy = "commonUpdateSettings: {updateStrategy: newest-build, forceUpdate: false}, applicationRefs: [{namePattern: api, " +
		"images: [{alias: app, imageName: nginx, commonUpdateSettings: {allowTags: any, updateStrategy: semver, forceUpdate: false}}]}]"
	emptyList = "commonUpdateSettings: {ignoreTags: [latest]}, applicationRefs: [{namePattern: api, " +
		"images: [{alias: app, imageName: nginx, commonUpdateSettings: {ignoreTags: []}}]}]"
)

const cosign = `"imagesVerification": {"cosignKey": {"secretName": "cosign", "key": "pub"}}`

// stored returns an ImageUpdater that was applied with some settings, and now has others.
func stored(authored, kept string) string {
	const refs = `, "applicationRefs": [{"namePattern": "api", "images": [{"alias": "app", "imageName": "nginx"}]}]}`
	return "metadata: {" + applied("{"+authored+refs) + "}, spec: {" + kept + refs
}

func resetForce(authored string) string {
	spec := func(settings string) string {
		return `{"commonUpdateSettings": {"forceUpdate": true}, "applicationRefs": [{"namePattern": "api", ` +
			`"images": [{"alias": "app", "imageName": "nginx", "commonUpdateSettings": ` + settings + `}]}]}`
	}
	return "metadata: {" + applied(spec(authored)) + "}, spec: " + spec(`{"forceUpdate": false}`)
}
