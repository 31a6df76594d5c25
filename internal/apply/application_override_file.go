package apply

import (
	"context"
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
)

// CheckOverrideFile refuses a rename until the tags that the updater has committed are in the file of the new name.
// Argo CD reads that file by the Application's name, so the rename would otherwise roll the Application back.
func (r *Run) CheckOverrideFile(ctx context.Context, renamed Deletion, want DeclaredApplication) []finding.Finding {
	refusal := r.refuseLeftOverrideFile(ctx, renamed, want)
	if applications, err := r.Store(kube.Applications); err == nil && refusal != nil {
		if holder, _ := applications.Get(request.FailFast(ctx), want.Ref); holder != nil {
			// The file of that name belongs to its holder, which may be what an earlier apply of this rename has created.
			return nil
		}
	}
	return refusal
}

func (r *Run) refuseLeftOverrideFile(ctx context.Context, renamed Deletion, want DeclaredApplication) []finding.Finding {
	code := finding.OverrideFileLeftover
	old := newApplication(renamed.Ref, renamed.Ownership.Prior)
	if r.Auditor.Ignores(code, want.Ignored) || !r.WithImageUpdaters(ctx, renamed.Ownership, old).LeavesOverrideFile(old, want.Declaration) {
		return nil
	}
	refusal := finding.Finding{Code: code, Fails: true, Summary: fmt.Sprintf("%s: %s", code, renamed.Ref)}
	left, read := r.Auditor.TagsLeftInGit(ctx, old, newApplication(want.Ref, want.Declaration))
	if !read {
		refusal.Message = fmt.Sprintf("The rename to %s may lose the running tag. The updater commits it to %s in the source's "+
			"directory, and Argo CD reads %s for the new name. The provider has not read git, so it cannot see whether the file "+
			"has been copied. Copy it if there is one, push it, and add %q to ignore_checks for this apply.",
			want.Ref, gitfiles.OverrideFile(renamed.Ref, r.Namespace), gitfiles.OverrideFile(want.Ref, r.Namespace), code)
		return []finding.Finding{refusal}
	}
	var lost []string
	var file, newFile string
	for _, tag := range left {
		if want.Continues(tag.Image, tag.Version) {
			lost, file, newFile = append(lost, tag.Image.Name()+" at "+tag.Version), tag.File, tag.NewFile
		}
	}
	if len(lost) == 0 {
		return nil
	}
	refusal.Message = fmt.Sprintf("The rename to %s would lose the running tag. The updater has committed %s to %s, and Argo CD reads "+
		"%s for the new name. Copy the file to that name, push it, and plan again. Delete the old file after the apply. "+
		"If the two Applications are different services, add %q to ignore_checks for this apply.",
		want.Ref, finding.Enumerate(lost), file, newFile, code)
	return []finding.Finding{refusal}
}
