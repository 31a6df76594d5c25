package check

import (
	"fmt"
	"strings"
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

func BenchmarkStatusOfManyCronJobs(b *testing.B) {
	var list, entries, resources []string
	for i := range 200 {
		name := fmt.Sprint(image, "-", i)
		list, entries = append(list, fmt.Sprintf("job%d=%s:1.x", i, name)), append(entries, name+":1.1.0")
		resources = append(resources, fmt.Sprintf("{kind: CronJob, name: job%d, status: Synced, images: ['%s:1.1.0']}", i, name))
	}
	app := must(ApplicationOf(scene{
		list: strings.Join(list, ","), keys: "force-update: 'true'", source: "kustomize: {images: ['" + strings.Join(entries, "', '") + "']}",
		status: fmt.Sprintf("sync: {status: Synced}, health: {status: Healthy}, resources: [%[1]s], operationState: {syncResult: {resources: [%[1]s]}}",
			strings.Join(resources, ", ")),
	}.application(b)))(b)
	f := OfAnnotations(app, updater.Latest, true)
	for i := range f.Images {
		f.Images[i].Listing = &Listing{Eligible: "1.1.0"}
	}
	for b.Loop() {
		app.Findings = f.Check()
		for i := range f.Images {
			if status := f.Status(&f.Images[i]); status.Stage != Live {
				b.Fatal(status)
			}
		}
	}
}
