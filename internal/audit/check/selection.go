package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// selectionRules ask whether an updater reaches the Application. They run once, with the facts of its annotations.
var selectionRules = []Rule{
	{Code: finding.AnnotationsNotRead, Needs: finding.Cluster, Config: annotationsNotRead},
	{Code: finding.CRNotRead, Needs: finding.Cluster, Config: selectedByUnreadResource},
	{Code: finding.SelectorInvalid, Needs: finding.Cluster, Config: selectedByBrokenUpdater},
	{Code: finding.CRNamespaceMismatch, Needs: finding.Cluster, Config: selectedFromElsewhere},
	{Code: finding.RefShadowed, Needs: finding.Cluster, Config: shadowedImage},
	{Code: finding.CROverlap, Needs: finding.Cluster, Config: func(f *Facts) *finding.Finding { return overlap(f.App, nil) }},
}

// SelectAmong records which ImageUpdaters could select the Application, and which do.
// It returns the references to check.
func (a *Application) SelectAmong(updaters []*updater.Resource, v updater.Version) []Reference {
	if updaters == nil {
		return nil
	}
	ref, meta := a.Ref(), object.Metadata{Labels: a.Metadata.Labels, Annotations: a.Metadata.Annotations}
	a.Updaters = slices.DeleteFunc(updaters, func(r *updater.Resource) bool {
		return r.Metadata.Namespace != ref.Namespace && r.Spec.Namespace != ref.Namespace
	})
	var references []Reference
	for _, r := range a.Updaters {
		if v.Before(1, 0, 0) || VisibleNamespace(r, v) != ref.Namespace {
			continue
		}
		index, tracking, applies := r.Choose(ref, meta)
		if applies {
			selection := Selection{Reference: Reference{Updater: r, Index: index}, Config: tracking}
			a.Selections = append(a.Selections, selection)
		} else {
			// A reference may match and still be unusable. Checking it gives the faults that say why.
			index = slices.IndexFunc(r.Spec.ApplicationRefs, func(typed updater.ApplicationRef) bool {
				return !typed.UseAnnotations && typed.Matches(ref.Name, meta.Labels)
			})
		}
		if index >= 0 {
			references = append(references, Reference{Updater: r, Index: index})
		}
	}
	return references
}

func annotationsNotRead(f *Facts) *finding.Finding {
	app := f.App
	switch {
	case !f.hasImages() || len(f.Faults) > 0 && f.adoptable():
		return nil
	case f.Version.Before(1, 1, 0):
		return findingAt("", "Updater %s reads no annotations, so it never updates the images that they list. "+
			"Upgrade it to 1.1 or later, or declare the images in an argoimage_updater.", f.Version).WithSubject(theUpdater)
	case app.Updaters == nil || slices.ContainsFunc(app.Selections, Selection.Adopts):
		return nil
	case len(app.Selections) > 0:
		by := app.Selections[0]
		return findingAt("", "The annotations of %s are not read, nor those of any other Application that the ImageUpdater %s "+
			"selects with the reference %q, which has images of its own. Only one reference applies to an Application. "+
			"Remove the annotations, or replace that reference's images with use_annotations = true.",
			f.Ref.Name, by.Updater.Ref(), by.spec().NamePattern).WithSeverity(finding.Warning).MarkMayResolveInApply().
			WithSubject(fmt.Sprintf("ImageUpdater %s, reference %d", by.Updater.Ref(), by.Index+1))
	}
	var adopters []string
	for _, r := range app.Updaters {
		for _, ref := range r.Spec.ApplicationRefs {
			if ref.UseAnnotations {
				adopters = append(adopters, describeSelector(ref)+" (ImageUpdater "+r.Metadata.Name+")")
			}
		}
	}
	const cause = "Updater %s reads an Application's annotations only if an ImageUpdater selects it with useAnnotations. "
	if len(adopters) > 0 {
		return findingAt("", cause+"The ones that exist select only %s. So the images of %s, and of every other Application "+
			"that they leave out, never update. Widen one, or label the Applications to match.",
			f.Version, finding.Enumerate(adopters), f.Ref.Name).MarkMayResolveInApply().WithSubject("namespace " + f.Ref.Namespace)
	}
	return findingAt("", cause+"The namespace %q has no such ImageUpdater, "+
		"so the annotations of %s and of every other Application there do nothing. Add this once:\n\n"+adoptAll,
		f.Version, f.Ref.Namespace, f.Ref.Name, f.Ref.Namespace).
		MarkMayResolveInApply().WithSubject("namespace " + f.Ref.Namespace)
}

const adoptAll = `  resource "argoimage_updater" "annotations" {
    name      = "annotations"
    namespace = %q
    application_ref {
      name_pattern    = "*"
      use_annotations = true
    }
  }`

// adoptable reports whether a reference would read the annotations if they had no fault.
func (f *Facts) adoptable() bool {
	adopts := func(_ *updater.Resource, ref updater.ApplicationRef) bool { return ref.UseAnnotations }
	return f.findUpdater(adopts) != nil
}

// findUpdater finds an ImageUpdater with a reference that names the Application and passes a test,
// whether it applies or not.
func (f *Facts) findUpdater(test func(*updater.Resource, updater.ApplicationRef) bool) *updater.Resource {
	for _, r := range f.App.Updaters {
		for _, ref := range r.Spec.ApplicationRefs {
			if test(r, ref) && ref.Matches(f.Ref.Name, f.App.Metadata.Labels) {
				return r
			}
		}
	}
	return nil
}

