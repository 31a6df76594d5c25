package acceptance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/testenv"
)

func TestCreatesWithoutAReplyConvergeAndSpareNamesakes(t *testing.T) {
	t.Parallel()
	cluster := sharedUpdaterCluster(t)
	ns, proxy := cluster.Namespace(t), testenv.StartProxy(t, strings.TrimPrefix(cluster.URL, "https://"), cluster.Certificate)
	w := ns.Workspace(t)
	w.User.Kubeconfig = w.User.KubeconfigFor(t, "https://"+proxy.Address, "default")
	w.Provider(t, `checks = "off"`)
	const password = "unconfirmed-password"
	configure := func(names string) {
		w.Config(t, strings.ReplaceAll(`
resource "argoimage_application" "app" {
  for_each = toset($names)
  name     = each.key
  source {
    repo_url = "https://git.invalid/deploy.git"
  }
  destination {}
}
resource "argoimage_git_credentials" "bot" {
  for_each            = toset($names)
  name                = each.key
  username            = "bot"
  password_wo         = "`+password+`"
  password_wo_version = 1
}
resource "argoimage_updater" "all" {
  name = "own"
  application_ref {
    name_pattern    = "*"
    use_annotations = true
  }
}`, "$names", names))
	}
	namesakes := []object.Object{
		ns.Create(t, `{kind: Application, metadata: {name: taken}, spec: {project: default, source: {repoURL: "https://git.invalid/other.git"}, destination: {}}}`),
		ns.Create(t, `{apiVersion: v1, kind: Secret, metadata: {name: taken}, stringData: {username: other, password: other}}`),
	}

	// Every create arrives but one, and no reply comes back.
	proxy.Inject(func(reply http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(bodyOf(r), `"lost"`) {
			testenv.Status(http.StatusBadGateway)(reply, r, server)
		} else {
			testenv.LoseReply(reply, r, server)
		}
	})
	configure(`["own", "lost", "taken"]`)
	w.Fails(t, "apply", "may have been created")
	proxy.Inject(testenv.Pass)
	for _, instance := range privateStates(t, w) {
		if strings.Contains(instance, password) || strings.Contains(instance, base64.StdEncoding.EncodeToString([]byte(password))) {
			t.Errorf("a private state holds the password: %s", instance)
		}
	}
	uid := ns.Get(t, "Application", "own").Child("metadata").Text("uid")

	w.Fails(t, "apply", "argoimage_application.taken", "argoimage_git_credentials.taken")
	configure(`["own", "lost"]`)
	w.NoChanges(t)
	if ns.Get(t, "Application", "own").Child("metadata").Text("uid") != uid {
		t.Error("the Application was made anew")
	}

	w.Apply(t, `-replace=argoimage_application.app["own"]`)
	if ns.Get(t, "Application", "own").Child("metadata").Text("uid") == uid {
		t.Error("a replacement that was asked for did not happen")
	}
	w.Destroy(t)
	left := []object.Object{ns.Get(t, "Application", "taken"), ns.Get(t, "Secret", "taken")}
	if diff := cmp.Diff(namesakes, left); diff != "" {
		t.Errorf("the namesakes (-before +after):\n%s", diff)
	}
}

// privateStates decodes what the state file holds as base64.
func privateStates(t *testing.T, w *testenv.Workspace) []string {
	var state struct {
		Resources []struct{ Instances []struct{ Private []byte } }
	}
	testenv.Must(t, json.Unmarshal([]byte(w.Read(t, testenv.StateFile)), &state))
	var decoded []string
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			var keys map[string][]byte
			testenv.Must(t, json.Unmarshal(instance.Private, &keys))
			decoded = append(decoded, fmt.Sprintf("%s", keys))
		}
	}
	return decoded
}
