package render

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/gitfiles"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// givenValues returns what the source lays over the chart's defaults: values files, inline values, then parameters.
func givenValues(work job, loaded *chart.Chart) (map[string]any, error) {
	settings := work.Input.Source.Helm
	inline := rendering.File{Path: "the inline values", Text: cmp.Or(string(settings.ValuesObject), settings.Values)}
	values := map[string]any{}
	for _, file := range append(work.Input.ValueFiles, inline) {
		text, found := textOf(file, loaded)
		if !found && !settings.IgnoreMissingValueFiles {
			return nil, fmt.Errorf("the chart has no file %s", file.Path)
		}
		more, err := loader.LoadValues(strings.NewReader(text))
		if err != nil {
			return nil, fmt.Errorf("the YAML of %s is not valid", file.Path)
		}
		values = loader.MergeMaps(values, more)
	}
	if work.Input.CopyDefaults {
		var err error
		if values, err = withDefaults(work, values); err != nil {
			return nil, errors.New("the values do not fit the chart's defaults")
		}
	}
	return values, setParameters(values, work.Input, loaded)
}

// withDefaults lays values over the defaults of the chart and its dependencies.
func withDefaults(work job, values map[string]any) (map[string]any, error) {
	// Resolving aliases changes a chart, and drops dependencies that a parameter may yet enable. So this is a copy.
	loaded, err := loadChart(work)
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(loaded, values); err != nil {
		return nil, err
	}
	return commonutil.MergeValues(loaded, values)
}

func textOf(file rendering.File, loaded *chart.Chart) (text string, found bool) {
	if !file.InArchive {
		return file.Text, true
	}
	for _, raw := range loaded.Raw {
		if raw.Name == gitfiles.Join("", file.Path) {
			return string(raw.Data), true
		}
	}
	return "", false
}

// setParameters follows the order of Helm's flags: --set, --set-string, and --set-file.
func setParameters(values map[string]any, input rendering.Input, loaded *chart.Chart) error {
	settings := input.Source.Helm
	for _, forceString := range []bool{false, true} {
		parse := strvals.ParseInto
		if forceString {
			parse = strvals.ParseIntoString
		}
		for _, parameter := range settings.Parameters {
			if parameter.ForceString == forceString && parse(parameter.Name+"="+escapeCommas(parameter.Value), values) != nil {
				return fmt.Errorf("the parameter %s does not fit the other values", parameter.Name)
			}
		}
	}
	for i, parameter := range settings.FileParameters {
		text, found := textOf(input.ParameterFiles[i], loaded)
		if !found || strvals.ParseLiteralInto(parameter.Name+"="+text, values) != nil {
			return fmt.Errorf("the file parameter %s cannot be set", parameter.Name)
		}
	}
	return nil
}

// escapeCommas keeps a parameter one value, as Argo CD does, unless it is a list in braces.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, `,`, `\,`).Replace(value)
}

// The usual names of the values that hold a part of an image. They only nominate: a render decides.
var (
	tagPath  = regexp.MustCompile(`(?i)(tag|image.*version|(^|\.)(app)?version)$`)
	namePath = regexp.MustCompile(`(?i)(repo|repository|image|image.*name)$`)
	digest   = regexp.MustCompile(`^(sha256:)?[0-9a-f]{64}$`)
)

// findValues lists the values that may hold a part of an image.
func findValues(values map[string]any, image string) rendering.ValuePaths {
	finder := valueFinder{image: updater.ParseReference(image)}
	finder.visitMap("", values)
	return finder.paths
}

type valueFinder struct {
	image updater.Reference
	paths rendering.ValuePaths
}

// escapeKey spells a key as one step of a parameter's name.
var escapeKey = strings.NewReplacer(".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`).Replace

func (v *valueFinder) visitMap(prefix string, values map[string]any) {
	// A chart whose tag defaults to its appVersion often has no value for it.
	if _, hasTag := values["tag"]; !hasTag && (values["repository"] != nil || strings.HasSuffix(prefix, "image.")) {
		v.paths.Tags = append(v.paths.Tags, prefix+"tag")
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// Helm copies the global values into each dependency's.
		if key != "global" || prefix == "" {
			v.visit(prefix+escapeKey(key), values[key])
		}
	}
}

func (v *valueFinder) visit(path string, value any) {
	switch value := value.(type) {
	case map[string]any:
		v.visitMap(path+".", value)
	case []any:
		for i, element := range value {
			v.visit(fmt.Sprintf("%s[%d]", path, i), element)
		}
	case nil:
		v.visitText(path, "")
	case bool:
	default:
		v.visitText(path, fmt.Sprint(value))
	}
}

func (v *valueFinder) visitText(path, text string) {
	name, tag, pinned := updater.SplitImage(text)
	isName := strings.HasSuffix("/"+v.image.Name(), "/"+name) || strings.HasSuffix(name, "/"+v.image.Repository)
	isTag := text != "" && strings.TrimPrefix(text, "v") == strings.TrimPrefix(v.image.Tag, "v")
	switch {
	case digest.MatchString(text) && !tagPath.MatchString(path):
		v.paths.Digests = append(v.paths.Digests, path)
	case isName && tag+pinned != "":
		v.paths.Wholes = append(v.paths.Wholes, path)
	case isName && namePath.MatchString(path):
		v.paths.Names = append(v.paths.Names, path)
	case text != "" && strings.HasPrefix(v.image.Name(), strings.TrimSuffix(text, "/")+"/"):
		v.paths.Registries = append(v.paths.Registries, path)
	case isTag || tagPath.MatchString(path):
		v.paths.Tags = append(v.paths.Tags, path)
	}
}
