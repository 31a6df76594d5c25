package argocd

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestBrokenApplicationIsWrittenWithoutLoss(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		for _, ns := range []testenv.Namespace{s.Namespace, s.Cluster.Namespace(t)} {
			objectStore, app := store.New("Object", s.admin(), store.NewRetryPolicy(), nil), brokenApp(t, ns, "lossless", "default")
			newer := s.Version == testenv.ArgoCD34
			if newer {
				app.Ensure("spec", "syncPolicy", "automated")["enabled"] = false
				app.Ensure("spec", "source", "kustomize")["ignoreMissingComponents"] = true
			}
			_, err := objectStore.Create(t.Context(), app)
			testenv.Must(t, err)
			ns.Update(t, "Application", "lossless", func(o object.Object) {
				o.Ensure("status").SetChildren("history", []object.Object{{"id": int64(7), "deployedAt": "2024-01-01T00:00:00Z"}})
			})

			_, err = objectStore.Update(t.Context(), app.Ref(), func(live object.Object) error {
				live.Ensure("metadata", "labels").SetString("team", "api")
				return nil
			})
			testenv.Must(t, err)
			live := ns.Get(t, "Application", "lossless")
			if live.Metadata().Labels["team"] != "api" || len(live.Child("status").Children("history")) != 1 {
				t.Errorf("want the label and the history, got %v", live)
			}
			spec := live.Child("spec")
			if newer && (spec.Child("syncPolicy", "automated")["enabled"] != false || spec.Child("source", "kustomize")["ignoreMissingComponents"] != true) {
				t.Errorf("newer fields were lost: %v", spec)
			}
		}
	})
}

func TestOldServerIsNotSentWhatItWouldDrop(t *testing.T) {
	t.Parallel()
	s := oldest(t)
	ns := s.Cluster.Namespace(t)
	stored := ns.CreateObject(t, brokenApp(t, ns, "stored", "default"))
	for write, app := range map[string]object.Object{"create": brokenApp(t, ns, "new", "default"), "replace": stored} {
		app.Ensure("spec", "syncPolicy", "automated")["enabled"] = false
		send := s.admin().Replace
		if write == "create" {
			send = s.admin().Create
		}
		_, err := send(t.Context(), app)
		wantError(t, err, nil, "Argo CD v2.12.3", "spec.syncPolicy.automated.enabled")
	}
	if apps := ns.List(t, "Application"); len(apps) != 1 || apps[0].Child("spec", "syncPolicy") != nil {
		t.Errorf("something was written: %v", apps)
	}
}

func TestCreateNeverAdopts(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		ns, client := s.Cluster.Namespace(t), s.admin()
		var twins sync.WaitGroup
		errs := make([]error, 2)
		for i := range errs {
			app := brokenApp(t, ns, "api", "default")
			twins.Go(func() { _, errs[i] = client.Create(t.Context(), app) })
		}
		twins.Wait()
		if !slices.Contains(errs, nil) {
			t.Errorf("neither of two equal creates succeeded: %v", errs)
		}
		wantError(t, errors.Join(errs...), store.ErrExists)

		s.Project(t, "rival")
		_, err := client.Create(t.Context(), brokenApp(t, ns, "api", "rival"))
		wantError(t, err, store.ErrExists)
		_, err = s.account(t, "rival/*", "get", "create", "update").Create(t.Context(), brokenApp(t, ns, "api", "rival"))
		wantError(t, err, nil, "is taken")
		_, err = s.account(t, "rival/*", "get").Create(t.Context(), brokenApp(t, ns, "web", "rival"))
		wantError(t, err, store.ErrForbidden, "applications, create, rival/"+ns.Name+"/web", `runs in the namespace "`+s.Namespace.Name)
		_, err = client.Create(t.Context(), brokenApp(t, ns, "web", "nowhere"))
		wantError(t, err, nil, "nowhere")
	})
}

