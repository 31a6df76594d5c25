// Package kube reaches a Kubernetes API server, and gives a store.API for each kind of object.
package kube

import (
	"net"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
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
	Projects        = Kind{"argoproj.io/v1alpha1", "AppProject", "appprojects"}
	StatefulSets    = Kind{"apps/v1", "StatefulSet", "statefulsets"}
	Pods            = Kind{"v1", "Pod", "pods"}
	Deployments     = Kind{"apps/v1", "Deployment", "deployments"}
	Definitions     = Kind{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions"}
)

// New returns an object of this kind that holds only its identity.
func (k Kind) New(ref object.Ref) object.Object { return object.New(k.APIVersion, k.Kind, ref) }

// core reports whether the kind is in the core API group, which has no name.
func (k Kind) core() bool { return !strings.Contains(k.APIVersion, "/") }

// path returns the URL path of the kind's group and version.
func (k Kind) path() string {
	if k.core() {
		return "/api/" + k.APIVersion
	}
	return "/apis/" + k.APIVersion
}

// A Client is a connection to one cluster. It makes no request until one is asked for.
type Client struct {
	rest   *rest.RESTClient
	config *rest.Config
	// host is the server's address as messages show it.
	host string
	// redactor hides the connection's credentials, which a failing server or identity provider may quote.
	redactor *redact.Redactor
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
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return request.LoggingTransport("Kubernetes", next) })

	redactor := redactorFor(config)
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, redactor.Error(err)
	}
	return &Client{rest: client, config: config, host: redact.URL(config.Host), redactor: redactor}, nil
}

// API returns the requests for a kind, without retries or a cache.
func (c *Client) API(kind Kind) store.API { return collection{c, kind} }

// renewsCredentials reports whether client-go fetches new credentials after a 401, so that another try can succeed.
func (c *Client) renewsCredentials() bool {
	return c.config.ExecProvider != nil || c.config.BearerTokenFile != ""
}
