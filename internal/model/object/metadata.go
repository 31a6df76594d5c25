package object

import (
	"maps"
	"slices"
)

// New returns an object that holds only its identity.
func New(apiVersion, kind string, ref Ref) Object {
	o := Object{"apiVersion": apiVersion, "kind": kind}
	o.Ensure("metadata").SetString("name", ref.Name)
	o.Ensure("metadata").SetString("namespace", ref.Namespace)
	return o
}

// Ref returns the object's address.
func (o Object) Ref() Ref {
	meta := o.Child("metadata")
	return Ref{
		Namespace: meta.GetString("namespace"),
		Name:      meta.GetString("name"),
		Project:   o.Child("spec").GetString("project"),
	}
}

// Deleting reports whether the object has been deleted, and only waits for its finalizers.
func (o Object) Deleting() bool { return o.Child("metadata").GetString("deletionTimestamp") != "" }

// Metadata is the part of an object's metadata that several writers share, key by key.
type Metadata struct {
	Labels      map[string]string
	Annotations map[string]string
	Finalizers  []string
}

// Metadata returns a copy of the object's shared metadata.
func (o Object) Metadata() Metadata {
	meta := o.Child("metadata")
	return Metadata{
		Labels:      meta.GetStringMap("labels"),
		Annotations: meta.GetStringMap("annotations"),
		Finalizers:  meta.GetStrings("finalizers"),
	}
}

// MergeMetadata applies the difference between base and want, and leaves the keys of others alone.
func (o Object) MergeMetadata(base, want Metadata) {
	live, meta := o.Metadata(), o.Ensure("metadata")
	meta.SetStringMap("labels", mergeKeys(base.Labels, want.Labels, live.Labels))
	meta.SetStringMap("annotations", mergeKeys(base.Annotations, want.Annotations, live.Annotations))

	finalizers := slices.DeleteFunc(live.Finalizers, func(f string) bool {
		return slices.Contains(base.Finalizers, f) && !slices.Contains(want.Finalizers, f)
	})
	for _, f := range want.Finalizers {
		if !slices.Contains(base.Finalizers, f) && !slices.Contains(finalizers, f) {
			finalizers = append(finalizers, f)
		}
	}
	meta.SetStrings("finalizers", finalizers)
}

func mergeKeys(base, want, live map[string]string) map[string]string {
	maps.DeleteFunc(live, func(key, _ string) bool {
		_, had := base[key]
		_, has := want[key]
		return had && !has
	})
	for key, value := range want {
		if before, had := base[key]; !had || before != value {
			live[key] = value
		}
	}
	return live
}
