package check

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// KnownHostsOwned warns that another tool renders Argo CD's known hosts. It finds nothing if the owner is empty.
func KnownHostsOwned(configMap object.Ref, owner string) []Finding {
	if owner == "" {
		return nil
	}
	return []Finding{configMapFinding(codes.KnownHostsReverted, configMap, fmt.Sprintf(
		"The ConfigMap %s belongs to %s, whose next upgrade or sync may remove what argoimage_known_host writes. "+
			"Give it the lines instead: Argo CD's Helm chart takes them as configs.ssh.extraHosts.", configMap, owner))}
}
