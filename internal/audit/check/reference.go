package check

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// referenceRules are about one reference of an ImageUpdater.
var referenceRules = []Rule{
	{Code: finding.CRNotRead, Needs: finding.Cluster, Config: referenceNotRead},
	{Code: finding.CRNamespaceMismatch, Needs: finding.Config, Config: namespaceIgnored},
	{Code: finding.SelectorInvalid, Needs: finding.Config, Config: patternMalformed},
	{Code: finding.SelectorMatchesNothing, Needs: finding.Cluster, Config: matchesNothing},
	{Code: finding.RefShadowed, Needs: finding.Cluster, Config: referenceShadowed},
	{Code: finding.CROverlap, Needs: finding.Cluster, Config: overlapsAnother},
	{Code: finding.CRSettingsIgnored, Needs: finding.Config, Config: settingsBesideAnnotations},
	{Code: finding.InheritedSettingReset, Needs: finding.Config, Image: settingReset},
	{Code: finding.FieldPruned, Needs: finding.Cluster, Config: fieldPruned},
	{Code: finding.EmptyListDropped, Needs: finding.Config, Config: emptyListDropped},
}

// DeclaredReferences returns the references of the ImageUpdater that is being checked, each with its Matches among
// the Applications that it can see. read is false if those are not known.
func DeclaredReferences(resource *updater.Resource, apps []object.Object, read bool) []Reference {
	references := make([]Reference, len(resource.Spec.ApplicationRefs))
	for i := range references {
		references[i] = Reference{Updater: resource, Index: i, Declared: true}
	}
	if !read {
		return references
	}
	names := make([]string, len(apps))
	for i := range references {
		references[i].Visible = names
	}
	for n, app := range apps {
		ref, metadata := app.Ref(), app.Metadata()
		names[n] = ref.Name
		match := Match{Application: app, Winner: -1}
		if winner, _, chosen := resource.Choose(ref, metadata); chosen {
			match.Winner = winner
		}
		for i, spec := range resource.Spec.ApplicationRefs {
			if spec.Matches(ref.Name, metadata.Labels) {
				references[i].Matches = append(references[i].Matches, match)
			}
		}
	}
	return references
}

// Selected returns the Applications to which a reference applies.
func (r *Reference) Selected() []object.Object {
	var selected []object.Object
	for _, match := range r.Matches {
		if match.Winner == r.Index {
			selected = append(selected, match.Application)
		}
	}
	return selected
}

// matchesName reports whether a reference's pattern matches a name, whatever its label selector says.
func matchesName(ref updater.ApplicationRef, name string) bool {
	return updater.ApplicationRef{NamePattern: ref.NamePattern}.Matches(name, nil)
}

func referenceNotRead(f *Facts) *finding.Finding {
	return resourceNotRead(f.Reference.Updater, f.Version)
}

func namespaceIgnored(f *Facts) *finding.Finding {
	r := f.Reference.Updater
	ignored := r.Spec.Namespace != "" && r.Spec.Namespace != VisibleNamespace(r, f.Version)
	if ignored && f.Reference.Index == 0 && f.Reference.Declared {
		return wrongNamespace(r, f.Version)
	}
	return nil
}

// patternMalformed finds a malformed pattern or selector in raw_spec, which validation does not look at.
func patternMalformed(f *Facts) *finding.Finding {
	if !f.Reference.Declared {
		return nil
	}
	return cmp.Or(malformedPattern(f.Reference.Updater, f.Reference.spec()),
		malformedSelector(f.Reference.Updater, f.Reference.spec()))
}

