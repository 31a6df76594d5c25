package updater

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAPausedImageLeavesTheListAndImportsAsItWas(t *testing.T) {
	api, web := Image{Alias: "api", Name: "acme/api", Constraint: ">=1"}, Image{Name: "acme/web"}
	paused := func(image Image) Image {
		image.Paused = true
		return image
	}
	for list, config := range map[string]Config{
		"acme/web":         {Images: []Image{paused(api), web}},
		"api=acme/api:>=1": {Images: []Image{api, paused(web)}},
		placeholderEntry:   {Images: []Image{api, web}, Paused: true, Settings: Settings{ForceUpdate: new(true)}},
	} {
		annotations := config.Annotations()
		if annotations[KeyImageList] != list {
			t.Errorf("the updater reads %q, want %q", annotations[KeyImageList], list)
		}
		imported, raw := annotations.Declare(nil)
		if diff := cmp.Diff(&config, imported); diff != "" || len(raw) > 0 {
			t.Errorf("the import leaves %v raw, and differs:\n%s", raw, diff)
		}
		if annotations.Equivalent(Config{Images: []Image{api, web}, Settings: config.Settings}.Annotations()) {
			t.Errorf("%v means the same as no pause", annotations)
		}
	}
}
