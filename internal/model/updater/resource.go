package updater

import (
	"cmp"
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
)

// A Resource is an ImageUpdater, with the fields of the 1.3 CRD and of those before it.
type Resource struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     Spec              `json:"spec"`
	// Status is written by 1.2 and later, after each cycle.
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

// ReportedError returns the condition with which the updater says that its last cycle had an error, or nil.
// A condition that is about an earlier spec does not count.
func (r *Resource) ReportedError() *metav1.Condition {
	for _, condition := range r.Status.Conditions {
		failed := condition.Type == "Error" && condition.Status == metav1.ConditionTrue ||
			condition.Type == "Ready" && condition.Status == metav1.ConditionFalse
		outdated := condition.ObservedGeneration > 0 && condition.ObservedGeneration < r.Metadata.Generation
		if failed && !outdated {
			return &condition
		}
	}
	return nil
}

// A Spec is an ImageUpdater's spec.
type Spec struct {
	// Namespace is where Applications are listed, in the versions that require it.
	Namespace string `json:"namespace,omitempty"`
	// Paused, here and on an image, is no field of the CRD. See RevealPaused.
	Paused bool `json:"paused,omitempty"`
	Level
	ApplicationRefs []ApplicationRef `json:"applicationRefs"`
}

// A Level holds what the spec and each of its references can set.
type Level struct {
	Settings     *CommonSettings  `json:"commonUpdateSettings,omitempty"`
	WriteBack    *WriteBackConfig `json:"writeBackConfig,omitempty"`
	Verification *Verification    `json:"imagesVerification,omitempty"`
}

// An ApplicationRef selects Applications and says what to update in them.
type ApplicationRef struct {
	NamePattern    string                `json:"namePattern"`
	LabelSelectors *metav1.LabelSelector `json:"labelSelectors,omitempty"`
	UseAnnotations bool                  `json:"useAnnotations,omitempty"`
	Level
	Images []ImageConfig `json:"images,omitempty"`
}

// An ImageConfig is an image of an ApplicationRef.
type ImageConfig struct {
	Alias        string           `json:"alias"`
	ImageName    string           `json:"imageName"`
	Paused       bool             `json:"paused,omitempty"`
	Settings     *CommonSettings  `json:"commonUpdateSettings,omitempty"`
	Targets      *ManifestTargets `json:"manifestTargets,omitempty"`
	Verification *Verification    `json:"imagesVerification,omitempty"`
}

// CommonSettings are Settings under the CRD's names. Each converts to the other.
type CommonSettings struct {
	Strategy    string   `json:"updateStrategy,omitempty"`
	AllowTags   string   `json:"allowTags,omitempty"`
	IgnoreTags  []string `json:"ignoreTags,omitzero"`
	Platforms   []string `json:"platforms,omitzero"`
	ForceUpdate *bool    `json:"forceUpdate,omitempty"`
	PullSecret  string   `json:"pullSecret,omitempty"`
}

// UnmarshalJSON reads an empty strategy or filter as the default, because it resets an inherited value to that.
func (c *CommonSettings) UnmarshalJSON(data []byte) error {
	type plain CommonSettings
	var set struct{ UpdateStrategy, AllowTags *string }
	if err := cmp.Or(json.Unmarshal(data, (*plain)(c)), json.Unmarshal(data, &set)); err != nil {
		return err
	}
	if set.UpdateStrategy != nil {
		c.Strategy = cmp.Or(c.Strategy, string(Semver))
	}
	if set.AllowTags != nil {
		c.AllowTags = cmp.Or(c.AllowTags, allowAny)
	}
	return nil
}

// Value returns the settings, which are zero if c is nil.
func (c *CommonSettings) Value() Settings { return Settings(Deref(c)) }

// ManifestTargets hold an image's one target.
type ManifestTargets struct {
	Helm      *ManifestTarget `json:"helm,omitempty"`
	Kustomize *ManifestTarget `json:"kustomize,omitempty"`
	Plugin    *ManifestTarget `json:"plugin,omitempty"`
}

// A ManifestTarget is a Target under the CRD's names. Each converts to the other.
type ManifestTarget struct {
	Name string `json:"name,omitempty"`
	Tag  string `json:"tag,omitempty"`
	Spec string `json:"spec,omitempty"`
}

// A WriteBackConfig is a RawWriteBack in the CRD's shape.
type WriteBackConfig struct {
	Method string     `json:"method,omitempty"`
	Git    *GitConfig `json:"gitConfig,omitempty"`
}

// A GitConfig holds the git settings of a WriteBackConfig.
type GitConfig struct {
	Repository  string      `json:"repository,omitempty"`
	Branch      string      `json:"branch,omitempty"`
	Target      string      `json:"writeBackTarget,omitempty"`
	PullRequest PullRequest `json:"pullRequest,omitempty"`
}

// PullRequestHosts are the kinds of git host on which the updater can open a pull request.
var PullRequestHosts = []string{"github", "gitlab"}

// A PullRequest has one key, which is one of PullRequestHosts.
type PullRequest map[string]struct{}

// UnmarshalJSON skips the settings that newer CRDs allow beside the host, such as labels.
func (p *PullRequest) UnmarshalJSON(data []byte) error {
	var settings map[string]json.RawMessage
	if err := json.Unmarshal(data, &settings); err != nil {
		return err
	}
	*p = PullRequest{}
	for key := range settings {
		if slices.Contains(PullRequestHosts, key) || unknown.In(key) {
			(*p)[key] = struct{}{}
		}
	}
	return nil
}

