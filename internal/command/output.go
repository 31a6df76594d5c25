package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// A format is the value of --output.
type format string

const (
	formatText format = "text"
	formatJSON format = "json"
)

func (f *format) String() string { return string(*f) }
func (*format) Type() string     { return "format" }

func (f *format) Set(value string) error {
	*f = format(strings.ToLower(strings.TrimSpace(value)))
	if *f != formatText && *f != formatJSON {
		return errors.New(`it must be "text" or "json"`)
	}
	return nil
}

// A printer writes the answer to standard output, and all else to standard error.
type printer struct {
	cmd    *cobra.Command
	format format
}

// answer prints the result as JSON, or else the text. It returns the exit code, unless it cannot print.
func (p printer) answer(result any, text string, code exitCode) (err error) {
	if p.format == formatJSON {
		encoder := json.NewEncoder(p.cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(result)
	} else {
		err = p.text(strings.TrimLeft(text, "\n"))
	}
	if err != nil {
		return err
	}
	return code
}

// text prints an answer in the text format, or a part of one.
func (p printer) text(text string) error {
	_, err := fmt.Fprint(p.cmd.OutOrStdout(), withFlags(text))
	return err
}

// firstLook shows where the images stand before the audit settles.
func (p printer) firstLook(first audit.Result) {
	note(p.cmd, "%s", first.Table(nil)+first.CausesText())
}

func (p printer) waitingFor(images []string) {
	if len(images) > 0 {
		p.progress("Waiting for " + finding.Enumerate(images) + ".")
	}
}

func (p printer) progress(status string) {
	if status != "" {
		note(p.cmd, "%s  %s", time.Now().Format(time.TimeOnly), status)
	}
}

// skipped says what was not checked, unless that is among the result's causes.
func (p printer) skipped(skipped []finding.Finding, result audit.Result) {
	for _, f := range skipped {
		isSame := func(cause audit.Cause) bool { return strings.HasPrefix(f.Message, cause.Message) }
		if !slices.ContainsFunc(result.Causes, isSame) {
			note(p.cmd, "warning: %s: %s", f.Code, f.Message)
		}
	}
}

// paintStage adds colour, if standard output is a terminal and NO_COLOR is not set.
func paintStage(stage check.Stage, text string) string {
	switch stage {
	case check.Live:
		return color.GreenString("%s", text)
	case check.Failing:
		return color.RedString("%s", text)
	}
	return color.YellowString("%s", text)
}
