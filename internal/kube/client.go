// Package kube reaches a Kubernetes API server, and gives an storage.Store for each kind of object.
package kube

import (
	"net"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
)

const (
	dialTimeout    = 10 * time.Second
	requestTimeout = time.Minute
)

// A Kind is a collection of the API.
type Kind struct {
	APIVersion string
	Kind       string
	Plural     string
}

// The kinds that the provider uses.
var (
	Applications    = Kind{"argoproj.io/v1alpha1", "Application", "applications"}
	ImageUpdaters   = Kind{"argocd-image-updater.argoproj.io/v1alpha1", "ImageUpdater", "imageupdaters"}
	ApplicationSets = Kind{"argoproj.io/v1alpha1", "ApplicationSet", "applicationsets"}
	AccessReviews   = Kind{"authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews"}
	Secrets         = Kind{"v1", "Secret", "secrets"}
	ConfigMaps      = Kind{"v1", "ConfigMap", "configmaps"}
	Namespaces      = Kind{"v1", "Namespace", "namespaces"}
	Pods            = Kind{"v1", "Pod", "pods"}
	Deployments     = Kind{"apps/v1", "Deployment", "deployments"}
	Definitions     = Kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"}
)

// New returns an object of this kind that holds only its identity.
func (k Kind) New(ref object.Ref) object.Object { return object.New(k.APIVersion, k.Kind, ref) }

// core reports whether the kind is in the group without a name.
func (k Kind) core() bool { return !strings.Contains(k.APIVersion, "/") }

// path returns that of the kind's group and version.
func (k Kind) path() string {
	if k.core() {
		return "/api/" + k.APIVersion
	}
	return "/apis/" + k.APIVersion
}

// A Client is a connection to one cluster. It makes no request until one is asked for.
type Client struct {
	rest   *rest.RESTClient
	host   string
	stores cache.Memo[Kind, *storage.Store]
}

// New prepares a connection.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	// The CLI's parallelism bounds our requests, and the server's own 429 slows us down.
	// client-go's default of five a second would only make a large plan wait.
	config.QPS = -1
	config.Timeout = requestTimeout
	config.Dial = (&net.Dialer{Timeout: dialTimeout, KeepAlive: 30 * time.Second}).DialContext
	config.WarningHandler = rest.NoWarnings{}
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType = runtime.ContentTypeJSON

	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{rest: client, host: config.Host}, nil
}

// Store returns the run's one Store for a kind, so that what it remembers is shared.
func (c *Client) Store(kind Kind) *storage.Store {
	store, _ := c.stores.Do(kind, func() (*storage.Store, error) { return storage.NewStore(c.API(kind), nil), nil })
	return store
}

// API returns the single requests for a kind.
func (c *Client) API(kind Kind) storage.API { return collection{c, kind} }
