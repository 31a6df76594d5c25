package resources

import (
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/session"
	"github.com/argoimage/terraform-provider-argoimage/internal/tfschema"
)

// ignoreChecksField declares a resource's ignore_checks.
func ignoreChecksField(noun string) tfschema.Field {
	doc := "Codes of findings to silence for this " + noun + ", beside those of the provider's `ignore_checks`."
	return tfschema.StringSet("ignore_checks", doc).Check(check.CheckCode)
}

// ignoreChecksFields read the ignore_checks of any resource or data source.
var ignoreChecksFields = tfschema.Fields{ignoreChecksField("resource")}

type ignoreChecksArguments struct {
	Codes []string `json:"ignore_checks"`
}

func ignoredCodes(v tftypes.Value) []string {
	return argumentsOf[ignoreChecksArguments](ignoreChecksFields, v).Codes
}

// A locator returns the argument that a finding is about, or an empty path.
type locator func(check.Finding) path.Path

// diagnosticsOf converts the session's diagnostics to the framework's. locate may be nil.
func diagnosticsOf(reported []session.Diagnostic, locate locator) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, r := range reported {
		var d diag.Diagnostic = diag.NewWarningDiagnostic(r.Summary, r.Detail)
		if r.IsError {
			d = diag.NewErrorDiagnostic(r.Summary, r.Detail)
		}
		if r.Finding != nil && locate != nil {
			if at := locate(*r.Finding); len(at.Steps()) > 0 {
				d = diag.WithPath(at, d)
			}
		}
		diags.Append(d)
	}
	return diags
}
