package check

import "github.com/argoimage/terraform-provider-argoimage/internal/codes"

var setEntries = []Entry{
	{
		Code: codes.SetDropsOverrides, Needs: Cluster, Severity: Warning, Handling: Reported,
		Cause: "A change to an `argoimage_application_set` has its controller replace the list that holds the updater's tags. " +
			"The images go back to the tags in git until the updater's next cycle. It is said even with `checks = \"off\"`.",
		Fix: "Set `keep_overrides = \"carry\"`, or write back to git. The warning names what is enough for this change.",
		Example: `# The updater has written image.tag, and this value changes.
helm {
  parameter {
    name  = "replicas"
    value = "3"
  }
}`,
	},
	{
		Code: codes.SetInvalid, Needs: Config, Severity: Error, Handling: Refused, Exception: "the set in the cluster has it already",
		Cause: "Argo CD would stop at a setting of an `argoimage_application_set`, or generate something else than was meant: a template " +
			"or a jq rule that does not parse, a parameter that a list lacks, or a name that is invalid or given twice.",
		Fix: "Correct the setting that the plan names.",
		Example: `# The elements have the parameter "service".
template {
  name = "{{ .servce }}"
}`,
	},
	{
		Code: codes.SetError, Needs: Cluster, Severity: Error, Handling: Reported,
		Cause: "The ApplicationSet controller reports an error on an `argoimage_application_set`, so Applications are missing or out of date.",
		Fix:   "Follow the controller's message, which the finding quotes.",
		Example: `# Argo CD has no project of this name.
template {
  project = "shop"
}`,
	},
}
