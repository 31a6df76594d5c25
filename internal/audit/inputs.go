package audit

import (
	"cmp"
	"context"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A check runs whenever one of its inputs changes. Change and Updater see to the inputs that are in the checked object.
// This file sees to those that many Applications share: the updater's version, a login, registries.conf and a host key.

// CompareVersion returns the updater's version, and has all checks run if that is not the one of the last apply.
// Either may be unknown. Without the last one, a declared version is compared with the one that is installed.
func (collector *Collector) CompareVersion(ctx context.Context, last updater.Version) updater.Version {
	finder, err := collector.Finder(collector.UpdaterNamespace)
	version := collector.UpdaterVersion
	if cmp.Or(err, collector.Outage()) == nil {
		ctx, cancel := WithClusterTimeout(ctx)
		defer cancel()
		version = finder.Version(ctx)
		if !last.Known() && collector.Phase() != client.Applying {
			deployment, _ := finder.Deployment(ctx) // The version is then unknown.
			last = deployment.Version()
		}
	}
	if last.Known() && version.Known() && last != version {
		collector.planned.versionChanged.Store(true)
	}
	return version
}

// withAllChanged returns the scope in which all that would be checked on a change is checked.
func (s Scope) withAllChanged() Scope {
	s.Registries, s.Git = s.Registries.withAllChanged(), s.Git.withAllChanged()
	return s
}

func (r Reach) withAllChanged() Reach {
	if r == ChangedImages {
		return AllImages
	}
	return r
}

// PlanSecret has the checks that follow use a Secret as this run is about to leave it.
func (collector *Collector) PlanSecret(secret object.Object) {
	collector.planned.secrets.Put(secret.Ref(), secret)
}

// asPlanned returns a Secret, which may be nil, as this run leaves it. A data source describes the cluster as it is.
func (c *collection) asPlanned(secret object.Object) object.Object {
	planned, found := c.planned.secrets.Get(secret.Ref())
	if !found || c.scope.Audit {
		return secret
	}
	return planned
}

// Login checks the Applications for which the updater logs in with a Secret that is new or changed.
func (collector *Collector) Login(ctx context.Context, secret object.Object, scope Scope) Report {
	c := collector.collect(scope)
	c.checkDependents(ctx, secret.Ref().Namespace, func(f *check.Facts) dependence {
		return dependence{
			image: func(image *check.Image) bool { return f.PullsWith(image, secret.Ref()) },
			git:   f.PushesWith(secret),
		}
	})
	return c.report
}

// RegistriesConf checks the Applications that have an image whose entry differs between two versions of the file.
func (collector *Collector) RegistriesConf(ctx context.Context, before, after registriesconf.Config, scope Scope) Report {
	c := collector.collect(scope)
	c.readInstallation(ctx)
	c.installed.Registries, c.installed.RegistriesFault = after, nil
	c.checkDependents(ctx, c.Namespace, func(f *check.Facts) dependence {
		return dependence{image: func(image *check.Image) bool {
			return !before.Lookup(image.Reference, f.Version).Same(after.Lookup(image.Reference, f.Version))
		}}
	})
	return c.report
}

// KnownHost checks the Applications that commit to an SSH host whose keys are new or changed.
func (collector *Collector) KnownHost(ctx context.Context, host string, scope Scope) Report {
	c := collector.collect(scope)
	c.checkDependents(ctx, c.Namespace, func(f *check.Facts) dependence {
		target, _ := credentials.ParseSSHHost(credentials.GitHost(f.Repository())) // An invalid host matches none.
		return dependence{git: credentials.IsSSH(f.Repository()) && target == host}
	})
	return c.report
}
