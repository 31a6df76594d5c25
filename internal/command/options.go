package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/argoimage/terraform-provider-argoimage/internal/apply"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const defaultNamespace = "argocd"

// options hold the flags that the subcommands share.
type options struct {
	connectionFlags
	userAgent string

	namespace, updaterNamespace string
	allNamespaces               bool
	selector, project           string

	updaterVersion  string
	ignored         []string
	useDockerConfig bool
	output          format
}

func (o *options) addFlags(flags *pflag.FlagSet) {
	o.connectionFlags.addFlags(flags)
	flags.StringVarP(&o.namespace, "namespace", "n", defaultNamespace, "The Applications' `namespace`")
}

func (o *options) addSelectionFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Look in every namespace")
	flags.StringVarP(&o.selector, "selector", "l", "", "Select by `labels`, such as team=shop")
	flags.StringVar(&o.project, "project", "", "Select by Argo CD `project`")
}

func (o *options) addAuditFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	o.output = formatText
	flags.VarP(&o.output, "output", "o", "text, or json with the attributes of the provider's data sources")
	flags.StringVar(&o.updaterNamespace, "updater-namespace", "", "Image Updater's `namespace`, if it is neither the Applications' nor Argo CD's")
	flags.StringSliceVar(&o.ignored, "ignore", nil, "Silence the findings with this `code`. It may be repeated")
	flags.StringVar(&o.updaterVersion, "updater-version", "", "Image Updater's `version`, if it cannot be detected")
	flags.BoolVar(&o.useDockerConfig, "use-docker-config", false, "Read registries with Docker's logins where the updater's cannot be read")

	var codes []string
	for _, code := range finding.Codes() {
		codes = append(codes, string(code))
	}
	for flag, values := range map[string][]string{"ignore": codes, "output": {string(formatText), string(formatJSON)}} {
		// It fails only for a flag that does not exist.
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
	}
}

// A session is one run of a subcommand.
type session struct {
	*apply.Run
	selection audit.Selection
	// updaterLocated is set if a flag names the updater's namespace.
	updaterLocated bool
}

// start checks the flags, and prepares the connections. It makes no request.
func (o *options) start() (*session, error) {
	namespace := cmp.Or(strings.TrimSpace(o.namespace), defaultNamespace)
	updaterNamespace := strings.TrimSpace(o.updaterNamespace)
	settings := client.Settings{Namespace: namespace, UpdaterNamespace: cmp.Or(updaterNamespace, namespace)}
	err := cmp.Or(object.CheckNamespace(namespace), object.CheckNamespace(settings.UpdaterNamespace))
	if err != nil {
		return nil, err
	}
	if o.updaterVersion != "" {
		settings.UpdaterVersion, err = updater.ParseVersion(o.updaterVersion)
		if err != nil {
			return nil, fmt.Errorf("--updater-version: %w", err)
		}
	}
	for _, code := range o.ignored {
		if err := check.CheckCode(code); err != nil {
			return nil, err
		}
	}
	selector, err := labels.Parse(o.selector)
	if err != nil {
		return nil, fmt.Errorf(`%q is not a label selector, such as "team=shop": %w`, o.selector, err)
	}

	run := apply.NewRun(client.New(settings, o.connections(o.userAgent)), audit.Settings{
		Checks: audit.ChecksWarn, CheckRegistries: audit.Always, CheckGit: audit.Always, IgnoreChecks: o.ignored,
		FallbackLogins: audit.FallbackLogins{UseDockerConfig: o.useDockerConfig},
	})
	// Nothing is written, so all audits can share what they read.
	run.SetPhase(client.Planning)
	s := &session{Run: run, updaterLocated: updaterNamespace != "", selection: audit.Selection{Project: strings.TrimSpace(o.project)}}
	s.selection.Selector = selector.String()
	if !o.allNamespaces {
		s.selection.Namespace = namespace
	}
	return s, nil
}

// locate finds Argo CD and the updater, for some Applications, which are sorted by namespace. Call it before an audit.
// Argo CD records its namespace in their status. The updater runs there too, unless it runs beside them.
func (s *session) locate(ctx context.Context, applications ...object.Object) {
	for _, live := range applications {
		s.Namespace = cmp.Or(live.Child("status").GetString("controllerNamespace"), s.Namespace)
	}
	if s.updaterLocated {
		return
	}
	// -A, or a name with its namespace, may have led away from the namespace of -n.
	if first := applications[0].Ref().Namespace; first == applications[len(applications)-1].Ref().Namespace {
		s.UpdaterNamespace = first
	}
	if s.UpdaterNamespace == s.Namespace {
		return
	}
	finder, err := s.Finder(s.UpdaterNamespace)
	if err == nil {
		_, err = finder.Deployment(ctx)
	}
	if err != nil {
		s.UpdaterNamespace = s.Namespace
	}
}
