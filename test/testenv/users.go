package testenv

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
)

// A User is a separate identity on a Cluster, so its requests can be told apart from those of other tests.
type User struct {
	Name  string
	Token string
	// Kubeconfig is the path of a file whose current context, "test", is this user.
	Kubeconfig string

	cluster *Cluster
}

const (
	adminGroup = "system:masters"
	// The API server reads its tokens once, so users are made in advance.
	userCount = 2000
)

// auditPolicy logs a request before it is served, so the log is complete once a client has its reply.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete, Panic]
rules: [{level: Metadata, userGroups: [recorded]}]
`

func (c *Cluster) token(user string) string { return user + "-" + c.secret }

func (c *Cluster) tokenFile() string {
	var file strings.Builder
	add := func(user, groups string) { fmt.Fprintf(&file, "%s,%s,%[2]s,%q\n", c.token(user), user, groups) }
	add("admin", adminGroup)
	for i := range userCount {
		add(fmt.Sprint("user-", i), "recorded,"+adminGroup)
		add(fmt.Sprint("limited-", i), "recorded")
	}
	return file.String()
}

func (c *Cluster) user(t T, name string) User {
	t.Helper()
	u := User{Name: name, Token: c.token(name), cluster: c}
	u.Kubeconfig = u.KubeconfigFor(t, c.URL, "default")
	return u
}

// KubeconfigFor writes a kubeconfig with another default namespace, or with the URL of a proxy
// that has the cluster's certificate, and returns its path.
func (u User) KubeconfigFor(t T, url, namespace string) string {
	t.Helper()
	return WriteFile(t, TempDir(t), "kubeconfig", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: %q, certificate-authority-data: %q}}]
users: [{name: test, user: {token: %q}}]
contexts: [{name: test, context: {cluster: test, user: test, namespace: %q}}]
`, url, base64.StdEncoding.EncodeToString([]byte(u.cluster.Certificate.PEM)), u.Token, namespace))
}

// User returns a new user who may do anything.
func (c *Cluster) User(t T) User {
	t.Helper()
	return c.user(t, fmt.Sprint("user-", c.users.Add(1)))
}

// LimitedUser returns a new user who has only these rules; see Grant.
func (n Namespace) LimitedUser(t T, rules string) User {
	t.Helper()
	u := n.Cluster.user(t, fmt.Sprint("limited-", n.Cluster.users.Add(1)))
	n.Grant(t, u, rules)
	return u
}

// Grant gives a user a YAML list of RBAC rules in this namespace, or everywhere if its name is empty.
func (n Namespace) Grant(t T, u User, rules string) {
	t.Helper()
	kind, name := "Role", uniqueName("role")
	if n.Name == "" {
		kind = "ClusterRole"
	}
	indented := strings.ReplaceAll(rules, "\n", "\n ")
	role := ParseYAML(t, fmt.Sprintf("kind: %s\nmetadata: {name: %s}\nrules:\n %s", kind, name, indented))[0]
	// A rule that no other role has shows when the authorizer has loaded this role.
	marker := ParseYAML(t, fmt.Sprintf(`{apiGroups: [""], resources: [%s], verbs: [get]}`, name))
	role.SetChildren("rules", append(role.Children("rules"), marker...))
	n.CreateObject(t, role)
	n.Create(t, fmt.Sprintf(`
kind: %[1]sBinding
metadata: {name: %[2]s}
roleRef: {kind: %[1]s, name: %[2]s}
subjects: [{kind: User, name: %[3]s}]`, kind, name, u.Name))
	Eventually(t, "the role of "+u.Name, func() bool {
		review := n.Cluster.In("").Create(t, fmt.Sprintf(`
kind: SubjectAccessReview
spec: {user: %s, resourceAttributes: {namespace: %q, resource: %s, verb: get}}`, u.Name, n.Name, name))
		return review.Child("status")["allowed"] == true
	})
}

// A Request is an entry of the API server's audit log.
type Request struct {
	// Verb is get, list, watch, create, update, patch or delete.
	Verb string
	// Resource is a lower-case plural, such as applications. It is empty for discovery.
	Resource string
	URI      string
}

// Writes reports whether the request asks for a change.
func (r Request) Writes() bool { return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" }

// Requests returns every request that the user has made so far.
func (u User) Requests(t T) []Request {
	t.Helper()
	var requests []Request
	for line := range strings.Lines(ReadFile(t, u.cluster.auditLog())) {
		if !strings.Contains(line, `"username":"`+u.Name+`"`) {
			continue
		}
		var event struct {
			Verb, RequestURI string
			ObjectRef        struct{ Resource string }
		}
		Must(t, json.Unmarshal([]byte(line), &event))
		requests = append(requests, Request{event.Verb, event.ObjectRef.Resource, event.RequestURI})
	}
	return requests
}

// RequestsDuring returns the requests that the user makes while f runs.
func (u User) RequestsDuring(t T, f func()) []Request {
	t.Helper()
	before := len(u.Requests(t))
	f()
	return u.Requests(t)[before:]
}
