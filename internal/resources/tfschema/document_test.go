package tfschema

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestDocumentsMeanTheirJSON(t *testing.T) {
	for source, want := range map[string]string{
		`{"b": null, "a": 9007199254740993, "e": {}, "l": [], "s": "Grüß \ud83d\ude00 \/"}`: `{"a":9007199254740993,"b":null,"e":{},"l":[],"s":"Grüß 😀 /"}`,
		"\ufeff# note\r\na: &x {k: 1.0}\r\nb:\r\n  <<: *x\r\n  k: 2\r\nt: |\r\n  x\r\n":     `{"a":{"k":1},"b":{"k":2},"t":"x\n"}`,
		"---\n{a: on, b: \"on\", 80: x}\n---\n":                                             `{"80":"x","a":true,"b":"on"}`,
		`{"a": 1e3, "b": 10000000000000000000}`:                                             `{"a":1000,"b":10000000000000000000}`,
		"{}":                                                                                "{}",
		"# nothing\n":                                                                       "null",
		"null":                                                                              "null",
	} {
		got := parseDocument(source)
		if got.err != nil || string(got.json) != want {
			t.Errorf("parseDocument(%q) = %s, %v; want %s", source, got.json, got.err, want)
		}
	}
}

func TestDocumentsThatWouldLoseSomethingAreRefused(t *testing.T) {
	laughs := "l0: &l0 [x, x]\n"
	for i := 1; i < 60; i++ {
		laughs += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i, i-1)
	}
	for name, tc := range map[string]struct{ source, want string }{
		"a list":            {"[1]", "must be an object"},
		"broken YAML":       {"a: b\n c: d", "line 2"},
		"two documents":     {"a: 1\n---\nb: 2", "second YAML document starts at line 2"},
		"a rounded number":  {`{"a": 12345678901234567891}`, "Put it in quotes"},
		"too large":         {strings.Repeat("a", maxDocumentSize+1), "limit of 2 MiB"},
		"nested aliases":    {laughs, "aliases expand"},
		"a repeated string": {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a]", "aliases expand"},
		"a cycle":           {"a: &a [*a]", "deeper than"},
		"too deep":          {strings.Repeat(`{"a":`, maxDocumentDepth+1) + "1" + strings.Repeat("}", maxDocumentDepth+1), "deeper than"},
	} {
		err := checkDocument(tc.source)
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s: got %v, want %q", name, err, tc.want)
		}
	}
}

func TestErrorsNameTheLineAndNeverQuoteTheDocument(t *testing.T) {
	const secret = "12345678901234567891"
	for value, fix := range map[string]string{
		"*" + secret:               "starts with *",
		"{{" + secret + "}}":       "starts with {{",
		"{[" + secret + "]: x}":    "a list",
		"{~: '" + secret + "'}":    "null",
		"!!int x" + secret:         "Remove the tag",
		"!!float x" + secret:       "Remove the tag",
		"!!timestamp x" + secret:   "Remove the tag",
		"!!binary ?" + secret:      "Remove the tag",
		"[.inf, '" + secret + "']": "in quotes",
		"@" + secret:               "in quotes",
		secret + ": x":             "in quotes",
		secret:                     "column 11 is too large",
		"0xFFFFFFFFFFFFFFF1":       "column 11 is too large",
	} {
		expectError(t, "user: admin\npassword: "+value+"\n", fix, secret)
	}
	expectError(t, "{\n  \"pin\": "+secret+"}", "column 10 is too large", secret)
}

func expectError(t *testing.T, source, fix, secret string) {
	t.Helper()
	message := fmt.Sprint(checkDocument(source))
	if !strings.Contains(message, "line 2") || !strings.Contains(message, fix) || strings.Contains(message, secret[:8]) {
		t.Errorf("%q: got %q, want line 2 and %q, and no part of the document", source, message, fix)
	}
}

func TestRoundedYAMLNumbersAreAcceptedAndReported(t *testing.T) {
	for value, isRounded := range map[string]bool{
		"123456789012345678901234567890":       true,
		"123456789012345678901":                true,
		"-9223372036854775809":                 true,
		"+123_456_789_012_345_678_901":         true,
		"[1, {b: 0123456789012345678901239}]":  true,
		"'123456789012345678901234567890'":     false,
		"!!str 123456789012345678901234567890": false,
		"v123456789012345678901234567890":      false,
		"9223372036854775807":                  false,
		"+100000000000000000000":               false,
		"1.5e30":                               false,
		"089":                                  false,
		"1 # 123456789012345678901234567890":   false,
	} {
		got := parseDocument("first: 1\nsecond: " + value)
		if got.err != nil || slices.Equal(got.roundedLines, []int{2}) != isRounded {
			t.Errorf("%s: rounded lines %v, error %v; want rounded = %v", value, got.roundedLines, got.err, isRounded)
		}
	}
}
