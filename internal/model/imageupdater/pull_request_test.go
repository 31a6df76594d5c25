package imageupdater

import (
	"strings"
	"testing"
)

// A CRD newer than 1.3.0 allows labels beside the host of a pull request.
func TestPullRequestLabelsAreLeftAlone(t *testing.T) {
	const spec = `{writeBackConfig: {method: git, gitConfig: {pullRequest: {github: {}, labels: [images]}}},
		applicationRefs: [{namePattern: a, images: [{alias: i, imageName: nginx}]}]}`
	live := withSpec(parseYAML(t, spec))
	imported := mustDeclare(t, live, Updater{})
	expect(t, [2]string{imported.WriteBack.PullRequest, imported.RawSpec}, [2]string{"github", ""})

	moved := mustDeclare(t, live, Updater{})
	moved.WriteBack.PullRequest = "gitlab"
	mustMerge(t, live, imported, moved)
	expect(t, live.Child("spec"), parseYAML(t, strings.Replace(spec, "github", "gitlab", 1)))
}
