package resources

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

var importableTypes = map[kube.Kind]*resourceType{
	kube.Applications: applicationType, kube.ApplicationSets: setType, kube.ImageUpdaters: updaterType,
}

// importedState returns the state that the import of a live object gives. unread is the state that ImportState leaves.
func importedState(ctx context.Context, run *apply.Run, kind kube.Kind, unread tftypes.Value, live object.Object) (tftypes.Value, error) {
	switch kind {
	case kube.Applications:
		return importedApplication(ctx, run, unread, live), nil
	case kube.ApplicationSets:
		return readSet(ctx, run, unread, live), nil
	}
	return refreshedUpdater(ctx, run, unread, live)
}

func importedApplication(ctx context.Context, run *apply.Run, unread tftypes.Value, live object.Object) tftypes.Value {
	state, _ := refreshed(run, unread, run.WithImageUpdaters(ctx, application.Ownership{}, live), live)
	return state
}

// ImportHCL returns, for each of some Applications, ApplicationSets or ImageUpdaters, an import block and the
// resource with which that import plans no change.
func ImportHCL(ctx context.Context, run *apply.Run, kind kube.Kind, objects []object.Object) ([]string, error) {
	t, labels := importableTypes[kind], labelsOf(objects)
	null := tftypes.NewValue(t.fields.Schema("").Type().TerraformType(ctx), nil)
	type result struct {
		hcl string
		err error
	}
	var blocks []string
	for i, r := range audit.InParallel(objects, func(live object.Object) result {
		state, err := importedState(ctx, run, kind, tfschema.Overlay(null, refValues(live.Ref())), live)
		id := live.Ref().String()
		text := fmt.Appendf(nil, importAndResource, t.typeName, labels[id], id, t.fields.HCL(state))
		return result{string(hclwrite.Format(text)), err}
	}) {
		if r.err != nil {
			return nil, fmt.Errorf("cannot read the %s %s: %w", t.noun, objects[i].Ref(), r.err)
		}
		blocks = append(blocks, r.hcl)
	}
	return blocks, nil
}

const importAndResource = `import {
  to = %[1]s.%[2]s
  id = %[3]q
}

resource %[1]q %[2]q {
%[4]s}
`

// labelsOf gives each object, by id, a label of its own. It includes the namespace if there are several.
func labelsOf(objects []object.Object) map[string]string {
	oneNamespace := !slices.ContainsFunc(objects, func(o object.Object) bool {
		return o.Ref().Namespace != objects[0].Ref().Namespace
	})
	labels, taken := map[string]string{}, map[string]bool{}
	for _, o := range objects {
		id := o.Ref().String()
		base := labelOf(id)
		if oneNamespace {
			base = labelOf(o.Ref().Name)
		}
		label := base
		for n := 2; taken[label]; n++ {
			label = fmt.Sprintf("%s_%d", base, n)
		}
		labels[id], taken[label] = label, true
	}
	return labels
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]`)

// labelOf turns a name into the label of a resource block, which cannot start with a digit.
func labelOf(name string) string {
	label := notInLabel.ReplaceAllString(name, "_")
	if strings.IndexAny(label, "0123456789") == 0 {
		return "_" + label
	}
	return label
}
