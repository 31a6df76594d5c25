package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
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

// A dependence says which checks of a wiring have a changed input.
type dependence struct {
	// image reports whether the input decides what the updater sees of an image's registry. It may be nil.
	image func(*check.Image) bool
	// git is set if it decides whether the updater can commit.
	git bool
	// write is set if it also decides what the updater writes, which takes a trial render.
	write bool
}

// unchangedParts are those of a changed Application that its own resource has no reason to check.
type unchangedParts struct {
	// images holds the names of images.
	images []string
	git    bool
}

func (c *collection) unchangedPartsOf(wirings []*check.Facts) unchangedParts {
	parts := unchangedParts{git: !slices.ContainsFunc(wirings, c.changesGit)}
	for _, f := range wirings {
		for _, image := range f.Images {
			if !image.Changed {
				parts.images = append(parts.images, image.Name())
			}
		}
	}
	return parts
}

// within leaves out what the run changes, since the live Application says nothing about that.
func (d dependence) within(parts unchangedParts) dependence {
	return dependence{git: d.git && parts.git, write: d.write && parts.git, image: func(image *check.Image) bool {
		return d.image != nil && d.image(image) && slices.Contains(parts.images, image.Name())
	}}
}

// covers reports whether a finding may be due to the input. Advice on a choice of tags is not.
func (d dependence) covers(f *check.Facts, found finding.Finding) bool {
	if found.Severity != finding.Error && found.Code != finding.RegistryUnreachable && found.Code != finding.Downgrade {
		return false
	}
	if d.git && (found.Needs&finding.Git != 0 || found.At.Attribute == "write_back.credentials") {
		return true
	}
	// A login and its entry move to another host one after the other. Every later plan looks at that anyway.
	if found.Code == finding.PullsecretHostMismatch {
		return false
	}
	aboutRegistry := found.Needs&finding.Registry != 0 || found.At.Attribute == "pull_secret"
	return aboutRegistry && found.At.Image > 0 && d.image != nil && d.image(&f.Images[found.At.Image-1])
}

// checkDependents reports on the Applications that exist, whoever manages them, and that depend on an input in a namespace.
func (c *collection) checkDependents(ctx context.Context, namespace string, depends func(*check.Facts) dependence) {
	if c.scope.Registries == NoImage && c.scope.Git == NoImage {
		return
	}
	apps := c.applicationsServedFrom(ctx, namespace)
	if len(apps) > 0 && c.installed == nil {
		c.readInstallation(ctx)
	}
	c.reportDependents(InParallel(apps, func(live object.Object) Report {
		app, err := check.ApplicationOf(live)
		if err != nil {
			return Report{}
		}
		updaters, _ := c.updaters(ctx, app.Metadata.Namespace) // The Application's own check says what was unread.
		references := app.SelectAmong(updaters, c.version)
		var wirings []*check.Facts
		if adopted := slices.ContainsFunc(app.Selections, check.Selection.Adopts); adopted || len(app.Selections) == 0 {
			wirings = append(wirings, check.OfAnnotations(app, c.version, adopted))
		}
		for _, reference := range references {
			wirings = append(wirings, check.OfReference(reference, app, c.version))
		}
		return c.checkDependent(ctx, wirings, depends)
	}))
}

// checkDependent runs those checks of an Application's wirings that have a changed input.
func (c *collection) checkDependent(ctx context.Context, wirings []*check.Facts, depends func(*check.Facts) dependence) Report {
	own := &collection{Collector: c.Collector, version: c.version, installed: c.installed, ofDependents: true}
	for _, f := range wirings {
		f.Installation = c.installed
		d := depends(f)
		if unchanged, changes := c.planned.changed.Get(f.Ref.String()); changes {
			d = d.within(unchanged)
		}
		own.scope, own.skipsTrial = Scope{}, !d.write
		if d.git {
			own.scope.Git = c.scope.Git.withAllChanged()
		}
		if d.image != nil && slices.ContainsFunc(f.Images, func(image check.Image) bool { return d.image(&image) }) {
			own.scope.Registries = c.scope.Registries.withAllChanged()
		}
		if own.scope.Git == NoImage && own.scope.Registries == NoImage {
			continue
		}
		own.addFacts(ctx, f, f.App.Raw, true)
		for _, found := range c.check(f) {
			if d.covers(f, found) && !f.App.Metadata.Ignores(string(found.Code)) {
				found.Applications = []string{f.Ref.String()}
				own.report.Findings = append(own.report.Findings, found)
			}
		}
	}
	return own.report
}

// reportDependents gives each finding once, with all the Applications that have it.
// It has a subject, since its cause need not lie in the resource that reports it.
func (c *collection) reportDependents(reports []Report) {
	var findings []finding.Finding
	for _, report := range reports {
		c.addSkipped(report.Skipped)
		findings = append(findings, report.Findings...)
	}
	for _, f := range finding.Merge(findings, finding.BySetting) {
		f.Message = finding.AddSentence(messageWithUpdater(f), fmt.Sprintf("This affects %s.", finding.Enumerate(f.Applications)))
		if f.Subject == "" {
			f.Subject = f.Applications[0]
			if f.Image != "" {
				f.Subject += ", image " + f.Image
			}
		}
		f.At, f.Reference = finding.Place{}, 0
		c.report.Findings = append(c.report.Findings, f)
	}
}

// applicationsServedFrom returns the Applications of a namespace and of Argo CD's, and those elsewhere that Argo CD has
// taken on. An account that manages only logins may not list them, and is not meant to check them.
func (c *collection) applicationsServedFrom(ctx context.Context, namespace string) []object.Object {
	if c.Outage() != nil || c.Namespace == "" {
		return nil
	}
	ctx = request.FailFast(ctx)
	namespaces := slices.Compact([]string{c.Namespace, namespace})
	var apps []object.Object
	for _, name := range namespaces {
		listed, _ := c.list(ctx, kube.Applications, store.Query{Namespace: name})
		apps = append(apps, listed...)
	}
	everywhere, _ := c.list(ctx, kube.Applications, store.Query{})
	for _, app := range everywhere {
		takenOn := app.Child("status").GetString("controllerNamespace") == c.Namespace
		if takenOn && !slices.Contains(namespaces, app.Ref().Namespace) {
			apps = append(apps, app)
		}
	}
	return apps
}
