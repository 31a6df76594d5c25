package credentials

import (
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestAChartGetsTheLoginThatFitsItBestAndNoneOfAnotherHost(t *testing.T) {
	chartSecret := func(kind, name, url, project string) object.Object {
		return argoCDSecret(kind, "name", name, keyPassword, name, keyURL, url, keyProject, project)
	}
	secrets := []object.Object{
		chartSecret(typeRepository, "registry", "ghcr.io", ""),
		chartSecret(typeRepository, "acme", "ghcr.io/acme/charts", ""),
		chartSecret(typeRepository, "shop", "ghcr.io/acme/charts", "shop"),
		chartSecret(typeRepository, "one-chart", "oci://quay.io/acme/charts/api", ""),
		chartSecret(typeRepository, "stable", "https://charts.test/stable/", ""),
		chartSecret(typeTemplate, "template", "https://charts.test", ""),
	}
	for range 2 {
		for _, tc := range []struct{ repository, project, want string }{
			{"ghcr.io/acme/charts", "default", "acme"},
			{"oci://ghcr.io/acme/charts", "shop", "shop"},
			{"ghcr.io/other", "shop", "registry"},
			{"oci://quay.io/acme/charts", "default", "one-chart"},
			{"https://charts.test/stable", "default", "stable"},
			{"@stable", "default", "stable"},
			{"https://charts.test/incubator", "default", "template"},
			{"http://charts.test/stable", "default", ""},
			{"https://charts.test.other.test", "default", ""},
			{"https://charts.test@other.test", "default", ""},
			{"https://charts.test:8443", "default", ""},
			{"ghcr.io.other.test/acme", "default", ""},
		} {
			if _, login, _, err := ChartLogin(tc.repository, tc.project, secrets); err != nil || login.Password != tc.want {
				t.Errorf("%s in %s: got %q and %v, want %q", tc.repository, tc.project, login.Password, err, tc.want)
			}
		}
		slices.Reverse(secrets)
	}
}
