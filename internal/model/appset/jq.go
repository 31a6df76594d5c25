package appset

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A selection picks the entries that one writer owns, in the Applications that it reaches.
type selection struct {
	// writer names it for those who read the set.
	writer string
	// scope is jq that lets through only the Applications that it reaches. It is empty, or ends in a pipe.
	scope string
	// names holds, for each tool, masked names of parameters, variables or images.
	names map[updater.Tool][]string
	// annotated is set if the names come from the Application's own annotations.
	annotated bool
}

func (s *selection) add(tool updater.Tool, name string) {
	if s.names == nil {
		s.names = map[updater.Tool][]string{}
	}
	if name != "" && !slices.Contains(s.names[tool], name) {
		s.names[tool] = append(s.names[tool], name)
		slices.Sort(s.names[tool])
	}
}

// hostPrefix is a regular expression for what the updater overlooks when it compares two Kustomize images.
const hostPrefix = `(([^/=]*[.:][^/=]*|localhost)/)?(library/)?`

var leadingHost = regexp.MustCompile("^" + hostPrefix)

// addConfig adds what the updater writes into an Application's spec.
func (s *selection) addConfig(tracking updater.EffectiveConfig) {
	if !tracking.WriteBack.InSpec() && !unknown.In(tracking.WriteBack.Declared().Method) {
		return
	}
	for _, image := range tracking.Images {
		for _, tool := range []updater.Tool{updater.Helm, updater.Plugin} {
			for _, entry := range image.Writes(tool, "") {
				s.add(tool, entry.Name)
			}
		}
		var declared updater.Image
		declared.SetIdentifier(image.Identifier, updater.Settings{})
		s.add(updater.Kustomize, leadingHost.ReplaceAllString(strings.TrimSpace(declared.Name), ""))
		s.add(updater.Kustomize, image.Kustomize.Name)
	}
}

// quote makes a text a jq string. JSON's escapes are jq's, and they leave no way to start an interpolation.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func quoteEach(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, ", ")
}

// lastNames is jq that gives the last part of each name in a list of images or parameters, without any tag.
var lastNames = "scan(" + quote(`([^=,/:@\s]+)(?:[:@][^,/]*)?\s*(?:,|$)`) + ")[]"

// Rules are not templated, so a name that a generator fills in becomes a pattern. On its own, that would also hide
// the template's changes to other images. It therefore counts only for names that the Application's annotations have.
var (
	bindAnnotated = "[.metadata.annotations // {} | to_entries[] | " +
		"select(.key | startswith(" + quote(updater.Prefix) + ")) | .value | " + lastNames + "] as $annotated | "
	isAnnotated = "($annotated == [] or any(" + lastNames + "; IN($annotated[])))"
)

// filter returns the jq that lets a tool's entries through, and the jq that must first run on the whole Application.
func (s *selection) filter(tool updater.Tool) (prelude, filter string) {
	subject, format := ".name | ", "^(%s)$"
	if tool == updater.Kustomize {
		subject, format = "", "(^|=)"+hostPrefix+"(%s)([=:@]|$)"
	}
	var fixed, templated []string
	for _, name := range s.names[tool] {
		if unknown.In(name) && s.annotated {
			templated = append(templated, wildcardPattern(name))
		} else {
			fixed = append(fixed, wildcardPattern(name))
		}
	}
	test := func(patterns []string) string {
		return "test(" + quote(fmt.Sprintf(format, strings.Join(patterns, "|"))) + ")"
	}
	var conditions []string
	if len(fixed) > 0 {
		conditions = append(conditions, test(fixed))
	}
	if len(templated) > 0 {
		conditions = append(conditions, test(templated)+" and "+isAnnotated)
		prelude = bindAnnotated
	}
	return s.scope + prelude, "select(" + subject + strings.Join(conditions, " or ") + ")"
}

// A layout is what the rules must know of a set's sources.
type layout struct {
	// tools are those that the sources may use.
	tools []updater.Tool
	// emptyBlocks are the tools whose empty object is declared among several sources, where it steers the updater.
	emptyBlocks []updater.Tool
}

// expressions returns the jqPathExpressions that keep the selected entries. Their order matters.
func (s *selection) expressions(sources layout, carry bool) []string {
	var expressions []string
	for _, tool := range sources.tools {
		if len(s.names[tool]) == 0 {
			continue
		}
		// The updater writes to the first source that has the tool's object, and adds that object if none has.
		block := fmt.Sprintf("(.spec.source, .spec.sourceHydrator.drySource, "+
			"first(.spec.sources[]? | select(.%s))).%[1]s", tool)
		list := block + "." + application.ListKey(tool)
		prelude, filter := s.filter(tool)
		// What the entries leave empty would still differ from a template that lacks it.
		expressions = append(expressions, prelude+list+"[]? | "+filter, list+" | select(. == [])")
		if !slices.Contains(sources.emptyBlocks, tool) {
			expressions = append(expressions, block+" | select(. == {})")
		}
		if carry {
			expressions = append(expressions, s.carryExpression(tool))
		}
	}
	return expressions
}

// carryStart closes the del( that Argo CD pastes an expression into. What follows can then add to the Application.
const carryStart = "empty) | "

// carryFormat copies the entries back from the status, which the live and the wanted Application share.
// It leaves its last bracket for Argo CD to close.
const carryFormat = carryStart + `(first(.status.sync.comparedTo | (.source, .sources[]?) | select(.%[1]s)) // {}) as $was` +
	` | [%[3]s$was.%[2]s[]? | %[4]s] as $kept` +
	` | (if $kept == [] then .` +
	` elif .spec.sources then` +
	` first(.spec.sources[] | select([.repoURL, .chart, .path] == [$was.repoURL, $was.chart, $was.path])).%[2]s += $kept` +
	` elif .spec.source then .spec.source.%[2]s += $kept` +
	` else . end`

func (s *selection) carryExpression(tool updater.Tool) string {
	prelude, filter := s.filter(tool)
	return fmt.Sprintf(carryFormat, tool, string(tool)+"."+application.ListKey(tool), prelude, filter)
}

// globToken matches one element of a name pattern: a set in brackets, an escaped character, or any other.
var globToken = regexp.MustCompile(`(?s)\[(?:\\.|[^\]])+\]|\\?.`)

// scopeOf returns jq that lets through the Applications that match a reference of an ImageUpdater.
func scopeOf(namePattern string, requirements []requirement) string {
	pattern := globToken.ReplaceAllStringFunc(namePattern, func(token string) string {
		switch {
		case token == "*":
			return ".*"
		case token == "?":
			return "."
		case strings.HasPrefix(token, "["):
			return token
		}
		return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
	})
	scope := "select(.metadata.name | test(" + quote("^"+pattern+"$") + ")) | "
	for _, r := range requirements {
		condition := ". != null"
		if r.values != nil {
			condition = "IN(" + quoteEach(r.values) + ")"
		}
		if r.negated {
			condition += " | not"
		}
		scope += "select(.metadata.labels[" + quote(r.key) + "] | " + condition + ") | "
	}
	return scope
}
