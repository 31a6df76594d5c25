package command

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func newStatus(o *options) *cobra.Command {
	var settle time.Duration
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show which tags are live, and what holds the others up",
		Long: `Show the stage of every tracked image, and then each cause once. With a name, follow the
tags of that Application from the registry to the Pods, and say what to do.`,
		Example: `  argoimage status
  argoimage status api
  argoimage status -A -l team=shop --settle 10m
  argoimage status -o json | jq .causes`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: o.completeNames,
		RunE: func(cmd *cobra.Command, names []string) error {
			if settle < 0 {
				return errors.New("--settle cannot be negative")
			}
			if len(names) > 0 && o.selector+o.project != "" {
				return errors.New("give either a name, or -l and --project")
			}
			s, err := o.start()
			if err != nil {
				return err
			}
			out := printer{cmd, o.output}
			request := audit.FleetAudit{Query: s.selection.Query, Started: out.firstLook, Progress: out.waitingFor}
			if cmd.Flags().Changed("settle") {
				request.Settle = &settle
			}
			if len(names) == 0 {
				return s.statusOfAll(cmd.Context(), out, request)
			}
			return s.statusOfOne(cmd.Context(), out, request, names[0])
		},
	}
	cmd.Flags().DurationVar(&settle, "settle", 0, "Wait this long for images that are behind, and then report them as stuck")
	o.addSelectionFlags(cmd.Flags())
	o.addAuditFlags(cmd)
	return cmd
}

func (s *session) statusOfAll(ctx context.Context, out printer, request audit.FleetAudit) (err error) {
	request.Applications, err = s.selection.List(ctx, s.Client, kube.Applications)
	if err != nil {
		return err
	}
	if len(request.Applications) == 0 {
		return s.notFound(ctx, "Application", object.Ref{Namespace: s.selection.Namespace})
	}
	request.Unfiltered = s.selection.Selector == "" && s.selection.Project == ""
	s.locate(ctx, request.Applications...)
	result, skipped, err := s.Auditor.AuditApplications(ctx, request)
	if err != nil {
		return err
	}
	out.skipped(skipped, result)
	return out.answer(result, result.Table(paintStage)+result.CausesText(), exitCode(result.Verdict))
}

func (s *session) statusOfOne(ctx context.Context, out printer, request audit.FleetAudit, name string) error {
	live, err := s.application(ctx, name)
	if err != nil {
		return err
	}
	audited, skipped, err := s.auditOne(ctx, request, live)
	if err != nil {
		return err
	}
	result := audit.Summarize([]audit.Audit{audited})
	out.skipped(skipped, result)
	return out.answer(audited.DetailedResult(), journeys(audited)+whatToDo(audited), exitCode(result.Verdict))
}

func (s *session) auditOne(ctx context.Context, request audit.FleetAudit, live object.Object,
) (audit.Audit, []finding.Finding, error) {
	if request.Settle == nil {
		audited, skipped := s.Auditor.AuditApplication(ctx, live, nil)
		return audited, skipped, ctx.Err()
	}
	request.Applications, request.Query = []object.Object{live}, store.Query{Namespace: live.Ref().Namespace, Name: live.Ref().Name}
	result, skipped, err := s.Auditor.AuditApplications(ctx, request)
	if err != nil {
		return audit.Audit{}, nil, err
	}
	if len(result.Audits) == 0 {
		return audit.Audit{}, nil, fmt.Errorf("the Application %s has been deleted", live.Ref())
	}
	return result.Audits[0], skipped, nil
}
