package updater

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A CredentialKind is the keyword of a credential reference.
type CredentialKind string

// The places where the updater can find a registry's login.
const (
	FromSecret     CredentialKind = "secret"
	FromPullSecret CredentialKind = "pullsecret"
	FromEnv        CredentialKind = "env"
	FromScript     CredentialKind = "ext"
)

// A Credential says where the updater finds a registry's login.
type Credential struct {
	Kind CredentialKind
	// Secret and Key are set for FromSecret and FromPullSecret.
	Secret object.Ref
	Key    string
	// Source is the variable of FromEnv, or the program of FromScript.
	Source string
}

// notAReference does not go through Faultf, whose search for URLs is slow: every image without credentials gets it.
const notAReference = "This is not a reference to credentials, so the updater could not log in. " +
	`Write "pullsecret:<namespace>/<name>", "secret:<namespace>/<name>#<key>", "env:<VARIABLE>" or ` +
	`"ext:<absolute path>", or use the reference of an argoimage_registry_credentials.`

// ParseCredential reads a pull secret, or the credentials of a registry.
// Its fault does not quote a value that may be a password typed by mistake.
func ParseCredential(value string) (Credential, error) {
	// The updater takes what stands before an "=" for a registry, and ignores it.
	if registry, reference, _ := strings.Cut(value, "="); registry != "" && reference != "" {
		value = reference
	}
	keyword, rest, _ := strings.Cut(value, ":")
	c := Credential{Kind: CredentialKind(strings.ToLower(keyword))}
	valid := rest != "" && !strings.Contains(rest, ":")
	var form string
	switch c.Kind {
	case FromSecret:
		form = "secret:<namespace>/<name>#<key>"
		secret, key, _ := strings.Cut(rest, "#")
		c.Secret, c.Key = parseSecret(secret), key
		valid = valid && validSecret(c.Secret) && len(validation.IsConfigMapKey(key)) == 0
	case FromPullSecret:
		form = "pullsecret:<namespace>/<name>"
		c.Secret, c.Key = parseSecret(rest), ".dockerconfigjson"
		valid = valid && validSecret(c.Secret)
	case FromEnv:
		form, c.Source = "env:<VARIABLE>", rest
		valid = valid && !strings.ContainsAny(rest, " \t\r\n=")
	case FromScript:
		form, c.Source = "ext:<absolute path>", rest
		valid = valid && strings.HasPrefix(rest, "/")
	default:
		return Credential{}, &finding.Finding{Code: finding.CredentialsRefInvalid, Message: notAReference}
	}
	if !valid {
		return Credential{}, finding.New(finding.CredentialsRefInvalid, "%q is incomplete or malformed, so the updater could "+
			"not log in. Write %q.", value, form)
	}
	return c, nil
}

func parseSecret(value string) object.Ref {
	if namespace, name, ok := strings.Cut(value, "/"); ok {
		return object.Ref{Namespace: namespace, Name: name}
	}
	return object.Ref{Name: value}
}

func validSecret(ref object.Ref) bool {
	return object.CheckNamespace(ref.Namespace) == nil && object.CheckName(ref.Name) == nil
}
