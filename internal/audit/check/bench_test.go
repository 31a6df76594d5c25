package check

import (
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

func BenchmarkCheckOfOneApplication(b *testing.B) {
	working := scene{keys: helmKeys + ", app.allow-tags: 'regexp:^1'", source: tagged("1.0.0"), status: synced(image + ":1.0.0")}
	raw := working.application(b)
	version := updater.Latest
	for b.Loop() {
		if findings := OfAnnotations(must(ApplicationOf(raw))(b), version, true).Check(); len(findings) > 0 {
			b.Fatal(findings)
		}
	}
}
