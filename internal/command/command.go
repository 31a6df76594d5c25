// Package command is the argoimage command: a front end on package audit, for people with a terminal.
// It shares every check, wait and report with the data sources, and never writes.
package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/fatih/color"
	"github.com/spf13/cobra"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// An exitCode ends a command that has printed its answer.
type exitCode int

const (
	exitOK      exitCode = 0
	exitNotLive exitCode = 1
	// exitUnseen is also for a wrong call.
	exitUnseen exitCode = 2
	// exitInterrupted is what a shell gives for Ctrl-C.
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// interruptGrace is how long an interrupted command has to say where it stands. Some steps, such as a login,
// cannot be cancelled.
const interruptGrace = 500 * time.Millisecond

// Main runs the command with the arguments of the process, and returns its exit code.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root := newRoot(version, os.Args[0])
	root.SetOut(color.Output)
	done := make(chan exitCode, 1)
	go func() { done <- execute(ctx, root) }()
	select {
	case code := <-done:
		return int(code)
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(interruptGrace):
	}
	return int(exitInterrupted)
}

func execute(ctx context.Context, root *cobra.Command) exitCode {
	err := root.ExecuteContext(ctx)
	code, answered := errors.AsType[exitCode](err)
	switch {
	case ctx.Err() != nil:
		return exitInterrupted
	case err == nil, answered:
		return code
	}
	note(root, "Error: %s", oneLine(finding.Sentence(err)))
	return exitUnseen
}

func newRoot(version, program string) *cobra.Command {
	root := &cobra.Command{
		Use:   "argoimage",
		Short: "See whether Argo CD Image Updater's tags are live, and why not",
		Long: `See whether Argo CD Image Updater's tags are live, and why not. It never writes.

It connects as kubectl does, and takes kubectl's other connection flags too, such as
--server, --token and --as. With --argocd-server it uses Argo CD's API instead.

It exits with 0 if all is live, 1 if something is not, and 2 if something could not
be seen or the call is wrong.`,
		Example: `  argoimage status
  argoimage status api
  argoimage wait api --tag 1.4.2
  argoimage adopt > applications.tf`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl argoimage"}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w. See %q", err, cmd.CommandPath()+" --help")
	})
	o := &options{userAgent: "argoimage/" + version}
	o.addFlags(root.PersistentFlags())
	root.AddCommand(newStatus(o), newWait(o), newAdopt(o), &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { cmd.Println("argoimage version", version) },
	})
	return root
}

// note writes a line to standard error.
func note(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(withFlags(fmt.Sprintf(format, args...)))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
