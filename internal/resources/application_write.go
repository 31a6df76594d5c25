package resources

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

func (r *applicationResource) newWrite(want apply.DeclaredApplication) *apply.ApplicationWrite {
	return &apply.ApplicationWrite{Run: r.run, Want: want, Normalize: specFields.Project}
}

// finishCreate waits for an Application that has been created, and checks it.
// It only warns, since an error would taint the Application, and the next apply would replace it while it runs.
func finishCreate(ctx context.Context, write *apply.ApplicationWrite, plan tftypes.Value, private privateState) diag.Diagnostics {
	diags := diagnosticsOf(asWarnings(deployPins(ctx, write)), nil)
	if err := verifyAndWait(ctx, write, plan, "create"); err != nil {
		diags.AddWarning(fmt.Sprintf("Application %s was created, but is not ready", write.Want.Ref), finding.Sentence(err))
	}
	diags.Append(reportWrite(ctx, write, private)...)
	diags.Append(diagnosticsOf(write.Finish(ctx), nil)...)
	return diags
}

// reportWrite records who owns what after a write, and warns of what the write could not do.
func reportWrite(ctx context.Context, write *apply.ApplicationWrite, private privateState) diag.Diagnostics {
	diags := privateOf(write.Live, write.Ownership).save(ctx, private)
	diags.Append(diagnosticsOf(write.Warnings, nil)...)
	return append(diags, diagnosticsOf(write.Check(ctx), applicationLocator(write.Want))...)
}
