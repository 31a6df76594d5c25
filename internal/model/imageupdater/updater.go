// Package imageupdater turns a declared ImageUpdater into the custom resource and back,
// and merges a change into a live one. It does no I/O and has no Terraform types.
package imageupdater

import (
	"cmp"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An Updater is an ImageUpdater's spec as a user declares it. The JSON names are those of the configuration.
type Updater struct {
	ApplicationNamespace string `json:"application_namespace,omitempty"`
	Paused               bool   `json:"paused,omitempty"`
	Level
	Refs []Ref `json:"application_ref,omitempty"`
	// RawSpec is a part of the spec as JSON, written as it is. It holds the values that the other fields would refuse
	// or rewrite.
	RawSpec string `json:"raw_spec,omitempty"`
}

// A Level holds what both an Updater and each of its references can set.
type Level struct {
	updater.Settings
	WriteBack    *updater.WriteBack `json:"write_back,omitempty"`
	Verification *Verification      `json:"verification,omitempty"`
}

// A Ref selects Applications and says what to update in them.
type Ref struct {
	NamePattern      string                            `json:"name_pattern,omitempty"`
	MatchLabels      map[string]string                 `json:"match_labels,omitzero"`
	MatchExpressions []metav1.LabelSelectorRequirement `json:"match_expression,omitempty"`
	UseAnnotations   *bool                             `json:"use_annotations,omitempty"`
	Level
	Images []Image `json:"image,omitempty"`
}

// An Image is one repository to watch.
type Image struct {
	updater.Image
	Verification *Verification `json:"verification,omitempty"`
}

// A Verification asks for a cosign signature on the chosen tag. It inherits what it does not set.
type Verification struct {
	Enabled   *bool      `json:"enabled,omitempty"`
	CosignKey *CosignKey `json:"cosign_key,omitempty"`
}

// A CosignKey names the Secret key that holds a PEM public key.
type CosignKey struct {
	SecretName string `json:"secret_name,omitempty"`
	Key        string `json:"key,omitempty"`
}

// isDeclared is false for the zero Updater, which is not a valid configuration.
func (u Updater) isDeclared() bool { return len(u.Refs) > 0 || strings.TrimSpace(u.RawSpec) != "" }

func (r Ref) pattern() string { return strings.TrimSpace(r.NamePattern) }

func (r Ref) usesAnnotations() bool { return r.UseAnnotations != nil && *r.UseAnnotations }

// selector returns nil if no label is asked for: an empty selector would raise the reference's rank.
func (r Ref) selector() *metav1.LabelSelector {
	if len(r.MatchLabels)+len(r.MatchExpressions) == 0 {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: r.MatchLabels, MatchExpressions: r.MatchExpressions}
}

// Pins returns the pins of the reference's images, by alias.
func (r Ref) Pins() map[string]string {
	pins := map[string]string{}
	for _, image := range r.Images {
		if updater.UnmarkedPin(image.Pin) != "" {
			pins[image.alias()] = image.Pin
		}
	}
	return pins
}

// MarkPins marks the pins with these aliases, and no others, as not deployed.
func (r Ref) MarkPins(undeployed []string) {
	for i, image := range r.Images {
		r.Images[i].MarkPin(slices.Contains(undeployed, image.alias()))
	}
}

// alias defaults to the last part of the name, since the CRD requires one.
func (i Image) alias() string {
	return cmp.Or(strings.TrimSpace(i.Alias), path.Base(strings.TrimSpace(i.Name)))
}

// writeBack returns the level's write-back completed from its parent's. The CRD joins
// two settings into one field, so setting one of them would otherwise reset the other.
func (l Level) writeBack(parent Level) updater.WriteBack {
	w, above := updater.Deref(l.WriteBack), updater.Deref(parent.WriteBack)
	blank := func(s string) bool { return strings.TrimSpace(s) == "" }
	if blank(w.Credentials) && strings.TrimSpace(w.Method) == updater.MethodGit {
		w.Credentials = above.Credentials
	}
	if blank(w.Method) && !blank(w.Credentials) {
		w.Method = above.Method
	}
	if blank(w.Branch) && !blank(w.PushBranch) {
		w.Branch = above.Branch
	}
	if blank(w.Target) && !blank(w.Path) {
		w.Target = above.Target
	}
	return w
}
