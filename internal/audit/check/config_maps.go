package check

import (
	"fmt"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// RegistryEntry checks one entry of a registries.conf. It finds nothing if the file lacks the entry.
func RegistryEntry(conf registriesconf.Config, id string, version updater.Version) []finding.Finding {
	entry, found := conf.Find(id)
	if !found {
		return nil
	}
	ownFaults := registriesconf.Config{entry}.Faults(entry, version)
	var findings []finding.Finding
	for _, fault := range conf.Faults(entry, version) {
		problem := finding.Finding{Code: fault.Code, Needs: finding.Cluster, Message: fault.Message, At: fault.At}
		// The other faults depend on other entries, which the same apply may add or remove.
		isOwn := slices.ContainsFunc(ownFaults, func(own *finding.Finding) bool { return own.Message == fault.Message })
		if isOwn && fault.At.Attribute != "default" {
			problem.Needs = finding.Config
		}
		findings = append(findings, problem)
	}
	if stale := tokenOutlived("credentials_expire", entry, version); stale != nil {
		stale.Code, stale.Needs = finding.RegistryCredentialsStale, finding.Cluster
		findings = append(findings, *stale)
	}
	return findings
}

// RegistriesConfOwned warns that another tool renders the ConfigMap. It finds nothing if the owner is empty.
func RegistriesConfOwned(configMap object.Ref, owner string) []finding.Finding {
	if owner == "" {
		return nil
	}
	return []finding.Finding{configMapFinding(finding.RegistriesConfReverted, configMap, fmt.Sprintf(
		"The ConfigMap %s belongs to %s, whose next upgrade or sync may undo what argoimage_registry writes. "+
			"Give it the registries instead, with the function provider::argoimage::registries_conf.", configMap, owner))}
}

// RegistriesConfInvalid says that the updater would not start with the file, and that an apply will refuse to edit it.
func RegistriesConfInvalid(configMap object.Ref, err error) finding.Finding {
	return configMapFinding(finding.RegistriesConfInvalid, configMap, fmt.Sprintf(
		"%s Until that is fixed, the apply refuses to change the ConfigMap %s.", finding.Sentence(err), configMap))
}

// NothingToRestart says that the file was changed, but that no updater reads it.
func NothingToRestart(configMap object.Ref, err error) finding.Finding {
	return configMapFinding(finding.UpdaterNotRunning, configMap, fmt.Sprintf(
		"The ConfigMap %s was changed, but nothing was restarted: %s. An updater that is installed later reads it at "+
			"start. If one runs elsewhere, set the provider's updater_namespace, or config_map.", configMap, err))
}

// RestartFailed says that the file was changed, but that the updater still uses the old one.
func RestartFailed(configMap object.Ref, err error) finding.Finding {
	return configMapFinding(finding.RegistriesConfNotLoaded, configMap, fmt.Sprintf(
		"The ConfigMap %s was changed, but the updater, which reads it only at start, could not be restarted: %s. "+
			"Run kubectl -n %s rollout restart deployment/<the updater's>. Then let the provider list, "+
			"get and update Deployments there, or set restart_updater = false.", configMap, err, configMap.Namespace))
}

func configMapFinding(code finding.Code, configMap object.Ref, message string) finding.Finding {
	return finding.Finding{Code: code, Needs: finding.Cluster, Subject: "ConfigMap " + configMap.String(), Message: message}
}

// KnownHostsOwned warns that another tool renders Argo CD's known hosts. It finds nothing if the owner is empty.
func KnownHostsOwned(configMap object.Ref, owner string) []finding.Finding {
	if owner == "" {
		return nil
	}
	return []finding.Finding{configMapFinding(finding.KnownHostsReverted, configMap, fmt.Sprintf(
		"The ConfigMap %s belongs to %s, whose next upgrade or sync may remove what argoimage_known_host writes. "+
			"Give it the lines instead: Argo CD's Helm chart takes them as configs.ssh.extraHosts.", configMap, owner))}
}
