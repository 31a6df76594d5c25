package imageupdater

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A field is one setting of the CRD: the unit that is inherited, compared and merged.
// What no field covers is newer than this provider, and is left alone.
type field struct {
	// path is dotted, from the spec, a reference or an image.
	path string
	// attributes are the names that users write for it.
	attributes []string
	inherited  bool
	// meaning returns the same string for all JSON values that the updater treats alike. An unset value is nil.
	meaning func(value any) string
	// assumed is the default of the updater, for a field that some CRDs require to be written.
	assumed string
}

var (
	namespace      = local("namespace", toJSON, "application_namespace")
	namePattern    = local("namePattern", toJSON, "name_pattern")
	useAnnotations = local("useAnnotations", compareAs[bool], "use_annotations")
	alias          = local("alias", toJSON, "alias")
	imageName      = local("imageName", identifierMeaning, "name", "constraint", "follow_tag")

	strategy    = setting("commonUpdateSettings.updateStrategy", strategyMeaning, "strategy")
	forceUpdate = setting("commonUpdateSettings.forceUpdate", compareAs[bool], "force_update")
	method      = setting("writeBackConfig.method", methodMeaning, "write_back.method", "write_back.credentials")
	repository  = setting("writeBackConfig.gitConfig.repository", compareAs[string], "write_back.repository")
	pullRequest = setting("writeBackConfig.gitConfig.pullRequest", pullRequestMeaning, "write_back.pull_request")
	verified    = setting("imagesVerification.enabled", compareAs[bool], "verification.enabled")
	cosignKey   = setting("imagesVerification.cosignKey", compareAs[updater.CosignKey], "verification.cosign_key")

	fields = []field{
		namespace, namePattern, useAnnotations, alias, imageName, strategy, forceUpdate, method, verified, cosignKey,
		local("labelSelectors", compareAs[*metav1.LabelSelector], "match_labels", "match_expression"),
		setting("commonUpdateSettings.allowTags", filterMeaning, "allow_tags"),
		setting("commonUpdateSettings.ignoreTags", listMeaning, "ignore_tags"),
		setting("commonUpdateSettings.platforms", listMeaning, "platforms"),
		setting("commonUpdateSettings.pullSecret", compareAs[string], "pull_secret"),
		repository,
		setting("writeBackConfig.gitConfig.branch", compareAs[string], "write_back.branch", "write_back.push_branch"),
		setting("writeBackConfig.gitConfig.writeBackTarget", compareAs[string], "write_back.target", "write_back.path"),
		pullRequest,
		setting(updater.PausedField, compareAs[bool], "paused"),
		target("helm", "name", "image.name"), target("helm", "tag", "image.tag"), target("helm", "spec", ""),
		target("kustomize", "name", ""),
		target("plugin", "name", ""), target("plugin", "tag", ""), target("plugin", "spec", ""),
	}
)

const targetsKey = "manifestTargets"

// local declares a field that is not inherited.
func local(path string, meaning func(any) string, attributes ...string) field {
	return field{path: path, attributes: attributes, meaning: meaning}
}

// setting declares a field that the levels below inherit.
func setting(path string, meaning func(any) string, attributes ...string) field {
	return field{path: path, attributes: attributes, inherited: true, meaning: meaning}
}

func target(tool, part, assumed string) field {
	return field{
		path: targetsKey + "." + tool + "." + part, attributes: []string{tool + ".image_" + part},
		meaning: toJSON, assumed: assumed,
	}
}

// block is the key of the outermost object that holds the field.
func (f field) block() string {
	block, _, _ := strings.Cut(f.path, ".")
	return block
}

// within reports whether a dotted path is outer itself, or lies inside it.
func within(path, outer string) bool { return strings.HasPrefix(path+".", outer+".") }

func toJSON(value any) string {
	// Values come from decoded JSON, so they encode.
	data, _ := json.Marshal(value)
	return string(data)
}

// compareAs compares through a Go type, which drops unknown keys and takes unset for its zero.
func compareAs[T any](value any) string {
	var typed T
	if err := json.Unmarshal([]byte(toJSON(value)), &typed); err != nil {
		return toJSON(value)
	}
	return toJSON(typed)
}

func strategyMeaning(value any) string {
	s, _ := value.(string)
	if parsed, err := updater.ParseStrategy(s); err == nil {
		return string(parsed)
	}
	return s
}

func filterMeaning(value any) string {
	s, _ := value.(string)
	pattern, err := updater.ParseAllowTags(s)
	switch {
	case err != nil:
		return "invalid " + s
	case pattern != nil:
		return "regexp " + pattern.String()
	}
	return ""
}

func methodMeaning(value any) string {
	s, _ := value.(string)
	return updater.PlainMethod(s)
}

func listMeaning(value any) string {
	list, _ := value.([]any)
	return toJSON(append([]any{}, list...))
}

// pullRequestMeaning looks only at the host. Newer CRDs allow other settings beside it, which are left alone.
func pullRequestMeaning(value any) string {
	settings, _ := value.(map[string]any)
	isUnset := func(host string) bool { return settings[host] == nil }
	return strings.Join(slices.DeleteFunc(slices.Clone(updater.PullRequestHosts), isUnset), ",")
}

// identifierMeaning lets commas and spaces stand for each other between the parts of a range.
func identifierMeaning(value any) string {
	s, _ := value.(string)
	var image updater.Image
	image.SetIdentifier(s, updater.Settings{})
	parts := strings.Fields(strings.ReplaceAll(image.Constraint, ",", " "))
	if len(parts) > 1 {
		return image.Name + ":" + strings.Join(parts, " ")
	}
	return s
}

func (f field) get(o object.Object) any { return o.At(f.path) }

// isSet reports whether o certainly sets the field. An unknown value may turn out null.
func (f field) isSet(o object.Object) bool {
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
		delete(block, keys[last])
		if len(block) > 0 {
			return
		}
	}
}
