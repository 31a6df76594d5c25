package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
)

const defaultTimeout = 15 * time.Minute

func newWait(o *options) *cobra.Command {
	var goal check.Goal
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "wait NAME",
		Short: "Wait until a tag is live",
		Long: `Wait until a tag of an Application's image is live, or without --tag until any tag is stable.
It fails when the time is up, or sooner if waiting cannot help.`,
		Example: `  argoimage wait api --tag 1.4.2
  argoimage wait shop --alias web --stable-for 10m --timeout 30m`,
		Args: func(_ *cobra.Command, names []string) error {
			if len(names) != 1 {
				return errors.New("wait takes the name of one Application")
			}
			return nil
		},
		ValidArgsFunction: o.completeNames,
		RunE: func(cmd *cobra.Command, names []string) error {
			goal.Alias, goal.Tag = strings.TrimSpace(goal.Alias), strings.TrimSpace(goal.Tag)
			if err := check.CheckAwaitedTag(goal.Tag); err != nil && cmd.Flags().Changed("tag") {
				return fmt.Errorf("--tag: %w", err)
			}
			if timeout <= 0 || goal.StableFor < 0 {
				return errors.New("--timeout must be more than zero, and --stable-for cannot be negative")
			}
			if !cmd.Flags().Changed("timeout") {
				timeout += goal.StableFor
			}
			s, err := o.start()
			if err != nil {
				return err
			}
			return s.wait(cmd.Context(), printer{cmd, o.output}, names[0], goal, timeout)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&goal.Alias, "alias", "", "The image's `alias` or name, if the Application tracks several")
	flags.StringVar(&goal.Tag, "tag", "", "The `tag` to wait for, which may end in @sha256:…")
	flags.DurationVar(&goal.StableFor, "stable-for", 0, "How long the Application must have been Synced, with the tag live")
	flags.DurationVar(&timeout, "timeout", defaultTimeout, "When to give up. --stable-for is added to the default")
	o.addAuditFlags(cmd)
	return cmd
}

func (s *session) wait(ctx context.Context, out printer, name string, goal check.Goal, timeout time.Duration) error {
	live, err := s.application(ctx, name)
	if err != nil {
		return err
	}
	audited, skipped, err := s.Auditor.AwaitGoals(ctx, live.Ref(), audit.Wait{
		Goals: []check.Goal{goal}, Timeout: timeout, TimeoutName: "The --timeout", Progress: out.progress,
	})
	_, unmet := errors.AsType[*audit.GoalError](err)
	if err != nil && !unmet || audited.Live == nil {
		return err
	}
	result := audit.Summarize([]audit.Audit{audited})
	out.skipped(skipped, result)
	code := exitOK
	if unmet {
		note(out.cmd, "The wait for %s failed. %s", live.Ref(), err)
		code = exitNotLive
		if result.Verdict == audit.Unseen || !namesOneImage(goal, audited.Images) {
			code = exitUnseen
		}
	}
	return out.answer(audited.DetailedResult(), result.Table(paintStage), code)
}

// namesOneImage tells a call that is right from one with a misspelt or a missing alias.
func namesOneImage(goal check.Goal, images []check.ImageStatus) bool {
	if goal.Alias == "" {
		return len(images) == 1
	}
	return slices.ContainsFunc(images, func(image check.ImageStatus) bool {
		return goal.Alias == image.Alias || goal.Alias == image.Name
	})
}
