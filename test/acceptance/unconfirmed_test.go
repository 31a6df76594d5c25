package acceptance

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestCreatesWithoutAReplyConvergeAndSpareNamesakes(t *testing.T) {
	t.Parallel()
	ns := sharedUpdaterCluster(t).Namespace(t)
	w := ns.Workspace(t)
	proxy, kubeconfig := w.User.StartProxy(t)
	w.User.Kubeconfig = kubeconfig
	w.Provider(t, `checks = "off"`)
	const password = "unconfirmed-password"
	configure := func(names string) {
		w.Config(t, strings.ReplaceAll(`
resource "argoimage_application" "app" {
  for_each        = toset($names)
  name            = each.key
  prune_overrides = true
  source {
    repo_url = "https://git.invalid/deploy.git"
    helm {
      parameter {
        name  = "image.tag"
        value = "1.0.0"
      }
    }
  }
  destination {}
  image_updater {
    image {
      name = "registry.invalid/app"
    }
  }
}
resource "argoimage_registry" "own" {
  name            = "own"
  prefix          = "registry.invalid"
  api_url         = "https://registry.invalid"
  config_map      = "updater"
  restart_updater = false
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

	// Every write arrives but one, and no reply comes back.
	isWrite := func(r *http.Request) bool { return r.Method != http.MethodGet }
	proxy.Inject(when(isWrite, func(reply http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(bodyOf(r), `"lost"`) {
			testenv.Status(http.StatusBadGateway)(reply, r, server)
		} else {
			testenv.LoseReply(reply, r, server)
		}
	}))
	configure(`["own", "lost", "taken"]`)
	w.Fails(t, "apply", "may have been created", "may have been changed")
	proxy.Inject(testenv.Pass)
	for _, instance := range privateStates(t, w) {
		if holdsSecret(instance, password) {
			t.Errorf("a private state holds the password: %s", instance)
		}
	}
	uid := ns.StandIn(t, "own", testenv.Update{Image: "registry.invalid/app", Tag: "1.1.0"}).Child("metadata").GetString("uid")

	tainted := w.Read(t, testenv.StateFile)
	w.Fails(t, "apply -refresh=false", "Cannot delete Application "+ns.Name+"/taken", "Cannot delete Secret "+ns.Name+"/taken")
	w.Must(t, "plan").Refute(t, "must be replaced")
	w.Write(t, testenv.StateFile, tainted)

	w.Fails(t, "apply "+w.Plan(t).File, "argoimage_application.taken", "argoimage_git_credentials.taken")
	configure(`["own", "lost"]`)
	w.NoChanges(t)
	app := ns.Get(t, "Application", "own")
	if app.Child("metadata").GetString("uid") != uid || testenv.HelmParameter(app, "image.tag") != "1.1.0" {
		t.Errorf("the Application was made anew or lost its tag: %v", app.Child("spec"))
	}

	w.Apply(t, `-replace=argoimage_application.app["own"]`)
	if ns.Get(t, "Application", "own").Child("metadata").GetString("uid") == uid {
		t.Error("a replacement that was asked for did not happen")
	}
	w.Destroy(t)
	left := []object.Object{ns.Get(t, "Application", "taken"), ns.Get(t, "Secret", "taken")}
	expectEqual(t, "the namesakes", namesakes, left)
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
			if instance.Private != nil {
				testenv.Must(t, json.Unmarshal(instance.Private, &keys))
			}
			decoded = append(decoded, fmt.Sprintf("%s", keys))
		}
	}
	return decoded
}
