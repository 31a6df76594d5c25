package updater

import "testing"

func TestSourcesTool(t *testing.T) {
	plugin := Sources{Blocks: []Tool{""}, Types: []Tool{Plugin}}
	hydrated := Sources{Blocks: []Tool{Helm}, Hydrated: true}
	versions := []Version{{0, 17, 0}, {0, 18, 0}, {1, 0, 0}, {1, 0, 1}, {1, 1, 0}, {}}
	for name, tc := range map[string]struct {
		sources Sources
		back    RawWriteBack
		want    []Tool
	}{
		"no status yet":           {Sources{Blocks: []Tool{Helm}}, RawWriteBack{}, []Tool{"", "", "", "", "", ""}},
		"the first type of a few": {Sources{Types: []Tool{"directory", Kustomize, Helm}}, RawWriteBack{}, []Tool{Kustomize, Kustomize, Kustomize, Kustomize, Kustomize, Kustomize}},
		"a kustomization in git":  {plugin, RawWriteBack{Method: "git", Target: "kustomization:a"}, []Tool{Kustomize, Kustomize, Plugin, Kustomize, Kustomize, Kustomize}},
		"a kustomization, no git": {plugin, RawWriteBack{Target: "kustomization"}, []Tool{Kustomize, Kustomize, Plugin, Plugin, Plugin, Plugin}},
		"values in git":           {plugin, RawWriteBack{Method: "git", Target: "helmvalues"}, []Tool{Plugin, Helm, Plugin, Plugin, Helm, Helm}},
		"a bare YAML file":        {plugin, RawWriteBack{Method: "git", Target: "a/b.yml"}, []Tool{Plugin, Plugin, Plugin, Plugin, Helm, Helm}},
		"an override file":        {plugin, RawWriteBack{Method: "git", Target: "a/.argocd-source-b.yaml"}, []Tool{Plugin, Plugin, Plugin, Plugin, Plugin, Plugin}},
		"a hydrator":              {hydrated, RawWriteBack{}, []Tool{"", "", "", "", "", Helm}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []Tool
			for _, v := range versions {
				got = append(got, tc.sources.Tool(v, tc.back))
			}
			expect(t, got, tc.want)
		})
	}
}

func TestSourcesChoose(t *testing.T) {
	versions := []Version{{0, 17, 0}, {0, 18, 0}, {1, 0, 2}, {1, 2, 2}, {1, 3, 0}}
	for name, tc := range map[string]struct {
		sources Sources
		want    []int
	}{
		"another tool's block comes first": {Sources{Blocks: []Tool{"", Kustomize, Helm}}, []int{1, 2, 1, 2, 2}},
		"only another tool has a block":    {Sources{Blocks: []Tool{"", Kustomize}}, []int{1, 0, 1, 1, 1}},
		"only the status knows":            {Sources{Blocks: []Tool{"", ""}, Types: []Tool{"directory", Helm}}, []int{0, 0, 0, 0, 1}},
		"the status is of other sources":   {Sources{Blocks: []Tool{"", "", ""}, Types: []Tool{"directory", Helm}}, []int{0, 0, 0, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []int
			for _, v := range versions {
				got = append(got, tc.sources.Choose(v, Helm))
			}
			expect(t, got, tc.want)
		})
	}
}
