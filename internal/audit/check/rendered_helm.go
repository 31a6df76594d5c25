package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A chart is what is known of how a Helm source deploys one image.
type chart struct {
	*Facts
	image *Image
	// defaults holds the values of the chart and its value files, and values holds those under all that the source sets.
	defaults, values map[string]string
	// rendered is the image as the manifests have it, under any tag.
	rendered []updater.Reference
	// parameter takes the image's tag, or if whole is set its name and tag.
	parameter string
	whole     bool
}

func chartRule(rule func(chart) *finding.Finding) func(*Facts, *Image) *finding.Finding {
	return func(f *Facts, image *Image) *finding.Finding {
		if f.Rendered == nil || f.Rendered.Tool != updater.Helm {
			return nil
		}
		return rule(f.chartOf(image, f.Rendered))
	}
}

func (f *Facts) chartOf(image *Image, r *Rendered) chart {
	c := chart{Facts: f, image: image, defaults: r.Parameters, values: valuesOf(r.Parameters, f.RawSource().Child("helm"))}
	c.parameter, c.whole = tagEntry(image.Tracked, updater.Helm)
	for _, renderedName := range r.Images {
		if reference := updater.ParseReference(renderedName); reference.Repository == image.Repository {
			c.rendered = append(c.rendered, reference)
		}
	}
	return c
}

// writtenTag returns the tag that the updater has written to the source, or "".
func (c chart) writtenTag() string {
	if !c.WriteBack.InSpec() {
		return ""
	}
	return writtenVersion(c.image.Tracked, updater.Helm, c.source())
}

// writesRegistry reports whether the updater writes the image's name to a parameter of its own, with a registry in it.
// A values file is given the name without its registry, if that is how it had it.
func (c chart) writesRegistry() bool {
	return c.image.Registry != "" && !c.whole && !c.writesValuesFile()
}

func (c chart) attribute() string {
	if c.whole {
		return "helm.image_spec"
	}
	return "helm.image_tag"
}

// renders reports whether the manifests have the image with a tag,
// to which the chart may add or from which it may drop a "v".
func (c chart) renders(tag string) bool {
	if _, digest, pinned := strings.Cut(tag, "@"); pinned {
		tag = digest
	}
	return tag != "" && slices.ContainsFunc(c.rendered, func(r updater.Reference) bool {
		return strings.Contains(versionOf(r), strings.TrimPrefix(tag, "v"))
	})
}

// registryDoubled finds a chart that joins a registry to the name, to which the updater writes the registry too.
func registryDoubled(c chart) *finding.Finding {
	if !c.writesRegistry() {
		return nil
	}
	name := c.image.Writes(updater.Helm, "")[0]
	prefix, valueLacksPrefix := strings.CutSuffix(name.Value, "/"+c.values[name.Name])
	addsPrefix := slices.ContainsFunc(c.rendered, c.image.SameImage) || c.values[sibling(name.Name, "registry")] == prefix
	hasWholeName := func(target updater.Target) bool { return target.Name != "" }
	result := prefix + "/" + name.Value
	if !valueLacksPrefix || !addsPrefix || slices.ContainsFunc(c.imageValues(), hasWholeName) {
		// The values do not show it, but the manifests do once the updater has written the name.
		i := slices.IndexFunc(c.Rendered.Images, func(renderedName string) bool {
			return strings.HasSuffix(updater.ParseKustomizeImage(renderedName).Name, "/"+name.Value)
		})
		if i < 0 || len(c.rendered) > 0 {
			return nil
		}
		result = updater.ParseKustomizeImage(c.Rendered.Images[i]).Name
	}
	return findingAt("helm.image_name", "The updater sets the Helm parameter %q to the image's whole name, and the "+
		"chart puts a registry before it, which gives %s. Set image_name to a parameter that the chart does not read, "+
		`such as "unused.%s", so that only the tag changes.`, name.Name, result, c.image.label())
}

func writtenTagNotRendered(c chart) *finding.Finding {
	written := c.writtenTag()
	if written == "" || len(c.rendered) == 0 || c.renders(written) {
		return nil
	}
	fix := setHelmTarget
	if _, declared := c.defaults[c.parameter]; declared {
		fix += " If it does read this one, delete the .argocd-source file that git write-back left beside the chart."
	}
	return findingAt(c.attribute(), "The Helm parameter %q is set to the tag %s, "+
		"yet Argo CD renders the image with %s, so updates do not arrive. %s",
		c.parameter, written, versionOf(c.rendered[0]), cmp.Or(c.suggestOtherTarget(), fix))
}

