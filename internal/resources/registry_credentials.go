package resources

import (
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

var passwordArgument = secretArgument{name: "password", check: credentials.CheckPassword}

var pullFields = secretFields("`pullsecret:<namespace>/<name>`, for an image's `pull_secret` or an `argoimage_registry`'s `credentials`.",
	tfschema.String("registry", "The registry as image names spell it, such as `ghcr.io` or `harbor.example.com:8443`. A scheme, a trailing slash and "+
		"capitals are dropped. `docker.io` gives the entries that the updater and the kubelet each look for.").
		Required().Check(registriesconf.CheckPrefix).Same(sameAfter(credentials.Host)),
	tfschema.String("api_url", "The `api_url` of the registry's entry in `registries.conf`, if that names another host or a path. "+
		"The updater looks the login up by it, so it gets an entry too.").Check(registriesconf.CheckURL).Same(sameAfter(registriesconf.CleanURL)),
	tfschema.String("username", "The account's name.").Required().Check(credentials.CheckUsername).Same(sameAfter(strings.TrimSpace)),
	tfschema.Bool("create_namespace", "Create the namespace if it is missing, as a workload's is before its first sync. Destroy leaves it."),
).With(passwordArgument.fields("The password or token.")...)

// sameAfter compares two spellings by their clean form.
func sameAfter(clean func(string) string) func(a, b string) bool {
	return func(a, b string) bool { return clean(a) == clean(b) }
}

// NewRegistryCredentials returns argoimage_registry_credentials.
func NewRegistryCredentials() resource.Resource {
	return &secretResource{
		subject: subject{typeName: "argoimage_registry_credentials", kind: "Secret"},
		doc: "A pull Secret, of type `kubernetes.io/dockerconfigjson`, that both Image Updater and the kubelet accept. " +
			"Logins for other registries, and data keys, labels and annotations that others add, are kept.",
		keyword: updater.FromPullSecret,
		fields:  pullFields,
		secrets: []secretArgument{passwordArgument},
		content: pullContent{},
	}
}

type pullContent struct{}

func pullOf(arguments object.Object) credentials.Pull {
	return credentials.Pull{
		Registry: arguments.GetString("registry"),
		APIURL:   arguments.GetString("api_url"),
		Login:    credentials.Login{Username: arguments.GetString("username")},
	}
}

func (pullContent) validate(object.Object) diag.Diagnostics { return nil }

func (pullContent) secret(object.Object) secretArgument { return passwordArgument }

func (pullContent) account(arguments object.Object) string {
	return arguments.GetString("username") + "@" + arguments.GetString("registry")
}

func (pullContent) write(secret, base, want object.Object, password string) error {
	if base == nil {
		secret.SetString("type", credentials.PullSecretType)
	}
	pull := pullOf(want)
	pull.Password = password
	return pull.Write(secret, pullOf(base))
}

func (pullContent) discover(secret object.Object) (object.Object, error) {
	pull, found := credentials.DiscoverPull(secret)
	if login, _ := pull.Read(secret); !found || login.Password == "" {
		return nil, errors.New("it is no pull Secret: it has no key .dockerconfigjson with a username and password. " +
			`A key that holds "user:password" needs no resource: refer to it as "secret:<namespace>/<name>#<key>"`)
	}
	return object.Object{"registry": pull.Registry, "api_url": pull.APIURL}, nil
}

func (pullContent) read(secret, prior object.Object) object.Object {
	login, complete := pullOf(prior).Read(secret)
	arguments := pullFields.Project(prior)
	arguments["complete"] = complete
	if login.Password != "" {
		refreshText(arguments, "username", login.Username)
	}
	passwordArgument.forgetUnless(passwordArgument.stored(prior) == login.Password, arguments)
	return arguments
}
