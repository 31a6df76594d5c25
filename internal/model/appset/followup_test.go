package appset

import (
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// The apply was stopped after the controller had written the new annotations.
func TestTheRecordOfAStoppedMoveFinishesIt(t *testing.T) {
	for name, c := range map[string]struct {
		keys, old  map[string]string
		live, want []string
	}{
		"two aliases": {
			map[string]string{"image-list": "api=moved/app,web=moved/app", "api.kustomize.image-name": "api", "web.kustomize.image-name": "web"},
			map[string]string{"api": "api=acme/app", "web": "web=acme/app"},
			[]string{"api=acme/app:1", "web=acme/app:2"}, []string{"api=moved/app:1", "web=moved/app:2"},
		},
		"one of two aliases": {
			map[string]string{"image-list": "api=moved/app,web=acme/app", "api.kustomize.image-name": "api", "web.kustomize.image-name": "web"},
			map[string]string{"api": "api=acme/app"},
			[]string{"web=acme/app:2", "api=acme/app:1"}, []string{"web=acme/app:2", "api=moved/app:1"},
		},
		"name and image_name": {
			map[string]string{"image-list": "app=moved/app", "app.kustomize.image-name": "new"},
			map[string]string{"app": "old=acme/app"}, []string{"old=acme/app:1"}, []string{"new=moved/app:1"},
		},
	} {
		app := object.Object{}
		for key, value := range c.keys {
			app.Ensure("metadata", "annotations").SetString(updater.Prefix+key, value)
		}
		app.Ensure("spec", "source", "kustomize").SetStrings("images", c.live)
		for range 2 {
			Outcome{Live: app.Clone(), Wanted: app.Clone(), followUp: followUp{OldNames: c.old}}.followUpOn(app)
		}
		if got := app.Child("spec", "source", "kustomize").GetStrings("images"); !slices.Equal(got, c.want) {
			t.Errorf("%s: want %v, got %v", name, c.want, got)
		}
	}
}
