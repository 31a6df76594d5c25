package testenv

import (
	"maps"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Protect gives main a branch protection with these settings of Gitea's API. Without any, nobody may push to it.
func (r *GiteaRepository) Protect(t T, settings object.Object) {
	t.Helper()
	rule := object.Object{"rule_name": "main"}
	maps.Copy(rule, settings)
	r.gitea.create(t, "/repos/"+GiteaUser+"/"+r.Name+"/branch_protections", rule)
}
