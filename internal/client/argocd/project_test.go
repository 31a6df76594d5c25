package argocd

import (
	"encoding/base64"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

const testProjects = `
metadata: {name: shop, labels: {inherits: "yes"}}
spec:
  sourceRepos: ["https://git.example.com/shop/*"]
  sourceNamespaces: [team-*]
  destinations: [{name: staging, namespace: shop-*}]
  syncWindows:
  - {kind: deny, schedule: "* * * * *", duration: 1h, applications: [frozen]}
  - {kind: deny, schedule: "* * * * *", duration: 1h, applications: [both], namespaces: [shop-b], andOperator: true}
---
metadata: {name: everyone}
spec:
  sourceRepos: ["https://git.example.com/common"]
  syncWindows: [{kind: deny, schedule: "* * * * *", duration: 2h, timeZone: UTC, applications: [inheriting]}]
`

func labelledSecret(kind string, data map[string]string) object.Object {
	secret := object.Object{}
	secret.Ensure("metadata").SetStringMap("labels", map[string]string{"argocd.argoproj.io/secret-type": kind})
	for key, value := range data {
		secret.Ensure("data").SetString(key, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	return secret
}

func testControlPlane(t *testing.T) ControlPlane {
	const globals = `data: {globalProjects: "[{projectName: everyone, labelSelector: {matchLabels: {inherits: 'yes'}}}]"}`
	return ControlPlane{
		Namespace: "argocd",
		Projects:  testenv.ParseYAML(t, testProjects),
		Settings:  testenv.ParseYAML(t, globals)[0],
		Secrets: []object.Object{
			labelledSecret("cluster", map[string]string{"name": "staging", "server": "https://staging.example.com/"}),
			labelledSecret("cluster", map[string]string{"name": "own", "server": "https://own.example.com", "project": "shop"}),
			labelledSecret("repository", map[string]string{"url": "https://git.example.com/scoped", "project": "shop"}),
			labelledSecret("repository", map[string]string{"url": "https://git.example.com/other", "project": "other"}),
		},
	}
}

// shopApplication is one that the project shop admits.
func shopApplication() application.View {
	var app application.View
	app.Metadata = application.Metadata{Name: "api", Namespace: "argocd"}
	app.Spec.Project = "shop"
	app.Spec.Source = &application.Source{RepoURL: "https://git.example.com/shop/API.git"}
	app.Spec.Destination = application.Destination{Name: "staging", Namespace: "shop-a"}
	return app
}

func TestAProjectAdmitsWhatArgoCDDoes(t *testing.T) {
	type (
		app       = application.View
		admission = application.Admission
	)
	from := func(url string) func(*app) { return func(a *app) { a.Spec.Source.RepoURL = url } }
	to := func(server, name, namespace string) func(*app) {
		return func(a *app) {
			a.Spec.Destination = application.Destination{Server: server, Name: name, Namespace: namespace}
		}
	}
	named := func(name, destination string) func(*app) {
		return func(a *app) { a.Metadata.Name, a.Spec.Destination.Namespace = name, destination }
	}
	forbiddenSource := admission{ForbiddenSources: []int{0}}
	const denied = `the deny window "* * * * *" (1h, UTC) is active`

	for name, tc := range map[string]struct {
		change func(*app)
		want   admission
	}{
		"a URL in another case, with .git":    {func(*app) {}, admission{}},
		"a star stops at a slash":             {from("https://git.example.com/shop/a/b"), forbiddenSource},
		"a repository of a global project":    {from("https://git.example.com/common"), admission{}},
		"a repository that is not known yet":  {from(unknown.String), admission{}},
		"a permitted name, given by address":  {to("https://staging.example.com/", "", "shop-a"), admission{}},
		"a cluster scoped to the project":     {to("", "own", "any"), admission{}},
		"another namespace":                   {to("", "staging", "kube-system"), admission{DestinationForbidden: true}},
		"Argo CD's own cluster":               {to(testenv.InCluster, "", "shop-a"), admission{DestinationForbidden: true}},
		"a cluster that is not known yet":     {to("", unknown.String, "shop-a"), admission{}},
		"an Application in a team's own":      {func(a *app) { a.Metadata.Namespace = "team-a" }, admission{}},
		"an Application in another namespace": {func(a *app) { a.Metadata.Namespace = "ci" }, admission{NamespaceForbidden: true}},
		"a deny window":                       {named("frozen", "shop-a"), admission{ClosedWindow: denied}},
		"andOperator with one match":          {named("both", "shop-a"), admission{}},
		"andOperator with both":               {named("both", "shop-b"), admission{ClosedWindow: denied}},
		"a window of a global project": {
			named("inheriting", "shop-a"), admission{ClosedWindow: `the deny window "* * * * *" (2h, UTC) is active`},
		},
		"a cluster that Argo CD lacks": {
			to("", "stagin", "shop-a"), admission{ClusterMissing: true, Clusters: []string{"staging", "own", "in-cluster"}},
		},
		"a project that does not exist": {
			func(a *app) { a.Spec.Project = "shp" }, admission{ProjectMissing: true, Projects: []string{"shop", "everyone"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			subject := shopApplication()
			tc.change(&subject)
			project, err := testControlPlane(t).Project(subject.Spec.Project)
			testenv.Must(t, err)
			got, err := project.Admit(subject)
			testenv.Must(t, err)
			tc.want.ArgoCDNamespace = "argocd"
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyTheProjectsOwnScopedRepositoriesArePermitted(t *testing.T) {
	plane := testControlPlane(t)
	plane.Projects = testenv.ParseYAML(t, `{metadata: {name: shop}, spec: {destinations: [{name: "*", namespace: "*"}]}}`)
	subject := shopApplication()
	subject.Spec.Sources = []application.Source{{RepoURL: "https://git.example.com/scoped"}, {RepoURL: "https://git.example.com/other"}}
	project, err := plane.Project("shop")
	testenv.Must(t, err)
	got, err := project.Admit(subject)
	if err != nil || !cmp.Equal(got.ForbiddenSources, []int{1}) {
		t.Errorf("got %+v, %v", got, err)
	}

	plane.Secrets, plane.Unread = nil, errors.New("forbidden")
	project, err = plane.Project("shop")
	testenv.Must(t, err)
	got, err = project.Admit(subject)
	if !errors.Is(err, plane.Unread) || got.Rejected() {
		t.Errorf("without the Secrets, got %+v, %v", got, err)
	}
}

func TestWatchesNamespace(t *testing.T) {
	for namespace, want := range map[string]bool{"argocd": true, "team-a": true, "ci": true, "app7": true, "other": false} {
		if got := WatchesNamespace("argocd", "team-*, ci,/^app[0-9]$/", namespace); got != want {
			t.Errorf("%s: got %v", namespace, got)
		}
	}
}