func TestOnlyWhatIsCertainlyGoneIsNotFound(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		ns := s.Cluster.Namespace(t)
		s.Project(t, "team")
		ns.CreateObject(t, brokenApp(t, ns, "moved", "default"))
		ns.CreateObject(t, brokenApp(t, ns, "orphan", "removed"))
		admin, team := s.admin(), s.account(t, "team/*", "get", "create", "update", "delete")
		teamReader, reader := s.account(t, "team/*", "get"), s.account(t, "*/*", "get")
		except := func(allowed, denied string) *Client {
			config := s.config()
			config.AuthToken = s.Account(t, "p, terraform, projects, get, *, allow\n"+
				"p, terraform, applications, "+allowed+", */*, allow\np, terraform, applications, "+denied+", default/*, deny")
			return New(config)
		}
		denied, blind, deniedReader := except("*", "*"), except("*", "get"), except("get", "get")
		moved := ns.Get(t, "Application", "moved").Child("spec")
		testenv.Eventually(t, "the server's cache", func() bool { return len(names(t, admin, store.Query{Namespace: ns.Name})) == 2 })

		for name, tc := range map[string]struct {
			client        *Client
			app, project  string
			cause         error
			says, foundIn string
		}{
			"deleted":                               {client: admin, app: "gone", project: "team", cause: store.ErrNotFound},
			"deleted, seen from one project":        {client: team, app: "gone", project: "team", cause: store.ErrNotFound},
			"deleted, seen by a reader of all":      {client: reader, app: "gone", project: "team", cause: store.ErrNotFound},
			"deleted with its project":              {client: admin, app: "gone", project: "removed", cause: store.ErrNotFound},
			"deleted, seen by a reader of one":      {client: teamReader, app: "gone", project: "team", cause: store.ErrForbidden, says: "deleted or moved"},
			"missing at import":                     {client: admin, app: "gone", cause: store.ErrNotFound},
			"missing or hidden at import":           {client: team, app: "moved", cause: store.ErrForbidden, says: "may not read it"},
			"forbidden":                             {client: team, app: "moved", project: "default", cause: store.ErrForbidden, says: "applications, get, default/"},
			"moved within sight":                    {client: admin, app: "moved", project: "team", foundIn: "default"},
			"moved out of sight":                    {client: team, app: "moved", project: "team", cause: store.ErrForbidden, says: "has moved"},
			"moved behind a rule that denies it":    {client: denied, app: "moved", project: "team", cause: store.ErrForbidden, says: "has moved"},
			"moved to where it may only be written": {client: blind, app: "moved", project: "team", cause: store.ErrForbidden, says: "has moved"},
			"deleted, despite such a project":       {client: blind, app: "gone", project: "team", cause: store.ErrNotFound},
			"moved out of a reader's sight":         {client: deniedReader, app: "moved", project: "team", cause: store.ErrForbidden, says: "deleted or moved"},
			"its project is gone":                   {client: admin, app: "orphan", project: "removed", foundIn: "removed"},
		} {
			t.Run(name, func(t *testing.T) {
				live, err := store.New("Object", tc.client, store.NewRetryPolicy(), nil).Get(t.Context(), object.Ref{Namespace: ns.Name, Name: tc.app, Project: tc.project})
				if tc.cause != nil {
					wantError(t, err, tc.cause, tc.says)
				} else if err != nil || live.Ref().Project != tc.foundIn {
					t.Errorf("got %v, %v; want it in the project %s", live, err, tc.foundIn)
				}
			})
		}
		if apps := ns.List(t, "Application"); len(apps) != 2 || !reflect.DeepEqual(apps[0].Child("spec"), moved) {
			t.Errorf("reading changed the Applications: %v", apps)
		}
		wantError(t, admin.Delete(t.Context(), object.Ref{Namespace: ns.Name, Name: "orphan"}), nil, "restore the project")
	})
}

