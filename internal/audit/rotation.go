package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// RotatedLogin checks a pull Secret whose login has just been changed: whether the updater will start to use the new login,
// and whether it works.
func (collector *Collector) RotatedLogin(ctx context.Context, secret object.Object, pull credentials.Pull, scope Scope) Report {
	c := collector.collect(scope)
	c.readInstallation(ctx)
	c.report.Findings = check.RotatedLoginNotPickedUp(secret.Ref(), c.installed)
	if scope.Registries == NoImage {
		return c.finish()
	}

	dependents := collector.Login(ctx, secret, scope)
	c.report.Findings = append(c.report.Findings, dependents.Findings...)
	if len(dependents.Findings)+len(dependents.Skipped) > 0 {
		c.addSkipped(dependents.Skipped)
		return c.finish()
	}

	// No Application may use the login yet, so it is also tried by itself.
	// The updater's entry says whether the registry speaks plain HTTP or has a private certificate.
	image := updater.Tracked{Reference: updater.Reference{Registry: credentials.Host(pull.Registry)}}
	r, _ := routeOf(image, c.installed.Registries, c.version) // The entry's own credentials do not matter here.
	if !r.Configured && pull.APIURL != "" {
		r.entry.APIURL = registriesconf.CleanURL(pull.APIURL)
	}
	r.login, _ = pull.Read(secret)
	c.addSkipped(c.withDeadline(ctx, "the registry "+r.Host, func(ctx context.Context) []finding.Finding {
		return c.tryLogin(ctx, r, secret.Ref())
	}))
	return c.finish()
}

func (c *collection) tryLogin(ctx context.Context, r route, secret object.Ref) []finding.Finding {
	err := c.registries.CheckLogin(ctx, r.endpoint(), r.login)
	switch {
	case err == nil:
		slog.InfoContext(ctx, "The registry accepts the new login", "registry", r.Host, "secret", secret.String())
	case errors.Is(err, updater.ErrRegistryRefused):
		c.report.Findings = append(c.report.Findings, check.RotatedLoginRefused(secret, r.Host, err))
	default:
		message := fmt.Sprintf("The new login in the Secret %s could not be tried at the registry %s: %s.",
			secret, r.Host, err)
		return []finding.Finding{{Code: finding.NotChecked, Subject: "registry " + r.Host, Message: message, Err: err}}
	}
	return nil
}