// Value returns the settings, which are zero if c is nil.
func (c *WriteBackConfig) Value() RawWriteBack {
	git := Deref(Deref(c).Git)
	w := RawWriteBack{Method: Deref(c).Method, Repository: git.Repository, Branch: git.Branch, Target: git.Target}
	for host := range git.PullRequest {
		w.PullRequest = host
	}
	return w
}

// A Verification asks for a cosign signature on the chosen tag.
type Verification struct {
	Enabled   *bool      `json:"enabled,omitempty"`
	CosignKey *CosignKey `json:"cosignKey,omitempty"`
}

// A CosignKey names the Secret key that holds a PEM public key.
type CosignKey struct {
	SecretName string `json:"secretName"`
	Key        string `json:"key"`
}

// Ref returns the resource's address.
func (r Resource) Ref() object.Ref {
	return object.Ref{Namespace: r.Metadata.Namespace, Name: r.Metadata.Name}
}

// Matches reports whether the reference selects an Application. A malformed selector selects none.
func (a ApplicationRef) Matches(name string, appLabels map[string]string) bool {
	if matched, _ := path.Match(a.NamePattern, name); !matched || a.LabelSelectors == nil {
		return matched
	}
	selector, err := metav1.LabelSelectorAsSelector(a.LabelSelectors)
	return err == nil && selector.Matches(labels.Set(appLabels))
}

var bracketSet = regexp.MustCompile(`\[.*?]`)

// specificity ranks the references that match one Application.
func (a ApplicationRef) specificity() int {
	literals := bracketSet.ReplaceAllString(a.NamePattern, "")
	score := len(literals) - strings.Count(literals, "*") - strings.Count(literals, "?")
	if !strings.ContainsAny(a.NamePattern, "*?[]") {
		score += 1_000_000
	}
	if s := a.LabelSelectors; s != nil {
		score += 10_000 + 100*(len(s.MatchLabels)+len(s.MatchExpressions))
	}
	return score
}

// Choose returns the index of the reference that the updater applies to an Application, and what it
// then does. The most specific match wins, unless its annotations or its write-back are unusable.
func (r Resource) Choose(app object.Ref, meta object.Metadata) (int, EffectiveConfig, bool) {
	if app.Namespace != r.Metadata.Namespace && app.Namespace != r.Spec.Namespace {
		return 0, EffectiveConfig{}, false
	}
	refs := r.Spec.ApplicationRefs
	var matches []int
	for i, ref := range refs {
		if _, err := filepath.Match(ref.NamePattern, "validation"); err != nil {
			return 0, EffectiveConfig{}, false
		}
		if ref.Matches(app.Name, meta.Labels) {
			matches = append(matches, i)
		}
	}
	slices.SortStableFunc(matches, func(a, b int) int { return cmp.Compare(refs[b].specificity(), refs[a].specificity()) })
	for _, i := range matches {
		t := r.Spec.Track(refs[i], meta.Annotations)
		if len(t.Images) > 0 && t.Skipped == nil && t.WriteBack.usable() {
			return i, t, true
		}
	}
	return 0, EffectiveConfig{}, false
}

// usable is false where the updater gives up on a reference and tries the next.
func (w RawWriteBack) usable() bool {
	_, secret := w.Secret()
	credentials := w.Declared().Credentials
	colons := strings.Count(w.Branch, ":")
	validCredentials := credentials == "" || credentials == RepoCreds || secret
	validBranch := colons == 0 || colons == 1 && w.PullRequest == ""
	return w.InSpec() || w.InGit() && validCredentials && validBranch
}

// Track resolves one of the spec's references for an Application with the given annotations.
func (s Spec) Track(ref ApplicationRef, annotations map[string]string) EffectiveConfig {
	if ref.UseAnnotations {
		own, _ := SplitAnnotations(annotations)
		t := own.Track(Latest)
		for i := range t.Images {
			t.Images[i].Verification = verification(ref.Verification)
			t.Images[i].Paused = t.Images[i].Paused || s.Paused
		}
		return t
	}
	t := EffectiveConfig{WriteBack: ref.WriteBack.Value().WithDefaults(s.WriteBack.Value())}
	someInGit := slices.ContainsFunc(s.ApplicationRefs, func(r ApplicationRef) bool { return r.WriteBack.Value().InGit() })
	if t.WriteBack.InSpec() && (ref.WriteBack != nil || someInGit) {
		// A reference opts out of git by setting the method alone, so inherited git settings are not a fault.
		t.WriteBack = ref.WriteBack.Value()
	}
	inherited := ref.Settings.Value().WithDefaults(s.Settings.Value())
	for _, config := range ref.Images {
		targets := Deref(config.Targets)
		image := Image{
			Alias: config.Alias, Name: config.ImageName, Settings: config.Settings.Value(),
			Helm: (*Target)(targets.Helm), Kustomize: (*Target)(targets.Kustomize), Plugin: (*Target)(targets.Plugin),
		}.track(inherited)
		image.Verification = verification(config.Verification, ref.Verification, s.Verification)
		image.Paused = s.Paused || config.Paused
		t.Images = append(t.Images, image)
	}
	t.Images = WithSiblings(t.Images)
	return t
}

// verification merges levels, innermost first. It returns nil if no signature is needed.
func verification(levels ...*Verification) *Verification {
	var merged Verification
	for _, level := range levels {
		merged.Enabled = cmp.Or(merged.Enabled, Deref(level).Enabled)
		merged.CosignKey = cmp.Or(merged.CosignKey, Deref(level).CosignKey)
	}
	if merged.CosignKey == nil || merged.Enabled != nil && !*merged.Enabled {
		return nil
	}
	return &merged
}
