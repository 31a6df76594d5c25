package apply

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const (
	// maxPushes limits the tries on a branch that other writers keep moving.
	maxPushes = 5
	// refreshAnnotation has Argo CD look at git now, and not at its next poll. Argo CD removes it.
	refreshAnnotation = "argocd.argoproj.io/refresh"
)

// commitPins commits the pins of one Application, unless the updater will. They go into one commit, so that they are
// deployed together.
func (r *Run) commitPins(ctx context.Context, app PinnedApplication, f audit.PinFacts, pins []check.Pin) []finding.Finding {
	// Pinning the tag that runs must also work from a machine that does not reach git.
	unsettled := slices.DeleteFunc(slices.Clone(pins), func(pin check.Pin) bool { return pin.Settled() || !isSkipped(pin) })
	if !slices.ContainsFunc(pins, isSkipped) || len(unsettled) == 0 && r.Auditor.CheckGit == audit.Never {
		return nil
	}
	// The resources of one apply would otherwise move the branch under each other.
	lock, _ := r.pushLocks.PutIfAbsent(credentials.RepositoryPath(f.Repository()), &sync.Mutex{})
	lock.Lock()
	defer lock.Unlock()

	var lastHead string
	var pushErr error
	for pushes := 0; ; pushes++ {
		branch, err := f.ReadBranch(cache.Fresh(ctx))
		if err != nil {
			// An Application is OutOfSync for many reasons, so that alone is no doubt about a pin that was deployed before.
			doubtful := slices.DeleteFunc(unsettled, func(pin check.Pin) bool {
				return pin.RunsAlone() && app.PriorTags[pin.Alias] == app.Tags[pin.Alias]
			})
			return commitByHand(f.Ref, doubtful, err, true)
		}
		pending := pendingPins(pins)
		switch {
		// This is also the case after a push whose reply was lost.
		case !slices.ContainsFunc(pending, isSkipped):
			return nil
		case branch.Head.Hash == lastHead || pushes == maxPushes:
			return commitByHand(f.Ref, pending, fmt.Errorf("the push to the git server fails: %w", pushErr), true)
		}
		change, err := r.pinCommit(ctx, f, pending)
		if err != nil {
			return commitByHand(f.Ref, pending, err, true)
		}
		lastHead, pushErr = branch.Head.Hash, branch.Repository.Push(ctx, branch.Name, branch.Head, change)
		if pushErr == nil {
			r.afterCommit(ctx, f)
			return nil
		}
	}
}

// pinCommit returns the commit that deploys the pins, or the reason why the provider does not make it.
func (r *Run) pinCommit(ctx context.Context, f audit.PinFacts, pins []check.Pin) (git.Change, error) {
	back, committer := f.WriteBack.Declared(), f.Committer(ctx)
	demandsSignatures, projectErr := f.DemandsSignatures(ctx)
	switch {
	case !r.CommitPins:
		return git.Change{}, errors.New("the provider has commit_pins = false")
	case back.PullRequest != "":
		return git.Change{}, errors.New("changes to this branch go through a pull request")
	case back.PushBranch != "" && back.PushBranch != back.Branch:
		return git.Change{}, errors.New("changes to this branch go through a push branch")
	case committer.Signs:
		return git.Change{}, errors.New("the updater signs its commits, and the provider cannot")
	case demandsSignatures:
		return git.Change{}, errors.New("the Application's project accepts only signed commits, and the provider cannot sign")
	// An unsigned commit would stop every Application that follows the branch under such a project.
	case projectErr != nil:
		return git.Change{}, fmt.Errorf("it cannot tell whether the Application's project accepts only signed commits: %w", projectErr)
	case f.LacksHostKey(ctx):
		return git.Change{}, errors.New("it has no host key to verify the SSH server with. " +
			"Add an argoimage_known_host, or let the provider read " + credentials.KnownHostsConfigMap)
	}
	path, text, err := f.EditForPins(pins)
	var message strings.Builder
	fmt.Fprintf(&message, "build: deploy the pins of %s\n\n", f.Ref.Name)
	for _, pin := range pins {
		fmt.Fprintf(&message, "%s\n", explainSkip(pin))
	}
	fmt.Fprintf(&message, "\nAn apply of the argoimage provider made this commit for the Application\n%s, "+
		"with Image Updater's login.\n", f.Ref)
	if committer.SignsOff {
		fmt.Fprintf(&message, "\nSigned-off-by: %s <%s>\n", committer.Name, committer.Email)
	}
	return git.Change{
		Path: path, Text: text, Message: message.String(), Author: "argoimage", Committer: committer.Name, Email: committer.Email,
	}, err
}

// explainSkip says why a pin is not left to the updater.
func explainSkip(pin check.Pin) string {
	switch {
	case pin.InDoubt():
		return fmt.Sprintf("%s is pinned. The ImageUpdaters cannot be read, so updates may be paused, "+
			"and Image Updater then does not commit it.", pin)
	case !isSkipped(pin):
		return fmt.Sprintf("%s is pinned together with the Application's other pins.", pin)
	}
	return fmt.Sprintf("%s is pinned, and Image Updater does not commit it, because %s.", pin, pin.WhyUpdaterSkips())
}

// commitByHand returns the findings for pins that the provider does not commit.
// One that is only in doubt does not fail, since the updater most likely commits it.
func commitByHand(app object.Ref, pins []check.Pin, cause error, fails bool) []finding.Finding {
	var findings []finding.Finding
	for _, pin := range pins {
		outlook := "Each apply tries again, and fails, until git has it or, where the provider cannot read git, until it has rolled out."
		if pin.InDoubt() {
			outlook = "That is needed only if updates are paused. With wait = true, the apply fails unless the pin rolls out."
		}
		findings = append(findings, pinNotDeployed(app, pin, fails && !pin.InDoubt(),
			"%s The provider does not either, because %s. Commit this by hand:\n\n%s\n\n%s",
			explainSkip(pin), strings.TrimSuffix(cause.Error(), "."), pin.DescribeEdit(), outlook))
	}
	return findings
}

// afterCommit lets the rest of the run see the commit, and has Argo CD look for it. Neither is needed to deploy it.
func (r *Run) afterCommit(ctx context.Context, f audit.PinFacts) {
	_, readErr := f.ReadBranch(cache.Fresh(ctx))
	applications, err := r.Store(kube.Applications)
	if err == nil {
		_, err = applications.Update(ctx, f.Ref, func(live object.Object) error {
			live.Ensure("metadata", "annotations").SetString(refreshAnnotation, "normal")
			return nil
		})
	}
	slog.InfoContext(ctx, "Committed the pins", "application", f.Ref.String(), "error", fmt.Sprint(errors.Join(readErr, err)))
}
