package check

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/imageupdater"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// These rules compare a stored ImageUpdater with what its author wrote. Its CRD may have filled in defaults or dropped
// fields, and the updater drops empty lists.

const lastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// asApplied returns the reference as its author wrote it, with the spec around it, if kubectl or Argo CD recorded that.
func (r *Reference) asApplied() (updater.Spec, updater.ApplicationRef, bool) {
	var applied updater.Resource
	if !r.managedByProvider() && json.Unmarshal([]byte(r.Updater.Metadata.Annotations[lastApplied]), &applied) == nil {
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
		func(m metav1.ManagedFieldsEntry) bool { return m.Manager == providerManager })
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
	return !slices.ContainsFunc(blocks, func(s *updater.CommonSettings) bool {
		return s != nil && (s.Strategy == "" || s.ForceUpdate == nil)
	})
}

func settingReset(f *Facts, image *Image) *finding.Finding {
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
	strategy, _ := updater.ParseStrategy(intended.Strategy)
	if strategy != updater.Semver && image.strategy() == updater.Semver {
		return findingAt("strategy", "%s is updated by semver, and not by the %s that it would inherit: "+fix,
			image.Name(), strategy, "updateStrategy: semver")
	}
	if intended.Forced() && !image.Forced() {
		return findingAt("force_update", "%s is not forced, although it would inherit forceUpdate: "+fix,
			image.Name(), "forceUpdate: false")
	}
	return nil
}

func methodReset(f *Facts) *finding.Finding {
	if f.Reference == nil || f.Reference.managedByProvider() || !f.hasImages() {
		return nil
	}
	own := f.Reference.spec().WriteBack
	inherited := f.Reference.Updater.Spec.WriteBack.Value()
	if own == nil || own.Git == nil || own.Method != updater.MethodArgoCD || !inherited.InGit() {
		return nil
	}
	return findingAt("write_back.method", "The reference %q commits nothing and changes the Application instead. "+
		`Its writeBackConfig has git settings, but the CRD filled in the method "argocd", `+
		"which overrides the git method above. Repeat that method in the reference.", f.Reference.spec().NamePattern)
}

func fieldPruned(f *Facts) *finding.Finding {
	spec, ref, ok := f.Reference.asApplied()
	if !ok {
		return nil
	}
	const cause = "This ImageUpdater was applied with %s, which the installed CRD lacks and has dropped, so %s. " +
		"Upgrade the updater and its CRD, and apply it again."
	intended := spec.Track(ref, nil)
	if intended.WriteBack.PullRequest != "" && f.WriteBack.PullRequest == "" && f.WriteBack.InGit() {
		return findingAt("write_back.pull_request", cause, "pullRequest",
			"commits go straight to the branch, with no review")
	}
	for n, image := range intended.Images[:min(len(intended.Images), len(f.Images))] {
		stored := f.Images[n]
		if stored.Alias == image.Alias && image.Verification != nil && stored.Verification == nil {
			return findingAt("verification", cause, "imagesVerification",
				"tags are deployed with no check of their signature")
		}
	}
	return nil
}

func emptyListDropped(f *Facts) *finding.Finding {
	if f.Reference.Declared {
		return nil // EmptyLists checks a declared ImageUpdater.
	}
	spec, ref, ok := f.Reference.asApplied()
	if !ok {
		spec, ref = f.Reference.Updater.Spec, f.Reference.spec()
	}
	for n, intended := range spec.Track(ref, nil).Images {
		if n >= len(f.Images) || f.Images[n].Alias != intended.Alias {
			break
		}
		// The empty list is stored until the updater adds its finalizer.
		// Until then, predict what will apply afterwards.
		actual := f.Images[n].Settings
		if len(f.Reference.Updater.Metadata.Finalizers) == 0 {
			actual = withoutEmptyLists(ref.Settings.Value()).WithDefaults(spec.Settings.Value())
		}
		for _, list := range []struct {
			attribute, field string
			intended, actual []string
		}{
			{"ignore_tags", "ignoreTags", intended.IgnoreTags, actual.IgnoreTags},
			{"platforms", "platforms", intended.Platforms, actual.Platforms},
		} {
			if list.intended != nil && len(list.intended) == 0 && len(list.actual) > 0 {
				problem := findingAt(list.attribute, "The updater removes an empty list when it adds its finalizer, "+
					"so %s: [] does not clear the inherited %q. "+
					"Set the list only on the references or images that need it.", list.field, list.actual)
				problem.At.Image = n + 1
				return problem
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

// EmptyLists finds the empty lists of a declared ImageUpdater that do not have the effect that they seem to have.
// written is the ImageUpdater that the declaration produces.
func EmptyLists(written *updater.Resource, declared imageupdater.Updater) []finding.Finding {
	return specFindings(written, finding.Config, declared.EmptyLists())
}

// DroppedFields finds the settings of a declared ImageUpdater that the installed CRD lacks. The CRD may be nil.
func DroppedFields(written *updater.Resource, declared imageupdater.Updater, crd object.Object) []finding.Finding {
	spec, _ := declared.Spec(written.Metadata.Namespace) // It has produced written, so it cannot fail.
	findings := specFindings(written, finding.Cluster, declared.Pruned(spec, imageupdater.Unknown(spec, crd)))
	for i := range findings {
		findings[i].Message += " The apply will fail here, unless it upgrades the CRD first."
	}
	return findings
}

func specFindings(written *updater.Resource, needs finding.Needs, faults []finding.Finding) []finding.Finding {
	findings := make([]finding.Finding, len(faults))
	for i, fault := range faults {
		findings[i] = fault
		findings[i].Needs, findings[i].Updater = needs, written.Ref()
		if fault.At.Image > 0 {
			findings[i].Image = written.Spec.ApplicationRefs[fault.Reference-1].Images[fault.At.Image-1].Alias
		}
	}
	return findings
}
