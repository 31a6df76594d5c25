package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// scripted is an API whose objects are in memory, and whose next writes fail as told.
type scripted struct {
	objects map[string]object.Object
	// refused fails a request before it is served, and lost fails a write after it.
	refused, lost       []error
	gets, lists, writes int
}

func next(faults *[]error) (err error) {
	if len(*faults) > 0 {
		err, *faults = (*faults)[0], (*faults)[1:]
	}
	return err
}

func (s *scripted) Get(_ context.Context, ref object.Ref) ([]byte, error) {
	s.gets++
	if err := next(&s.refused); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			time.Sleep(time.Minute)
		}
		return nil, err
	}
	if s.objects[ref.Name] == nil {
		return nil, ErrNotFound
	}
	return json.Marshal(s.objects[ref.Name])
}

func (s *scripted) List(_ context.Context, _ Query, each func([]byte) error) error {
	s.lists++
	for _, o := range s.objects {
		data, err := json.Marshal(o)
		if err = errors.Join(err, each(data)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scripted) Create(ctx context.Context, o object.Object) ([]byte, error) {
	if err := next(&s.refused); err != nil {
		return nil, err
	}
	if s.objects[o.Ref().Name] != nil {
		return nil, ErrExists
	}
	return s.Replace(ctx, createdAt(o, time.Now()))
}

func (s *scripted) Replace(_ context.Context, o object.Object) ([]byte, error) {
	s.writes++
	s.objects[o.Ref().Name] = o
	if err := next(&s.lost); err != nil {
		return nil, err
	}
	return json.Marshal(o)
}

func (s *scripted) Delete(context.Context, object.Ref) error { return errors.ErrUnsupported }

func createdAt(o object.Object, at time.Time) object.Object {
	o = o.Clone()
	o.Child("metadata").SetString("creationTimestamp", at.Format(time.RFC3339))
	return o
}

func app(name, path string) object.Object {
	o := object.New("v1", "Application", object.Ref{Namespace: "argocd", Name: name})
	o.Ensure("spec").SetChildren("sources", []object.Object{{"path": path}})
	return o
}

func TestCreateAdoptsOnlyItsOwnLostWrite(t *testing.T) {
	unavailable := []error{request.ErrUnavailable}
	for name, tc := range map[string]struct {
		api      scripted
		existing object.Object
		age      time.Duration
		want     error
	}{
		"a lost reply":                              {api: scripted{lost: unavailable}},
		"a CRD that is not served yet":              {api: scripted{refused: []error{ErrNoKind, ErrNoKind}}},
		"an equal object":                           {existing: app("a", "p"), want: ErrExists},
		"an old one, after a fault":                 {api: scripted{refused: unavailable}, existing: app("a", "p"), age: time.Hour, want: ErrExists},
		"another new one, after a fault":            {api: scripted{refused: unavailable}, existing: app("a", "q"), want: ErrExists},
		"a new one of another shape, after a fault": {api: scripted{refused: unavailable}, existing: object.New("v1", "Application", object.Ref{Namespace: "argocd", Name: "a"}), want: ErrExists},
	} {
		synctest.Test(t, func(t *testing.T) {
			tc.api.objects = map[string]object.Object{}
			if tc.existing != nil {
				tc.api.objects["a"] = createdAt(tc.existing, time.Now().Add(-tc.age))
			}
			if _, err := New("Object", &tc.api, NewRetryPolicy(), nil).Create(t.Context(), app("a", "p")); !errors.Is(err, tc.want) {
				t.Errorf("%s: got %v, want %v", name, err, tc.want)
			}
		})
	}
}

func TestUpdateWritesOnceDespiteALostReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &scripted{objects: map[string]object.Object{"a": app("a", "p")}, lost: []error{request.ErrUnavailable}}
		live, err := New("Object", api, NewRetryPolicy(), nil).Update(t.Context(), object.Ref{Name: "a"}, func(live object.Object) error {
			live.Child("spec").SetString("project", "new")
			return nil
		})
		if err != nil || live.Ref().Project != "new" || api.writes != 1 {
			t.Errorf("got %v, %v after %d writes", live, err, api.writes)
		}
	})
}

func TestOnlyAServerThatHasAnsweredIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &scripted{objects: map[string]object.Object{"a": app("a", "p")}}
		store := New("Object", api, NewRetryPolicy(), nil)
		for _, want := range []error{request.ErrUnreachable, nil} {
			api.refused = nil
			for range 12 {
				api.refused = append(api.refused, request.ErrUnreachable)
			}
			if _, err := store.Get(t.Context(), object.Ref{Name: "a"}); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			api.refused = nil
			if _, err := store.Get(t.Context(), object.Ref{Name: "a"}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestTheSnapshotServesOnlyHitsUntilAWrite(t *testing.T) {
	api := &scripted{objects: map[string]object.Object{}}
	for i := range 50 {
		api.objects[fmt.Sprint(i)] = app(fmt.Sprint(i), "p")
	}
	store := New("Object", api, NewRetryPolicy(), func(data []byte) ([]byte, error) { return data, nil })
	read := func(name string, gets int) {
		t.Helper()
		if _, err := store.Read(t.Context(), object.Ref{Name: name}); err != nil || api.gets != gets {
			t.Fatalf("reading %s: %v after %d gets, want %d", name, err, api.gets, gets)
		}
	}
	for i := range 50 {
		read(fmt.Sprint(i), min(i+1, listAfter))
	}
	api.objects["late"] = app("late", "p")
	read("late", listAfter+1)
	if _, err := store.Create(t.Context(), app("new", "p")); err != nil {
		t.Fatal(err)
	}
	read("0", listAfter+2)
	if api.lists != 1 {
		t.Errorf("it listed %d times", api.lists)
	}
}

func TestAnOutageIsWaitedOutOnceForAllObjects(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &scripted{objects: map[string]object.Object{"a": app("a", "p")}, refused: slices.Repeat([]error{request.ErrUnavailable}, 1000)}
		store, started := New("Object", api, NewRetryPolicy(), nil), time.Now()
		for range 100 {
			if _, err := store.Get(t.Context(), object.Ref{Name: "a"}); !errors.Is(err, request.ErrUnavailable) {
				t.Fatal(err)
			}
		}
		if waited := time.Since(started); waited < outageTimeout || waited > 2*outageTimeout {
			t.Errorf("it waited %s on the simulated clock", waited)
		}
		api.refused = []error{nil, request.ErrUnavailable}
		for range 2 {
			if _, err := store.Get(t.Context(), object.Ref{Name: "a"}); err != nil {
				t.Errorf("after the outage: %v", err)
			}
		}
	})
}

func TestASilentServerIsNotWaitedForByEachObject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timeout := request.Because(request.ErrUnavailable, context.DeadlineExceeded)
		api := &scripted{objects: map[string]object.Object{"a": app("a", "p")}, refused: []error{timeout, nil, timeout, timeout}}
		store := New("Object", api, NewRetryPolicy(), nil)
		expect := func(want ...error) {
			t.Helper()
			for i, want := range want {
				if _, err := store.Get(t.Context(), object.Ref{Name: "a"}); !errors.Is(err, want) {
					t.Fatalf("read %d: got %v, want %v", i, err, want)
				}
			}
		}
		expect(timeout, nil, timeout, timeout, request.ErrUnreachable, request.ErrUnreachable)
		if _, err := store.Create(t.Context(), app("b", "p")); err == nil || errors.As(err, new(*UnconfirmedError)) {
			t.Errorf("a create that was not sent gave %v", err)
		}
		time.Sleep(outageTimeout + time.Second)
		expect(nil)
	})
}

func TestEditsOfOneObjectDoNotEachWaitForASilentServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timeout := request.Because(request.ErrUnavailable, context.DeadlineExceeded)
		api := &scripted{objects: map[string]object.Object{"a": app("a", "p")}, refused: slices.Repeat([]error{timeout}, 100)}
		store, started := New("Object", api, NewRetryPolicy(), nil), time.Now()
		var edits sync.WaitGroup
		for range 10 {
			edits.Go(func() {
				if _, err := store.Update(t.Context(), object.Ref{Name: "a"}, nil); !request.IsTransient(err) {
					t.Errorf("got %v", err)
				}
			})
		}
		edits.Wait()
		if waited := time.Since(started); waited > 2*time.Minute {
			t.Errorf("they waited %s on the simulated clock", waited)
		}
	})
}
