package resources

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

const allNamespaces = "*"

var filterFields = tfschema.Fields{
	tfschema.String("namespace", "The namespace to list, or `*` for all. Default: the provider's `namespace`."),
	tfschema.String("project", "List only the Applications of this Argo CD project. Default: every project."),
	tfschema.StringMap("match_labels", "List only the Applications that have all these labels."),
}

// An applicationFilter selects Applications, for the data source and for a query.
type applicationFilter struct {
	Namespace, Project string
	// MatchLabels keeps its null values, which must not silently widen the selection.
	MatchLabels tfschema.Values
}

func filterOf(config tftypes.Value) applicationFilter {
	values := tfschema.Split(config)
	return applicationFilter{values.GetString("namespace"), values.GetString("project"), tfschema.Split(values["match_labels"])}
}

// query returns the namespace and the label selector to list with.
func (f applicationFilter) query(run *apply.Run, diags *diag.Diagnostics) store.Query {
	namespace := cmp.Or(strings.TrimSpace(f.Namespace), run.Namespace)
	query := store.Query{Selector: labelSelector(f.MatchLabels, diags)}
	if namespace != allNamespaces && namespace != "" {
		query.Namespace = namespace
		if err := object.CheckNamespace(namespace); err != nil {
			diags.AddAttributeError(path.Root("namespace"), "Invalid namespace", finding.Sentence(err))
		}
	}
	return query
}

// list returns the matches, sorted by namespace and name.
func (f applicationFilter) list(ctx context.Context, run *apply.Run, diags *diag.Diagnostics) []object.Object {
	query := f.query(run, diags)
	if diags.HasError() {
		return nil
	}
	var found []object.Object
	_, err := applicationsIn(run, strings.TrimSpace(f.Namespace))
	if err == nil {
		found, err = audit.Selection{Query: query, Project: strings.TrimSpace(f.Project)}.List(ctx, run.Client, kube.Applications)
	}
	if err != nil {
		diags.Append(applicationType.failed("list", object.Ref{Namespace: query.Namespace, Name: "*"}, err))
	}
	return found
}

// labelSelector refuses what cannot be a label, so that no value is read as a selector's syntax.
func labelSelector(match tfschema.Values, diags *diag.Diagnostics) string {
	set := labels.Set{}
	for key, value := range match {
		label := labels.Set{strings.TrimSpace(key): strings.TrimSpace(match.GetString(key))}
		if _, err := labels.ValidatedSelectorFromSet(label); err != nil || value.IsNull() {
			diags.AddAttributeError(path.Root("match_labels").AtMapKey(key), "Invalid label",
				fmt.Sprintf("No Application can have the label %q = %q. ", key, match.GetString(key))+
					`Write one key and one exact value, each of up to 63 letters, digits, "-", "_" and ".". `+
					`A key may have a prefix such as "example.com/".`)
		}
		set = labels.Merge(set, label)
	}
	return set.String()
}
