package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// parseName reads a NAME argument, which may also be an id. Under -A, a plain name has no namespace.
func (s *session) parseName(name string) (object.Ref, error) {
	ref, err := object.ParseID(name, cmp.Or(s.selection.Namespace, defaultNamespace))
	if s.selection.Namespace == "" && ref.Name == name {
		ref.Namespace = ""
	}
	return ref, err
}

// isNamed reports whether an object is the one that parseName has read.
func isNamed(live object.Object, ref object.Ref) bool {
	return live.Ref().Name == ref.Name && (ref.Namespace == "" || live.Ref().Namespace == ref.Namespace)
}

// application reads the Application that a NAME argument names, and prepares the session for its audit.
func (s *session) application(ctx context.Context, name string) (object.Object, error) {
	ref, err := s.parseName(name)
	if err != nil {
		return nil, err
	}
	if ref.Namespace == "" {
		ref.Namespace, err = s.namespaceOf(ctx, ref)
		if err != nil {
			return nil, err
		}
	}
	applications, err := s.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	live, err := applications.Get(ctx, ref)
	if errors.Is(err, store.ErrNotFound) {
		return nil, s.notFound(ctx, "Application", ref)
	}
	if err != nil {
		return nil, err
	}
	s.locate(ctx, live)
	return live, nil
}

// namespaceOf finds the one namespace that has a selected Application of some name.
func (s *session) namespaceOf(ctx context.Context, ref object.Ref) (string, error) {
	selection := s.selection
	selection.Name = ref.Name
	all, err := selection.List(ctx, s.Client, kube.Applications)
	var namespaces []string
	for _, live := range all {
		if isNamed(live, ref) {
			namespaces = append(namespaces, live.Ref().Namespace)
		}
	}
	switch {
	case err != nil:
		return "", err
	case len(namespaces) == 0:
		return "", s.notFound(ctx, "Application", ref)
	case len(namespaces) > 1:
		return "", fmt.Errorf("there is an Application named %q in %s. Give -n in place of -A", ref.Name, finding.Enumerate(namespaces))
	}
	return namespaces[0], nil
}

// notFound says that there is no such object, and what may have been meant. Without a name in ref,
// it says that the selection is empty. what names the kinds that were looked for.
func (s *session) notFound(ctx context.Context, what string, ref object.Ref) error {
	var namespaces, names, elsewhere []string
	for _, live := range s.visibleApplications(ctx, ref.Namespace) {
		other := live.Ref()
		namespaces = append(namespaces, other.Namespace)
		if ref.Namespace == "" || other.Namespace == ref.Namespace {
			names = append(names, other.Name)
		} else if other.Name == ref.Name {
			elsewhere = append(elsewhere, other.Namespace)
		}
	}
	missing := "there is no " + what
	if ref.Name != "" {
		missing += fmt.Sprintf(" named %q", ref.Name)
	}
	if ref.Namespace != "" {
		missing += fmt.Sprintf(" in the namespace %q", ref.Namespace)
	}
	namespaces = slices.Compact(namespaces)
	switch {
	case len(elsewhere) > 0:
		return fmt.Errorf("%s. Did you mean -n %s?", missing, elsewhere[0])
	case len(names) == 0 && updater.Nearest(ref.Namespace, namespaces) != "":
		return fmt.Errorf("%s. Did you mean -n %s?", missing, updater.Nearest(ref.Namespace, namespaces))
	case len(names) == 0 && len(namespaces) > 0:
		return fmt.Errorf("%s. There are Applications in %s", missing, finding.Enumerate(namespaces))
	case len(names) > 0 && (ref.Name == "" || slices.Contains(names, ref.Name)):
		return fmt.Errorf("%s that -l and --project select", missing)
	}
	return fmt.Errorf("%s.%s", missing, updater.DidYouMean(ref.Name, names))
}

// visibleApplications returns all Applications, or those of a namespace if the account may list no others.
// They serve only for a hint, so a failure gives none.
func (s *session) visibleApplications(ctx context.Context, namespace string) []object.Object {
	all, err := audit.Selection{}.List(ctx, s.Client, kube.Applications)
	if err != nil {
		all, _ = audit.Selection{Query: store.Query{Namespace: namespace}}.List(ctx, s.Client, kube.Applications)
	}
	return all
}

// completeNames offers the names of the selected Applications to a shell.
func (o *options) completeNames(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	s, err := o.start()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	applications, _ := s.selection.List(cmd.Context(), s.Client, kube.Applications) // A shell has no place for an error.
	var names []string
	for _, live := range applications {
		names = append(names, live.Ref().Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
