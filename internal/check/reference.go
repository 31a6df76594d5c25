package check

import (
	"cmp"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// referenceRules are about one reference of an ImageUpdater.
var referenceRules = []Rule{
	{Code: codes.CRNotRead, Needs: Cluster, Wiring: func(f *Facts) *Finding { return resourceNotRead(f.Reference.Updater, f.Version) }},
	{Code: codes.CRNamespaceMismatch, Needs: Config, Wiring: namespaceIgnored},
	{Code: codes.SelectorInvalid, Needs: Config, Wiring: patternMalformed},
	{Code: codes.SelectorMatchesNothing, Needs: Cluster, Wiring: matchesNothing},
	{Code: codes.RefShadowed, Needs: Cluster, Wiring: referenceShadowed},
	{Code: codes.CROverlap, Needs: Cluster, Wiring: overlapsAnother},
	{Code: codes.CRSettingsIgnored, Needs: Config, Wiring: settingsBesideAnnotations},
	{Code: codes.InheritedSettingReset, Needs: Config, Image: settingReset},
	{Code: codes.FieldPruned, Needs: Cluster, Wiring: fieldPruned},
	{Code: codes.EmptyListDropped, Needs: Config, Wiring: unlessDeclared(emptyListDropped)},
}

// MatchApplications sets the reference's Peers to the given Applications, and returns those to which it applies.
func (r *Reference) MatchApplications(apps []object.Object) (won []object.Object) {
	ref := r.spec()
	r.Peers = make([]Peer, len(apps))
	for i, app := range apps {
		meta := app.Child("metadata")
		r.Peers[i] = Peer{Name: meta.GetString("name"), Winner: -1}
		if !(updater.ApplicationRef{NamePattern: ref.NamePattern}).Matches(r.Peers[i].Name, nil) ||
			!ref.Matches(r.Peers[i].Name, meta.GetStringMap("labels")) {
			continue
		}
		r.Peers[i].Matched = true
		if winner, _, ok := r.Updater.Choose(app.Ref(), app.Metadata()); ok {
			r.Peers[i].Winner = winner
			if winner == r.Index {
				won = append(won, app)
			}
		}
	}
	return won
}

func unlessDeclared(rule func(*Facts) *Finding) func(*Facts) *Finding {
	return func(f *Facts) *Finding {
		if f.Reference.Declared {
			return nil
		}
		return rule(f)
	}
}

func namespaceIgnored(f *Facts) *Finding {
	r := f.Reference.Updater
	ignored := r.Spec.Namespace != "" && r.Spec.Namespace != VisibleNamespace(r, f.Version)
	if ignored && f.Reference.Index == 0 && f.Reference.Declared {
		return wrongNamespace(r, f.Version)
	}
	return nil
}

// patternMalformed finds a malformed pattern or selector in raw_spec, which validation does not look at.
func patternMalformed(f *Facts) *Finding {
	if !f.Reference.Declared {
		return nil
	}
	return cmp.Or(malformedPattern(f.Reference.Updater, f.Reference.spec()),
		malformedSelector(f.Reference.Updater, f.Reference.spec()))
}

func matchesNothing(f *Facts) *Finding {
	ref, peers := f.Reference.spec(), f.Reference.Peers
	switch {
	case peers == nil || slices.ContainsFunc(peers, func(p Peer) bool { return p.Matched }):
		return nil
	case len(peers) == 0 && ref.NamePattern == "*" && ref.LabelSelectors == nil && ref.UseAnnotations:
		// This reference is meant for Applications that come later, and it has nothing that could be mistyped.
		return nil
	}
	var names, named []string
	for _, peer := range peers {
		names = append(names, peer.Name)
		if (updater.ApplicationRef{NamePattern: ref.NamePattern}).Matches(peer.Name, nil) {
			named = append(named, peer.Name)
		}
	}
	const nothing = "This reference selects no Application, so it updates nothing, although the ImageUpdater reports Ready. "
	resource := f.Reference.Updater
	switch {
	case len(named) == 0 && f.Ref.Namespace != resource.Metadata.Namespace:
		return findingAt("application_namespace", nothing+"Because of application_namespace it looks in the namespace %q, "+
			"where no Application matches %q. Remove application_namespace to select the Applications in its own namespace, %q.",
			f.Ref.Namespace, ref.NamePattern, resource.Metadata.Namespace).markAbsent()
	case len(named) > 0:
		return findingAt("match_labels", nothing+"The pattern matches %s, but their labels do not match %s.",
			Enumerate(named), metav1.FormatLabelSelector(ref.LabelSelectors)).markAbsent()
	case len(names) > 0:
		return findingAt("name_pattern", nothing+"The namespace %q has %s, and none matches %q.%s",
			f.Ref.Namespace, Enumerate(names), ref.NamePattern, updater.DidYouMean(ref.NamePattern, names)).markAbsent()
	}
	return findingAt("name_pattern", nothing+"It looks only in the namespace %q, which has none. "+
		"Put the ImageUpdater in the namespace of its Applications.", f.Ref.Namespace).markAbsent()
}

func referenceShadowed(f *Facts) *Finding {
	own := f.Reference
	if slices.ContainsFunc(own.Peers, func(p Peer) bool { return p.Winner == own.Index }) {
		return nil
	}
	for _, peer := range own.Peers {
		if !peer.Matched || peer.Winner < 0 {
			continue
		}
		winner := own.Updater.Spec.ApplicationRefs[peer.Winner]
		if winner.UseAnnotations {
			continue
		}
		tracking := own.Updater.Spec.Track(winner, nil)
		for _, image := range f.Images {
			if !tracksImage(tracking, image.Tracked) {
				return findingAt("name_pattern", "This reference applies to no Application, so %s never updates. "+
					"It matches %s, but only the most specific reference applies to an Application, and that is %s. "+
					"Add the image to that one.", image.Name(), peer.Name, describeSelector(winner))
			}
		}
	}
	return nil
}

// overlapsAnother leaves the overlaps of other people's ImageUpdaters to the Application's own rule.
func overlapsAnother(f *Facts) *Finding {
	if f.App == nil || !f.Reference.Declared {
		return nil
	}
	finding := overlap(f.App, f.Reference.Updater)
	if finding != nil {
		finding.Application = f.Ref.Name
	}
	return finding
}

func settingsBesideAnnotations(f *Facts) *Finding {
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
	return findingAt("use_annotations", "The reference %q has useAnnotations, so the updater takes everything from the "+
		"annotations and ignores the ImageUpdater's %s. Move those settings into the Applications' annotations, "+
		"and remove them here.", ref.NamePattern, Enumerate(ignored))
}

// differsFromDefaults reports whether settings hold more than the CRD's defaults.
func differsFromDefaults(c *updater.CommonSettings) bool {
	s := c.Value()
	return s.Strategy != "" && s.Strategy != string(updater.Semver) || s.AllowTags+s.PullSecret != "" ||
		len(s.IgnoreTags)+len(s.Platforms) > 0 || s.ForceUpdate != nil && *s.ForceUpdate
}

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// asApplied returns the reference as its author wrote it, with the spec around it, if kubectl or Argo CD recorded that.
func (r *Reference) asApplied() (updater.Spec, updater.ApplicationRef, bool) {
	var applied updater.Resource
	if json.Unmarshal([]byte(r.Updater.Metadata.Annotations[lastApplied]), &applied) == nil && !r.managedByProvider() {
		for _, ref := range applied.Spec.ApplicationRefs {
			if ref.NamePattern == r.spec().NamePattern {
				return applied.Spec, ref, true
			}
		}
	}
	return updater.Spec{}, updater.ApplicationRef{}, false
}

// managedByProvider reports whether this provider writes the ImageUpdater, and so leaves nothing to the CRD's defaults.
func (r *Reference) managedByProvider() bool {
	return r.Declared || slices.ContainsFunc(r.Updater.Metadata.ManagedFields,
		func(m metav1.ManagedFieldsEntry) bool { return m.Manager == "argoimage" })
}

// hasCRDDefaults reports whether every settings block has the two fields that the CRD fills in up to 1.3.
// If one lacks them, the installed CRD has no such defaults, and each value was chosen.
func hasCRDDefaults(spec updater.Spec) bool {
	blocks := []*updater.CommonSettings{spec.Settings}
	for _, ref := range spec.ApplicationRefs {
		blocks = append(blocks, ref.Settings)
		for _, image := range ref.Images {
			blocks = append(blocks, image.Settings)
		}
	}
	return !slices.ContainsFunc(blocks, func(s *updater.CommonSettings) bool { return s != nil && (s.Strategy == "" || s.ForceUpdate == nil) })
}

func settingReset(f *Facts, image *Image) *Finding {
	const fix = "the CRD fills %s into every settings block that omits it, and that overrides the level above. " +
		"Repeat the setting in the inner block."
	own := f.Reference
	intended := updater.Tracked{}
	if spec, ref, ok := own.asApplied(); ok {
		images := spec.Track(ref, nil).Images
		if i := slices.IndexFunc(images, func(t updater.Tracked) bool { return t.Alias == image.Alias }); i >= 0 {
			intended = images[i]
		}
	} else if !own.managedByProvider() && image.Tag == "" && hasCRDDefaults(own.Updater.Spec) {
		// The stored object does not tell a default from a choice. But a user who chooses semver under another strategy
		// usually gives it a range.
		for _, level := range []*updater.CommonSettings{own.Updater.Spec.Settings, own.spec().Settings} {
			if strategy, _ := updater.ParseStrategy(level.Value().Strategy); strategy != updater.Semver {
				intended.Strategy = string(strategy)
			}
		}
	}
	if strategy, _ := updater.ParseStrategy(intended.Strategy); strategy != updater.Semver && image.strategy() == updater.Semver {
		return findingAt("strategy", "%s is updated by semver, and not by the %s that it would inherit: "+fix, image.Name(), strategy,
			"updateStrategy: semver")
	}
	if intended.Forced() && !image.Forced() {
		return findingAt("force_update", "%s is not forced, although it would inherit forceUpdate: "+fix, image.Name(),
			"forceUpdate: false")
	}
	return nil
}

func methodReset(f *Facts) *Finding {
	if f.Reference == nil || f.Reference.managedByProvider() || !f.hasImages() {
		return nil
	}
	own := f.Reference.spec().WriteBack
	if own == nil || own.Git == nil || own.Method != updater.MethodArgoCD || !f.Reference.Updater.Spec.WriteBack.Value().InGit() {
		return nil
	}
	return findingAt("write_back.method", "The reference %q commits nothing and changes the Application instead. "+
		`Its writeBackConfig has git settings, but the CRD filled in the method "argocd", which overrides the git method `+
		"above. Repeat that method in the reference.",
		f.Reference.spec().NamePattern)
}

func fieldPruned(f *Facts) *Finding {
	spec, ref, ok := f.Reference.asApplied()
	if !ok {
		return nil
	}
	const cause = "This ImageUpdater was applied with %s, which the installed CRD lacks and has dropped, so %s. " +
		"Upgrade the updater and its CRD, and apply it again."
	intended := spec.Track(ref, nil)
	if intended.WriteBack.PullRequest != "" && f.WriteBack.PullRequest == "" && f.WriteBack.InGit() {
		return findingAt("write_back.pull_request", cause, "pullRequest", "commits go straight to the branch, with no review")
	}
	for n, image := range intended.Images[:min(len(intended.Images), len(f.Images))] {
		if stored := f.Images[n]; stored.Alias == image.Alias && image.Verification != nil && stored.Verification == nil {
			return findingAt("verification", cause, "imagesVerification", "tags are deployed with no check of their signature")
		}
	}
	return nil
}

func emptyListDropped(f *Facts) *Finding {
	spec, ref, ok := f.Reference.asApplied()
	if !ok {
		spec, ref = f.Reference.Updater.Spec, f.Reference.spec()
	}
	for n, intended := range spec.Track(ref, nil).Images {
		if n >= len(f.Images) || f.Images[n].Alias != intended.Alias {
			break
		}
		// The empty list is stored until the updater adds its finalizer. Until then, predict what will apply afterwards.
		actual := f.Images[n].Settings
		if len(f.Reference.Updater.Metadata.Finalizers) == 0 {
			actual = withoutEmptyLists(ref.Settings.Value()).Under(spec.Settings.Value())
		}
		for _, list := range []struct {
			attribute, field string
			intended, actual []string
		}{
			{"ignore_tags", "ignoreTags", intended.IgnoreTags, actual.IgnoreTags},
			{"platforms", "platforms", intended.Platforms, actual.Platforms},
		} {
			if list.intended != nil && len(list.intended) == 0 && len(list.actual) > 0 {
				finding := findingAt(list.attribute, "The updater removes an empty list when it adds its finalizer, "+
					"so %s: [] does not clear the inherited %q. Set the list only on the references or images that need it.",
					list.field, list.actual)
				finding.At.Image = n + 1
				return finding
			}
		}
	}
	return nil
}

func withoutEmptyLists(s updater.Settings) updater.Settings {
	if len(s.IgnoreTags) == 0 {
		s.IgnoreTags = nil
	}
	if len(s.Platforms) == 0 {
		s.Platforms = nil
	}
	return s
}
