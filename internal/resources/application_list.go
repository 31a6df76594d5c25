package resources

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
)

var _ list.ListResourceWithConfigure = (*applicationResource)(nil)

// NewApplicationList returns the list resource argoimage_application, for terraform query.
func NewApplicationList() list.ListResource {
	return &applicationResource{newObjectResource(applicationType)}
}

func (r *applicationResource) ListResourceConfigSchema(
	_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse,
) {
	resp.Schema = filterFields.ListSchema("Lists Applications for `terraform query`, " +
		"which can write their configuration and import blocks.")
}

func (r *applicationResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var diags diag.Diagnostics
	found := filterOf(req.Config.Raw).list(ctx, r.run, &diags)
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = func(yield func(list.ListResult) bool) {
		for _, live := range found {
			result := req.NewListResult(ctx)
			result.DisplayName = live.Ref().String()
			setIdentity(result.Identity, live.Ref())
			if req.IncludeResource {
				result.Resource.Raw = importedApplication(ctx, r.run, result.Resource.Raw, live)
			}
			if !yield(result) {
				return
			}
		}
	}
}
