package appset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Pin holds an image at one tag, in one generated Application.
//
// No template can single out an Application under every generator. So the apply writes the pin's filter into the
// Application's own annotations, and a rule has the controller leave them alone.
type Pin struct {
	// Application is empty for the pin of an image in the template, which covers them all.
	Application string `json:"application"`
	Alias       string `json:"alias"`
	Tag         string `json:"tag"`
}

// aliasOf returns the alias of a pin's image, which a template with one image need not be told. It may be "".
func (d Declaration) aliasOf(pin Pin) string {
	images := d.maskedMetadata().Annotations().Track(updater.Latest).Images
	if pin.Alias == "" && len(images) == 1 && !maskPattern.MatchString(images[0].Alias) {
		return images[0].Alias
	}
	return pin.Alias
}

// filterOf returns the annotations that make the updater keep a pin, by their whole keys. They overrule the settings
// of the whole Application too. The image list stays the template's, so a pause or a new name still arrives.
func filterOf(alias, tag string) map[string]string {
	inherited := updater.Settings{IgnoreTags: []string{"*"}, ForceUpdate: new(true)}
	filter := updater.Config{Settings: inherited, Images: []updater.Image{{Alias: alias, Pin: tag}}}.Annotations()
	maps.DeleteFunc(filter, func(key, _ string) bool { return !strings.HasPrefix(key, alias+".") })
	return filter.Join(nil)
}

func platformsKey(alias string) string { return updater.Prefix + alias + "." + updater.KeyPlatforms }

// keysOfPin returns the keys of the annotations that a pin sets or removes.
func keysOfPin(alias, tag string) []string {
	return append(slices.Sorted(maps.Keys(filterOf(alias, tag))), platformsKey(alias))
}

// hasFilter reports whether an Application's annotations hold an image at a tag.
func hasFilter(app object.Object, alias, tag string) bool {
	annotations := app.Metadata().Annotations
	for key, value := range filterOf(alias, tag) {
		if annotations[key] != value {
			return false
		}
	}
	return true
}

// pinMark finds the alias and the tag in the mark of a pin's rule.
var pinMark = regexp.MustCompile("^" + markStart + `the pin of (\S+) at (\S+)"`)

// pinRules returns a rule for each pin block.
func (d Declaration) pinRules() []object.Object {
	var rules []object.Object
	for _, pin := range d.Pins {
		rules = append(rules, pinRule(pin.Application, d.aliasOf(pin), updater.UnmarkedPin(pin.Tag)))
	}
	return rules
}

func pinRule(app, alias, tag string) object.Object {
	rule := newRule("the pin of "+alias+" at "+tag, ".metadata.annotations["+quoteEach(keysOfPin(alias, tag))+"]")
	rule.SetString("name", app)
	return rule
}

func isPinRule(rule object.Object) bool { return pinMark.MatchString(markOf(rule)) }

// DeclaredPins returns the pin blocks of a live set. Those that prior declares keep their spelling.
func DeclaredPins(live object.Object, prior Declaration) []Pin {
	var pins []Pin
	for _, rule := range rulesOf(live) {
		match := pinMark.FindStringSubmatch(markOf(rule))
		if i := slices.IndexFunc(prior.pinRules(), func(other object.Object) bool { return equalObjects(rule, other) }); i >= 0 {
			pins = append(pins, prior.Pins[i])
		} else if match != nil {
			pins = append(pins, Pin{rule.GetString("name"), match[1], match[2]})
		}
	}
	return pins
}

// Hold writes the filters of the pin blocks that name an Application into its annotations.
func (d Declaration) Hold(app object.Object) {
	for _, pin := range d.Pins {
		if alias := d.aliasOf(pin); pin.Application == app.Ref().Name && hasImage(app, alias) {
			annotations := app.Ensure("metadata", "annotations")
			delete(annotations, platformsKey(alias))
			for key, value := range filterOf(alias, pin.Tag) {
				annotations[key] = value
			}
		}
	}
}

// imagesOf returns the images that an Application's annotations track.
func imagesOf(app object.Object) []updater.Tracked { return wiringOf(app).Images }

func wiringOf(app object.Object) updater.EffectiveConfig {
	annotations, _ := updater.SplitAnnotations(app.Metadata().Annotations)
	return annotations.Track(updater.Latest)
}

func hasImage(app object.Object, alias string) bool {
	return slices.ContainsFunc(imagesOf(app), func(image updater.Tracked) bool { return alias != "" && image.Alias == alias })
}

