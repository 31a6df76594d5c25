package client

import (
	"context"
	"errors"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// UpdaterCRD is the address of the CustomResourceDefinition that updater 1.x installs.
var UpdaterCRD = object.Ref{Name: "imageupdaters.argocd-image-updater.argoproj.io"}

// Version returns the declared version if there is one, then the Deployment's, and then the newest
// release that fits the CRD. It is unknown if there is no updater, or if none of these may be read.
func (f *UpdaterFinder) Version(ctx context.Context) updater.Version {
	if f.Declared.Known() {
		return f.Declared
	}
	d, deploymentErr := f.Deployment(ctx)
	if v := d.Version(); v.Known() {
		return v
	}
	crd, err := f.CRDs.GetCached(ctx, UpdaterCRD)
	switch {
	case err == nil:
		return schemaVersion(crd)
	case store.IsAbsent(err) && !errors.Is(deploymentErr, ErrNotInstalled):
		return updater.LastWithoutResources
	}
	return updater.Version{}
}

// schemaVersion tells the releases apart by the fields that each added or dropped.
func schemaVersion(crd object.Object) updater.Version {
	versions := crd.Child("spec").Children("versions")
	i := slices.IndexFunc(versions, func(v object.Object) bool { return v.GetString("name") == "v1alpha1" })
	if i < 0 {
		return updater.Version{}
	}
	spec := versions[i].Child("schema", "openAPIV3Schema", "properties", "spec")
	fields := spec.Child("properties")
	needsNamespace := slices.Contains(spec.GetStrings("required"), "namespace")
	readsAnnotations := fields.Child("applicationRefs", "items", "properties", "useAnnotations") != nil
	switch {
	case fields.Child("imagesVerification") != nil:
		return updater.Version{Major: 1, Minor: 3}
	case fields.Child("writeBackConfig", "properties", "gitConfig", "properties", "pullRequest") != nil:
		return updater.Version{Major: 1, Minor: 2, Patch: 2}
	case readsAnnotations && needsNamespace:
		return updater.Version{Major: 1, Minor: 1}
	case readsAnnotations:
		return updater.Version{Major: 1, Minor: 1, Patch: 3}
	case needsNamespace:
		return updater.Version{Major: 1, Patch: 2}
	case fields.Child("namespace") != nil:
		return updater.Version{Major: 1, Patch: 4}
	}
	return updater.Version{}
}
