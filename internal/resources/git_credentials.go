package resources

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

const (
	appBlock        = "github_app"
	repositoryBlock = "argocd_repository"
)

var (
	sshKeyArgument = secretArgument{name: "ssh_private_key", check: credentials.CheckSSHKey}
	appKeyArgument = secretArgument{block: appBlock, name: "private_key", check: credentials.CheckAppKey}
	gitSecrets     = map[credentials.GitMethod]secretArgument{
		credentials.ByPassword: passwordArgument, credentials.BySSH: sshKeyArgument, credentials.ByApp: appKeyArgument,
	}
)

var gitFields = secretFields("`secret:<namespace>/<name>`, for the `credentials` of a `write_back` block.",
	tfschema.String("username", "The account's name, for an HTTPS URL. With a token most servers take any name.").
		Check(credentials.CheckUsername).Same(sameAfter(strings.TrimSpace)),
	tfschema.Block(appBlock, "Log in as a GitHub App, for an HTTPS URL.", tfschema.Fields{
		tfschema.Int("app_id", "The App's numeric id, not its client id. Becomes `githubAppID`.").Required(),
		tfschema.Int("installation_id", "The number at the end of the URL of the App's installation. Becomes `githubAppInstallationID`.").Required(),
		tfschema.String("enterprise_base_url", "The API of a GitHub Enterprise Server, such as `https://github.example.com/api/v3`. "+
			"Before 1.2 the updater reads it only through `repocreds`. Becomes `githubAppEnterpriseBaseUrl`.").Check(credentials.CheckEnterpriseURL),
	}.With(appKeyArgument.fields("The App's private key, in PEM form. Becomes `githubAppPrivateKey`.")...)...),
	tfschema.Block(repositoryBlock, "Make the Secret Argo CD's credential too, which also serves `credentials = \"repocreds\"`. "+
		"It must then be in Argo CD's namespace. Sets the label `"+credentials.SecretTypeLabel+"`.",
		tfschema.String("url", "The repository's URL, or with `match_prefix` the start of several.").Required().Same(sameAfter(strings.TrimSpace)),
		tfschema.Bool("match_prefix", "Make a credential template (`repo-creds`), for every repository whose URL starts with `url`."),
		tfschema.String("project", "The only Argo CD project that may use the repository. Not with `match_prefix`. Default: all."),
		tfschema.Bool("insecure", "Verify neither the server's certificate nor its SSH host key. Not with `match_prefix`."),
	),
).With(passwordArgument.fields("The password or token of `username`.")...).
	With(sshKeyArgument.fields("A private key without a passphrase, for an SSH URL. Its line ends are mended. Becomes `sshPrivateKey`.")...)

// NewGitCredentials returns argoimage_git_credentials.
func NewGitCredentials() resource.Resource {
	return &secretResource{
		subject: subject{typeName: "argoimage_git_credentials", kind: "Secret"},
		doc: "A Secret with which Image Updater pushes to git: a username and password, an SSH key, or a GitHub App. " +
			"Data keys, labels and annotations that others add are kept.",
		keyword: updater.FromSecret,
		fields:  gitFields,
		secrets: []secretArgument{passwordArgument, sshKeyArgument, appKeyArgument},
		content: gitContent{},
	}
}

type gitContent struct{}

// gitMethod goes by what is in state, since a secret may be null or write-only.
func gitMethod(arguments object.Object) credentials.GitMethod {
	switch {
	case arguments == nil:
		return ""
	case arguments[appBlock] != nil:
		return credentials.ByApp
	case arguments["username"] != nil:
		return credentials.ByPassword
	}
	return credentials.BySSH
}

func gitOf(arguments object.Object) credentials.Git {
	g, app := credentials.Git{Method: gitMethod(arguments), Username: arguments.GetString("username")}, arguments.Child(appBlock)
	g.App.ID, _ = app["app_id"].(int64)
	g.App.InstallationID, _ = app["installation_id"].(int64)
	g.App.EnterpriseBaseURL = app.GetString("enterprise_base_url")
	if r := arguments.Child(repositoryBlock); r != nil {
		g.Repository = &credentials.Repository{
			URL: r.GetString("url"), Project: r.GetString("project"), MatchPrefix: r["match_prefix"] == true, Insecure: r["insecure"] == true,
		}
	}
	return g
}

