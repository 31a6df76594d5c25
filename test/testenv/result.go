package testenv

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Result is the outcome of one run of the CLI, without its warning about the provider being a local build.
type Result struct {
	ExitCode       int
	Stdout, Stderr string
	// Diagnostics and Changes are filled under -json. A warning that an apply repeats from its plan is listed once.
	Diagnostics []Diagnostic
	// Changes has the planned action for each address that has one: create, update, replace, delete, import, move or read.
	Changes map[string]string

	command string
	// readable is the output as a person would read it, also under -json.
	readable string
}

// A Diagnostic is an error or warning as the CLI reports it.
type Diagnostic struct {
	// Severity is "error" or "warning".
	Severity, Summary, Detail string
	// Address is the resource's, if the CLI knows it.
	Address string
	// Snippet.Code holds the lines of configuration that it points at.
	Snippet struct{ Code string }
}

func (d Diagnostic) String() string {
	return fmt.Sprintf("%s: %s\n%s\n%s\n%s\n", d.Severity, d.Summary, d.Address, d.Snippet.Code, d.Detail)
}

const overridesSummary = "Provider development overrides are in effect"

var overridesWarning = regexp.MustCompile(`(?s)\n?Warning: ` + overridesSummary + `.*?published\s+releases\.\n`)

// A message is a line of the CLI's machine-readable output, or the whole of validate's.
type message struct {
	Text        string `json:"@message"`
	Type        string
	Diagnostic  *Diagnostic
	Diagnostics []Diagnostic
	Change      struct {
		Action   string
		Resource struct{ Addr string }
	}
}

func newResult(cmd *exec.Cmd, stdout, stderr string) Result {
	r := Result{
		ExitCode: cmd.ProcessState.ExitCode(), Stdout: stdout, Stderr: stderr, Changes: map[string]string{},
		command: filepath.Base(cmd.Path) + " " + strings.Join(cmd.Args[1:], " "),
	}
	var readable strings.Builder
	for decoder := json.NewDecoder(strings.NewReader(stdout)); ; {
		var m message
		if decoder.Decode(&m) != nil {
			break
		}
		switch {
		case m.Diagnostic != nil:
			m.Diagnostics = append(m.Diagnostics, *m.Diagnostic)
		case m.Text != "":
			fmt.Fprintln(&readable, m.Text)
		}
		if m.Type == "planned_change" {
			r.Changes[m.Change.Resource.Addr] = m.Change.Action
		}
		for _, d := range m.Diagnostics {
			repeatsThePlan := slices.Contains(cmd.Args, "apply") && d.Severity == "warning" &&
				slices.ContainsFunc(r.Diagnostics, func(said Diagnostic) bool { return said.Summary == d.Summary && said.Detail == d.Detail })
			if d.Summary != overridesSummary && !repeatsThePlan {
				r.Diagnostics = append(r.Diagnostics, d)
				fmt.Fprintln(&readable, d)
			}
		}
	}
	if readable.Len() == 0 && !strings.HasPrefix(stdout, "{") {
		r.Stdout = overridesWarning.ReplaceAllString(stdout, "")
		readable.WriteString(r.Stdout)
	}
	r.readable = readable.String() + stderr
	return r
}

func (r Result) String() string {
	return fmt.Sprintf("%s exited with %d:\n%s", r.command, r.ExitCode, r.readable)
}

// Says reports whether the output holds a phrase. Any run of white space equals any other, since the CLI wraps lines.
func (r Result) Says(phrase string) bool {
	return strings.Contains(oneLine(r.readable), oneLine(phrase))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// Expect fails t unless the output Says each of want.
func (r Result) Expect(t T, want ...string) {
	t.Helper()
	for _, phrase := range want {
		if !r.Says(phrase) {
			t.Fatalf("want %q, but %s", phrase, r)
		}
	}
}

// Refute fails t if the output Says any of unwanted.
func (r Result) Refute(t T, unwanted ...string) {
	t.Helper()
	for _, phrase := range unwanted {
		if r.Says(phrase) {
			t.Fatalf("want no %q, but %s", phrase, r)
		}
	}
}
