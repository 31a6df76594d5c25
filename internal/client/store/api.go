package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// An API makes single requests for one kind of object, and never retries.
// Objects come back as JSON. A failure wraps one of the errors below, or of package request, where one applies.
type API interface {
	Get(ctx context.Context, ref object.Ref) ([]byte, error)
	// List calls each for every match, page by page.
	List(ctx context.Context, query Query, each func(item []byte) error) error
	Create(ctx context.Context, o object.Object) ([]byte, error)
	// Replace writes the whole of o. Where the API supports it, the write fails if o's resourceVersion is stale.
	Replace(ctx context.Context, o object.Object) ([]byte, error)
	// Delete returns without waiting for finalizers. What the object owns goes with it, unless it has the finalizer "orphan".
	Delete(ctx context.Context, ref object.Ref) error
}

// A Mender is an API whose Replace has no precondition, and that can mend what a write has overwritten.
type Mender interface {
	// ReplaceAndMend writes changed, which is what change has made of read. If that undoes the write of another,
	// it calls change on what the other had written, and writes again.
	ReplaceAndMend(ctx context.Context, read, changed object.Object, change func(object.Object) error) ([]byte, error)
}

// An Authorizer is an API that can be asked for a permission before it is needed.
type Authorizer interface {
	// Denies reports whether the server says that the account may not "get" or "update" an object.
	// It is false if there is no answer.
	Denies(ctx context.Context, verb string, ref object.Ref) bool
}

// A Query selects objects. An empty field selects all.
type Query struct {
	Namespace string
	// Selector is a label selector in Kubernetes' syntax.
	Selector string
	// Name selects the objects of that name, in any namespace. Argo CD's API may return others too.
	Name string
}

// The causes that callers tell apart.
var (
	// ErrNotFound means that the object is certainly gone, never that it is hidden.
	ErrNotFound  = errors.New("not found")
	ErrExists    = errors.New("already exists")
	ErrConflict  = errors.New("changed by another writer")
	ErrForbidden = errors.New("forbidden")
	// ErrNoKind means that the kind's CustomResourceDefinition is not installed.
	ErrNoKind = errors.New("kind not installed")
)

// IsAbsent reports whether err says that an object does not exist, alone or with its whole kind.
func IsAbsent(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrNoKind) }

// An UnknownFieldsError refuses a write whose fields the server would silently drop.
type UnknownFieldsError struct {
	// Fields are JSON paths, such as spec.syncPolicy.automated.enabled.
	Fields []string
}

func (e *UnknownFieldsError) Error() string {
	return fmt.Sprintf("the installed version does not have %s, and would silently drop it. "+
		"Remove that setting, or upgrade the installation and its CustomResourceDefinition", strings.Join(e.Fields, ", "))
}
