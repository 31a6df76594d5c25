package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A dependence says which checks of a wiring have a changed input.
type dependence struct {
	// image reports whether the input decides what the updater sees of an image's registry. It may be nil.
	image func(*check.Image) bool
	// git is set if it decides whether the updater can commit.
	git bool
	// write is set if it also decides what the updater writes, which takes a trial render.
	write bool
}

func (d dependence) onImages(f *check.Facts) bool {
	return d.image != nil && slices.ContainsFunc(f.Images, func(image check.Image) bool { return d.image(&image) })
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

// covers reports whether a finding may be due to the input. Advice on a choice of tags is not, and the Application's
// own resource may ignore it.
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
		updaters, _ := c.updaters(ctx, live.Ref().Namespace) // The Application's own check says what was unread.
		// A run may change hundreds of inputs, on each of which few Applications depend. So each is decoded once to find out.
		known, _ := c.knownWirings.Do(revisionOf(live, updaters, c.version), func() ([]*check.Facts, error) {
			return wiringsOf(live, updaters, c.version), nil
		})
		for _, shared := range known {
			f := *shared
			if d := c.dependenceOf(&f, depends); d.git || d.onImages(&f) {
				return c.checkDependent(ctx, wiringsOf(live, updaters, c.version), depends)
			}
		}
		return Report{}
	}))
}

// wiringsOf returns those that apply to a live Application.
func wiringsOf(live object.Object, updaters []*updater.Resource, version updater.Version) []*check.Facts {
	app, err := check.ApplicationOf(live)
	if err != nil {
		return nil
	}
	references := app.SelectAmong(slices.Clone(updaters), version)
	var wirings []*check.Facts
	if adopted := slices.ContainsFunc(app.Selections, check.Selection.Adopts); adopted || len(app.Selections) == 0 {
		wirings = append(wirings, check.OfAnnotations(app, version, adopted))
	}
	for _, reference := range references {
		wirings = append(wirings, check.OfReference(reference, app, version))
	}
	return wirings
}

// revisionOf identifies the arguments of wiringsOf.
func revisionOf(live object.Object, updaters []*updater.Resource, version updater.Version) string {
	revision := fmt.Sprint(version, " ", live.Ref(), "@", live.Child("metadata").GetString("resourceVersion"))
	for _, resource := range updaters {
		revision += " " + resource.Ref().String() + "@" + resource.Metadata.ResourceVersion
	}
	return revision
}

// dependenceOf gives a wiring the updater's installation, and says which of its checks have a changed input.
func (c *collection) dependenceOf(f *check.Facts, depends func(*check.Facts) dependence) dependence {
	f.Installation = c.installed
	d := depends(f)
	if unchanged, changes := c.planned.changed.Get(f.Ref.String()); changes {
		return d.within(unchanged)
	}
	return d
}

// checkDependent runs those checks of an Application's wirings that have a changed input.
func (c *collection) checkDependent(ctx context.Context, wirings []*check.Facts, depends func(*check.Facts) dependence) Report {
	own := &collection{Collector: c.Collector, version: c.version, installed: c.installed, ofDependents: true}
	for _, f := range wirings {
		d := c.dependenceOf(f, depends)
		own.scope, own.skipsTrial = Scope{}, !d.write
		if d.git {
			own.scope.Git = c.scope.Git.withAllChanged()
		}
		if d.onImages(f) {
			own.scope.Registries = c.scope.Registries.withAllChanged()
		}
		if own.scope.Git == NoImage && own.scope.Registries == NoImage {
			continue
		}
		own.addFacts(ctx, f, f.App.Raw, true)
		for _, found := range c.check(f) {
			if d.covers(f, found) {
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
