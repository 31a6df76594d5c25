package acceptance

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

var record = flag.Bool("record", false, "add to the schema snapshot and the stored states what is new")

const schemaSnapshot = "testdata/schema.txt"

// What is released keeps working. The snapshot may only grow, and -record refuses anything else.
func TestSchemaKeepsItsPromises(t *testing.T) {
	t.Parallel()
	current := flattenSchema(t, testenv.Schema(t))
	stored, err := os.ReadFile(schemaSnapshot)
	if !*record || !errors.Is(err, fs.ErrNotExist) {
		testenv.Must(t, err)
	}
	released := parseSchemaEntries(string(stored))
	if breaks := breakingChanges(released, current); len(breaks) > 0 {
		t.Fatalf("these changes would break existing configurations:\n%s", strings.Join(breaks, "\n"))
	}
	if *record {
		testenv.WriteFile(t, ".", schemaSnapshot, current.String())
	} else if diff := gocmp.Diff(released, current); diff != "" {
		t.Errorf("the schema has grown; run this test with -record:\n%s", diff)
	}
}

func TestBreakingSchemaChangesAreRecognised(t *testing.T) {
	t.Parallel()
	const released = "r block -\nr/a optional string\n"
	for name, tc := range map[string]struct{ current, want string }{
		"a removal":                      {"r block -", "r/a is gone"},
		"a rename":                       {"r block -\nr/b optional string", "r/a is gone"},
		"another type":                   {"r block -\nr/a optional bool", "r/a was string and is now bool"},
		"now required":                   {"r block -\nr/a required string", "r/a was optional and is now required"},
		"now read-only":                  {"r block -\nr/a computed string", "r/a was optional and is now computed"},
		"a new required argument":        {released + "r/b required string", "r/b is new and required"},
		"a new optional argument":        {released + "r/b optional string", ""},
		"a new block with its own needs": {released + "r/b block list\nr/b/c required string", ""},
	} {
		if got := strings.Join(breakingChanges(parseSchemaEntries(released), parseSchemaEntries(tc.current)), "\n"); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

// A schemaEntry has the Use required, optional, computed or block.
type schemaEntry struct{ Use, Type string }

// schemaEntries are keyed by a path such as resource/argoimage_application/source/repo_url.
type schemaEntries map[string]schemaEntry

func (entries schemaEntries) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		fmt.Fprintln(&text, name, entries[name].Use, entries[name].Type)
	}
	return text.String()
}

func parseSchemaEntries(text string) schemaEntries {
	entries := schemaEntries{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		entries[fields[0]] = schemaEntry{fields[1], fields[2]}
	}
	return entries
}

func breakingChanges(released, current schemaEntries) []string {
	var breaks []string
	for name, was := range released {
		switch now, found := current[name]; {
		case !found:
			breaks = append(breaks, name+" is gone")
		case now.Type != was.Type:
			breaks = append(breaks, fmt.Sprintf("%s was %s and is now %s", name, was.Type, now.Type))
		case now.Use != was.Use && now.Use != "optional":
			breaks = append(breaks, fmt.Sprintf("%s was %s and is now %s", name, was.Use, now.Use))
		}
	}
	for name, now := range current {
		_, known := released[name]
		if _, parentKnown := released[path.Dir(name)]; !known && parentKnown && now.Use == "required" {
			breaks = append(breaks, name+" is new and required")
		}
	}
	slices.Sort(breaks)
	return breaks
}

// A schemaNode is any part of the CLI's JSON schema: a resource, block, attribute, nested type or parameter.
type schemaNode struct {
	Block              *schemaNode
	Attributes         map[string]schemaNode
	BlockTypes         map[string]schemaNode `json:"block_types"`
	NestedType         *schemaNode           `json:"nested_type"`
	NestingMode        string                `json:"nesting_mode"`
	Type               json.RawMessage
	Required, Optional bool
}

func flattenSchema(t *testing.T, schemaJSON string) schemaEntries {
	var schema struct {
		Providers map[string]struct {
			Provider    schemaNode
			Resources   map[string]schemaNode `json:"resource_schemas"`
			DataSources map[string]schemaNode `json:"data_source_schemas"`
			Lists       map[string]schemaNode `json:"list_resource_schemas"`
			Identities  map[string]schemaNode `json:"resource_identity_schemas"`
			Functions   map[string]struct {
				Parameters []schemaNode
				Returns    json.RawMessage `json:"return_type"`
			}
		} `json:"provider_schemas"`
	}
	testenv.Must(t, json.Unmarshal([]byte(schemaJSON), &schema))
	entries := schemaEntries{}
	for _, provider := range schema.Providers {
		entries.add("provider", provider.Provider)
		for kind, nodes := range map[string]map[string]schemaNode{"resource/": provider.Resources, "data/": provider.DataSources, "list/": provider.Lists} {
			for name, node := range nodes {
				entries.add(kind+name, node)
			}
		}
		for name, identity := range provider.Identities {
			for key, attribute := range identity.Attributes {
				entries.addType("identity/"+name+"/"+key, "computed", attribute.Type)
			}
		}
		for name, function := range provider.Functions {
			entries.addType("function/"+name, "computed", function.Returns)
			for i, parameter := range function.Parameters {
				entries.addType(fmt.Sprintf("function/%s/%d", name, i), "required", parameter.Type)
			}
		}
	}
	return entries
}

func (entries schemaEntries) add(name string, node schemaNode) {
	use := "computed"
	if node.Required {
		use = "required"
	} else if node.Optional {
		use = "optional"
	}
	var body schemaNode
	switch {
	case node.Block != nil:
		body, entries[name] = *node.Block, schemaEntry{"block", cmp.Or(node.NestingMode, "single")}
	case node.NestedType != nil:
		body, entries[name] = *node.NestedType, schemaEntry{use, node.NestedType.NestingMode + "(object)"}
	default:
		entries.addType(name, use, node.Type)
	}
	for _, children := range []map[string]schemaNode{body.Attributes, body.BlockTypes} {
		for child, node := range children {
			entries.add(name+"/"+child, node)
		}
	}
}

// addType gives each attribute of an object type an entry of its own, so that a computed object may gain one.
func (entries schemaEntries) addType(name, use string, typ json.RawMessage) {
	var kinds []string
	for {
		var pair []json.RawMessage
		if json.Unmarshal(typ, &pair) != nil {
			kinds = append(kinds, strings.Trim(string(typ), `"`))
			break
		}
		kinds, typ = append(kinds, strings.Trim(string(pair[0]), `"`)), pair[1]
		var attributes map[string]json.RawMessage
		if json.Unmarshal(typ, &attributes) == nil {
			for attribute, typ := range attributes {
				entries.addType(name+"/"+attribute, strings.Replace(use, "optional", "required", 1), typ)
			}
			break
		}
	}
	entries[name] = schemaEntry{use, strings.Join(kinds, "(") + strings.Repeat(")", len(kinds)-1)}
}
