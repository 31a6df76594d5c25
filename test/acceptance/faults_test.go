package acceptance

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// An estate is a fleet that the provider reaches through a proxy, and to which the updater has written.
type estate struct {
	*testenv.Workspace
	fleet *testenv.Fleet
	ns    testenv.Namespace
	proxy *testenv.Proxy
	// restart kills the server behind the proxy and starts it again.
	restart func(testenv.T)
	// uids has the Applications that have to outlast every fault, by name.
	uids    map[string]string
	changes int
}

// faultyConnections give an estate its namespace and proxy, and return the provider's block for them.
// Only a server of the test's own may be restarted.
var faultyConnections = map[string]func(t *testing.T, e *estate, ownServer bool) string{
	"kubernetes": func(t *testing.T, e *estate, ownServer bool) string {
		cluster := sharedCluster(t)
		if ownServer {
			cluster = testenv.StartCluster(t, testenv.ArgoCD34)
		}
		proxy, kubeconfig := cluster.User(t).StartProxy(t)
		e.ns, e.proxy = cluster.Namespace(t), proxy
		e.restart = func(t testenv.T) {
			cluster.StopAPIServer()
			e.proxy.Open(t)
			cluster.StartAPIServer(t)
		}
		return fmt.Sprintf("kubernetes {\n config_path = %q\n}", kubeconfig)
	},
	"argocd": func(t *testing.T, e *estate, ownServer bool) string {
		argocd := sharedArgoCD(t)
		address := argocd.Address
		if ownServer {
			address = argocd.StartServer(t)
		}
		e.ns, e.proxy = argocd.Cluster.Namespace(t), testenv.StartProxy(t, address, argocd.Certificate)
		e.restart = func(t testenv.T) {
			argocd.RestartServer(t, address)
			e.proxy.Open(t)
		}
		return fmt.Sprintf("argocd {\n server_addr = %q\n cert_file = %q\n auth_token = %q\n grpc_web = true\n}",
			e.proxy.Address, argocd.Certificate.File, argocd.Login(t, "admin", argocd.Password))
	},
}

func onFaultyConnections(t *testing.T, size int, ownServer bool, test func(*testing.T, *estate)) {
	t.Parallel()
	for name := range faultyConnections {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newEstate(t, name, size, ownServer))
		})
	}
}

func newEstate(t *testing.T, connection string, size int, ownServer bool) *estate {
	e := &estate{Workspace: testenv.NewWorkspace(t), fleet: testenv.NewFleet(t, size), uids: map[string]string{}}
	block := faultyConnections[connection](t, e, ownServer)
	writeProvider(t, e.Workspace, e.ns, `check_registries = "never"`, block)
	e.configure(t)
	e.Apply(t)
	for _, name := range e.fleet.Names() {
		e.deployTag(t, name)
	}
	return e
}

// deployTag makes the updater's write. From then on, the Application has to outlast every fault.
func (e *estate) deployTag(t *testing.T, name string) {
	written := e.ns.StandIn(t, name, testenv.Update{Image: e.fleet.Image, Tag: "1.1.0"})
	e.uids[name] = written.Child("metadata").GetString("uid")
}

// configure declares the fleet, and one more Application that has a new name each time.
func (e *estate) configure(t *testing.T) {
	// Syncs would only load the shared Argo CD.
	config := strings.Replace(e.fleet.Config(), "automated {\n      prune = true\n    }", `sync_options = ["Validate=false"]`, 1)
	e.Config(t, strings.Replace(config, `toset([`, fmt.Sprintf(`toset([%q, `, e.newcomer()), 1))
}

func (e *estate) newcomer() string { return fmt.Sprint("newcomer-", e.changes) }

// change makes the next apply update the fleet, create one Application and delete another.
func (e *estate) change(t *testing.T) {
	e.changes++
	e.fleet.Greeting = fmt.Sprint("change-", e.changes)
	e.configure(t)
}

