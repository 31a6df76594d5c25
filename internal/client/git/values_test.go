package git

import (
	"runtime"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestNoValuesFileTakesMuchMemory(t *testing.T) {
	key := strings.Repeat("k", 38)
	list := func(length int) string { return "tag: a\nlist: [" + strings.Repeat("1,", length) + "]" }
	tree, err := fetchBranch(t, &Client{}, serve(t, testenv.Files{
		"wide.yaml": list(19_900), "wider.yaml": list(480_000), "wider.json": list(480_000),
		"deep.yaml": "tag: a\nmap: " + strings.Repeat("{"+key+": ", 2000) + "1" + strings.Repeat("}", 2000),
	}).remote, "main")
	testenv.Must(t, err)
	for name, readable := range map[string]bool{"wide.yaml": true, "wider.yaml": false, "wider.json": false, "deep.yaml": true} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		file, err := tree.ValuesFile(name)
		runtime.ReadMemStats(&after)
		allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
		t.Logf("%s: allocated %d MiB", name, allocated)
		if (err == nil) != readable || readable && file.Values["tag"] != "a" || allocated > 20 {
			t.Errorf("%s: allocated %d MiB, and got the tag %q and %v", name, allocated, file.Values["tag"], err)
		}
	}
}