// imageInOtherValues finds values that spell the image out under other names than the updater's.
func imageInOtherValues(c chart) *finding.Finding {
	targets := c.imageValues()
	if slices.ContainsFunc(targets, c.isTarget) {
		return nil
	}
	// A target whose tag is not the rendered one is overridden, perhaps by the very parameter in question.
	targets = slices.DeleteFunc(targets, func(target updater.Target) bool {
		tag := versionIn(c.values[cmp.Or(target.Spec, target.Tag)], target.Spec != "")
		return len(c.rendered) > 0 && tag != "" && !c.renders(tag)
	})
	value, defined := c.values[c.parameter]
	switch {
	case len(targets) == 0:
		return nil
	case !defined && !strings.HasPrefix(c.parameter, "global."):
		return findingAt(c.attribute(), "The updater would set the Helm parameter %q, "+
			"which is not among the chart's values. Unless a template or a dependency reads it anyway, "+
			"no update will arrive. %s", c.parameter, c.suggestTarget(targets[0])).WithSeverity(finding.Warning)
	case value != "" && len(c.rendered) > 0 && !c.renders(versionIn(value, c.whole)):
		return findingAt(c.attribute(), "The updater would set the Helm parameter %q, "+
			"which does not decide this image: Argo CD renders the tag %s, which is not its value. %s",
			c.parameter, versionOf(c.rendered[0]), c.suggestTarget(targets[0]))
	}
	return nil
}

// imageValues returns the places where the values name the image together with a tag.
func (c chart) imageValues() []updater.Target {
	var targets []updater.Target
	for _, name := range sortedKeys(c.values) {
		// Most values are far from an image, and parsing a reference is slow.
		if !strings.Contains(c.values[name], c.image.Repository) {
			continue
		}
		held := updater.ParseReference(c.values[name])
		switch {
		case held.Repository != c.image.Repository:
		case versionOf(held) != "":
			targets = append(targets, updater.Target{Spec: name})
		default:
			for _, tag := range []string{sibling(name, "tag"), sibling(name, "imageTag"), name + "Tag"} {
				if _, defined := c.values[tag]; !defined {
					continue
				}
				target := updater.Target{Name: name, Tag: tag}
				if held.Registry != c.image.Registry {
					target.Name = "" // The chart adds the registry, so the name must be left alone.
				}
				targets = append(targets, target)
			}
		}
	}
	return targets
}

func (c chart) isTarget(target updater.Target) bool {
	return c.whole && target.Spec == c.parameter || !c.whole && target.Tag == c.parameter
}

const setHelmTarget = "Set helm { image_name, image_tag } to the values that the chart reads."

// suggestOtherTarget is suggestTarget for the first place of the image that the updater does not write to, or "".
func (c chart) suggestOtherTarget() string {
	others := slices.DeleteFunc(c.imageValues(), c.isTarget)
	if len(others) == 0 {
		return ""
	}
	return c.suggestTarget(others[0])
}

// suggestTarget says how to point the image at the values in which the chart keeps it.
func (c chart) suggestTarget(target updater.Target) string {
	if target.Spec != "" {
		return fmt.Sprintf("The chart has the image in one value: set image_spec = %q in the helm block.", target.Spec)
	}
	advice := fmt.Sprintf("The chart has the image elsewhere: set image_name = %q and image_tag = %q in the helm block",
		target.Name, target.Tag)
	if target.Name == "" {
		advice = fmt.Sprintf("The chart has the image's tag elsewhere: set image_tag = %q in the helm block",
			target.Tag)
	}
	if c.whole {
		advice += ", and remove image_spec"
	}
	return advice + "."
}

// sibling returns the parameter of a name beside another: beside image.repository, "tag" is image.tag.
func sibling(parameter, name string) string {
	return parameter[:strings.LastIndex(parameter, ".")+1] + name
}

// valuesOf lays a source's inline values, and then its parameters, over a chart's. A null value is empty.
func valuesOf(defaults map[string]string, helm object.Object) map[string]string {
	values := make(map[string]string, len(defaults))
	for name, value := range defaults {
		values[name] = strings.TrimPrefix(value, "<nil>")
	}
	for name, value := range inlineValues(helm) {
		flatten(values, name, value)
	}
	for _, parameter := range helm.Children("parameters") {
		values[parameter.GetString("name")] = parameter.GetString("value")
	}
	return values
}

func inlineValues(helm object.Object) object.Object {
	inline := helm.Child("valuesObject")
	if inline == nil {
		_ = yaml.Unmarshal([]byte(helm.GetString("values")), &inline) // Argo CD reports values that are not YAML.
	}
	return inline
}

func flatten(into map[string]string, name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			flatten(into, name+"."+key, child)
		}
	case []any:
		for i, element := range value {
			flatten(into, fmt.Sprintf("%s[%d]", name, i), element)
		}
	case nil:
		into[name] = ""
	default:
		into[name] = fmt.Sprint(value)
	}
}