// expectUnharmed holds after any fault: the state has every Application, and none was made anew or rolled back.
func (e *estate) expectUnharmed(t *testing.T) {
	t.Helper()
	state := e.State(t)
	if strings.Contains(e.Read(t, testenv.StateFile), "tainted") {
		t.Error("the state has a tainted Application, which the next apply would replace")
	}
	for name := range e.uids {
		e.ns.Get(t, "Application", name)
	}
	for _, app := range e.ns.List(t, "Application") {
		name := app.Ref().Name
		if state[fmt.Sprintf("argoimage_application.fleet[%q]", name)] == nil {
			t.Errorf("%s exists, and is not in the state", name)
		}
		uid, lasting := e.uids[name]
		if lasting && (uid != app.Child("metadata").GetString("uid") || testenv.HelmParameter(app, "image.tag") != "1.1.0") {
			t.Errorf("%s was made anew or lost its tag: %v", name, app.Child("spec"))
		}
	}
}

// expectApplied holds after an apply that completed.
func (e *estate) expectApplied(t *testing.T) {
	t.Helper()
	e.expectUnharmed(t)
	greetings, want := map[string]string{}, map[string]string{}
	for _, app := range e.ns.List(t, "Application") {
		greetings[app.Ref().Name] = testenv.HelmParameter(app, "greeting")
	}
	for _, name := range append(e.fleet.Names(), e.newcomer()) {
		want[name] = e.fleet.Greeting
	}
	if !maps.Equal(greetings, want) || len(e.State(t)) != len(want) {
		t.Errorf("the cluster has %v and the state %v, want %v", greetings, slices.Sorted(maps.Keys(e.State(t))), want)
	}
}

// converge lifts the fault, and expects one apply to finish the work.
func (e *estate) converge(t *testing.T) {
	t.Helper()
	e.proxy.Inject(testenv.Pass)
	e.Apply(t)
	e.expectApplied(t)
	e.NoChanges(t)
}

// onFirstTry strikes each distinct request once, and counts that.
func onFirstTry(fault testenv.Fault, strikes *atomic.Int64) testenv.Fault {
	var seen sync.Map
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		key := r.Method + r.URL.String()
		if r.Method == http.MethodPost {
			key += bodyOf(r)
		}
		if _, again := seen.LoadOrStore(key, true); again {
			server.ServeHTTP(w, r)
			return
		}
		strikes.Add(1)
		fault(w, r, server)
	}
}

// bodyOf reads a request's body, and leaves it to be read again.
func bodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// when strikes the requests that match.
func when(match func(*http.Request) bool, fault testenv.Fault) testenv.Fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if match(r) {
			fault(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}
}

func isCreate(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/applications")
}

// The fleet is large enough for a refresh to use a list.
func TestPassingFaultsAreRiddenOut(t *testing.T) {
	onFaultyConnections(t, 10, false, func(t *testing.T, e *estate) {
		for name, fault := range map[string]testenv.Fault{
			"429":          testenv.Status(http.StatusTooManyRequests),
			"500":          testenv.Status(http.StatusInternalServerError),
			"a reset":      testenv.Reset,
			"a lost reply": testenv.LoseReply,
		} {
			t.Run(name, func(t *testing.T) {
				var strikes atomic.Int64
				e.proxy.Inject(onFirstTry(fault, &strikes))
				e.change(t)
				e.Apply(t)
				e.expectApplied(t)
				if int(strikes.Load()) < e.fleet.Size {
					t.Errorf("the fault struck only %d times", strikes.Load())
				}
			})
		}
		e.proxy.Inject(testenv.Pass)
		e.NoChanges(t)
	})
}

// Only Kubernetes pages its lists.
func TestAnExpiredListTokenLosesNothing(t *testing.T) {
	t.Parallel()
	e := newEstate(t, "kubernetes", 12, false)
	var expired atomic.Bool
	e.proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		query := r.URL.Query()
		if query.Get("continue") != "" && !expired.Swap(true) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Expired","code":410,"message":"the token is too old"}`)
			return
		}
		if query.Has("limit") {
			query.Set("limit", "5")
			r.URL.RawQuery = query.Encode()
		}
		server.ServeHTTP(w, r)
	})
	e.change(t)
	e.Apply(t)
	e.expectApplied(t)
	if !expired.Load() {
		t.Error("no list had a second page")
	}
}

