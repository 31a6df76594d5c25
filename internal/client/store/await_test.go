package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// concurrentAPI lets many waits use a scripted API at once.
type concurrentAPI struct {
	scripted
	mu      sync.Mutex
	listErr error
}

func (c *concurrentAPI) Get(ctx context.Context, ref object.Ref) ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.scripted.Get(ctx, ref)
}

func (c *concurrentAPI) List(ctx context.Context, query Query, each func([]byte) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listErr != nil {
		return c.listErr
	}
	return c.scripted.List(ctx, query, each)
}

// setVersion gives each of count objects a resource version.
func (c *concurrentAPI) setVersion(count int, version string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects = map[string]object.Object{}
	for i := range count {
		o := app(fmt.Sprint("app-", i), "path")
		o.Child("metadata").SetString("resourceVersion", version)
		c.objects[o.Ref().Name] = o
	}
}

// awaitAll runs count waits for a change that comes after a minute.
func awaitAll(t *testing.T, api *concurrentAPI, count int) {
	api.setVersion(count, "1")
	store := New("Object", api, NewRetryPolicy(), nil)
	var waits sync.WaitGroup
	for i := range count {
		waits.Go(func() {
			time.Sleep(time.Duration(i) * 70 * time.Millisecond)
			ref := object.Ref{Namespace: "argocd", Name: fmt.Sprint("app-", i)}
			_, err := store.Await(t.Context(), ref, func(live object.Object) (bool, error) {
				return resourceVersion(live) == "2", nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	time.Sleep(time.Minute + time.Second)
	api.setVersion(count, "2")
	waits.Wait()
}

func TestWaitsShareOnePoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &concurrentAPI{}
		awaitAll(t, api, 20)
		if api.lists > 31 || api.gets > 20*5 {
			t.Errorf("20 waits of a minute made %d lists and %d gets, want at most 31 and 100", api.lists, api.gets)
		}
	})
}

func TestASingleWaitListsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &concurrentAPI{}
		awaitAll(t, api, 1)
		if api.lists > 0 {
			t.Errorf("it made %d lists", api.lists)
		}
	})
}

func TestWaitsEndWithoutTheRightToList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { awaitAll(t, &concurrentAPI{listErr: ErrForbidden}, 3) })
}

func TestAwaitListReturnsTheLastListWhenItsTimeEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api := &concurrentAPI{}
		api.setVersion(3, "1")
		ctx, cancel := context.WithTimeout(t.Context(), 9*time.Second)
		defer cancel()
		last, err := New("Object", api, NewRetryPolicy(), nil).AwaitList(ctx, Query{}, func([]object.Object) (bool, error) { return false, nil })
		if len(last) != 3 || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %d objects and %v", len(last), err)
		}
	})
}

func TestAWaitCanAskTheCacheForFreshAnswers(t *testing.T) {
	api := &concurrentAPI{}
	store := New("Object", api, NewRetryPolicy(), nil)
	for _, version := range []string{"1", "2"} {
		api.setVersion(1, version)
		ctx := cache.Fresh(t.Context())
		one, getErr := store.GetCached(ctx, object.Ref{Namespace: "argocd", Name: "app-0"})
		all, listErr := store.ListCached(ctx, Query{Namespace: "argocd"})
		if err := errors.Join(getErr, listErr); err != nil || resourceVersion(one) != version || resourceVersion(all[0]) != version {
			t.Errorf("want the version %s, got %v, %v and %v", version, one, all, err)
		}
	}
}