func matchesNothing(f *Facts) *finding.Finding {
	ref, names := f.Reference.spec(), f.Reference.Visible
	switch {
	case names == nil || len(f.Reference.Matches) > 0:
		return nil
	case len(names) == 0 && ref.NamePattern == "*" && ref.LabelSelectors == nil && ref.UseAnnotations:
		// This reference is meant for Applications that come later, and it has nothing that could be mistyped.
		return nil
	}
	named := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !matchesName(ref, name) })
	const nothing = "This reference selects no Application, so it updates nothing, " +
		"although the ImageUpdater reports Ready. "
	resource := f.Reference.Updater
	switch {
	case len(named) == 0 && f.Ref.Namespace != resource.Metadata.Namespace:
		return findingAt("application_namespace", nothing+
			"Because of application_namespace it looks in the namespace %q, where no Application matches %q. "+
			"Remove application_namespace to select the Applications in its own namespace, %q.",
			f.Ref.Namespace, ref.NamePattern, resource.Metadata.Namespace).MarkMayResolveInApply()
	case len(named) > 0:
		return findingAt("match_labels", nothing+"The pattern matches %s, but their labels do not match %s.",
			finding.Enumerate(named), metav1.FormatLabelSelector(ref.LabelSelectors)).MarkMayResolveInApply()
	case len(names) > 0:
		return findingAt("name_pattern", nothing+"The namespace %q has %s, and none matches %q.%s",
			f.Ref.Namespace, finding.Enumerate(names), ref.NamePattern, updater.DidYouMean(ref.NamePattern, names)).MarkMayResolveInApply()
	}
	return findingAt("name_pattern", nothing+"It looks only in the namespace %q, which has none. "+
		"Put the ImageUpdater in the namespace of its Applications.", f.Ref.Namespace).MarkMayResolveInApply()
}

func referenceShadowed(f *Facts) *finding.Finding {
	own := f.Reference
	if slices.ContainsFunc(own.Matches, func(m Match) bool { return m.Winner == own.Index }) {
		return nil
	}
	for _, match := range own.Matches {
		if match.Winner < 0 {
			continue
		}
		winner := own.Updater.Spec.ApplicationRefs[match.Winner]
		if winner.UseAnnotations {
			continue
		}
		tracking := own.Updater.Spec.Track(winner, nil)
		for _, image := range f.Images {
			if !tracksImage(tracking, image.Tracked) {
				return findingAt("name_pattern", "This reference applies to no Application, so %s never updates. "+
					"It matches %s, but only the most specific reference applies to an Application, and that is %s. "+
					"Add the image to that one.", image.Name(), match.Application.Ref().Name, describeSelector(winner))
			}
		}
	}
	return nil
}

// overlapsAnother leaves the overlaps of other people's ImageUpdaters to the Application's own rule.
func overlapsAnother(f *Facts) *finding.Finding {
	if f.App == nil || !f.Reference.Declared {
		return nil
	}
	problem := overlap(f.App, f.Reference.Updater)
	if problem != nil {
		problem.Applications = []string{f.Ref.Name}
	}
	return problem
}

func settingsBesideAnnotations(f *Facts) *finding.Finding {
	ref, spec := f.Reference.spec(), f.Reference.Updater.Spec
	if !ref.UseAnnotations {
		return nil
	}
	// The spec's settings may be meant for its other references.
	alone := !slices.ContainsFunc(spec.ApplicationRefs, func(r updater.ApplicationRef) bool { return !r.UseAnnotations })
	var ignored []string
	if len(ref.Images) > 0 {
		ignored = append(ignored, "images")
	}
	if differsFromDefaults(ref.Settings) || alone && differsFromDefaults(spec.Settings) {
		ignored = append(ignored, "commonUpdateSettings")
	}
	if ref.WriteBack.Value().InGit() || alone && spec.WriteBack.Value().InGit() {
		ignored = append(ignored, "writeBackConfig")
	}
	if len(ignored) == 0 {
		return nil
	}
	return findingAt("use_annotations", "The reference %q has useAnnotations, so the updater takes everything from "+
		"the annotations and ignores the ImageUpdater's %s. Move those settings into the Applications' annotations, "+
		"and remove them here.", ref.NamePattern, finding.Enumerate(ignored))
}

// differsFromDefaults reports whether settings hold more than the CRD's defaults.
func differsFromDefaults(c *updater.CommonSettings) bool {
	s := c.Value()
	return s.Strategy != "" && s.Strategy != string(updater.Semver) || s.AllowTags+s.PullSecret != "" ||
		len(s.IgnoreTags)+len(s.Platforms) > 0 || s.ForceUpdate != nil && *s.ForceUpdate
}
