package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/updaterspec"
)

// EmptyLists finds the empty lists of a declared ImageUpdater that do not have the effect that they seem to have.
// written is the ImageUpdater that the declaration produces.
func EmptyLists(written *updater.Resource, declared updaterspec.Updater) []Finding {
	return specFindings(written, Config, declared.EmptyLists())
}

// DroppedFields finds the settings of a declared ImageUpdater that the installed CRD lacks. The CRD may be nil.
func DroppedFields(written *updater.Resource, declared updaterspec.Updater, crd object.Object) []Finding {
	spec, _ := declared.Spec(written.Metadata.Namespace) // It has produced written, so it cannot fail.
	findings := specFindings(written, Cluster, declared.Pruned(spec, updaterspec.Unknown(spec, crd)))
	for i := range findings {
		findings[i].Message += " The apply will fail here, unless it upgrades the CRD first."
	}
	return findings
}

func specFindings(written *updater.Resource, needs Needs, faults []updaterspec.Fault) []Finding {
	findings := make([]Finding, len(faults))
	for i, fault := range faults {
		findings[i] = Finding{
			Code: fault.Code, Message: fault.Message, At: fault.At, Needs: needs,
			Updater: written.Ref(), Reference: fault.Ref,
		}
		if fault.At.Image > 0 {
			findings[i].Image = written.Spec.ApplicationRefs[fault.Ref-1].Images[fault.At.Image-1].Alias
		}
	}
	return findings
}