func TestAClusterThatIsDownIsNoMissingPermission(t *testing.T) {
	t.Parallel()
	a := testenv.StartArgoCD(t, testenv.ArgoCD34, "argocd")
	a.StopController()
	s := server{a, a.Login(t, "admin", a.Password)}
	admin, stranger := s.admin(), s.account(t, "other/*", "get")
	var refs []object.Ref
	for _, ns := range []testenv.Namespace{a.Namespace, a.Cluster.Namespace(t)} {
		refs = append(refs, ns.CreateObject(t, brokenApp(t, ns, "api", "default")).Ref())
		testenv.Eventually(t, "the server's cache", func() bool { return len(names(t, admin, store.Query{Namespace: ns.Name})) == 1 })
	}
	a.Cluster.StopAPIServer()
	for _, ref := range refs {
		_, err := admin.Get(t.Context(), ref)
		wantError(t, err, request.ErrUnavailable, "cannot reach its cluster")
		_, err = stranger.Get(t.Context(), ref)
		wantError(t, err, store.ErrForbidden, "applications, get, default/")
	}
	_, err := admin.Create(t.Context(), brokenApp(t, a.Namespace, "web", "default"))
	wantError(t, err, request.ErrUnavailable, "cannot reach its cluster")
}

func TestDeleteLeavesTheFinalizersToDecide(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		ns, client := s.Cluster.Namespace(t), s.account(t, "default/*", "get", "delete")
		const hold = "example.com/hold"
		for name, finalizer := range map[string]string{
			"none": "example.com/other", "plain": application.CascadeFinalizer,
			"foreground": application.CascadeFinalizer + "/foreground", "background": application.CascadeFinalizer + "/background",
		} {
			app, want := brokenApp(t, ns, name, "default"), []string{hold, finalizer}
			// The controller would otherwise remove the finalizer before it can be seen.
			app.Ensure("metadata", "annotations").SetString("argocd.argoproj.io/skip-reconcile", "true")
			app.Child("metadata").SetStrings("finalizers", want)
			ns.CreateObject(t, app)
			testenv.Must(t, client.Delete(t.Context(), app.Ref()))
			if live := ns.Get(t, "Application", name); !live.Deleting() || !slices.Equal(live.Metadata().Finalizers, want) {
				t.Errorf("want it deleted with the finalizers %q, got %v", want, live.Child("metadata"))
			}
		}

		ref := ns.CreateObject(t, brokenApp(t, ns, "api", "default")).Ref()
		wantError(t, s.account(t, "default/*", "get").Delete(t.Context(), ref), store.ErrForbidden, "applications, delete")
		testenv.Must(t, store.New("Object", client, store.NewRetryPolicy(), nil).Delete(t.Context(), ref))
		wantError(t, s.admin().Delete(t.Context(), ref), store.ErrNotFound)
	})
}

func TestListSelects(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		ns, other, client := s.Cluster.Namespace(t), s.Cluster.Namespace(t), s.admin()
		for name, in := range map[string]testenv.Namespace{"a": ns, "b": ns, "c": other} {
			app := brokenApp(t, in, name, "default")
			app.Child("metadata").SetStringMap("labels", map[string]string{ns.Name: name})
			_, err := client.Create(t.Context(), app)
			testenv.Must(t, err)
		}
		for query, want := range map[store.Query]string{
			{Namespace: ns.Name}:                   "a b",
			{Selector: ns.Name + " in (b, c)"}:     "b c",
			{Namespace: ns.Name, Selector: "x==y"}: "",
		} {
			if got := strings.Join(names(t, client, query), " "); got != want {
				t.Errorf("List(%+v) = %q, want %q", query, got, want)
			}
		}
	})
}

func names(t *testing.T, c *Client, query store.Query) []string {
	t.Helper()
	apps, err := store.New("Object", c, store.NewRetryPolicy(), nil).List(t.Context(), query)
	testenv.Must(t, err)
	var names []string
	for _, app := range apps {
		names = append(names, app.Ref().Name)
	}
	return names
}
