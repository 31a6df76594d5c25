package check

import (
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A proposal is one way out that a message offers: settings that belong together. A nil value removes a setting.
type proposal map[string]any

var (
	quotedString = regexp.MustCompile(`"(?:\\.|[^"\\])*"`)
	// alternativeEnd matches the end of a sentence, or of one alternative within it.
	alternativeEnd = regexp.MustCompile(`\. |; |,? or `)
	adviceVerb     = regexp.MustCompile(`(?i)\b(write|set|add|use|give|widen|remove|such as|as in|with an?|constraint)\b`)
	assignment     = regexp.MustCompile(`(?:^|[ ,{])([a-z_]+) += ("_*"|true|false|\["_*"])`)
	removal        = regexp.MustCompile(`[Rr]emove (constraint|allow_tags|repository|target|image_spec)\b`)
)

// proposalsOf reads the settings that a finding's message proposes.
func proposalsOf(t *testing.T, problem finding.Finding) []proposal {
	t.Helper()
	message := problem.Message + ". "
	// Nothing within quotes is syntax. The masked message keeps each position.
	masked := quotedString.ReplaceAllStringFunc(message, func(s string) string { return `"` + strings.Repeat("_", len(s)-2) + `"` })
	var proposals []proposal
	start := 0
	for _, end := range alternativeEnd.FindAllStringIndex(masked, -1) {
		clause, offset := masked[start:end[0]], start
		start = end[1]
		if !adviceVerb.MatchString(clause) {
			continue
		}
		p := proposal{}
		for _, at := range assignment.FindAllStringSubmatchIndex(clause, -1) {
			var value any
			if err := json.Unmarshal([]byte(message[offset+at[4]:offset+at[5]]), &value); err != nil {
				t.Fatalf("%v in %s", err, message)
			}
			p[qualified(clause[at[2]:at[3]], clause)] = value
		}
		for _, removed := range removal.FindAllStringSubmatch(clause, -1) {
			p[qualified(removed[1], clause)] = nil
		}
		if strings.Contains(clause, "remove the git settings") {
			maps.Copy(p, proposal{"repository": nil, "branch": nil, "push_branch": nil, "target": nil, "path": nil, "pull_request": nil})
		}
		if len(p) > 0 {
			proposals = append(proposals, p)
		}
	}
	return proposals
}

// qualified puts the name of its block before a setting of a target.
func qualified(name, clause string) string {
	switch {
	case !strings.HasPrefix(name, "image_"):
		return name
	case strings.Contains(clause, "kustomize {"):
		return "kustomize." + name
	}
	return "helm." + name
}

// applyTo returns the declared settings with those of the proposal that they have a field for.
func applyTo[T any](t *testing.T, declared T, p proposal) T {
	t.Helper()
	o := must(object.From(declared))(t)
	for name, value := range p {
		path := strings.Split(name, ".")
		o.Ensure(path[:len(path)-1]...)[path[len(path)-1]] = value
	}
	return must(object.As[T](o))(t)
}

// changesWiring reports whether a proposal consists of settings of an image or of the write-back.
func (p proposal) changesWiring(t *testing.T) bool {
	t.Helper()
	for name, value := range p {
		one := proposal{name: value}
		inImage := len(must(object.From(applyTo(t, updater.Image{}, one)))(t)) > 0
		if value != nil && !inImage && applyTo(t, updater.WriteBack{}, one) == (updater.WriteBack{}) {
			return false
		}
	}
	return true
}

// declaredImage returns the image block that gives a tracked image.
func declaredImage(tracked updater.Tracked) updater.Image {
	image := updater.Image{Alias: tracked.Alias, Settings: tracked.Declared(), Helm: &tracked.Helm, Kustomize: &tracked.Kustomize, Plugin: &tracked.Plugin}
	image.SetIdentifier(tracked.Identifier, updater.Settings{})
	return image
}
