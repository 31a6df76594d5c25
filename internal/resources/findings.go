package resources

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// ignoreChecksField declares a resource's ignore_checks.
func ignoreChecksField(noun string) tfschema.Field {
	doc := "Codes of findings to silence for this " + noun + ", in addition to the provider's `ignore_checks`."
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
type locator func(finding.Finding) path.Path

// diagnosticsOf converts findings that have been worded to diagnostics. locate may be nil.
func diagnosticsOf(reported []finding.Finding, locate locator) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, r := range reported {
		at, image := path.Empty(), ""
		if r.InResource && locate != nil {
			at, image = locate(r), r.Image
		}
		detail := redact.URLsIn(r.Message) + footer(r.Code, at, image)
		var d diag.Diagnostic = diag.NewWarningDiagnostic(r.Summary, detail)
		if r.Fails {
			d = diag.NewErrorDiagnostic(r.Summary, detail)
		}
		if len(at.Steps()) > 0 {
			d = diag.WithPath(at, d)
		}
		diags.Append(d)
	}
	return diags
}

// footer names the argument and the image that a finding is about, and says where to read more. The CLI cannot show
// the line of an argument in a dynamic block, and does not tell the provider which blocks are dynamic.
func footer(code finding.Code, at path.Path, image string) string {
	if code == "" {
		return ""
	}
	readMore := "Read more in the provider's docs: " + finding.GuideSection(code)
	if len(at.Steps()) == 0 {
		return "\n\n" + readMore
	}
	argument := at.String()
	if image != "" {
		argument += fmt.Sprintf(", for the image %q", unknown.Display(image))
	}
	return fmt.Sprintf("\n\nArgument: %s\n%s", argument, readMore)
}
