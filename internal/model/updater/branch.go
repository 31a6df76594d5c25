package updater

import (
	"regexp"
	"strings"
	"text/template"
)

// sampleHash stands for a SHA-256 hash when a branch template is tried.
var sampleHash = strings.Repeat("0", 64)

// BranchValues are the fields that the newest updater offers to the template of a push branch.
type BranchValues struct {
	SHA256 string
	Images []BranchImage
	// The updater fills these in only for the branches of its own pull requests. In push_branch they are empty.
	AppName, AppNamespace, TargetKey string
}

// A BranchImage is one updated image, as a branch template sees it.
type BranchImage struct{ Name, Alias, OldTag, NewTag string }

// sampleBranchValues are long enough for any template that slices them.
func sampleBranchValues() BranchValues {
	return BranchValues{
		SHA256: sampleHash, AppName: sampleHash, AppNamespace: sampleHash, TargetKey: sampleHash,
		Images: []BranchImage{{sampleHash, sampleHash, sampleHash, sampleHash}},
	}
}

// BranchValues returns what a push branch's template is given when this image is updated.
func (t Tracked) BranchValues() BranchValues {
	tag := sampleHash
	if strategy, _ := ParseStrategy(t.Strategy); strategy == Digest {
		tag = "sha256:" + sampleHash
	}
	image := BranchImage{Name: t.Repository, Alias: t.Alias, OldTag: tag, NewTag: tag}
	return BranchValues{SHA256: sampleHash, Images: []BranchImage{image}}
}

var (
	templateLoop = regexp.MustCompile(`\b(range|template|block)\b`)
	imagesLoop   = regexp.MustCompile(`\brange\s+\$?\.Images\s*-?}}`)
)

// RenderBranch renders the template of a push branch. Go sets no limit on the work that a template does, so the
// functions that build strings return a sample, and a template that may loop for long is only parsed.
// Its result is then a sample too.
func RenderBranch(pushBranch string, values BranchValues) (string, error) {
	stubs := template.FuncMap{}
	for _, name := range []string{"print", "printf", "println", "html", "js", "urlquery"} {
		stubs[name] = func(...any) string { return sampleHash }
	}
	parsed, err := template.New("push_branch").Funcs(stubs).Parse(pushBranch)
	if err != nil || templateLoop.MatchString(imagesLoop.ReplaceAllString(pushBranch, "")) {
		return sampleHash, err
	}
	var branch strings.Builder
	err = parsed.Execute(&branch, values)
	return branch.String(), err
}

// refusedByGit matches the branch names that "git check-ref-format --branch" refuses.
var refusedByGit = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$|^$`)

// IsBranchName reports whether git accepts a name for a branch.
func IsBranchName(name string) bool { return !refusedByGit.MatchString(name) }
