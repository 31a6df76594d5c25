package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// PinFacts are the facts that deploying an Application's pins needs. They are gathered whatever the checks are set to.
type PinFacts struct {
	*check.Facts
	collection *collection
}

// PinFacts starts the facts of the wiring that an ImageUpdater gives an Application or, if resource is nil, of its
// annotations. They have no images if the ImageUpdater does not select it.
func (collector *Collector) PinFacts(ctx context.Context, live object.Object, resource *updater.Resource) (PinFacts, error) {
	c := collector.collect(Scope{})
	app, err := check.ApplicationOf(live)
	if err != nil {
		return PinFacts{}, err
	}
	c.readInstallation(ctx)
	f := &check.Facts{App: app}
	if resource == nil {
		updaters, err := c.updaters(ctx, app.Metadata.Namespace)
		app.SelectAmong(updaters, c.version)
		f = check.OfAnnotations(app, c.version, slices.ContainsFunc(app.Selections, check.Selection.Adopts))
		f.MayBePaused = err != nil && !c.version.Before(1, 0, 0)
	} else if index, _, selected := resource.Choose(live.Ref(), live.Metadata()); selected {
		f = check.OfReference(check.Reference{Updater: resource, Index: index}, app, c.version)
	}
	f.Installation, f.ArgoCDNamespace = c.installed, c.Namespace
	return PinFacts{f, c}, nil
}

// A Branch is the one that git write-back commits to, reached with the updater's login.
type Branch struct {
	Repository *git.Repository
	Name       string
	Head       *gitfiles.Commit
}

// ReadBranch reads the branch that git write-back commits to, and adds its files to the facts.
func (f PinFacts) ReadBranch(ctx context.Context) (Branch, error) {
	c := f.collection
	c.readCredentials(ctx, f.Facts)
	switch {
	case f.Repository() == "" || !f.GitKnown():
		return Branch{}, errors.New("the write-back settings name no place in git")
	case !f.CanLogInToGit():
		cause := cmp.Or(c.Outage(), c.cause, errors.New("it is missing or unusable"))
		return Branch{}, fmt.Errorf("it does not have the updater's login for git: %w", cause)
	}
	route, err := c.updaterRoute(ctx, f.Facts)
	if err != nil {
		return Branch{}, err
	}
	revision, _ := f.BaseRevision()
	var branch Branch
	if branch.Repository, err = c.git.List(ctx, route.Remote); err != nil {
		return Branch{}, fmt.Errorf("the repository cannot be read: %w", err)
	}
	f.GitAccess = &check.GitAccess{Secret: route.secret, Refs: &branch.Repository.Refs}
	if !branch.Repository.HasBranch(revision) {
		return Branch{}, fmt.Errorf("the repository has no branch %q", revision)
	}
	branch.Name = branch.Repository.Branch(revision)
	if branch.Head, err = branch.Repository.Fetch(ctx, gitfiles.BranchPrefix+branch.Name); err != nil {
		return Branch{}, fmt.Errorf("the branch cannot be read: %w", err)
	}
	sources := make([]*gitfiles.Commit, len(f.GitSources()))
	for i, source := range f.GitSources() {
		if credentials.SameRepository(source.URL, f.Repository()) {
			sources[i] = branch.Head
		}
	}
	_ = f.SetGit(branch.Head, sources) // A target that cannot be read fails its edit, and no other file matters here.
	return branch, nil
}

// Committer returns how the updater makes its commits.
func (f PinFacts) Committer(ctx context.Context) updater.Committer {
	deployment := updater.Deref(f.Installation.Deployment)
	return deployment.Committer(func(name string) (object.Object, error) {
		return f.collection.configMap(ctx, deployment.Ref.Namespace, name)
	})
}

// LacksHostKey reports whether the branch is read from an SSH server that the provider has no key to verify.
func (f PinFacts) LacksHostKey(ctx context.Context) bool {
	route, _ := f.collection.updaterRoute(ctx, f.Facts) // ReadBranch has just used it.
	return route.lacksHostKey
}

// DemandsSignatures reports whether the Application's project accepts only signed commits.
// It fails if it can read neither the project nor the updater's Deployment.
func (f PinFacts) DemandsSignatures(ctx context.Context) (bool, error) {
	project, err := f.collection.project(ctx, f.App.View)
	// Under a project that demands signatures the updater has to sign, which Committer tells.
	if f.Installation.Deployment != nil {
		err = nil
	}
	return project != nil && project.DemandsSignatures(f.Repository()), err
}
