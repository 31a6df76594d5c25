package updater

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// The keywords of write-back.
const (
	MethodArgoCD        = "argocd"
	MethodGit           = "git"
	RepoCreds           = "repocreds"
	TargetHelmValues    = "helmvalues"
	TargetKustomization = "kustomization"
)

// A WriteBack says where the updater records a new tag, as a user declares it.
type WriteBack struct {
	Method      string `json:"method,omitempty"`
	Credentials string `json:"credentials,omitempty"`
	Repository  string `json:"repository,omitempty"`
	Branch      string `json:"branch,omitempty"`
	PushBranch  string `json:"push_branch,omitempty"`
	Target      string `json:"target,omitempty"`
	Path        string `json:"path,omitempty"`
	PullRequest string `json:"pull_request,omitempty"`
}

// A RawWriteBack is a WriteBack in the updater's own spelling, in which each field is one setting.
type RawWriteBack struct {
	// Method is "argocd", "git" or "git:<credentials>".
	Method     string
	Repository string
	// Branch is "base", "base:push" or ":push".
	Branch string
	// Target is a keyword, with ":<path>" or without.
	Target      string
	PullRequest string
}

// Written joins the settings into the updater's spelling.
func (w WriteBack) Written() RawWriteBack {
	w = w.trimmed()
	return RawWriteBack{
		Method:      joinColon(w.Method, w.Credentials),
		Repository:  w.Repository,
		Branch:      joinColon(w.Branch, w.PushBranch),
		Target:      joinColon(w.Target, w.Path),
		PullRequest: w.PullRequest,
	}
}

func (w WriteBack) trimmed() WriteBack {
	for _, value := range []*string{
		&w.Method, &w.Credentials, &w.Repository, &w.Branch, &w.PushBranch, &w.Target, &w.Path, &w.PullRequest,
	} {
		*value = strings.TrimSpace(*value)
	}
	return w
}

func joinColon(head, tail string) string {
	if tail == "" {
		return head
	}
	return head + ":" + tail
}

// Declared is the inverse of Written.
func (w RawWriteBack) Declared() WriteBack {
	d := WriteBack{Repository: w.Repository, PullRequest: w.PullRequest}
	d.Method, d.Credentials, _ = strings.Cut(w.Method, ":")
	d.Branch, d.PushBranch, _ = strings.Cut(w.Branch, ":")
	d.Target, d.Path, _ = strings.Cut(w.Target, ":")
	return d
}

// WithDefaults fills what w does not set from its parent, as an ImageUpdater does.
func (w RawWriteBack) WithDefaults(parent RawWriteBack) RawWriteBack {
	return RawWriteBack{
		Method:      cmp.Or(w.Method, parent.Method),
		Repository:  cmp.Or(w.Repository, parent.Repository),
		Branch:      cmp.Or(w.Branch, parent.Branch),
		Target:      cmp.Or(w.Target, parent.Target),
		PullRequest: cmp.Or(w.PullRequest, parent.PullRequest),
	}
}

// PlainMethod returns the canonical spelling of a method, so that methods that mean the same compare equal.
func PlainMethod(method string) string {
	if method == MethodGit+":"+RepoCreds {
		return MethodGit
	}
	return cmp.Or(method, MethodArgoCD)
}

// InSpec reports whether the updater writes into the Application itself.
func (w RawWriteBack) InSpec() bool { return w.Method == "" || w.Method == MethodArgoCD }

// InGit reports whether the updater commits.
func (w RawWriteBack) InGit() bool { return w.Declared().Method == MethodGit }

// Secret returns the Secret that holds the git credentials, if one is named.
// An empty namespace means the Application's, which needs 1.3.0.
func (w RawWriteBack) Secret() (object.Ref, bool) {
	secret, ok := strings.CutPrefix(w.Method, MethodGit+":secret:")
	return parseSecret(secret), ok
}