func (gitContent) validate(arguments object.Object) diag.Diagnostics {
	var diags diag.Diagnostics
	g := gitOf(arguments)
	var methods []string
	if unknown.IsSet(g.Username) || unknown.IsSet(passwordArgument.value(arguments)) {
		methods = append(methods, "a username and password")
	}
	if unknown.IsSet(sshKeyArgument.value(arguments)) {
		methods = append(methods, "an SSH key")
	}
	if g.Method == credentials.ByApp {
		methods = append(methods, "a GitHub App")
	}
	switch {
	case len(methods) > 1:
		diags.AddError("More than one way to log in", "This resource has "+strings.Join(methods, ", and ")+". Keep one, and give each other a resource of its own.")
	case unknown.IsSet(passwordArgument.value(arguments)) && g.Username == "":
		diags.AddError("Missing username", `The updater needs a username beside a password. With a token most servers take any, such as "git".`)
	case g.Repository != nil:
		diags.Append(validateRepository(g, arguments.Child("labels"))...)
	}
	return diags
}

func validateRepository(g credentials.Git, labels object.Object) diag.Diagnostics {
	var diags diag.Diagnostics
	r, at := g.Repository, path.Root(repositoryBlock).AtListIndex(0)
	if !unknown.In(r.URL) && !unknown.In(g.Username) {
		if err := credentials.CheckRepositoryURL(r.URL, g.Method); errors.Is(err, credentials.ErrPasswordInURL) {
			diags.AddError("Invalid "+repositoryBlock+".url", tfschema.Sentence(err))
		} else if err != nil {
			diags.AddAttributeError(at.AtName("url"), "Invalid url", tfschema.Sentence(err))
		}
	}
	if r.MatchPrefix && (r.Insecure || r.Project != "" && !unknown.In(r.Project)) {
		diags.AddAttributeError(at.AtName("match_prefix"), "Setting ignored in a credential template",
			"Argo CD reads project and insecure only for a single repository. Remove them, or match_prefix.")
	}
	if _, set := labels[credentials.SecretTypeLabel]; set {
		diags.AddAttributeError(path.Root("labels"), "Label set twice", fmt.Sprintf("The %s block sets %s. Remove it from labels.", repositoryBlock, credentials.SecretTypeLabel))
	}
	return diags
}

func (gitContent) secret(arguments object.Object) secretArgument {
	return gitSecrets[gitMethod(arguments)]
}

func (gitContent) account(arguments object.Object) string {
	g := gitOf(arguments)
	return fmt.Sprintf("%s %s %d", g.Method, g.Username, g.App.ID)
}

func (gitContent) write(secret, base, want object.Object, value string) error {
	g := gitOf(want)
	g.Secret = value
	return g.Write(secret, gitOf(base))
}

func (gitContent) discover(secret object.Object) (object.Object, error) {
	method, found := credentials.DiscoverGit(secret)
	g, _ := credentials.ReadGit(secret, method)
	if !found || method == credentials.ByPassword && g.Username == "" {
		return nil, errors.New("it holds no git credentials: neither username and password, nor sshPrivateKey, nor githubAppID")
	}
	arguments := object.Object{}
	arguments.SetString("username", g.Username)
	if method == credentials.ByApp {
		arguments.Ensure(appBlock)
	}
	if g.Repository != nil {
		arguments.Ensure(repositoryBlock)
	}
	return arguments, nil
}

func (c gitContent) read(secret, prior object.Object) object.Object {
	g, complete := credentials.ReadGit(secret, gitMethod(prior))
	arguments := gitFields.Project(prior)
	arguments["complete"] = complete
	if g.Username != "" {
		refreshText(arguments, "username", g.Username)
	}
	if app := arguments.Child(appBlock); app != nil {
		app["app_id"], app["installation_id"] = g.App.ID, g.App.InstallationID
		refreshText(app, "enterprise_base_url", g.App.EnterpriseBaseURL)
	}
	// Argo CD's label is another's unless the block was declared or imported.
	if r := arguments.Child(repositoryBlock); r != nil && g.Repository != nil {
		refreshText(r, "url", g.Repository.URL)
		refreshText(r, "project", g.Repository.Project)
		r["match_prefix"], r["insecure"] = g.Repository.MatchPrefix, g.Repository.Insecure
	} else {
		delete(arguments, repositoryBlock)
	}
	c.secret(prior).forgetUnless(g.Method.Clean(c.secret(prior).stored(prior)) == g.Secret, arguments)
	return arguments
}
