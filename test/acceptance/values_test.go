package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestANumberThatYAMLRoundsIsAFinding(t *testing.T) {
	t.Parallel()
	const number = "123456789012345678901234567890"
	application := func(name, value, top string) string {
		return labelled(name, name, fmt.Sprintf("helm {\nvalues_object = %q\n}", "a: 1\nb: "+value), top)
	}
	w := sharedCluster(t).Namespace(t).Workspace(t)
	w.Write(t, "values.yaml", "a: 1\nb: "+number)
	w.Config(t, application("rounded", number, "")+application("quoted", "'"+number+"'", "")+
		application("ignored", number, `ignore_checks = ["number-rounded"]`)+`
resource "argoimage_application_set" "set" {
  name = "set"
  generator {
    list { elements = jsonencode([{ name = "a" }]) }
  }
  template {
    name = "{{ name }}"
    source {
      repo_url = "https://git.invalid/deploy.git"
      helm { values_object = file("values.yaml") }
    }
    destination { name = "in-cluster" }
  }
}`)
	var reported []string
	for _, d := range w.Plan(t).Diagnostics {
		if !strings.HasPrefix(d.Summary, "number-rounded") {
			continue
		}
		reported = append(reported, d.Address)
		if !strings.Contains(d.Snippet.Code, "values_object") || !strings.Contains(d.Detail, "line 2") ||
			strings.Contains(d.Detail, number[:8]) {
			t.Errorf("want the argument and the line, and not the number: %s", d)
		}
	}
	slices.Sort(reported)
	if !slices.Equal(reported, []string{"argoimage_application.rounded", "argoimage_application_set.set"}) {
		t.Errorf("number-rounded was given for %v", reported)
	}
}