// Faults lists what no version of the updater can work with.
func (w RawWriteBack) Faults() []*finding.Finding {
	var fs faults
	d := w.Declared()
	switch {
	case unknown.In(d.Method):
	case w.InSpec():
		d.checkIgnoredGitSettings(&fs)
		return fs.list
	case !w.InGit():
		fs.addf("write_back.method", finding.MethodInvalid, "%q is not a write-back method, so the updater would write "+
			`nothing.%s Write "argocd" or "git".`, w.Method, DidYouMean(d.Method, []string{MethodArgoCD, MethodGit}))
	default:
		w.checkCredentials(&fs)
	}
	d.checkBranches(&fs)
	d.checkTarget(&fs)
	if unknown.IsSet(w.PullRequest) && !slices.Contains(PullRequestHosts, w.PullRequest) {
		fs.addf("write_back.pull_request", finding.MethodInvalid, "The updater cannot open a pull request on %q.%s "+
			`Write "github" or "gitlab", or use push_branch and open it yourself.`,
			w.PullRequest, DidYouMean(w.PullRequest, PullRequestHosts))
	}
	return fs.list
}

func (w WriteBack) checkIgnoredGitSettings(fs *faults) {
	for _, s := range []struct{ name, value string }{
		{"repository", redact.URL(w.Repository)}, {"branch", w.Branch}, {"push_branch", w.PushBranch},
		{"target", w.Target}, {"pull_request", w.PullRequest},
	} {
		if unknown.IsSet(s.value) {
			fs.addf("write_back."+s.name, finding.GitSettingsIgnored, "The git setting %s = %q is ignored, because "+
				`the method is "argocd": the updater changes the Application and commits nothing. `+
				`Set method = "git", or remove the git settings.`, s.name, s.value)
			return
		}
	}
}

func (w RawWriteBack) checkCredentials(fs *faults) {
	secret, named := w.Secret()
	secret.Namespace = cmp.Or(secret.Namespace, "default")
	if PlainMethod(w.Method) == MethodGit || unknown.In(w.Method) || named && validSecret(secret) {
		return
	}
	fs.addf("write_back.credentials", finding.MethodInvalid, "This is not a reference to git credentials, so the "+
		`updater would commit nothing. Write "repocreds" or "secret:<namespace>/<name>", or use the reference of an `+
		"argoimage_git_credentials.")
}

func (w WriteBack) checkBranches(fs *faults) {
	if strings.ContainsAny(w.Branch, " ~^?*[\\{") {
		fs.addf("write_back.branch", finding.GitBranchInvalid, "%q cannot be the name of a branch, so the updater could "+
			"not check it out. Write the branch that Argo CD follows; a template belongs in push_branch.", w.Branch)
	}
	if !unknown.IsSet(w.PushBranch) {
		return
	}
	if strings.Contains(w.PushBranch, ":") {
		fs.addf("write_back.push_branch", finding.GitBranchInvalid, "The updater refuses a branch setting with a second "+
			"colon, as in %q. Remove it.", w.PushBranch)
	} else if _, err := RenderBranch(w.PushBranch, sampleBranchValues()); err != nil {
		fs.addf("write_back.push_branch", finding.GitBranchInvalid, "The updater cannot render this template, so it "+
			"would push nothing: %s. It may use .SHA256 and .Images, each with .Name, .Alias, .OldTag and .NewTag.",
			err)
	}
	if unknown.IsSet(w.PullRequest) {
		fs.addf("write_back.push_branch", finding.GitBranchInvalid, "The updater names the branch of a pull request "+
			"itself, and refuses a push branch. Remove push_branch.")
	}
}

func (w WriteBack) checkTarget(fs *faults) {
	switch {
	case w.Target == TargetKustomization && w.Path == "/":
		fs.addf("write_back.path", finding.GitTargetInvalid, `The updater reads "/" as no target at all, and writes its `+
			`override file. Write "/." for the repository's root.`)
	case w.Target == TargetKustomization && (strings.HasSuffix(w.Path, "kustomization.yaml") ||
		strings.HasSuffix(w.Path, "kustomization.yml")):
		fs.addf("write_back.path", finding.GitTargetInvalid, "The path of a kustomization is its directory, and %q is a "+
			"file. Remove the file's name.", w.Path)
	case w.Target == "" && unknown.IsSet(w.Path):
		fs.addf("write_back.path", finding.GitTargetInvalid,
			`A path needs a target. Set target = "helmvalues" or "kustomization".`)
	case w.Target != "" && w.Target != TargetHelmValues && w.Target != TargetKustomization && !unknown.In(w.Target):
		fs.addf("write_back.target", finding.GitTargetInvalid, "%q is not a target: the updater would take it for a "+
			`path, and may overwrite that file.%s Write "helmvalues" or "kustomization", and put the file or `+
			"directory in path.", w.Target, DidYouMean(w.Target, []string{TargetHelmValues, TargetKustomization}))
	}
}
