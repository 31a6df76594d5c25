package imageupdater

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// each visits every field of every node, with the field's path as the API server writes it.
func (n node) each(prefix string, visit func(n node, f field, path string)) {
	for _, f := range fields {
		visit(n, f, prefix+"."+f.path)
	}
	for i, child := range n.children() {
		child.each(fmt.Sprintf("%s.%s[%d]", prefix, levels[n.depth].list, i), visit)
	}
}

// Complete fills in the required fields that have an obvious value: spec.namespace up to 1.1.0, and the Helm
// parameters in 1.0. The paths in required are written as the API server writes them.
func Complete(o object.Object, required []string) {
	node{Object: o.Child("spec")}.each("spec", func(n node, f field, path string) {
		assumed := f.assumed
		if f.path == namespace.path {
			assumed = o.Ref().Namespace
		}
		if assumed != "" && f.get(n.Object) == nil && slices.Contains(required, path) {
			f.set(n.Object, assumed)
		}
	})
}

// Unknown lists the fields of a spec that a CustomResourceDefinition lacks, as the API server would name them.
func Unknown(spec, crd object.Object) []string {
	for _, version := range crd.Child("spec").Children("versions") {
		if version.GetString("name") == "v1alpha1" {
			return unknownFields("spec", spec, version.Child("schema", "openAPIV3Schema", "properties", "spec"))
		}
	}
	return nil
}

func unknownFields(path string, o, schema object.Object) []string {
	if schema.Child("properties") == nil {
		return nil
	}
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(o)) {
		property := schema.Child("properties", key)
		if property == nil && schema["x-kubernetes-preserve-unknown-fields"] != true {
			paths = append(paths, path+"."+key)
		}
		paths = append(paths, unknownFields(path+"."+key, o.Child(key), property)...)
		for i, item := range o.Children(key) {
			paths = append(paths, unknownFields(fmt.Sprintf("%s.%s[%d]", path, key, i), item, property.Child("items"))...)
		}
	}
	return paths
}

// missingFieldAdvice says, for each attribute, what happens if the CRD lacks its field, and what to do.
var missingFieldAdvice = map[string]string{
	"application_namespace": "Since 1.2 an ImageUpdater serves only its own namespace. " +
		"Set namespace to that of the Applications, and remove application_namespace.",
	"use_annotations": "It needs Image Updater 1.1 or later: 1.0 never reads annotations. " +
		"Upgrade the updater and its CRD, or declare the images here.",
	"write_back.pull_request": "The updater would push straight to the branch. " +
		"Upgrade it and its CRD to 1.2 or later, or use push_branch.",
	"verification": "The updater would deploy unsigned images. " +
		"Upgrade it and its CRD to 1.3 or later, or remove the block.",
	"plugin": "It needs Image Updater 1.3 or later. Upgrade the updater and its CRD, or remove the block.",
}

// Pruned returns a fault for each path that the installed CRD lacks, at the attribute that sets it. spec is rendered
// from u.
func (u Updater) Pruned(spec object.Object, paths []string) []finding.Finding {
	var faults []finding.Finding
	for _, pruned := range paths {
		var at place
		node{Object: spec}.each("spec", func(n node, f field, path string) {
			if within(path, pruned) && f.get(n.Object) != nil {
				attribute := f.attributes[0]
				if path != pruned {
					attribute, _, _ = strings.Cut(attribute, ".")
				}
				at = u.place(n, attribute)
			}
		})
		name := at.At.Attribute
		if name == "verification" && len(at.indexes()) == 1 && u.Refs[at.Reference-1].Verification == nil &&
			slices.Contains(paths, "spec."+verified.block()) {
			continue // It is a copy of the block above, which has its own fault.
		}
		advice := cmp.Or(missingFieldAdvice[name], "Upgrade the updater and its CRD, or remove the setting.")
		faults = append(faults, at.with(name, finding.FieldPruned,
			"The installed ImageUpdater CRD has no %s, so it would silently drop %s. %s", pruned, cmp.Or(name, "it"), advice))
	}
	return faults
}
