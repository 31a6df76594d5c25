package acceptance

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// This file has the assertions that tests of several topics share.

// expectEqual reports a difference, and lets the test go on.
func expectEqual[V any](t *testing.T, what string, want, got V, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

var findingSummary = regexp.MustCompile(`^([a-z-]+): `)

// findingsOf returns each finding of a run as "severity code", by the resource's address.
func findingsOf(result testenv.Result) map[string][]string {
	findings := map[string][]string{}
	for _, d := range result.Diagnostics {
		if code := findingSummary.FindStringSubmatch(d.Summary); code != nil {
			findings[d.Address] = append(findings[d.Address], d.Severity+" "+code[1])
			slices.Sort(findings[d.Address])
		}
	}
	return findings
}

// codesByName returns the codes of a run's findings, by the name of the Application's resource.
func codesByName(result testenv.Result) map[string][]string {
	codes := map[string][]string{}
	for address, findings := range findingsOf(result) {
		for _, finding := range findings {
			name := strings.TrimPrefix(address, "argoimage_application.")
			codes[name] = append(codes[name], strings.TrimPrefix(finding, "warning "))
		}
	}
	return codes
}

// expectFindings compares a run's findings, on whichever resources, with the sorted want.
func expectFindings(t *testing.T, result testenv.Result, want ...string) {
	t.Helper()
	var got []string
	for _, findings := range findingsOf(result) {
		got = append(got, findings...)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Fatalf("got the findings %q, want %q:\n%s", got, want, result)
	}
}

// expectOnLine fails unless a finding points at a line that holds text.
func expectOnLine(t *testing.T, result testenv.Result, code, text string) {
	t.Helper()
	if !slices.ContainsFunc(result.Diagnostics, func(d testenv.Diagnostic) bool {
		return strings.HasPrefix(d.Summary, code) && strings.Contains(d.Snippet.Code, text)
	}) {
		t.Errorf("%s does not point at %q: %+v", code, text, result.Diagnostics)
	}
}

// expectErrors fails unless each address has an error that says all that is wanted of it, and no other address has one.
func expectErrors(t *testing.T, result testenv.Result, want map[string][]string) {
	t.Helper()
	got := map[string]string{}
	for _, d := range result.Diagnostics {
		if d.Severity == "error" {
			got[d.Address] += d.Detail
		}
	}
	if len(got) != len(want) {
		t.Errorf("want %d errors, but %s", len(want), result)
	}
	for address, phrases := range want {
		for _, phrase := range phrases {
			if !strings.Contains(got[address], phrase) {
				t.Errorf("%s should say %q, and says %q", address, phrase, got[address])
			}
		}
	}
}

func expectNoWrites(t *testing.T, w *testenv.Workspace, f func()) {
	t.Helper()
	if requests := w.User.RequestsDuring(t, f); slices.ContainsFunc(requests, testenv.Request.Writes) {
		t.Errorf("it wrote: %v", requests)
	}
}

// applyGeneratedImports writes generated.tf, and demands that it imports with no change and no write.
func applyGeneratedImports(t *testing.T, w *testenv.Workspace) {
	t.Helper()
	expectNoWrites(t, w, func() {
		w.Must(t, "plan", "-generate-config-out=generated.tf").Expect(t, "0 to add, 0 to change, 0 to destroy")
		w.Apply(t).Expect(t, "0 added, 0 changed, 0 destroyed")
	})
	w.NoChanges(t)
}

// entriesOf lists an Application's Helm parameters and Kustomize images, each after the index of its source.
func entriesOf(app object.Object) []string {
	sources := app.Child("spec").Children("sources")
	if len(sources) == 0 {
		sources = []object.Object{app.Child("spec", "source")}
	}
	var entries []string
	for i, source := range sources {
		for _, p := range source.Child("helm").Children("parameters") {
			entries = append(entries, fmt.Sprintf("%d %s=%s", i, p.GetString("name"), p.GetString("value")))
		}
		for _, image := range source.Child("kustomize").GetStrings("images") {
			entries = append(entries, fmt.Sprintf("%d %s", i, image))
		}
	}
	slices.Sort(entries)
	return entries
}

// tagInSpec returns the version that an Application's entries deploy, or "".
func tagInSpec(app object.Object) string {
	for _, entry := range entriesOf(app) {
		for _, prefix := range []string{"image.tag=", "acme/app:"} {
			_, tag, found := strings.Cut(entry, prefix)
			if found {
				return tag
			}
		}
	}
	return ""
}

func expectTags(t *testing.T, ns testenv.Namespace, want map[string]string) {
	t.Helper()
	for name, tag := range want {
		got := tagInSpec(ns.Get(t, "Application", name))
		if got != tag {
			t.Fatalf("%s has the tag %q, want %q", name, got, tag)
		}
	}
}

func base64Of(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// holdsSecret also finds a secret within base64, at each of its three alignments.
func holdsSecret(text, secret string) bool {
	for shift := range 3 {
		part := secret[shift:]
		if strings.Contains(text, base64Of(part[:len(part)/3*3])) {
			return true
		}
	}
	return strings.Contains(text, secret)
}
