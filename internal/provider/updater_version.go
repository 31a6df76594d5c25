package provider

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/shortcut"
)

// versionKey is where private state holds the updater's version.
const versionKey = "updater_version"

// wiredTypes are the resources whose checks depend on the updater's version.
var wiredTypes = []string{"argoimage_application", "argoimage_application_set", "argoimage_updater"}

// A versionRecorder keeps the updater's version in private state, so that the checks of a plan learn of an upgrade.
// The resources themselves never see that key.
type versionRecorder struct {
	shortcut.Framework
	provider *argoimage
}

func (r versionRecorder) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest,
) (*tfprotov6.ReadResourceResponse, error) {
	recorded := takeVersion(&req.Private)
	resp, err := r.Framework.ReadResource(ctx, req)
	if err == nil {
		putVersion(&resp.Private, r.currentVersion(ctx, req.TypeName, recorded, resp.Diagnostics))
	}
	return resp, err
}

func (r versionRecorder) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest,
) (*tfprotov6.PlanResourceChangeResponse, error) {
	recorded := takeVersion(&req.PriorPrivate)
	// A plan may come without a refresh.
	if isNew, _ := req.PriorState.IsNull(); !isNew {
		recorded = r.currentVersion(ctx, req.TypeName, recorded, nil)
	}
	resp, err := r.Framework.PlanResourceChange(ctx, req)
	if err == nil {
		putVersion(&resp.PlannedPrivate, recorded)
	}
	return resp, err
}

func (r versionRecorder) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest,
) (*tfprotov6.ApplyResourceChangeResponse, error) {
	version := takeVersion(&req.PlannedPrivate)
	resp, err := r.Framework.ApplyResourceChange(ctx, req)
	if err != nil {
		return resp, err
	}
	// The refresh or the plan has seen to a resource that existed before.
	if isNew, _ := req.PriorState.IsNull(); isNew {
		version = r.currentVersion(ctx, req.TypeName, "", resp.Diagnostics)
	}
	putVersion(&resp.Private, version)
	return resp, nil
}

// currentVersion returns the version to record, and tells the checks if that is not the recorded one.
func (r versionRecorder) currentVersion(ctx context.Context, typeName, recorded string, diags []*tfprotov6.Diagnostic) string {
	run := r.provider.run.Load()
	failed := slices.ContainsFunc(diags, func(d *tfprotov6.Diagnostic) bool { return d.Severity == tfprotov6.DiagnosticSeverityError })
	if run == nil || failed || run.Auditor.Checks == audit.ChecksOff || !slices.Contains(wiredTypes, typeName) {
		return recorded
	}
	last, _ := updater.ParseVersion(recorded) // It is unknown if none was recorded.
	version := run.Auditor.Collector.CompareVersion(ctx, last)
	if !version.Known() {
		return recorded
	}
	return version.String()
}

// privateState is the framework's format: JSON values by key.
type privateState map[string][]byte

// takeVersion removes the version from private state, and returns it or "".
func takeVersion(encoded *[]byte) string {
	var private privateState
	var version string
	if json.Unmarshal(*encoded, &private) != nil || json.Unmarshal(private[versionKey], &version) != nil {
		return ""
	}
	delete(private, versionKey)
	*encoded, _ = json.Marshal(private) // Bytes always encode.
	return version
}

func putVersion(encoded *[]byte, version string) {
	private := privateState{}
	if version == "" || len(*encoded) > 0 && json.Unmarshal(*encoded, &private) != nil || private == nil {
		return
	}
	private[versionKey], _ = json.Marshal(version) // Text and bytes always encode.
	*encoded, _ = json.Marshal(private)
}
