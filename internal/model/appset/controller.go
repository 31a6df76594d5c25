package appset

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Controller holds the settings of Argo CD's ApplicationSet controller. It is zero if they could not be read.
type Controller struct {
	Known bool
	// Namespace is Argo CD's own. OtherNamespaces is the setting that lists the others in which it looks for sets.
	Namespace, OtherNamespaces string
	// Policy applies to every set, unless SetsOverride lets a set choose its own.
	Policy       string
	SetsOverride bool
	// IgnoresStrategy is set if progressive syncs are turned off.
	IgnoresStrategy bool
	// Version is the tag of its image, or "".
	Version string
}

func policyOf(set object.Object) string {
	return set.Child("spec", "syncPolicy").GetString("applicationsSync")
}

// allows reports whether the controller may "update" or "delete" the Applications of a set.
// One that is not known may do both, since Argo CD's Helm chart long gave it a policy that overrules the set's.
func (c Controller) allows(set object.Object, action string) bool {
	policy := c.Policy
	if c.SetsOverride {
		policy = cmp.Or(policyOf(set), policy)
	}
	return !strings.HasPrefix(policy, "create-") || policy == "create-"+action
}

// PolicyNote explains why a warning stands although the set's own policy forbids the action. It is "" otherwise.
func (c Controller) PolicyNote(set object.Object, action string) string {
	switch {
	case (Controller{SetsOverride: true}).allows(set, action):
		return ""
	case c.Known:
		return "The set's applications_sync does not prevent this. " + c.OverrideAdvice()
	}
	return "The set's applications_sync prevents this, unless the controller has a policy of its own. " +
		"The provider cannot read the controller's settings."
}

// OverrideAdvice says what it takes for a set's own policy to count. It is "" if that counts already.
func (c Controller) OverrideAdvice() string {
	switch {
	case c.SetsOverride:
		return ""
	case c.Known:
		return "The ApplicationSet controller has a policy of its own, and ignores that of a set until you set " +
			`applicationsetcontroller.enable.policy.override to "true" in argocd-cmd-params-cm and restart it.`
	}
	return "That works unless the controller has a policy of its own, as it has from Argo CD's Helm chart before 9.0."
}

// RollsOut reports whether the controller turns automated sync off in a set's Applications, to sync them in steps.
func (c Controller) RollsOut(set object.Object) bool {
	strategy := set.Child("spec", "strategy")
	return !c.IgnoresStrategy && strategy.GetString("type") == "RollingSync" &&
		len(strategy.Child("rollingSync").Children("steps")) > 0
}

// rollsOutIgnoredChanges are the versions whose RollingSync also starts for a change that the set's rules ignore.
var rollsOutIgnoredChanges, _ = semver.NewConstraint("< 3.3.0 || 3.4.0 - 3.4.6")

// RollsOutTags reports whether the controller is known to start a RollingSync for the updater's write into a spec.
func (c Controller) RollsOutTags() bool {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(c.Version, "v"))
	return err == nil && rollsOutIgnoredChanges.Check(version)
}
