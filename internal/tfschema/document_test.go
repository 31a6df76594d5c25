package tfschema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestDocumentsMeanTheirJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": null, "a": 9007199254740993, "e": {}, "l": [], "s": "Grüß \ud83d\ude00 \/"}`: `{"a":9007199254740993,"b":null,"e":{},"l":[],"s":"Grüß 😀 /"}`,
		"\ufeff# note\r\na: &x {k: 1.0}\r\nb:\r\n  <<: *x\r\n  k: 2\r\nt: |\r\n  x\r\n":     `{"a":{"k":1},"b":{"k":2},"t":"x\n"}`,
		"---\n{a: on, b: \"on\", 80: x}\n---\n":                                             `{"80":"x","a":true,"b":"on"}`,
		`{"a": 1e3, "b": 10000000000000000000}`:                                             `{"a":1000,"b":10000000000000000000}`,
		"{}":                                                                                "{}",
		"# nothing\n":                                                                       "null",
		"null":                                                                              "null",
	} {
		document, err := parseDocument(text)
		if got, _ := json.Marshal(document); err != nil || string(got) != want {
			t.Errorf("parseDocument(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestDocumentsThatWouldLoseSomethingAreRefused(t *testing.T) {
	laughs := "l0: &l0 [x, x]\n"
	for i := 1; i < 60; i++ {
		laughs += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i, i-1)
	}
	for name, tc := range map[string]struct{ text, want string }{
		"a list":           {"[1]", "must be an object"},
		"broken YAML":      {"a: b\n c: d", "line 2"},
		"two documents":    {"a: 1\n---\nb: 2", "second YAML document starts at line 2"},
		"a rounded number": {`{"a": 12345678901234567891}`, "Put it in quotes"},
		"too large":        {strings.Repeat("a", MaxDocumentSize+1), "limit of 2 MiB"},
		"nested aliases":   {laughs, "aliases expand"},
		"a repeated text":  {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a]", "aliases expand"},
		"a cycle":          {"a: &a [*a]", "deeper than"},
		"too deep":         {strings.Repeat(`{"a":`, MaxDocumentDepth+1) + "1" + strings.Repeat("}", MaxDocumentDepth+1), "deeper than"},
	} {
		if _, err := parseDocument(tc.text); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
}
