package resources

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const (
	appBlock        = "github_app"
	repositoryBlock = "argocd_repository"
)

var (
	sshKeyArgument = secretArgument{name: "ssh_private_key", check: credentials.CheckSSHKey}
	appKeyArgument = secretArgument{block: appBlock, name: "private_key", check: credentials.CheckAppKey}
)

var gitFields = secretFields("The value for `credentials` in a `write_back` block: `secret:<namespace>/<name>`.",
	tfschema.String("username", "The account's name, for an HTTPS URL. With a token most servers take any name.").
		Check(credentials.CheckUsername).Same(sameAfter(strings.TrimSpace)),
	tfschema.Block(appBlock, "Log in as a GitHub App, for an HTTPS URL.", tfschema.Fields{
		tfschema.Int("app_id", "The App's numeric id, not its client id. Becomes `githubAppID`.").Required(),
		tfschema.Int("installation_id",
			"The number at the end of the URL of the App's installation. Becomes `githubAppInstallationID`.").
			Required(),
		tfschema.String("enterprise_base_url",
			"The API of a GitHub Enterprise Server, such as `https://github.example.com/api/v3`. "+
				"Before version 1.2 the updater reads it only through `repocreds`. Becomes `githubAppEnterpriseBaseUrl`.").
			Check(credentials.CheckEnterpriseURL),
	}.With(appKeyArgument.fields("The App's private key, in PEM form. Becomes `githubAppPrivateKey`.")...)...),
	tfschema.Block(repositoryBlock,
		"Let Argo CD clone with this Secret too. `credentials = \"repocreds\"` then uses it. "+
			"The Secret must then be in Argo CD's namespace. Sets the label `"+credentials.SecretTypeLabel+"`.",
		tfschema.String("url", "The repository's URL, or with `match_prefix` the start of the URLs of several repositories.").
			Required().Same(sameAfter(strings.TrimSpace)),
		tfschema.Bool("match_prefix",
			"Make a credential template (`repo-creds`), for every repository whose URL starts with `url`."),
		tfschema.String("project", "The only Argo CD project that may use the repository. "+
			"It cannot be combined with `match_prefix`. Default: every project."),
		tfschema.Bool("insecure",
			"Verify neither the server's certificate nor its SSH host key. It cannot be combined with `match_prefix`."),
	),
).With(passwordArgument.fields("The password or token of `username`.")...).
	With(sshKeyArgument.fields("A private key without a passphrase, for an SSH URL. " +
		"The provider corrects its line endings. Becomes `sshPrivateKey`.")...)

var gitType = &resourceType{
	typeName: "argoimage_git_credentials", noun: "Secret", fields: gitFields, kind: kube.Secrets,
	doc: "A Secret with which Image Updater pushes to git: a username and password, an SSH key, or a GitHub App. " +
		"When the login changes, the provider tries it on the repositories of the Applications that use it. " +
		"Data keys, labels and annotations that others add are kept. " +
		"Destroying the resource removes this login, and deletes the Secret if it holds no other.",
}

// NewGitCredentials returns argoimage_git_credentials.
func NewGitCredentials() resource.Resource {
	return &secretResource[gitArguments]{newObjectResource(gitType), updater.FromSecret}
}

var _ secretContent[gitArguments] = gitArguments{}

// gitArguments are the gitFields that describe the login.
type gitArguments struct {
	Username string `json:"username,omitempty"`
	passwordAttributes
	sshKeyAttributes
	App        *appArguments        `json:"github_app,omitempty"`
	Repository *repositoryArguments `json:"argocd_repository,omitempty"`
}

type sshKeyAttributes struct {
	Stored    *string `json:"ssh_private_key,omitempty"`
	WriteOnly *string `json:"ssh_private_key_wo,omitempty"`
	Version   *int64  `json:"ssh_private_key_wo_version,omitempty"`
}

type appArguments struct {
	ID                int64  `json:"app_id"`
	InstallationID    int64  `json:"installation_id"`
	EnterpriseBaseURL string `json:"enterprise_base_url,omitempty"`
	appKeyAttributes
}

type appKeyAttributes struct {
	Stored    *string `json:"private_key,omitempty"`
	WriteOnly *string `json:"private_key_wo,omitempty"`
	Version   *int64  `json:"private_key_wo_version,omitempty"`
}

type repositoryArguments struct {
	URL         string `json:"url"`
	MatchPrefix bool   `json:"match_prefix"`
	Project     string `json:"project,omitempty"`
	Insecure    bool   `json:"insecure"`
}

func (a gitArguments) sshKey() secretValue {
	return secretValue{sshKeyArgument, secretAttributes(a.sshKeyAttributes)}
}

func (a gitArguments) appKey() secretValue {
	return secretValue{appKeyArgument, secretAttributes(updater.Deref(a.App).appKeyAttributes)}
}

// method does not look at the secrets, since they may be null or write-only.
func (a gitArguments) method() credentials.GitMethod {
	switch {
	case a.App != nil:
		return credentials.ByApp
	case a.Username != "":
		return credentials.ByPassword
	}
	return credentials.BySSH
}

