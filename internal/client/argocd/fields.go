package argocd

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A release is a minor version of Argo CD, with the fields that it added to the spec and to a source.
type release struct {
	major, minor uint64
	spec, source []string
}

var releases = []release{
	{2, 13, nil, []string{"helm.apiVersions", "helm.kubeVersion", "helm.namespace", "kustomize.apiVersions", "kustomize.kubeVersion"}},
	{2, 14, []string{"sourceHydrator"}, []string{"name", "helm.skipSchemaValidation", "helm.skipTests"}},
	{3, 0, nil, []string{"kustomize.ignoreMissingComponents", "kustomize.labelIncludeTemplates"}},
	{3, 1, []string{automatedEnabled}, nil},
	{3, 2, []string{"syncPolicy.retry.refresh"}, nil},
	{3, 3, []string{
		"sourceHydrator.drySource.directory", "sourceHydrator.drySource.helm",
		"sourceHydrator.drySource.kustomize", "sourceHydrator.drySource.plugin",
	}, nil},
	{3, 5, []string{"sourceHydrator.syncSource.repoURL"}, []string{"tagPrefix"}},
}

// automatedEnabled is the one field whose absence means true.
const automatedEnabled = "syncPolicy.automated.enabled"

// checkFields refuses an Application with settings that a server of this version would silently drop.
// parent starts each path in the error, if the Application is the template of a set.
func checkFields(app object.Object, parent string, server *semver.Version) error {
	spec := app.Child("spec")
	var dropped []string
	find := func(prefix string, o object.Object, paths []string) {
		for _, path := range paths {
			if differsFromDefault(o, path) {
				dropped = append(dropped, parent+prefix+path)
			}
		}
	}
	for _, r := range releases {
		if server.Major() > r.major || server.Major() == r.major && server.Minor() >= r.minor {
			continue
		}
		find("spec.", spec, r.spec)
		find("spec.source.", spec.Child("source"), r.source)
		for i, source := range spec.Children("sources") {
			find(fmt.Sprintf("spec.sources[%d].", i), source, r.source)
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	slices.Sort(dropped)
	return fmt.Errorf("the server is Argo CD %s: %w", server.Original(), &store.UnknownFieldsError{Fields: dropped})
}

// differsFromDefault reports whether dropping the value at a dotted path would change what the object means.
func differsFromDefault(o object.Object, path string) bool {
	switch value := o.At(path).(type) {
	case bool:
		return value != (path == automatedEnabled)
	case string:
		return value != ""
	case []any:
		return len(value) > 0
	default:
		return value != nil
	}
}
