package resources

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// A movedObject is what a move takes from the state of another provider's resource. The first read gives the rest.
type movedObject struct {
	apiVersion, kind string
	ref              object.Ref
	// declared is the metadata that the old configuration had, or nil if its state does not tell.
	declared *object.Metadata
}

// sourceState holds what a move reads from the state of any of the moveSources.
type sourceState struct {
	// These are argocd_application's and argocd_application_set's.
	ID       string `json:"id"`
	Metadata []struct {
		Namespace   string            `json:"namespace"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`

	// These are kubernetes_manifest's.
	Manifest struct{ Value object.Object } `json:"manifest"`
	Object   struct{ Value object.Object } `json:"object"`

	// These are kubectl_manifest's.
	APIVersion        string `json:"api_version"`
	Kind              string `json:"kind"`
	Name              string `json:"name"`
	Namespace         string `json:"namespace"`
	OverrideNamespace string `json:"override_namespace"`
	YAMLBody          string `json:"yaml_body"`
}

// moveSources read the state of each type that a resource can be moved from. A move goes by the type's name alone,
// since OpenTofu before 1.12 does not send the provider's whole address.
var moveSources = map[string]func(sourceState) movedObject{
	"argocd_application":     fromArgoCDApplication,
	"argocd_application_set": fromArgoCDApplicationSet,
	"kubernetes_manifest":    fromKubernetesManifest,
	"kubectl_manifest":       fromKubectlManifest,
}

func fromArgoCDProvider(state sourceState, kind kube.Kind) movedObject {
	namespace := "argocd"
	for _, metadata := range state.Metadata {
		namespace = cmp.Or(metadata.Namespace, namespace)
	}
	ref, _ := object.ParseID(state.ID, namespace) // The caller refuses an object with no name.
	return movedObject{apiVersion: kind.APIVersion, kind: kind.Kind, ref: ref}
}

func fromArgoCDApplication(state sourceState) movedObject {
	return fromArgoCDProvider(state, kube.Applications)
}

func fromArgoCDApplicationSet(state sourceState) movedObject {
	moved := fromArgoCDProvider(state, kube.ApplicationSets)
	for _, metadata := range state.Metadata {
		moved.declared = &object.Metadata{Labels: metadata.Labels, Annotations: metadata.Annotations}
	}
	return moved
}

func fromKubernetesManifest(state sourceState) movedObject {
	// An import leaves the manifest empty until the next apply.
	manifest, declared := state.Object.Value, (*object.Metadata)(nil)
	if state.Manifest.Value != nil {
		manifest, declared = state.Manifest.Value, new(state.Manifest.Value.Metadata())
	}
	return movedObject{manifest.GetString("apiVersion"), manifest.GetString("kind"), manifest.Ref(), declared}
}

func fromKubectlManifest(state sourceState) movedObject {
	ref := object.Ref{Namespace: cmp.Or(state.OverrideNamespace, state.Namespace, "default"), Name: state.Name}
	moved := movedObject{apiVersion: state.APIVersion, kind: state.Kind, ref: ref}
	var body object.Object
	// The body is sensitive, so an error that may quote it is dropped.
	if yaml.Unmarshal([]byte(state.YAMLBody), &body) == nil && body != nil {
		moved.declared = new(body.Metadata())
	}
	return moved
}

// move takes over the state of another provider's resource, and writes nothing to the cluster.
// It leaves the target state null if it fails, or does not know the source's type.
func (r *objectResource) move(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
	read, known := moveSources[req.SourceTypeName]
	if !known || req.SourceRawState == nil {
		return
	}
	summary := fmt.Sprintf("Cannot move from %s to %s", req.SourceTypeName, r.typeName)
	var state sourceState
	err := json.Unmarshal(req.SourceRawState.JSON, &state)
	moved := read(state)
	if err == nil && moved.ref.Name == "" {
		err = errors.New("its state has no id that names an object")
	}
	if err != nil {
		resp.Diagnostics.AddError(summary, finding.Sentence(err)+" Use a removed block and an import block instead.")
		return
	}
	if !moved.isOfKind(r.kind) {
		resp.Diagnostics.AddError(summary, fmt.Sprintf("It holds the %s %q of %s, and %s manages only the kind %s of %s. "+
			"Nothing was changed. Correct or remove the moved block.",
			moved.kind, moved.ref, moved.apiVersion, r.typeName, r.kind.Kind, r.kind.APIVersion))
		return
	}

	empty := tftypes.NewValue(resp.TargetState.Schema.Type().TerraformType(ctx), nil)
	resp.TargetState.Raw = tfschema.Overlay(empty, refValues(moved.ref), declaredValues(moved.declared, empty))
	setIdentity(resp.TargetIdentity, moved.ref)
}

// isOfKind compares the group and the kind. The same object may be served under any version.
func (m movedObject) isOfKind(kind kube.Kind) bool {
	group, _, _ := strings.Cut(kind.APIVersion, "/")
	return m.kind == kind.Kind && strings.HasPrefix(m.apiVersion, group+"/")
}

// declaredValues returns the labels, annotations and finalizers that a moved state starts with. They tell the first
// read what to claim. The updater's annotations are left out, so that they become typed.
func declaredValues(declared *object.Metadata, state tftypes.Value) tfschema.Values {
	if declared == nil {
		return nil
	}
	_, declared.Annotations = updater.SplitAnnotations(declared.Annotations)
	values := sharedMetadata.Import(declaredMetadata{Metadata: *declared}.json())
	attributes := state.Type().(tftypes.Object).AttributeTypes
	maps.DeleteFunc(values, func(name string, _ tftypes.Value) bool {
		return attributes[name] == nil || !slices.Contains([]string{"labels", "annotations", "finalizers"}, name)
	})
	return values
}

// hasMovedMetadata reports whether a state that has not been read yet holds the metadata that its old configuration had.
func hasMovedMetadata(state tftypes.Value) bool { return !tfschema.Split(state)["labels"].IsNull() }
