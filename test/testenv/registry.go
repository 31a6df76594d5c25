package testenv

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// A Registry is an in-memory container registry.
type Registry struct {
	// Host is 127.0.0.1:port, the start of its images' names.
	Host string
	// URL is the address of its API.
	URL string

	// pushAddress takes pushes, which need no credentials and are not recorded.
	pushAddress string
	mu          sync.Mutex
	requests    []string
}

// RegistryOptions has the ways in which a registry differs from an open one on plain HTTP.
type RegistryOptions struct {
	// Username and Password are required, as basic authentication, if they are set.
	Username, Password string
	// Certificate makes it speak HTTPS.
	Certificate *Certificate
	// Wrap puts a handler in front, to inject faults or another kind of authentication.
	Wrap func(http.Handler) http.Handler
}

// StartRegistry starts an empty registry.
func StartRegistry(t T, options RegistryOptions) *Registry {
	store := registry.New(registry.Logger(discardLog))
	pushServer := httptest.NewServer(store)
	t.Cleanup(pushServer.Close)
	r := &Registry{pushAddress: pushServer.Listener.Addr().String()}

	guarded := basicAuth(options.Username, options.Password, store)
	if options.Wrap != nil {
		guarded = options.Wrap(guarded)
	}
	recorded := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		r.requests = append(r.requests, req.Method+" "+req.URL.RequestURI())
		r.mu.Unlock()
		guarded.ServeHTTP(w, req)
	})
	var server *httptest.Server
	if options.Certificate != nil {
		server = options.Certificate.Serve(t, recorded)
	} else {
		server = httptest.NewServer(recorded)
		t.Cleanup(server.Close)
	}
	r.Host, r.URL = server.Listener.Addr().String(), server.URL
	return r
}

// Requests returns every request so far except pushes, as "GET /v2/…".
func (r *Registry) Requests() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}

// An Image is what a tag points to.
type Image struct {
	Tag string
	// Created is the build time; by default, now.
	Created time.Time
	// Platforms are os/arch[/variant]. Several make an index. The default is linux on this machine's architecture.
	Platforms []string
}

// Push publishes tags of a repository, such as acme/api, each built later than the one before.
// It returns the image's name.
func (r *Registry) Push(t T, repository string, tags ...string) string {
	t.Helper()
	for _, tag := range tags {
		r.PushImage(t, repository, Image{Tag: tag})
	}
	return r.Host + "/" + repository
}

// PushImage publishes one tag, or moves it, and returns its digest.
func (r *Registry) PushImage(t T, repository string, image Image) string {
	t.Helper()
	ref, err := name.NewTag(r.pushAddress+"/"+repository+":"+image.Tag, name.Insecure)
	Must(t, err)
	manifest := image.build(t)
	Must(t, remote.Push(ref, manifest))
	digest, err := manifest.Digest()
	Must(t, err)
	return digest.String()
}

type manifest interface {
	remote.Taggable
	Digest() (v1.Hash, error)
}

func (i Image) build(t T) manifest {
	t.Helper()
	if i.Created.IsZero() {
		i.Created = time.Now()
	}
	if len(i.Platforms) == 0 {
		i.Platforms = []string{"linux/" + runtime.GOARCH}
	}
	var index v1.ImageIndex = empty.Index
	for _, platformName := range i.Platforms {
		platform, err := v1.ParsePlatform(platformName)
		Must(t, err)
		image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
			OS: platform.OS, Architecture: platform.Architecture, Variant: platform.Variant,
			Created: v1.Time{Time: i.Created.UTC()}, RootFS: v1.RootFS{Type: "layers"},
			Config: v1.Config{Labels: map[string]string{"tag": i.Tag}},
		})
		Must(t, err)
		if len(i.Platforms) == 1 {
			return image
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index
}
