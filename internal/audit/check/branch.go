package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const branchNameLimits = `A branch's name has no white space, no "..", and none of ~ ^ : ? * [ \. ` +
	`It does not start with "-", or end in "/" or ".".`

// hasWriteBackFault reports whether validation already refuses a write-back setting.
func (f *Facts) hasWriteBackFault(attribute string) bool {
	return slices.ContainsFunc(f.Faults, func(fault *finding.Finding) bool { return fault.At.Attribute == attribute })
}

func branchRefused(f *Facts) *finding.Finding {
	const at = "write_back.branch"
	branch := f.WriteBack.Declared().Branch
	if !f.WriteBack.InGit() || branch == "" || updater.IsBranchName(branch) || f.hasWriteBackFault(at) {
		return nil
	}
	return findingAt(at, "Git refuses %q as the name of a branch, so the updater commits nothing. %s",
		branch, branchNameLimits)
}

// applicationField matches the fields of a branch template that only the updater's own pull requests get.
var applicationField = regexp.MustCompile(`\{\{[^}]*(\.(?:AppNamespace|AppName|TargetKey))\b`)

func pushBranchUnusable(f *Facts) *finding.Finding {
	const at = "write_back.push_branch"
	template := f.WriteBack.Declared().PushBranch
	if !f.WriteBack.InGit() || !unknown.IsSet(template) || f.hasWriteBackFault(at) {
		return nil
	}
	if uses := applicationField.FindAllStringSubmatch(template, -1); uses != nil {
		return f.applicationFieldUsed(template, uses[len(uses)-1][1])
	}
	for _, image := range f.Images {
		branch, err := updater.RenderBranch(template, image.BranchValues())
		switch {
		case err != nil || updater.IsBranchName(branch) || unknown.In(branch):
		case image.strategy() == updater.Digest && strings.Contains(branch, "sha256:"):
			return findingAt(at, "Under the digest strategy, .NewTag and .OldTag are digests, "+
				`which start with "sha256:". Git refuses the colon in a branch's name, so no update of %s is pushed. `+
				"Write push_branch = %q.", image.Name(), f.safePushBranch())
		default:
			return findingAt(at, "%q does not give a name that git accepts for a branch, "+
				"so the updater pushes nothing. %s", template, branchNameLimits)
		}
	}
	return nil
}

func (f *Facts) applicationFieldUsed(template, field string) *finding.Finding {
	const at, fix = "write_back.push_branch", "Do without that field, as in push_branch = %q."
	if f.Version.Before(1, 2, 0) || field == ".TargetKey" && f.Version.Before(1, 3, 0) {
		return findingAt(at, "Updater %s has no %s in a branch template, so it pushes nothing. "+fix,
			f.Version, field, f.safePushBranch())
	}
	branch, err := updater.RenderBranch(template, f.Images[0].BranchValues())
	if err != nil || !updater.IsBranchName(branch) {
		return findingAt(at, "The updater leaves %s empty in push_branch. "+
			"What remains is not a name that git accepts, so it pushes nothing. "+fix, field, f.safePushBranch())
	}
	return findingAt(at, "The updater leaves %s empty in push_branch, so all Applications that use this template "+
		"share one branch. "+fix, field, f.safePushBranch()).WithSeverity(finding.Warning)
}

// safePushBranch returns a template that works in every version, and for every strategy.
func (f *Facts) safePushBranch() string {
	if f.usesReference() {
		return "image-updater-{{.SHA256}}" // The reference may select several Applications.
	}
	return "image-updater-" + f.Ref.Name
}

func pathWithLineBreak(f *Facts) *finding.Finding {
	path := f.WriteBack.Declared().Path
	if !f.WriteBack.InGit() || !strings.ContainsAny(path, "\n\r\t") {
		return nil
	}
	return findingAt("write_back.path", "The path %q has a line break or a tab, "+
		"so it names no file that the Application reads. Write one path, on one line.", path)
}
