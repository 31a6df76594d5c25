package imageupdater

import (
	"fmt"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// places gives each fault as "code reference/image attribute".
func places(faults []finding.Finding) []string {
	var texts []string
	for _, f := range faults {
		texts = append(texts, strings.TrimSpace(fmt.Sprintf("%s %d/%d %s", f.Code, f.Reference, f.At.Image, f.At.Attribute)))
	}
	return texts
}

func TestValidate(t *testing.T) {
	const (
		images  = `image: [{name: nginx}]`
		ref     = `application_ref: [{name_pattern: api, ` + images + `}]`
		key     = `cosign_key: {secret_name: cosign, key: cosign.pub}`
		unknown = `"\0unknown"`
	)
	inRef := func(text string) string { return `application_ref: [{` + text + `}]` }
	inImage := func(text string) string { return inRef(`name_pattern: api, image: [{name: nginx, ` + text + `}]`) }
	for name, tc := range map[string]struct{ bad, good, want string }{
		"no reference":       {``, ref, "image-list-empty 0/0 application_ref"},
		"no image":           {inRef(`name_pattern: api`), inRef(`name_pattern: api, use_annotations: true`), "image-list-empty 1/0"},
		"a malformed glob":   {inRef(`name_pattern: "a*[b", ` + images), inRef(`name_pattern: "a*[b-d]?", ` + images), "selector-invalid 1/0 name_pattern"},
		"a regexp as a glob": {inRef(`name_pattern: "^api$", ` + images), inRef(`name_pattern: ` + unknown + `, ` + images), "selector-invalid 1/0 name_pattern"},
		"a pattern twice": {
			inRef(`name_pattern: a, ` + images + `}, {name_pattern: "a ", ` + images),
			inRef(`name_pattern: ` + unknown + `, ` + images + `}, {name_pattern: ` + unknown + `, ` + images), "selector-invalid 2/0 name_pattern",
		},
		"a bad label": {inRef(`name_pattern: a, match_labels: {team: "a b"}, ` + images), inRef(`name_pattern: a, match_labels: {team: ""}, ` + images), "selector-invalid 1/0 match_labels"},
		"values for Exists": {
			inRef(`name_pattern: a, match_expression: [{key: k, operator: Exists, values: [v]}], ` + images),
			inRef(`name_pattern: a, match_expression: [{key: k, operator: In, values: [v]}], ` + images), "selector-invalid 1/0 match_expression",
		},
		"a bad namespace":              {`application_namespace: A, ` + ref, `application_namespace: a, ` + ref, "selector-invalid 0/0 application_namespace"},
		"an image beside annotations":  {inRef(`name_pattern: a, use_annotations: true, ` + images), inRef(`name_pattern: a, use_annotations: false, ` + images), "cr-settings-ignored 1/1"},
		"a setting beside annotations": {inRef(`name_pattern: a, use_annotations: true, strategy: digest`), inRef(`name_pattern: a, use_annotations: true, allow_tags: ` + unknown + `, verification: {` + key + `}`), "cr-settings-ignored 1/0 strategy"},
		"a setting above annotations": {
			`write_back: {method: git}, ` + inRef(`name_pattern: a, use_annotations: true`),
			`write_back: {method: git}, ` + inRef(`name_pattern: a, use_annotations: true}, {name_pattern: b, `+images), "cr-settings-ignored 0/0 write_back.method",
		},
		"a setting that only raw_spec could use": {
			`strategy: name, ` + inRef(`name_pattern: a, use_annotations: true`),
			`strategy: name, raw_spec: ` + unknown + `, ` + inRef(`name_pattern: a, use_annotations: true`), "cr-settings-ignored 0/0 strategy",
		},
		"a shared setting, once":   {`strategy: newest, ` + ref, `strategy: latest, ` + ref, "strategy-unknown 0/0 strategy"},
		"an inherited strategy":    {`strategy: digest, ` + ref, `strategy: digest, ` + inImage(`follow_tag: latest`), "digest-needs-tag 1/1 follow_tag"},
		"an inherited fault, once": {`write_back: {method: git, target: values}, ` + ref, `write_back: {method: git, target: helmvalues}, ` + ref, "git-target-invalid 0/0 write_back.target"},
		"git settings that no reference uses": {
			`write_back: {branch: main}, ` + ref, `write_back: {branch: main}, ` + inRef(`name_pattern: a, write_back: {method: git}, `+images), "git-settings-ignored 0/0 write_back.branch",
		},
		"a push branch under a pull request": {
			`write_back: {method: git, pull_request: github}, ` + inRef(`name_pattern: a, write_back: {push_branch: b}, `+images),
			`write_back: {method: git, pull_request: github}, ` + inRef(`name_pattern: a, write_back: {method: argocd}, `+images), "git-branch-invalid 1/0 write_back.push_branch",
		},
		"an unknown forge":          {`write_back: {method: git, pull_request: gitea}, ` + ref, `write_back: {method: git, pull_request: gitlab}, ` + ref, "method-invalid 0/0 write_back.pull_request"},
		"one default alias for two": {inImage(`}, {name: ghcr.io/acme/nginx`), inImage(`}, {name: ghcr.io/acme/nginx, alias: own`), "alias-duplicate 1/2 alias"},
		"a plugin with only a tag":  {inImage(`plugin: {image_tag: TAG}`), inImage(`plugin: {image_name: NAME}`), "plugin-target-invalid 1/1 plugin"},
		"a long variable":           {inImage(`plugin: {image_spec: ` + strings.Repeat("A", 254) + `}`), inImage(`plugin: {image_spec: ` + strings.Repeat("A", 253) + `}`), "plugin-target-invalid 1/1 plugin"},
		"verification with no key":  {inImage(`verification: {}`), `verification: {` + key + `}, ` + inImage(`verification: {}`), "verification-invalid 1/1 verification"},
		"a key's namespace":         {`verification: {cosign_key: {secret_name: ns/s, key: k}}, ` + ref, `verification: {enabled: false}, ` + ref, "verification-invalid 0/0 verification.cosign_key.secret_name"},
		"a key in place of its name": {
			`verification: {cosign_key: {secret_name: s, key: "-----BEGIN PUBLIC KEY"}}, ` + ref, `verification: {cosign_key: {secret_name: s, key: ` + unknown + `}}, ` + ref,
			"verification-invalid 0/0 verification.cosign_key.key",
		},
		"raw text":         {`raw_spec: "a: b", ` + ref, `raw_spec: ` + unknown + `, ` + ref, "raw-spec-invalid 0/0 raw_spec"},
		"a misspelt field": {`raw_spec: '{"namespce":"a"}', ` + ref, `raw_spec: '{"namespace":"a"}', ` + ref, "raw-spec-invalid 0/0 raw_spec"},
		"raw and typed": {
			`raw_spec: '{"commonUpdateSettings":{"allowTags":"x"}}', allow_tags: x, ` + ref, `raw_spec: '{"commonUpdateSettings":{"allowTags":"x"}}', strategy: name, ` + ref,
			"raw-spec-invalid 0/0 allow_tags",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, places(declared(t, "{"+tc.bad+"}").Validate()), []string{tc.want})
			expect(t, places(declared(t, "{"+tc.good+"}").Validate()), nil)
		})
	}
}

func TestEmptyLists(t *testing.T) {
	u := declared(t, `{ignore_tags: [latest], application_ref: [
	  {name_pattern: a, platforms: [], image: [{name: one, pin: "1"}, {name: two, ignore_tags: []}]},
	  {name_pattern: b, platforms: [linux/arm64], image: [{name: one, platforms: [], ignore_tags: [dev]}]}]}`)
	expect(t, places(u.EmptyLists()), []string{"empty-list-dropped 1/2 ignore_tags", "empty-list-dropped 2/1 platforms"})
}