func TestLastingFaultsFailClearly(t *testing.T) {
	onFaultyConnections(t, 2, false, func(t *testing.T, e *estate) {
		t.Run("a gateway's 404 is no deletion", func(t *testing.T) {
			e.proxy.Inject(testenv.Status(http.StatusNotFound))
			e.Fails(t, "apply -refresh-only", "404", e.fleet.Names()[0])
			e.expectUnharmed(t)

			var strikes atomic.Int64
			isApplication := func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/applications") }
			e.proxy.Inject(when(isApplication, onFirstTry(testenv.Status(http.StatusNotFound), &strikes)))
			if result := e.Try(t, "apply", "-refresh-only"); result.ExitCode != 0 {
				result.Expect(t, "404")
			}
			e.expectUnharmed(t)
		})
		t.Run("an outage from the moment a write arrives", func(t *testing.T) {
			// Each Application is cut off at its own first write: a create, two updates and a delete.
			var cut sync.Map
			e.proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				name := path.Base(r.URL.Path)
				if isCreate(r) {
					name = e.newcomer()
				}
				if _, down := cut.Load(name); down {
					testenv.Status(http.StatusServiceUnavailable)(w, r, server)
				} else if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/applications") {
					cut.Store(name, true)
					testenv.LoseReply(w, r, server)
				} else {
					server.ServeHTTP(w, r)
				}
			})
			e.change(t)
			e.Fails(t, "apply", "503", "may have been created", "Cannot update", "Cannot delete")
			// By the next apply it runs, and has a tag to lose.
			e.deployTag(t, e.newcomer())
			e.proxy.Inject(testenv.Pass)
			e.Must(t, "plan").Expect(t, "will be kept, not replaced")
			e.fleet.Greeting = "changed since"
			e.configure(t)
			e.converge(t)
		})
	})
}

func TestARestartOfTheServerLosesNothing(t *testing.T) {
	onFaultyConnections(t, 4, true, func(t *testing.T, e *estate) {
		written := make(chan struct{})
		e.proxy.Inject(when(isCreate, func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
			server.ServeHTTP(httptest.NewRecorder(), r)
			e.proxy.Inject(testenv.Pass)
			e.proxy.Close()
			close(written)
		}))
		restarted := testenv.Spawn(func(t testenv.T) {
			<-written
			e.restart(t)
		})
		e.change(t)
		// On a busy machine the restart may outlast the provider's retries.
		if result := e.Try(t, "apply"); result.ExitCode != 0 {
			result.Expect(t, e.proxy.Address)
		}
		select {
		case <-written:
			restarted(t)
		default:
			t.Fatal("the apply created nothing")
		}
		e.expectUnharmed(t)
		e.converge(t)
	})
}

func TestCtrlCLosesNothing(t *testing.T) {
	onFaultyConnections(t, 4, false, func(t *testing.T, e *estate) {
		for name, write := range map[string]func(*http.Request) bool{
			"during a create":  isCreate,
			"during an update": func(r *http.Request) bool { return r.Method == http.MethodPut },
			"during a delete":  func(r *http.Request) bool { return r.Method == http.MethodDelete },
		} {
			t.Run(name, func(t *testing.T) {
				written, noticed := make(chan struct{}), make(chan struct{})
				press := sync.OnceFunc(func() { close(written) })
				// The server has made the write, and its reply is under way, when the key is pressed.
				e.proxy.Inject(when(write, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
					reply := httptest.NewRecorder()
					server.ServeHTTP(reply, r)
					press()
					<-noticed
					maps.Copy(w.Header(), reply.Header())
					w.WriteHeader(reply.Code)
					_, _ = reply.Body.WriteTo(w)
				}))
				e.change(t)
				e.Interrupt(t, written, noticed, "apply", "-auto-approve", "-parallelism=2").Expect(t, "Interrupt received")
				e.expectUnharmed(t)
				e.converge(t)
			})
		}
	})
}
