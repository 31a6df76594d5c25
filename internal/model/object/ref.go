package object

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// A Ref addresses one object of a known kind.
type Ref struct {
	Namespace string
	Name      string
	// Project is an Application's last known project, or empty. It is not part of the
	// address: Argo CD's API needs it to tell a missing Application from a forbidden one.
	Project string
}

// String returns the id, namespace/name.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Name
	}
	return r.Namespace + "/" + r.Name
}

// ParseID reads an import id: namespace/name, name:namespace, or a name in the given namespace.
func ParseID(id, namespace string) (Ref, error) {
	ref := Ref{Namespace: namespace, Name: strings.TrimSpace(id)}
	if ns, name, ok := strings.Cut(ref.Name, "/"); ok {
		ref.Namespace, ref.Name = strings.TrimSpace(ns), strings.TrimSpace(name)
	} else if name, ns, ok := strings.Cut(ref.Name, ":"); ok {
		ref.Name = strings.TrimSpace(name)
		if ns = strings.TrimSpace(ns); ns != "" {
			ref.Namespace = ns
		}
	}
	for _, err := range []error{CheckName(ref.Name), CheckNamespace(ref.Namespace)} {
		if err != nil {
			return Ref{}, fmt.Errorf(`%q is not an id: %w. Write "namespace/name", "name" or "name:namespace"`, id, err)
		}
	}
	return ref, nil
}

// CheckName fails on a name that Kubernetes would refuse.
func CheckName(name string) error {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf(`the name %q must be 1 to 253 lower-case letters, digits, "-" or ".", `+
			`and start and end with a letter or digit`, name)
	}
	return nil
}

// CheckNamespace fails on a namespace that Kubernetes would refuse.
func CheckNamespace(namespace string) error {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf(`the namespace %q must be 1 to 63 lower-case letters, digits or "-", `+
			`and start and end with a letter or digit`, namespace)
	}
	return nil
}
