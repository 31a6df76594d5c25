package resources

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var pullFields = secretFields("The value for `pull_secret` in an `image` block, "+
	"or for `credentials` in an `argoimage_registry`: `pullsecret:<namespace>/<name>`.",
	tfschema.String("registry", "The registry as image names spell it, such as `ghcr.io` or `harbor.example.com:8443`. "+
		"A scheme and a trailing slash are dropped, and capitals become lower case. "+
		"For `docker.io`, the Secret gets the entries that the updater and the kubelet each look for.").
		Required().Check(registriesconf.CheckPrefix).Same(sameAfter(credentials.Host)),
	tfschema.String("api_url", "The `api_url` of the registry's entry in `registries.conf`, "+
		"if that names another host or a path. The updater looks up the login by this URL, so the Secret gets an "+
		"entry for it too.").Check(registriesconf.CheckURL).Same(sameAfter(registriesconf.CleanURL)),
	tfschema.String("username", "The account's name.").
		Required().Check(credentials.CheckUsername).Same(sameAfter(strings.TrimSpace)),
	tfschema.Bool("create_namespace", "Create the namespace if it is missing, "+
		"for example before an Application's first sync. Destroying the resource does not delete the namespace."),
).With(passwordArgument.fields("The password or token.")...)

var pullType = &resourceType{
	typeName: "argoimage_registry_credentials", noun: "Secret", fields: pullFields, kind: kube.Secrets,
	doc: "A pull Secret, of type `kubernetes.io/dockerconfigjson`, that both Image Updater and the kubelet accept. " +
		"Logins for other registries, and data keys, labels and annotations that others add, are kept. " +
		"When the login changes, the apply tries it at the registry, and warns if it is refused " +
		"or if the updater will keep the old one. " +
		"Destroying the resource removes this login, and deletes the Secret if it holds no other.",
}

// NewRegistryCredentials returns argoimage_registry_credentials.
func NewRegistryCredentials() resource.Resource {
	return &secretResource[pullArguments]{newObjectResource(pullType), updater.FromPullSecret}
}

var _ secretContent[pullArguments] = pullArguments{}

// pullArguments are the pullFields that describe the login.
type pullArguments struct {
	Registry string `json:"registry"`
	APIURL   string `json:"api_url,omitempty"`
	Username string `json:"username,omitempty"`
	passwordAttributes
}

func (a pullArguments) pull() credentials.Pull {
	return credentials.Pull{Registry: a.Registry, APIURL: a.APIURL, Login: credentials.Login{Username: a.Username}}
}

func (pullArguments) validate(map[string]string) diag.Diagnostics { return nil }

func (a pullArguments) secrets() []secretValue { return []secretValue{a.password()} }

func (a pullArguments) secret() secretValue { return a.password() }

func (a pullArguments) account() string { return a.Username + "@" + a.Registry }

func (a pullArguments) write(secret object.Object, prior *pullArguments, password string) error {
	if secret.GetString("type") == "" {
		secret.SetString("type", credentials.PullSecretType)
	}
	pull := a.pull()
	pull.Password = password
	return pull.Write(secret, updater.Deref(prior).pull())
}

func (a pullArguments) removeIfShared(secret object.Object) bool {
	return a.pull().RemoveIfShared(secret)
}

func (a pullArguments) checkRotation(ctx context.Context, run *apply.Run, secret object.Object) []finding.Finding {
	return run.CheckRotatedLogin(ctx, secret, a.pull())
}

func (pullArguments) discover(secret object.Object) (pullArguments, error) {
	pull, found := credentials.DiscoverPull(secret)
	if login, _ := pull.Read(secret); !found || login.Password == "" {
		return pullArguments{}, errors.New("it is not a pull Secret: " +
			"it has no key .dockerconfigjson with a username and password. " +
			`A key that holds "user:password" needs no resource: refer to it as "secret:<namespace>/<name>#<key>"`)
	}
	return pullArguments{Registry: pull.Registry, APIURL: pull.APIURL}, nil
}

func (a pullArguments) read(secret object.Object) (pullArguments, bool) {
	login, complete := a.pull().Read(secret)
	if login.Password != "" {
		refreshString(&a.Username, login.Username)
	}
	if a.password().stored() != login.Password {
		a.Stored = nil
	}
	return a, complete
}