func (a gitArguments) git() credentials.Git {
	g := credentials.Git{Method: a.method(), Username: a.Username}
	if app := a.App; app != nil {
		g.App.ID, g.App.InstallationID, g.App.EnterpriseBaseURL = app.ID, app.InstallationID, app.EnterpriseBaseURL
	}
	if r := a.Repository; r != nil {
		g.Repository = &credentials.Repository{
			URL: r.URL, Project: r.Project, MatchPrefix: r.MatchPrefix, Insecure: r.Insecure,
		}
	}
	return g
}

func (a gitArguments) validate(labels map[string]string) diag.Diagnostics {
	var diags diag.Diagnostics
	g := a.git()
	var methods []string
	if unknown.IsSet(g.Username) || unknown.IsSet(a.password().value()) {
		methods = append(methods, "a username and password")
	}
	if unknown.IsSet(a.sshKey().value()) {
		methods = append(methods, "an SSH key")
	}
	if g.Method == credentials.ByApp {
		methods = append(methods, "a GitHub App")
	}
	switch {
	case len(methods) > 1:
		diags.AddError("More than one way to log in", "This resource has "+strings.Join(methods, ", and ")+". "+
			"Keep one, and use a separate resource for each of the others.")
	case unknown.IsSet(a.password().value()) && g.Username == "":
		diags.AddError("Missing username",
			`The updater needs a username with the password. With a token most servers take any, such as "git".`)
	case g.Repository != nil:
		diags.Append(validateRepository(g, labels)...)
	}
	return diags
}

func validateRepository(g credentials.Git, labels map[string]string) diag.Diagnostics {
	var diags diag.Diagnostics
	r, at := g.Repository, path.Root(repositoryBlock).AtListIndex(0)
	if !unknown.In(r.URL) && !unknown.In(g.Username) {
		err := credentials.CheckRepositoryURL(r.URL, g.Method)
		if errors.Is(err, credentials.ErrPasswordInURL) {
			// With a path, the CLI would print the line, and with it the password.
			diags.AddError("Invalid "+repositoryBlock+".url", finding.Sentence(err))
		} else if err != nil {
			diags.AddAttributeError(at.AtName("url"), "Invalid url", finding.Sentence(err))
		}
	}
	if r.MatchPrefix && (r.Insecure || unknown.IsSet(r.Project)) {
		diags.AddAttributeError(at.AtName("match_prefix"), "Setting ignored in a credential template",
			"Argo CD reads project and insecure only for a single repository. Remove them, or remove match_prefix.")
	}
	if _, set := labels[credentials.SecretTypeLabel]; set {
		diags.AddAttributeError(path.Root("labels"), "Label set twice",
			fmt.Sprintf("The %s block sets %s. Remove it from labels.", repositoryBlock, credentials.SecretTypeLabel))
	}
	return diags
}

func (a gitArguments) secrets() []secretValue {
	return []secretValue{a.password(), a.sshKey(), a.appKey()}
}

func (a gitArguments) secret() secretValue {
	switch a.method() {
	case credentials.ByApp:
		return a.appKey()
	case credentials.ByPassword:
		return a.password()
	}
	return a.sshKey()
}

func (a gitArguments) account() string {
	return fmt.Sprintf("%s %s %d", a.method(), a.Username, updater.Deref(a.App).ID)
}

func (a gitArguments) write(secret object.Object, prior *gitArguments, value string) error {
	var before credentials.Git
	if prior != nil {
		before = prior.git()
	}
	g := a.git()
	g.Secret = value
	return g.Write(secret, before)
}

func (a gitArguments) removeIfShared(secret object.Object) bool {
	return a.method().RemoveIfShared(secret)
}

func (gitArguments) checkRotation(ctx context.Context, run *apply.Run, secret object.Object) []finding.Finding {
	return run.CheckWrittenLogin(ctx, secret)
}

func (gitArguments) discover(secret object.Object) (gitArguments, error) {
	method, found := credentials.DiscoverGit(secret)
	g, _ := credentials.ReadGit(secret, method)
	if !found || method == credentials.ByPassword && g.Username == "" {
		return gitArguments{}, errors.New("it holds no git credentials: neither username and password, " +
			"nor sshPrivateKey, nor githubAppID")
	}
	a := gitArguments{Username: g.Username}
	if method == credentials.ByApp {
		a.App = &appArguments{}
	}
	if g.Repository != nil {
		a.Repository = &repositoryArguments{}
	}
	return a, nil
}

func (a gitArguments) read(secret object.Object) (gitArguments, bool) {
	g, complete := credentials.ReadGit(secret, a.method())
	if g.Method.Clean(a.secret().stored()) != g.Secret {
		a.passwordAttributes.Stored, a.sshKeyAttributes.Stored = nil, nil
		if a.App != nil {
			a.App.Stored = nil
		}
	}
	if g.Username != "" {
		refreshString(&a.Username, g.Username)
	}
	if a.App != nil {
		a.App.ID, a.App.InstallationID = g.App.ID, g.App.InstallationID
		refreshString(&a.App.EnterpriseBaseURL, g.App.EnterpriseBaseURL)
	}
	// Argo CD's label belongs to someone else unless the block was declared or imported.
	if r := a.Repository; r != nil && g.Repository != nil {
		refreshString(&r.URL, g.Repository.URL)
		refreshString(&r.Project, g.Repository.Project)
		r.MatchPrefix, r.Insecure = g.Repository.MatchPrefix, g.Repository.Insecure
	} else {
		a.Repository = nil
	}
	return a, complete
}
