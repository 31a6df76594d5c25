package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/git"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/render"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// trials holds what the trial renders of one run share.
type trials struct {
	renderer render.Renderer
	charts   render.Charts
	// done holds each trial by its key, so that neither another Application, the check after a write nor a wait repeats it.
	done cache.Responses[string, *check.Trial]
}

// tryWrites sets the facts' Trial, or says why it cannot. It follows askGit.
func (c *collection) tryWrites(ctx context.Context, f *check.Facts) []finding.Finding {
	key, err := f.TrialKey()
	if key == "" {
		return c.skippedTrial(ctx, f, cmp.Or(err, f.UnreadSource))
	}
	return c.withDeadline(ctx, "the rendering of sources", func(ctx context.Context) []finding.Finding {
		trial, err := c.trial(ctx, f, key)
		if err == nil && !trial.Serves(f) {
			trial, err = c.trial(ctx, f, key+f.Ref.Name)
		}
		if err == nil {
			err = f.SetTrial(trial)
		}
		return c.skippedTrial(ctx, f, err)
	})
}

func (c *collection) trial(ctx context.Context, f *check.Facts, key string) (*check.Trial, error) {
	download := func(chart gitfiles.Dependency) (string, error) { return c.downloadChart(ctx, f, chart) }
	// The key has the commits in it, so a trial never goes stale.
	return c.trials.done.Get(cache.NotBefore(ctx, time.Time{}), key, "the trial render of "+f.Ref.String(), func() (*check.Trial, error) {
		trial, err := f.RunTrial(func(input rendering.Input) (rendering.Output, error) {
			return c.trials.renderer.Render(ctx, input, download)
		})
		// A trial goes on without a fix or another source that it cannot render, so one that was cut short may lack those.
		return trial, cmp.Or(err, ctx.Err())
	})
}

func (c *collection) downloadChart(ctx context.Context, f *check.Facts, chart gitfiles.Dependency) (string, error) {
	remote, err := c.chartRoute(ctx, f, chart)
	var archive string
	if err == nil {
		archive, err = c.trials.charts.Download(ctx, remote, chart.Name, chart.Version)
	}
	if err != nil {
		return "", unfetched(chart.Repository, err)
	}
	return archive, nil
}

// chartRoute returns the route by which Argo CD downloads a chart.
func (c *collection) chartRoute(ctx context.Context, f *check.Facts, chart gitfiles.Dependency) (git.Remote, error) {
	url, login, insecure, err := credentials.ChartLogin(chart.Repository, f.App.Spec.Project, c.argoCDSecrets(ctx))
	if err != nil {
		return git.Remote{}, err
	}
	return c.trustingRoute(ctx, git.Remote{URL: url, Login: login, Insecure: insecure}).Remote, nil
}

// An unfetchedError is a repository from which a source cannot be fetched.
type unfetchedError struct {
	url string
	err error
}

func unfetched(url string, err error) error { return unfetchedError{redact.URL(url), err} }

func (e unfetchedError) Error() string { return fmt.Sprintf("%s cannot be read: %s", e.url, e.err) }

func (e unfetchedError) Unwrap() error { return e.err }

// skippedTrial says why there is no trial. All sources that cannot be fetched share one finding.
func (c *collection) skippedTrial(ctx context.Context, f *check.Facts, err error) []finding.Finding {
	if err == nil || !f.NeedsTrial() {
		return nil
	}
	// Applications that cannot render one chart share a finding, whatever their values.
	source := f.App.Sources()[f.Source]
	subject := fmt.Sprintf("%s in %s", cmp.Or(source.Chart, source.Path, "the source"), redact.URL(source.RepoURL))
	message := fmt.Sprintf("Whether the updater's write reaches the manifests of %s is not checked, because %s.",
		f.Ref, strings.TrimSuffix(err.Error(), "."))
	if _, isUnfetched := errors.AsType[unfetchedError](err); isUnfetched {
		subject = "the sources of Applications"
		if _, unread := c.repositorySecrets(ctx, c.Namespace); unread != nil {
			message += " The provider has no login for it, since it cannot read Argo CD's Secrets."
		}
		message += ` To do without the sources, set check_git = "never".`
	}
	return []finding.Finding{{Code: finding.NotChecked, Subject: subject, Message: message, Err: err}}
}
