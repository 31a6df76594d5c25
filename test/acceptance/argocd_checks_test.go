package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// renderedFindings returns the names of the Applications, among those given, that have a finding of each code.
func renderedFindings(result testenv.Result, names ...string) string {
	var found []string
	for _, code := range []string{"helm-parameter-unused", "kustomize-name-mismatch"} {
		for _, name := range names {
			if slices.ContainsFunc(result.Diagnostics, func(d testenv.Diagnostic) bool {
				return strings.Contains(d.Summary, code) && d.Address == "argoimage_application."+name
			}) {
				found = append(found, name+":"+code)
			}
		}
	}
	return strings.Join(found, " ")
}

func TestArgoCDsAPIShowsAWrongTargetBeforeAnyUpdate(t *testing.T) {
	t.Parallel()
	onEachAPI(t, func(t *testing.T, a api) {
		server := a.server(t)
		ns, w := server.Cluster.Namespace(t), testenv.NewWorkspace(t)
		proxy := testenv.StartProxy(t, server.Address, server.Certificate)
		var renders atomic.Int64
		proxy.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/appdetails") || strings.HasSuffix(r.URL.Path, "/manifests") {
				renders.Add(1)
			}
			next.ServeHTTP(w, r)
		})
		use := func(token string) {
			writeProvider(t, w, ns, `check_registries = "never"`, strings.Replace(a.block(t, token), server.Address, proxy.Address, 1))
		}
		use(server.Account(t, testenv.Example(t, "permissions/policy.csv")+testenv.Example(t, "permissions/policy-checks.csv")))

		renaming := "resources: [deployment.yaml]\nimages: [{name: app, newName: " + serviceImage + ", newTag: 1.0.0}]\n"
		repo := testenv.NewRepository(t,
			testenv.HelmChart("chart", serviceImage+":1.0.0"), testenv.KustomizeApp("plain", serviceImage+":1.0.0"),
			testenv.KustomizeApp("renamed", "app:0"), testenv.Files{"renamed/kustomization.yaml": renaming})
		app := func(name, path, target string) string {
			return deployed(name, repo.URL, path, ns, "", wiringBlock(serviceImage, target))
		}
		const placeholder = `kustomize { image_name = "app" }`
		right := app("helm", "chart", "") + app("kustomize", "renamed", placeholder)
		w.Config(t, right+app("wrong-helm", "chart", `helm { image_tag = "api.tag" }`)+app("wrong-kustomize", "plain", placeholder))

		const want = "wrong-helm:helm-parameter-unused wrong-kustomize:kustomize-name-mismatch"
		plan := w.Plan(t)
		for step, result := range map[string]testenv.Result{"plan": plan.Result, "apply": w.Apply(t, plan.File)} {
			if got := renderedFindings(result, "helm", "kustomize", "wrong-helm", "wrong-kustomize"); got != want {
				t.Fatalf("the %s found %q, want %q: %s", step, got, want, result)
			}
			result.Expect(t, `image_tag = "image.tag"`, `image_name = "`+serviceImage+`"`)
		}

		t.Log("a plan with no changes renders nothing, and says once what it cannot see")
		renders.Store(0)
		quiet := w.NoChanges(t)
		if said := strings.Count(quiet.String(), "has only an argocd block"); said != 1 || renders.Load() != 0 {
			t.Errorf("%d renders, and %s", renders.Load(), quiet)
		}

		t.Log("Applications that share a source share its rendering")
		sharing := ""
		for i := range 6 {
			sharing += app(fmt.Sprint("same-", i), "chart", "")
		}
		w.Write(t, "sharing.tf", sharing)
		w.Plan(t)
		if renders.Load() != 1 {
			t.Errorf("the plan asked for %d renderings, want 1", renders.Load())
		}
		w.Remove(t, "sharing.tf")

		t.Log("without the policy for it, the check is skipped with a warning")
		use(a.token(t))
		w.Config(t, right+app("wrong-helm", "chart", "")+app("wrong-kustomize", "plain", ""))
		w.Apply(t).Expect(t, "2 changed", `"repositories, get"`)
	})
}
