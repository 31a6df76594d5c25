package check

import (
	"path"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func TestRegistryEntryIsCheckedWithoutAnImage(t *testing.T) {
	for name, tc := range map[string]struct{ conf, id, want string }{
		"a login that outlives its token": {ecr + ", credsexpire: 12h}", path.Dir(ecrImage), "registry-credentials-stale"},
		"a login that expires first":      {ecr + ", credsexpire: 11h}", path.Dir(ecrImage), ""},
		"a reference with no key":         {ghcr("credentials: 'secret:argocd/login'"), "ghcr.io", "credentials-ref-invalid"},
		"two entries with one prefix":     {ghcr("credentials: 'env:A'") + otherGitHub + "B'}", "ghcr.io", "registry-prefix-duplicate"},
	} {
		t.Run(name, func(t *testing.T) {
			version := updater.LastWithoutResources
			var got []string
			for _, problem := range RegistryEntry(must(registriesconf.Parse(tc.conf, version))(t), tc.id, version) {
				got = append(got, string(problem.Code))
			}
			if strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
