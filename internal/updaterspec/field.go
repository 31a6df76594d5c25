package updaterspec

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// A field is one setting of the CRD: the unit that is inherited, compared and merged.
// What no field covers is newer than this provider, and is left alone.
type field struct {
	// path is dotted, from the spec, a reference or an image.
	path string
	// attributes are the names that users write for it.
	attributes []string
	inherited  bool
	// meaning maps JSON values that the updater treats alike, nil for unset among them, to one text.
	meaning func(value any) string
	// filler is what the updater assumes, where a CRD may demand that it be written.
	filler string
}

var (
	namespace      = field{path: "namespace", attributes: []string{"application_namespace"}, meaning: verbatim}
	namePattern    = field{path: "namePattern", attributes: []string{"name_pattern"}, meaning: verbatim}
	useAnnotations = field{path: "useAnnotations", attributes: []string{"use_annotations"}, meaning: as[bool]}
	alias          = field{path: "alias", attributes: []string{"alias"}, meaning: verbatim}
	imageName      = field{path: "imageName", attributes: []string{"name", "constraint", "follow_tag"}, meaning: identifierMeaning}

	strategy    = setting("commonUpdateSettings.updateStrategy", strategyMeaning, "strategy")
	forceUpdate = setting("commonUpdateSettings.forceUpdate", as[bool], "force_update")
	method      = setting("writeBackConfig.method", methodMeaning, "write_back.method", "write_back.credentials")
	verified    = setting("imagesVerification.enabled", as[bool], "verification.enabled")
	cosignKey   = setting("imagesVerification.cosignKey", as[updater.CosignKey], "verification.cosign_key")

	fields = []field{
		namespace, namePattern, useAnnotations, alias, imageName, strategy, forceUpdate, method, verified, cosignKey,
		{path: "labelSelectors", attributes: []string{"match_labels", "match_expression"}, meaning: as[*metav1.LabelSelector]},
		setting("commonUpdateSettings.allowTags", filterMeaning, "allow_tags"),
		setting("commonUpdateSettings.ignoreTags", listMeaning, "ignore_tags"),
		setting("commonUpdateSettings.platforms", listMeaning, "platforms"),
		setting("commonUpdateSettings.pullSecret", as[string], "pull_secret"),
		setting("writeBackConfig.gitConfig.repository", as[string], "write_back.repository"),
		setting("writeBackConfig.gitConfig.branch", as[string], "write_back.branch", "write_back.push_branch"),
		setting("writeBackConfig.gitConfig.writeBackTarget", as[string], "write_back.target", "write_back.path"),
		setting("writeBackConfig.gitConfig.pullRequest", keysMeaning, "write_back.pull_request"),
		target("helm", "name", "image.name"), target("helm", "tag", "image.tag"), target("helm", "spec", ""),
		target("kustomize", "name", ""),
		target("plugin", "name", ""), target("plugin", "tag", ""), target("plugin", "spec", ""),
	}
)

const targetsKey = "manifestTargets"

func setting(path string, meaning func(any) string, attributes ...string) field {
	return field{path: path, attributes: attributes, inherited: true, meaning: meaning}
}

func target(tool, part, filler string) field {
	return field{path: targetsKey + "." + tool + "." + part, attributes: []string{tool + ".image_" + part}, meaning: verbatim, filler: filler}
}

// block is the key of the outermost object that holds the field.
func (f field) block() string {
	block, _, _ := strings.Cut(f.path, ".")
	return block
}

// within reports whether a dotted path is outer itself, or lies inside it.
func within(path, outer string) bool { return strings.HasPrefix(path+".", outer+".") }

func verbatim(value any) string {
	// Values come from decoded JSON, so they encode.
	data, _ := json.Marshal(value)
	return string(data)
}

// as compares through a Go type, which drops unknown keys and takes unset for its zero.
func as[T any](value any) string {
	var typed T
	if err := json.Unmarshal([]byte(verbatim(value)), &typed); err != nil {
		return verbatim(value)
	}
	return verbatim(typed)
}

func strategyMeaning(value any) string {
	text, _ := value.(string)
	if parsed, err := updater.ParseStrategy(text); err == nil {
		return string(parsed)
	}
	return text
}

func filterMeaning(value any) string {
	text, _ := value.(string)
	switch pattern, err := updater.ParseAllowTags(text); {
	case err != nil:
		return "invalid " + text
	case pattern != nil:
		return "regexp " + pattern.String()
	}
	return ""
}

func methodMeaning(value any) string {
	text, _ := value.(string)
	return updater.PlainMethod(text)
}

func listMeaning(value any) string {
	list, _ := value.([]any)
	return verbatim(append([]any{}, list...))
}

func keysMeaning(value any) string {
	o, _ := value.(map[string]any)
	return strings.Join(slices.Sorted(maps.Keys(o)), ",")
}

// identifierMeaning lets commas and spaces stand for each other between the parts of a range.
func identifierMeaning(value any) string {
	text, _ := value.(string)
	var image updater.Image
	image.SetIdentifier(text, updater.Settings{})
	if parts := strings.Fields(strings.ReplaceAll(image.Constraint, ",", " ")); len(parts) > 1 {
		return image.Name + ":" + strings.Join(parts, " ")
	}
	return text
}

func (f field) get(o object.Object) any { return o.At(f.path) }

// given reports whether o certainly sets the field. What is pending may turn out null.
func (f field) given(o object.Object) bool {
	return f.get(o) != nil && !unknown.In(fmt.Sprint(f.get(o)))
}

// set stores a value. Nil removes the field, and the blocks that this leaves empty.
func (f field) set(o object.Object, value any) {
	keys := strings.Split(f.path, ".")
	last := len(keys) - 1
	if value != nil {
		o.Ensure(keys[:last]...)[keys[last]] = value
		return
	}
	for ; last >= 0; last-- {
		block := o.Child(keys[:last]...)
		if delete(block, keys[last]); len(block) > 0 {
			return
		}
	}
}
