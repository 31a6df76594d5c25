package testenv

import (
	"net/http"
	"path"
	"regexp"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Namespace reads and writes objects directly, without the provider. Kinds are named as in manifests.
type Namespace struct {
	Cluster *Cluster
	Name    string
}

// In addresses an existing namespace; "" addresses cluster-wide objects, or all namespaces.
func (c *Cluster) In(namespace string) Namespace { return Namespace{c, namespace} }

// Namespace creates a namespace with a new name.
func (c *Cluster) Namespace(t T) Namespace {
	t.Helper()
	return c.NamedNamespace(t, uniqueName("test"))
}

// NamedNamespace creates a namespace.
func (c *Cluster) NamedNamespace(t T, name string) Namespace {
	t.Helper()
	c.In("").CreateObject(t, object.New("v1", "Namespace", object.Ref{Name: name}))
	return c.In(name)
}

const rbacVersion = "rbac.authorization.k8s.io/v1"

// apiVersions has the kinds outside the core group.
var apiVersions = map[string]string{
	"Application":              "argoproj.io/v1alpha1",
	"ApplicationSet":           "argoproj.io/v1alpha1",
	"AppProject":               "argoproj.io/v1alpha1",
	"ImageUpdater":             "argocd-image-updater.argoproj.io/v1alpha1",
	"Deployment":               "apps/v1",
	"StatefulSet":              "apps/v1",
	"DaemonSet":                "apps/v1",
	"Job":                      "batch/v1",
	"CronJob":                  "batch/v1",
	"Rollout":                  "argoproj.io/v1alpha1",
	"ReplicaSet":               "apps/v1",
	"CustomResourceDefinition": "apiextensions.k8s.io/v1",
	"SubjectAccessReview":      "authorization.k8s.io/v1",
	"Role":                     rbacVersion,
	"RoleBinding":              rbacVersion,
	"ClusterRole":              rbacVersion,
	"ClusterRoleBinding":       rbacVersion,
}

// Path returns the API path of an object, or of its collection if name is empty.
func (n Namespace) Path(kind, name string) string {
	prefix := "/api/v1"
	if version, found := apiVersions[kind]; found {
		prefix = "/apis/" + version
	}
	if n.Name != "" {
		prefix += "/namespaces/" + n.Name
	}
	return path.Join(prefix, strings.ToLower(kind)+"s", name)
}

var documentSeparator = regexp.MustCompile(`(?m)^---\s*$`)

// ParseYAML returns the objects in YAML or JSON, one for each document.
func ParseYAML(t T, manifests string) []object.Object {
	t.Helper()
	var objects []object.Object
	for _, document := range documentSeparator.Split(manifests, -1) {
		data, err := yaml.YAMLToJSON([]byte(document))
		Must(t, err)
		if o := parse(t, data); o != nil {
			objects = append(objects, o)
		}
	}
	return objects
}

func parse(t T, data []byte) object.Object {
	t.Helper()
	o, err := object.Parse(data)
	Must(t, err)
	return o
}

// Create creates every object in YAML or JSON, and returns the last, as stored.
func (n Namespace) Create(t T, manifests string) object.Object {
	t.Helper()
	var created object.Object
	for _, o := range ParseYAML(t, manifests) {
		created = n.CreateObject(t, o)
	}
	return created
}

// CreateObject creates o in this namespace, even if o names another, and returns it as stored.
// It may have no apiVersion.
func (n Namespace) CreateObject(t T, o object.Object) object.Object {
	t.Helper()
	o = o.Clone()
	o.Ensure("metadata").SetString("namespace", n.Name)
	o.Ensure("metadata").SetString("resourceVersion", "")
	if o.GetString("apiVersion") == "" {
		o.SetString("apiVersion", apiVersions[o.GetString("kind")])
	}
	return n.call(t, http.MethodPost, n.Path(o.GetString("kind"), ""), o, 0)
}

// Get returns an object that must exist.
func (n Namespace) Get(t T, kind, name string) object.Object {
	t.Helper()
	return n.call(t, http.MethodGet, n.Path(kind, name), nil, 0)
}

// Find returns an object, or nil if it does not exist.
func (n Namespace) Find(t T, kind, name string) object.Object {
	t.Helper()
	return n.call(t, http.MethodGet, n.Path(kind, name), nil, http.StatusNotFound)
}

// List returns every object of a kind, by name.
func (n Namespace) List(t T, kind string) []object.Object {
	t.Helper()
	return n.call(t, http.MethodGet, n.Path(kind, ""), nil, 0).Children("items")
}

// Update reads an object, lets change edit it and writes it whole, starting over on a conflict.
// An Application's status is written this way too.
func (n Namespace) Update(t T, kind, name string, change func(object.Object)) object.Object {
	t.Helper()
	return n.update(t, kind, name, "", change)
}

// UpdateStatus is Update for kinds that have a status subresource, such as Deployment and ImageUpdater.
func (n Namespace) UpdateStatus(t T, kind, name string, change func(object.Object)) object.Object {
	t.Helper()
	return n.update(t, kind, name, "/status", change)
}

func (n Namespace) update(t T, kind, name, suffix string, change func(object.Object)) object.Object {
	t.Helper()
	var stored object.Object
	Eventually(t, "an update of "+name+" without a conflict", func() bool {
		o := n.Get(t, kind, name)
		change(o)
		stored = n.call(t, http.MethodPut, n.Path(kind, name)+suffix, o, http.StatusConflict)
		return stored != nil
	})
	return stored
}

// Delete deletes an object that must exist, and does not wait for its finalizers.
func (n Namespace) Delete(t T, kind, name string) {
	t.Helper()
	n.call(t, http.MethodDelete, n.Path(kind, name), nil, 0)
}

// call returns the reply of a request that succeeds, or nil if it fails with the tolerated status.
func (n Namespace) call(t T, method, path string, body object.Object, tolerated int) object.Object {
	t.Helper()
	status, reply := n.Cluster.Do(t, method, path, body)
	if status == tolerated {
		return nil
	}
	if status >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %d %s", method, path, status, reply)
	}
	return parse(t, reply)
}
