package resources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A movedObject is what a move takes from the state of another provider's resource. The first read gives the rest.
type movedObject struct {
	// manifest has the object's apiVersion, kind, name and namespace.
	manifest object.Object
	// declared is the metadata that the old configuration had, or nil if its state does not tell.
	declared *object.Metadata
}

// moveSources read the state of each type that a resource can be moved from. A move goes by the type's name alone,
// since OpenTofu before 1.12 does not send the provider's whole address.
var moveSources = map[string]func(state object.Object) movedObject{
	"argocd_application":     fromArgoCDApplication,
	"argocd_application_set": fromArgoCDApplicationSet,
	"kubernetes_manifest":    fromKubernetesManifest,
	"kubectl_manifest":       fromKubectlManifest,
}

func fromArgoCDProvider(state object.Object, kind kube.Kind) movedObject {
	namespace := "argocd"
	for _, metadata := range state.Children("metadata") {
		namespace = cmp.Or(metadata.GetString("namespace"), namespace)
	}
	ref, _ := object.ParseID(state.GetString("id"), namespace) // The caller refuses an object with no name.
	return movedObject{manifest: kind.New(ref)}
}

func fromArgoCDApplication(state object.Object) movedObject {
	return fromArgoCDProvider(state, kube.Applications)
}

func fromArgoCDApplicationSet(state object.Object) movedObject {
	moved := fromArgoCDProvider(state, kube.ApplicationSets)
	for _, metadata := range state.Children("metadata") {
		moved.declared = &object.Metadata{
			Labels:      metadata.GetStringMap("labels"),
			Annotations: metadata.GetStringMap("annotations"),
		}
	}
	return moved
}

func fromKubernetesManifest(state object.Object) movedObject {
	if manifest := state.Child("manifest", "value"); manifest != nil {
		return movedObject{manifest, new(manifest.Metadata())}
	}
	// An import leaves the manifest empty until the next apply.
	return movedObject{manifest: state.Child("object", "value")}
}

func fromKubectlManifest(state object.Object) movedObject {
	namespace := cmp.Or(state.GetString("override_namespace"), state.GetString("namespace"), "default")
	ref := object.Ref{Namespace: namespace, Name: state.GetString("name")}
	moved := movedObject{manifest: object.New(state.GetString("api_version"), state.GetString("kind"), ref)}
	var body object.Object
	// The body is sensitive, so an error that may quote it is dropped.
	if yaml.Unmarshal([]byte(state.GetString("yaml_body")), &body) == nil && body != nil {
		moved.declared = new(body.Metadata())
	}
	return moved
}

// movers returns what moves the state of another provider's resource to a resource of this kind. A move writes nothing.
func (s subject) movers(kind kube.Kind) []resource.StateMover {
	move := func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
		s.move(ctx, kind, req, resp)
	}
	return []resource.StateMover{{StateMover: move}}
}

// move reports whether it has moved the state. It leaves the response empty if it does not know the source's type.
func (s subject) move(ctx context.Context, kind kube.Kind, req resource.MoveStateRequest, resp *resource.MoveStateResponse) bool {
	read, known := moveSources[req.SourceTypeName]
	if !known || req.SourceRawState == nil {
		return false
	}
	summary := fmt.Sprintf("Cannot move from %s to %s", req.SourceTypeName, s.typeName)
	state, err := object.Parse(req.SourceRawState.JSON)
	moved := read(state)
	ref := moved.manifest.Ref()
	if err == nil && ref.Name == "" {
		err = errors.New("its state has no id that names an object")
	}
	if err != nil {
		resp.Diagnostics.AddError(summary, prose.Sentence(err)+" Use a removed block and an import block instead.")
		return false
	}
	if !isOfKind(moved.manifest, kind) {
		resp.Diagnostics.AddError(summary, fmt.Sprintf("It holds the %s %q of %s, and %s manages only the kind %s of %s. "+
			"Nothing was changed. Correct or remove the moved block.",
			moved.manifest.GetString("kind"), ref, moved.manifest.GetString("apiVersion"), s.typeName, kind.Kind, kind.APIVersion))
		return false
	}

	empty := tftypes.NewValue(resp.TargetState.Schema.Type().TerraformType(ctx), nil)
	resp.TargetState.Raw = tfschema.Overlay(empty, refValues(ref), declaredValues(moved.declared, empty))
	setIdentity(resp.TargetIdentity, ref)
	return true
}

// isOfKind compares the group and the kind. The same object may be served under any version.
func isOfKind(manifest object.Object, kind kube.Kind) bool {
	group, _, _ := strings.Cut(kind.APIVersion, "/")
	return manifest.GetString("kind") == kind.Kind && strings.HasPrefix(manifest.GetString("apiVersion"), group+"/")
}

// declaredValues returns the labels, annotations and finalizers that a moved state starts with, by which the first read
// knows what to claim. The updater's annotations are left out, so that they become typed.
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
