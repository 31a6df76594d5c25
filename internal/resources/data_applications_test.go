package resources

import (
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestApplicationSetFilterTakesANameOrAnID(t *testing.T) {
	for set, want := range map[string][]string{
		"fleet":        {"generated"},
		"argocd/fleet": {"generated"},
		"other/fleet":  nil,
		// This is what an empty variable leaves of an id. It must not select the Applications that have no set.
		"argocd/": nil,
	} {
		t.Run(set, func(t *testing.T) {
			generated := kube.Applications.New(object.Ref{Namespace: "argocd", Name: "generated"})
			owner := object.Object{"kind": "ApplicationSet", "name": "fleet"}
			generated.Child("metadata").SetChildren("ownerReferences", []object.Object{owner})
			single := kube.Applications.New(object.Ref{Namespace: "argocd", Name: "single"})

			var diags diag.Diagnostics
			var got []string
			for _, app := range generatedBy(set, []object.Object{generated, single}, &diags) {
				got = append(got, app.Ref().Name)
			}
			if !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			if warned := diags.WarningsCount() > 0; warned != (want == nil) {
				t.Errorf("got the diagnostics %v for %d Applications", diags, len(got))
			}
		})
	}
}
