package acceptance

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// refusedPolicy passes a plan, and is refused by the API server.
const refusedPolicy = `sync_policy { applications_sync = "unknown" }`

// throughProxy makes a workspace connect to Kubernetes through a proxy.
func throughProxy(t *testing.T, w *testenv.Workspace) *testenv.Proxy {
	t.Helper()
	proxy, kubeconfig := w.User.StartProxy(t)
	w.User.Kubeconfig = kubeconfig
	w.Provider(t, `checks = "off"`)
	return proxy
}

// A stop picks the write of an apply at which it is stopped. It is asked about each write to a set or an Application.
type stop func(*http.Request) bool

func atMethod(method string) stop { return func(r *http.Request) bool { return r.Method == method } }

func atWrite(n int) stop {
	return func(*http.Request) bool {
		n--
		return n == 0
	}
}

// stopSetApply applies, and signals the CLI and its provider at a write. It reports whether the apply came that far.
// The server gets the write of a killed apply too, unless it follows the create of a set. After the last of those
// the CLI must record the set, or it has to be imported, as with any provider.
func stopSetApply(t *testing.T, w *testenv.Workspace, proxy *testenv.Proxy, signal syscall.Signal, at stop, args ...string) bool {
	t.Helper()
	cmd := w.Command(t, append([]string{"apply", "-auto-approve", "-lock=false"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	testenv.Must(t, cmd.Start())
	var mu sync.Mutex
	var created, stopped bool
	proxy.Inject(func(reply http.ResponseWriter, r *http.Request, server http.Handler) {
		if r.Method == http.MethodGet || !strings.Contains(r.URL.Path, "/argoproj.io/") {
			server.ServeHTTP(reply, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		stops := !stopped && at(r)
		kills := stops && signal == syscall.SIGKILL
		if kills && !created {
			server.ServeHTTP(httptest.NewRecorder(), r)
		}
		if stops {
			stopped = syscall.Kill(-cmd.Process.Pid, signal) == nil
		}
		if !kills {
			server.ServeHTTP(reply, r)
		}
		created = created || r.Method == http.MethodPost
	})
	_ = cmd.Wait() // It fails if it was stopped in time.
	proxy.Inject(testenv.Pass)
	mu.Lock()
	defer mu.Unlock()
	return stopped
}

// kill applies, and kills the CLI and its provider once the server has the first write with this method.
func (s runningSet) kill(t *testing.T, proxy *testenv.Proxy, method string, args ...string) {
	t.Helper()
	if !stopSetApply(t, s.w, proxy, syscall.SIGKILL, atMethod(method), args...) {
		t.Fatalf("the apply has sent no %s", method)
	}
	if method == http.MethodDelete {
		testenv.Eventually(t, "the old set to go", func() bool { return len(s.ns.List(t, "ApplicationSet")) == 0 })
	}
	reconcile(t, s.ns)
}

func TestTheNextApplyRenamesTheEntriesThatAKilledOneHasLeft(t *testing.T) {
	t.Parallel()
	s := startRunningSet(t, newestAPI, false)
	s.configure(t, s.registry.Host+"/acme/", "registry.invalid/moved/")
	s.kill(t, throughProxy(t, s.w), http.MethodPut)

	plan := s.w.Plan(t)
	plan.Expect(t, "api: "+s.registry.Host+"/acme/api becomes registry.invalid/moved/api")
	s.w.Apply(t, plan.File)
	reconcile(t, s.ns)
	expectInSpec(t, s.ns, "api", `"registry.invalid/moved/api"`, `"1.1.0"`)
	expectInSpec(t, s.ns, "web", "registry.invalid/moved/web:1.1.0")
	s.w.NoChanges(t)
}

func TestASetThatIsCreatedBeforeItsPredecessorIsDestroyedKeepsTheApplications(t *testing.T) {
	t.Parallel()
	s := startRunningSet(t, newestAPI, false)
	before := s.fingerprint(t)
	s.configure(t, `name        = "services"`, "name = \"renamed\"\nlifecycle { create_before_destroy = true }")
	s.w.Fails(t, "apply -replace=argoimage_application_set.services", "set-drops-overrides")
	testenv.Eventually(t, "the controller's error", func() bool { return appset.ErrorOf(s.ns.Get(t, "ApplicationSet", "renamed")) != "" })
	s.w.Fails(t, "plan", "set-drops-overrides", "import the old set")

	// Orphaning the old set's Applications by hand is no way out: a pass of the controller can claim one again.
	s.ns.Delete(t, "ApplicationSet", "renamed")
	testenv.Eventually(t, "the new set to go", func() bool { return s.ns.Find(t, "ApplicationSet", "renamed") == nil })
	s.w.Must(t, "state", "rm", "argoimage_application_set.services")
	s.w.Import(t, "argoimage_application_set.services", s.ns.Name+"/services")
	s.w.Apply(t)
	reconcile(t, s.ns)
	s.w.NoChanges(t)
	if after := s.fingerprint(t); after != before || len(s.ns.List(t, "ApplicationSet")) != 1 {
		t.Errorf("%s has become %s", before, after)
	}
}

func TestTheAdviceOnDestroyingASetKeepsItsApplications(t *testing.T) {
	t.Parallel()
	for name, throughAPI := range map[string]bool{"Kubernetes": false, "API": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startRunningSet(t, newestAPI, throughAPI)
			before := s.fingerprint(t)
			const advice = `finalizers = ["orphan"]`
			s.w.Plan(t, "-destroy").Expect(t, "Deleted with their workloads: api, web", advice)

			s.configure(t, "# top", advice)
			s.w.Apply(t)
			s.w.Destroy(t).Refute(t, "Warning")
			testenv.Eventually(t, "the set to go", func() bool { return len(s.ns.List(t, "ApplicationSet")) == 0 })
			for _, app := range s.ns.List(t, "Application") {
				expectEqual(t, "the owner of "+app.Ref().Name, "", appset.OwnerOf(app))
				expectInSpec(t, s.ns, app.Ref().Name, "1.1.0")
			}
			expectEqual(t, "the Applications and their workloads", before, s.fingerprint(t))
		})
	}
}

func TestADestroyAfterAKilledOrRefusedReplacementLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		method     string
		throughAPI bool
	}{
		"killed after the delete":      {method: http.MethodDelete},
		"killed after the delete, API": {method: http.MethodDelete, throughAPI: true},
		"killed after the create":      {method: http.MethodPost},
		"refused":                      {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startRunningSet(t, newestAPI, false)
			if tc.method == "" {
				s.configure(t, "# top", refusedPolicy)
				s.w.Fails(t, "apply -replace=argoimage_application_set.services", "applicationsSync")
			} else {
				s.configure(t, `name        = "services"`, `name = "renamed"`)
				s.kill(t, throughProxy(t, s.w), tc.method)
			}
			if tc.throughAPI {
				useSetAPI(t, newestAPI, s.ns, s.w)
			}
			s.w.Destroy(t).Expect(t, "Deleted with their workloads: api, web")
			if t.Failed() {
				return
			}
			testenv.Eventually(t, "the deletion of the set, its Applications and their workloads", func() bool {
				return len(s.ns.List(t, "ApplicationSet"))+len(s.ns.List(t, "Application"))+len(s.ns.List(t, "Deployment")) == 0
			})
		})
	}
}

