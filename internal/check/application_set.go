package check

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/applicationset"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// revertedBySet tries the updater's write against the rules of the ApplicationSet that owns the Application.
func revertedBySet(f *Facts) *Finding {
	tools := []updater.Tool{f.Tool}
	if f.Tool == "" {
		tools = []updater.Tool{updater.Helm, updater.Kustomize}
	}
	isReverted := func(image Image) bool {
		isKept := func(tool updater.Tool) bool {
			return !applicationset.Reverts(f.App.Owner, f.App.Raw, f.Source, tool, image.Tracked)
		}
		return !unknown.In(image.Identifier) && !slices.ContainsFunc(tools, isKept)
	}
	if !slices.ContainsFunc(f.Images, isReverted) {
		return nil
	}
	return findingAt("write_back.method", "The ApplicationSet %q resets this Application's spec, so each tag that the updater "+
		`writes there is undone at once. If it is an argoimage_application_set, apply it with keep_overrides = "rules". `+
		"After a change to an ImageUpdater, that may take one more apply. "+
		"Otherwise put the result of provider::argoimage::application_set_rules in its ignoreApplicationDifferences. "+
		`Or write back with method = "git".`, f.App.Owner.Ref().Name).withSeverity(Error)
}