func describeSelector(ref updater.ApplicationRef) string {
	if s := ref.LabelSelectors; s != nil && len(s.MatchLabels)+len(s.MatchExpressions) > 0 {
		return fmt.Sprintf("%q with the labels %s", ref.NamePattern, metav1.FormatLabelSelector(s))
	}
	return fmt.Sprintf("%q", ref.NamePattern)
}

func selectedByUnreadResource(f *Facts) *finding.Finding {
	r := f.findUpdater(func(_ *updater.Resource, ref updater.ApplicationRef) bool { return !ref.UseAnnotations })
	if r == nil {
		return nil
	}
	return resourceNotRead(r, f.Version)
}

func resourceNotRead(r *updater.Resource, v updater.Version) *finding.Finding {
	return findingAt("", "Updater %s knows only annotations, so the ImageUpdater %s does nothing. "+
		"Upgrade it to 1.1 or later, or give each Application an image_updater block.",
		v, r.Ref()).WithSubject("ImageUpdater " + r.Ref().String())
}

func selectedByBrokenUpdater(f *Facts) *finding.Finding {
	for _, r := range f.App.Updaters {
		refs := r.Spec.ApplicationRefs
		named := slices.IndexFunc(refs, func(ref updater.ApplicationRef) bool {
			matched, err := path.Match(ref.NamePattern, f.Ref.Name)
			return matched || err != nil && len(refs) == 1
		})
		if named < 0 {
			continue
		}
		problem := malformedSelector(r, refs[named])
		for _, ref := range refs {
			problem = cmp.Or(malformedPattern(r, ref), problem)
		}
		if problem != nil {
			return problem.WithSubject("ImageUpdater " + r.Ref().String())
		}
	}
	return nil
}

func malformedPattern(r *updater.Resource, ref updater.ApplicationRef) *finding.Finding {
	if _, err := path.Match(ref.NamePattern, "validation"); err != nil {
		return findingAt("name_pattern", "The pattern %q is a malformed glob, "+
			`which disables the whole ImageUpdater %s. Close each "[" with "]".`, ref.NamePattern, r.Ref())
	}
	return nil
}

func malformedSelector(r *updater.Resource, ref updater.ApplicationRef) *finding.Finding {
	_, err := metav1.LabelSelectorAsSelector(ref.LabelSelectors)
	if err != nil && !unknown.In(ref.LabelSelectors.String()) {
		return findingAt("match_labels", "The reference %q of the ImageUpdater %s selects nothing, "+
			"because its label selector is malformed: %s.", ref.NamePattern, r.Ref(), err)
	}
	return nil
}

func selectedFromElsewhere(f *Facts) *finding.Finding {
	r := f.findUpdater(func(r *updater.Resource, _ updater.ApplicationRef) bool {
		return r.Spec.Namespace == f.Ref.Namespace && VisibleNamespace(r, f.Version) != f.Ref.Namespace
	})
	if r == nil {
		return nil
	}
	return wrongNamespace(r, f.Version)
}

func wrongNamespace(r *updater.Resource, v updater.Version) *finding.Finding {
	return findingAt("application_namespace", "Updater %s ignores spec.namespace, so the ImageUpdater %s sees only "+
		"the Applications of its own namespace. Move it to the namespace %q.", v, r.Ref(), r.Spec.Namespace)
}

// shadowedImage finds an image that the Pods run and that only a losing reference tracks.
func shadowedImage(f *Facts) *finding.Finding {
	for _, by := range f.App.Selections {
		for i, ref := range by.Updater.Spec.ApplicationRefs {
			if i == by.Index || ref.UseAnnotations || !ref.Matches(f.Ref.Name, f.App.Metadata.Labels) {
				continue
			}
			for _, image := range by.Updater.Spec.Track(ref, nil).Images {
				_, runs := image.Running(f.App.Status.Summary.Images)
				tracks := func(s Selection) bool { return tracksImage(s.Config, image) }
				if runs && !slices.ContainsFunc(f.App.Selections, tracks) {
					return findingAt("", "%s never updates here. The reference %q of the ImageUpdater %s tracks it, "+
						"but only the most specific reference applies, and that is %q. Add the image to that one.",
						image.Name(), ref.NamePattern, by.Updater.Ref(), by.spec().NamePattern)
				}
			}
		}
	}
	return nil
}

func tracksImage(t updater.EffectiveConfig, image updater.Tracked) bool {
	return slices.ContainsFunc(t.Images, func(other updater.Tracked) bool { return other.SameImage(image.Reference) })
}

// overlap finds an image that two ImageUpdaters manage. If declared is not nil, it must be one of the two.
func overlap(app *Application, declared *updater.Resource) *finding.Finding {
	for n, a := range app.Selections {
		for _, b := range app.Selections[:n] {
			if declared != nil && a.Updater != declared && b.Updater != declared {
				continue
			}
			trackedByBoth := func(image updater.Tracked) bool { return tracksImage(b.Config, image) }
			i := slices.IndexFunc(a.Config.Images, trackedByBoth)
			if i < 0 {
				continue
			}
			problem := findingAt("", "The ImageUpdaters %s and %s both manage %s in this Application. "+
				"Wherever they choose different tags, they overwrite each other every cycle. Narrow one of them.",
				b.Updater.Ref(), a.Updater.Ref(), a.Config.Images[i].Name())
			// Moving an image between annotations and an ImageUpdater changes two objects. The overlap is certain
			// only once the ImageUpdater's check has seen the Application's plan.
			problem.MayResolveInApply = a.Adopts() != b.Adopts() && (declared == nil || !app.Planned)
			return problem
		}
	}
	return nil
}