func TestTheNextApplyFinishesAKilledReplacement(t *testing.T) {
	t.Parallel()
	s := startRunningSet(t, newestAPI, false)
	proxy, before := throughProxy(t, s.w), s.fingerprint(t)
	for i, method := range []string{http.MethodDelete, http.MethodPost} {
		// The tags then depend on a rule that the new set can only learn from the Applications.
		s.configure(t, `name        = "services"`, fmt.Sprintf(`name = "renamed-%d"`, i),
			"image_updater {", "image_updater {\nwrite_back { method = \"git\" }")
		s.kill(t, proxy, method)
		s.w.Must(t, "apply", "-refresh-only", "-auto-approve")
		s.w.Apply(t)
	}
	s.kill(t, proxy, http.MethodPost, "-replace=argoimage_application_set.services")
	useSetAPI(t, newestAPI, s.ns, s.w)
	s.w.Apply(t)
	reconcile(t, s.ns)
	s.w.NoChanges(t)
	if after := s.fingerprint(t); after != before {
		t.Errorf("%s has become %s", before, after)
	}
}

func TestARemovedPinBlockLeavesNoFilterUnderCreateOnly(t *testing.T) {
	t.Parallel()
	s := startRunningSet(t, newestAPI, false)
	proxy := throughProxy(t, s.w)
	const createOnly = `sync_policy { applications_sync = "create-only" }`
	annotations := func() updater.Annotations {
		annotations, _ := updater.SplitAnnotations(s.ns.Get(t, "Application", "api").Metadata().Annotations)
		return annotations
	}
	unpinned := annotations()
	for _, killed := range []bool{false, true} {
		s.configure(t, "# top", createOnly+"\npin {\n application = \"api\"\n tag = \"1.0.5\"\n}")
		s.w.Apply(t)
		expectInSpec(t, s.ns, "api", "1.0.5")

		s.configure(t, "# top", createOnly)
		if killed {
			s.kill(t, proxy, http.MethodPut)
		}
		s.w.Apply(t)
		expectEqual(t, fmt.Sprint("the annotations, killed: ", killed), unpinned, annotations())
	}
	s.w.NoChanges(t)
}
