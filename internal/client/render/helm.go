package render

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/ignore"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
)

// templatePosition matches the place that an error of Helm's engine starts with. The rest may quote a value.
var templatePosition = regexp.MustCompile(`^(?:\w+ error at \(|template: )?([\w./-]+/templates/[\w./-]+:\d+)`)

// renderChart does what "helm template" does.
func renderChart(work job, found *scanner) error {
	input := work.Input
	loaded, err := loadChart(work)
	if err != nil {
		return err
	}
	given, err := givenValues(work, loaded)
	if err != nil {
		return err
	}
	if chartutil.ProcessDependencies(loaded, given) != nil {
		return errors.New("the values do not fit the chart's dependencies")
	}
	release := common.ReleaseOptions{Name: input.Release, Namespace: input.Namespace, Revision: 1, IsInstall: true}
	// Helm's own validation would follow a schema's references to files and URLs.
	context, err := commonutil.ToRenderValuesWithSchemaValidation(loaded, given, release, capabilities(input.Source.Helm), true)
	if err != nil {
		return errors.New("the values do not fit the chart's defaults")
	}
	values, _ := context["Values"].(common.Values)
	if !input.Source.Helm.SkipSchemaValidation {
		found.Objections = schemaObjections(loaded, values, "")
	}
	if input.FindValuesOf != "" {
		found.Values = findValues(values, input.FindValuesOf)
	}

	manifests, err := engine.Render(loaded, context)
	if err != nil {
		if position := templatePosition.FindStringSubmatch(err.Error()); position != nil {
			return fmt.Errorf("the template fails at %s", position[1])
		}
		return errors.New("a template fails")
	}
	for _, name := range slices.Sorted(maps.Keys(manifests)) {
		if path.Base(name) != "NOTES.txt" && found.scanText(name, manifests[name]) != nil {
			return fmt.Errorf("the template %s does not give valid YAML", name)
		}
	}
	return nil
}

func loadChart(work job) (*chart.Chart, error) {
	files := chartFiles(work.Files)
	var err error
	if work.Files == nil {
		files, err = archive.LoadArchiveFiles(strings.NewReader(work.Archive))
	}
	var loaded *chart.Chart
	if err == nil {
		loaded, err = loader.LoadFiles(files)
	}
	if err != nil {
		return nil, fmt.Errorf("the chart is malformed, or unpacks to more than %d MiB, which is the limit", maxUnpackedChart>>20)
	}
	// The library would render without a dependency that is missing.
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == wanted.Name }) {
			return nil, fmt.Errorf("the chart lacks its dependency %s", wanted.Name)
		}
	}
	return loaded, nil
}

// chartFiles returns the files that Helm would load from a directory.
func chartFiles(texts map[string]string) []*archive.BufferedFile {
	rules, err := ignore.Parse(strings.NewReader(texts[ignore.HelmIgnore]))
	if err != nil {
		rules = ignore.Empty()
	}
	rules.AddDefaults()
	var files []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		ignored := rules.Ignore(name, fileKind{})
		for dir := path.Dir(name); dir != "." && !ignored; dir = path.Dir(dir) {
			ignored = rules.Ignore(dir, fileKind{isDir: true})
		}
		if !ignored {
			files = append(files, &archive.BufferedFile{Name: name, Data: []byte(strings.TrimPrefix(texts[name], "\ufeff"))})
		}
	}
	return files
}

// A fileKind is all that the rules of .helmignore ask about a file.
type fileKind struct {
	fs.FileInfo
	isDir bool
}

func (k fileKind) IsDir() bool { return k.isDir }

// capabilities stand in for those of the destination, which only Argo CD knows.
func capabilities(settings rendering.Helm) *common.Capabilities {
	assumed := common.DefaultCapabilities.Copy()
	// Many charts fail on purpose if they are told to make a ServiceMonitor, and the cluster has no such kind.
	monitoring := []string{"monitoring.coreos.com/v1", "monitoring.coreos.com/v1/ServiceMonitor"}
	assumed.APIVersions = slices.Concat(assumed.APIVersions, stableKinds(), monitoring, settings.APIVersions)
	if version, err := common.ParseKubeVersion(settings.KubeVersion); err == nil {
		assumed.KubeVersion = *version
	}
	return assumed
}

// stableKinds returns the kinds that every cluster has, as in "batch/v1/CronJob". Argo CD passes kinds too, which
// Helm's defaults lack.
func stableKinds() []string {
	var kinds []string
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.Version == "v1" || known.Version == "v2" {
			kinds = append(kinds, known.GroupVersion().String()+"/"+known.Kind)
		}
	}
	return kinds
}
