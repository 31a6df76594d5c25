package check

import (
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func pruning(tool updater.Tool, namesAndValues ...string) func(*Facts) {
	return func(f *Facts) {
		var pruned application.Overrides
		for i := 0; i < len(namesAndValues); i += 2 {
			pruned = append(pruned, application.Override{Tool: tool, Name: namesAndValues[i], Value: namesAndValues[i+1]})
		}
		f.App.Pruned = OfPruned(f.App, f.Version, pruned)
	}
}

func releasing(pin string) func(*Facts) { return func(f *Facts) { f.Images[0].PriorPin = pin } }

var rollbackCases = map[string]ruleCase{
	"a pruned tag while git cannot be read": {
		code: "prune-rolls-back", says: "takes image.tag from 1.1.0 to whatever git says",
		fires: scene{list: none, source: helm, edit: pruning(updater.Helm, "image.name", "nginx", "image.tag", "1.1.0")},
		miss:  scene{edit: pruning(updater.Helm, "image.name", "nginx", "db.url", "")},
	},
	"a pruned image with an older starting value": {
		code: "prune-rolls-back", says: "from 1.1.0 to 1.0.0",
		fires: scene{list: none, source: "kustomize: {images: ['" + image + ":1.0.0']}", edit: pruning(updater.Kustomize, image, image+":1.1.0")},
		miss:  scene{source: "kustomize: {images: ['" + image + ":1.1.0']}"},
	},
	"a pruned parameter that holds the whole image": {
		code: "prune-rolls-back", says: "takes web.image from 1.1.0 to",
		fires: scene{list: none, source: helm, edit: pruning(updater.Helm, "web.image", image+":1.1.0")},
		miss:  scene{edit: pruning(updater.Helm, "web.image", image)},
	},
	"a paused image": {
		code: "updates-paused", says: "paused in the Application argocd/api",
		fires: scene{list: "web=ghcr.io/acme/web", keys: "paused-image-list: 'app=" + image + ",web=ghcr.io/acme/web'"},
		miss:  scene{keys: "paused-image-list: 'web=ghcr.io/acme/web'"},
	},
	"annotations that a paused ImageUpdater adopts": {
		code: "updates-paused", says: "paused in the ImageUpdater argocd/one",
		fires: scene{declared: true, updaters: []string{"applicationRefs: [{namePattern: 'paused/*', useAnnotations: true}]"}},
		miss:  scene{updaters: []string{adopter}},
	},
	"a pin that is removed": {
		code: "pin-released", says: "at 1.0.0. At its next cycle the updater deploys the newest eligible tag",
		fires: scene{edit: releasing("1.0.0")},
		miss:  scene{list: "app=" + image, keys: `app.update-strategy: alphabetical, app.allow-tags: 'regexp:^1\.1\.0$'`},
	},
}
