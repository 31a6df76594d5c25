package audit

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
)

const (
	// missedPeriods allows for a busy controller, and shortestSilence also for a clock that is wrong.
	missedPeriods   = 3
	shortestSilence = 10 * time.Minute
	// defaultPeriod and defaultJitter are Argo CD's own, for timeout.reconciliation.
	defaultPeriod = 2 * time.Minute
	defaultJitter = time.Minute
	// longestUsualPeriod stands in for a setting that cannot be read. Users of webhooks are advised to set up to this.
	longestUsualPeriod = time.Hour
)

const skipReconcile = "argocd.argoproj.io/skip-reconcile"

// staleness says why an Application's status is out of date, or returns "".
// With anyAgeIsFine, only the annotation that freezes it counts.
func (c *collection) staleness(ctx context.Context, app *check.Application, anyAgeIsFine bool) string {
	if skipped, _ := strconv.ParseBool(app.Metadata.Annotations[skipReconcile]); skipped {
		return fmt.Sprintf("Argo CD does not look at the Application, because it has the annotation %s. Remove it.", skipReconcile)
	}
	reconciled := app.Status.ReconciledAt
	if anyAgeIsFine || reconciled.IsZero() || time.Since(reconciled) < shortestSilence {
		return ""
	}
	period := c.reconciliationPeriod(ctx, cmp.Or(app.Status.ControllerNamespace, c.Namespace))
	if period == 0 || time.Since(reconciled) < missedPeriods*period {
		return ""
	}
	return fmt.Sprintf("Argo CD has not looked at the Application since %s, so its status is out of date. "+
		"Check that the application controller runs, and that the cluster's Secret does not have the annotation %s.",
		reconciled.UTC().Format(time.RFC3339), skipReconcile)
}

// reconciliationPeriod returns the longest time between two looks of Argo CD at an Application. It is 0 if it does not poll.
func (c *collection) reconciliationPeriod(ctx context.Context, namespace string) time.Duration {
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	settings, _ := c.configMap(ctx, namespace, argocd.SettingsConfigMap)
	if settings == nil {
		return longestUsualPeriod
	}
	setting := func(key string, fallback time.Duration) time.Duration {
		if d, err := time.ParseDuration(settings.Child("data").GetString(key)); err == nil {
			return d
		}
		return fallback
	}
	period := setting("timeout.reconciliation", defaultPeriod)
	if period <= 0 {
		return 0
	}
	return period + setting("timeout.reconciliation.jitter", defaultJitter)
}
