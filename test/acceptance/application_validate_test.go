package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestValidatePointsAtTheLineThatIsWrong(t *testing.T) {
	t.Parallel()
	image := func(lines ...string) string {
		return "image_updater {\nimage {\nname = \"ghcr.io/acme/app\"\n" + strings.Join(lines, "\n") + "\n}\n}"
	}
	const alias = `alias = "app"`
	cases := []struct{ source, top, line, want string }{
		{top: image(alias, `stratgy = "semver"`), line: "stratgy", want: `Did you mean "strategy"?`},
		{source: "helm {\nparameter {\nname = \"a\"\nvalu = \"b\"\n}\n}", line: "valu", want: `Did you mean "value"?`},
		{top: image(alias, `allow_tags = "^(?!rc)"`), line: "allow_tags", want: "no lookahead"},
		{top: image(alias, `constraint = "latest"`), line: "constraint", want: "(constraint-invalid)"},
		{top: image(`alias = "my app"`), line: "my app", want: "(alias-invalid)"},
		{top: image(alias, `strategy = "newest_build"`), line: "newest_build", want: `Did you mean "newest-build"?`},
		{top: "image_updater {\nimage {\nname = \"ghcr.io/acme/app:1.2\"\n}\n}", line: "app:1.2", want: "belongs in constraint"},
		{top: "image_updater {\nwrite_back {\nbranch = \"main\"\n}\n}", line: "branch", want: `Set method = "git"`},
		{top: image() + "\nannotations = { \"" + updaterKey + "image-list\" = \"x\" }", line: "annotations", want: "writes"},
		{top: `labels = { team = "a b" }`, line: "a b", want: `the value of "team"`},
		{top: `annotations = { big = format("%262145s", "") }`, line: "262145", want: "Annotations too large"},
		{source: `helm { values_object = "[1]" }`, line: "[1]", want: "must be an object"},
		{top: "sync_policy {}\nsync_policy {}", line: "", want: "at most one is allowed"},
		{top: "info {\nname = \"a\"\nvalue = null\n}", line: "value = null", want: "Missing Configuration for Required Attribute"},
		{top: `id = "mine"`, line: "mine", want: "Read-Only Attribute"},
		{top: `revision_history_limit = 1.5`, line: "", want: "not an integer"},
		{top: `timeouts { create = "5 minutes" }`, line: "5 minutes", want: "not a length of time"},
	}
	w, config := testenv.NewWorkspace(t), ""
	for i, tc := range cases {
		config += labelled(fmt.Sprint("app", i), "app", tc.source, tc.top)
	}
	// A setting that is unknown here may turn out null, so it is no clash yet.
	config += "variable \"strategy\" {\ndefault = null\n}" +
		minimal("app", "", image(alias, "strategy = var.strategy")+"\nannotations = { \""+updaterKey+"app.update-strategy\" = \"name\" }")
	// And a switch that is unknown may turn out to cure a fault.
	forced := wiringBlock("docker.io/library/redis", "force_update = var.force\nconstraint = \"~1\"")
	config += "variable \"force\" {\ndefault = true\n}" + labelled("forced", "app", "", forced)
	w.Config(t, config)
	result := w.Try(t, "validate")
	for _, tc := range cases {
		if !slices.ContainsFunc(result.Diagnostics, func(d testenv.Diagnostic) bool {
			return d.Severity == "error" && strings.Contains(d.Summary+d.Detail, tc.want) && strings.Contains(d.Snippet.Code, tc.line)
		}) {
			t.Errorf("no error says %q at %q", tc.want, tc.line)
		}
	}
	if t.Failed() || len(result.Diagnostics) != len(cases) {
		t.Errorf("want %d errors:\n%s", len(cases), result)
	}
}

func TestAnnotationsFunction(t *testing.T) {
	t.Parallel()
	w := testenv.NewWorkspace(t)
	call := func(settings string) {
		w.Config(t, `output "annotations" { value = provider::argoimage::annotations(`+settings+`) }`)
	}
	call(`{
  force_update = true
  image = [
    { alias = "app", name = "ghcr.io/acme/app", constraint = 1.4, allow_tags = "^v", helm = { image_tag = "app.tag" }, pin = null },
    { name = "redis" },
  ]
  write_back = { method = "git", branch = "main", push_branch = "bump/{{.SHA256}}" }
}`)
	w.Apply(t)
	var got map[string]string
	w.Output(t, "annotations", &got)
	if diff := cmp.Diff(map[string]string{
		updaterKey + "image-list": "app=ghcr.io/acme/app:1.4,redis", updaterKey + "force-update": "true",
		updaterKey + "app.allow-tags": "regexp:^v", updaterKey + "app.helm.image-tag": "app.tag",
		updaterKey + "write-back-method": "git", updaterKey + "git-branch": "main:bump/{{.SHA256}}",
	}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	call(`{ images = [{ name = "redis", helm = { image_tg = "x" } }] }`)
	w.Fails(t, "plan", `settings.images[0].helm has the unknown key "image_tg"`)
	call(`{ image = { alias = "a", name = "redis", strategy = "digest" } }`)
	w.Fails(t, "plan", "settings.image[0].follow_tag (digest-needs-tag)")
}