// AllPins returns the pin blocks, and then the pins of the template's images.
func (d Declaration) AllPins() []Pin {
	pins := slices.Clone(d.Pins)
	for _, image := range updater.Deref(d.Template.Config).Images {
		if strings.TrimSpace(image.Pin) != "" {
			pins = append(pins, Pin{Alias: image.Alias, Tag: image.Pin})
		}
	}
	return pins
}

// PinsIn returns the declared pins that an Application's annotations have, and the tag of each, by their aliases there.
// A pin block comes before a pin of the template.
func (d Declaration) PinsIn(app object.Object) (pins map[string]Pin, tags map[string]string) {
	all := d.AllPins()
	if len(all) == 0 {
		return nil, nil
	}
	pins, tags = map[string]Pin{}, map[string]string{}
	for _, image := range imagesOf(app) {
		i := slices.IndexFunc(all, func(pin Pin) bool {
			if pin.Application == "" {
				return canRenderAs(mask(strings.TrimSpace(pin.Alias)), image.Alias)
			}
			return pin.Application == app.Ref().Name && d.aliasOf(pin) == image.Alias
		})
		// A template fills a tag into the filter without escaping its dots.
		tag, isFilter := pinnedText(strings.ReplaceAll(image.AllowTags, `\`, ""))
		if i < 0 || !isFilter || tag == "" || !canRenderAs(mask(updater.UnmarkedPin(all[i].Tag)), tag) {
			continue
		}
		if all[i].Tag == updater.MarkedPin(all[i].Tag) {
			tag = updater.MarkedPin(tag)
		}
		pins[image.Alias], tags[image.Alias] = all[i], tag
	}
	return pins, tags
}

// pinnedText returns what stands for the tag in the filter of a pin.
func pinnedText(allowTags string) (text string, isFilter bool) {
	text, hasStart := strings.CutPrefix(allowTags, "regexp:^")
	text, hasEnd := strings.CutSuffix(text, "$")
	return text, hasStart && hasEnd
}

// mayPinNothing reports whether a pin renders as nothing, or is a condition with no else that only Argo CD can decide.
func mayPinNothing(allowTags string) bool {
	pin, isFilter := pinnedText(allowTags)
	isCondition := maskPattern.FindString(pin) == pin && blockStart.MatchString(unmask(pin)) && !strings.Contains(unmask(pin), "else")
	return isFilter && (strings.TrimSpace(pin) == "" || isCondition)
}

// PinFaults returns what is wrong with the pin blocks, as far as the Applications are known.
func (c Change) PinFaults() []finding.Finding {
	apps := map[string]object.Object{}
	for _, app := range c.Created() {
		apps[app.Ref().Name] = app
	}
	for _, o := range c.Outcomes {
		if o.Wanted != nil {
			apps[o.Live.Ref().Name] = o.Wanted
		}
	}
	generatorsOf := func(set object.Object) []object.Object { return set.Child("spec").Children("generators") }
	sameGenerators := slices.EqualFunc(generatorsOf(c.Before), generatorsOf(c.After), SameGenerator)
	allKnown := len(c.Preview.patterns) == 0 || sameGenerators && len(c.Outcomes) > 0

	var faults []finding.Finding
	for i, pin := range c.want.Pins {
		add := func(argument, format string, args ...any) {
			fault := finding.New(finding.PinInvalid, format, args...)
			fault.Field = fmt.Sprintf("pins[%d].%s", i, argument)
			faults = append(faults, *fault)
		}
		alias, app := c.want.aliasOf(pin), apps[pin.Application]
		pinsSame := func(other Pin) bool { return other.Application == pin.Application && c.want.aliasOf(other) == alias }
		switch {
		case unknown.In(pin.Application, alias):
		case app == nil && allKnown:
			add("application", "The set generates no Application %q.%s", pin.Application,
				updater.DidYouMean(pin.Application, slices.Sorted(maps.Keys(apps))))
		case app != nil && len(imagesOf(app)) == 0:
			add("application", "The annotations of %s track no image. If an argoimage_updater tracks it, set pin there, "+
				"in an application_ref with name_pattern = %[1]q.", pin.Application)
		case alias == "":
			add("alias", "The template does not have exactly one image with a fixed alias, so this pin must name its alias.")
		case app != nil && !hasImage(app, alias) && isKnown(app.Child("metadata", "annotations")):
			add("alias", "%s tracks no image with the alias %q.", pin.Application, alias)
		case slices.ContainsFunc(c.want.Pins[:i], pinsSame):
			add("application", "An earlier pin block holds the same image of %s. Remove one of them.", pin.Application)
		}
	}
	return faults
}
