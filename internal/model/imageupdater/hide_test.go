package imageupdater

import (
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestDriftShowsNoLoginAndIsRepaired(t *testing.T) {
	const (
		url       = "https://bot:hunter2@git.test/deploy.git"
		images    = "image: [{name: ghcr.io/acme/app}]"
		writeBack = "write_back: {method: git, repository: '" + url + "'}"
	)
	for name, tc := range map[string]struct {
		config string
		drift  func(spec object.Object)
	}{
		"the repository moves into raw_spec": {
			config: "{" + writeBack + ", application_ref: [{name_pattern: a, " + images + "}]}",
			drift:  func(spec object.Object) { method.set(spec, "argocd") },
		},
		"it moves out of raw_spec": {
			config: `{raw_spec: '{"writeBackConfig": {"gitConfig": {"repository": "` + url + `"}}}', ` +
				"write_back: {method: git}, application_ref: [{name_pattern: a, " + images + "}]}",
			drift: func(spec object.Object) { strategy.set(spec, "alphabetical") },
		},
		"its reference moves up": {
			config: "{application_ref: [{name_pattern: a, " + images + "}, {name_pattern: b, " + writeBack + ", " + images + "}]}",
			drift: func(spec object.Object) {
				spec.SetChildren("applicationRefs", spec.Children("applicationRefs")[1:])
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			config := declared(t, tc.config)
			live := stored(mustSpec(t, config))
			expect(t, mustDeclare(t, live, config).HideDriftedLogins(config), config)

			tc.drift(live.Child("spec"))
			state := config
			for range 2 {
				state = mustDeclare(t, live, state).HideDriftedLogins(state)
				shown := state
				if shown.RawSpec == config.RawSpec {
					shown.RawSpec = "" // It still has the configuration's sensitive mark.
				}
				if strings.Contains(toJSON(shown), "hunter2") {
					t.Fatalf("the state shows the login: %s", toJSON(shown))
				}
			}

			mustMerge(t, live, state, config)
			expect(t, mustDeclare(t, live, config), config)
		})
	}
}
