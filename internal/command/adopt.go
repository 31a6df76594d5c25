package command

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources"
)

var adoptableKinds = []kube.Kind{kube.Applications, kube.ApplicationSets, kube.ImageUpdaters}

const adoptable = "Application, ApplicationSet or ImageUpdater"

func newAdopt(o *options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt [NAME...]",
		Short: "Write import blocks and HCL for Applications, ApplicationSets and ImageUpdaters",
		Long: `Write import blocks and HCL for Applications, ApplicationSets and ImageUpdaters, so that
a plan shows only imports. It leaves out defaults, and the tags that the updater wrote.
It skips what an ApplicationSet or a parent Application owns, and reads no Secret.`,
		Example: `  argoimage adopt > applications.tf
  argoimage adopt api web > shop.tf
  argoimage adopt -A -l team=shop > shop.tf`,
		ValidArgsFunction: o.completeNames,
		RunE: func(cmd *cobra.Command, names []string) error {
			s, err := o.start()
			if err != nil {
				return err
			}
			return s.adopt(cmd, names)
		},
	}
	o.addSelectionFlags(cmd.Flags())
	return cmd
}

func (s *session) adopt(cmd *cobra.Command, names []string) error {
	var refs []object.Ref
	for _, name := range names {
		ref, err := s.parseName(name)
		if err != nil {
			return err
		}
		refs = append(refs, ref)
	}
	found, err := s.findAdoptable(cmd, refs)
	if err != nil {
		return err
	}
	var blocks []string
	for _, kind := range adoptableKinds {
		unowned := slices.DeleteFunc(found.objects[kind], func(live object.Object) bool {
			reason := whyNotAdopt(live)
			if reason != "" {
				note(cmd, "Skipped the %s %s: %s.", kind.Kind, live.Ref(), reason)
			}
			return reason != ""
		})
		written, err := resources.ImportHCL(cmd.Context(), s.Run, kind, unowned)
		if err != nil {
			return err
		}
		blocks = append(blocks, written...)
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), strings.Join(blocks, "\n")); err != nil {
		return err
	}
	if found.incomplete && len(refs) == 0 {
		return exitUnseen
	}
	return nil
}

// candidates are the selected objects of each adoptable kind.
type candidates struct {
	objects map[kube.Kind][]object.Object
	// incomplete is set if a kind that the connection serves could not be listed.
	incomplete bool
}

// findAdoptable returns the named objects, or all that are selected. It fails if one is missing, or if there are none.
func (s *session) findAdoptable(cmd *cobra.Command, refs []object.Ref) (candidates, error) {
	ctx, selection := cmd.Context(), s.selection
	if slices.ContainsFunc(refs, func(ref object.Ref) bool { return ref.Namespace != selection.Namespace }) {
		selection.Namespace = ""
	}
	found := candidates{objects: map[kube.Kind][]object.Object{}}
	var all []object.Object
	for _, kind := range adoptableKinds {
		listed, err := selection.List(ctx, s.Client, kind)
		switch {
		case err != nil && kind == kube.Applications:
			return found, err
		case err != nil && !errors.Is(err, store.ErrNoKind):
			note(cmd, "Skipped all %ss. %s", kind.Kind, finding.Sentence(err))
			found.incomplete = found.incomplete || !errors.Is(err, client.ErrNoKubernetes)
		}
		found.objects[kind] = slices.DeleteFunc(listed, func(live object.Object) bool {
			return len(refs) > 0 && !slices.ContainsFunc(refs, func(ref object.Ref) bool { return isNamed(live, ref) })
		})
		all = append(all, found.objects[kind]...)
	}
	for _, ref := range refs {
		if !slices.ContainsFunc(all, func(live object.Object) bool { return isNamed(live, ref) }) {
			return found, s.notFound(ctx, adoptable, ref)
		}
	}
	if len(all) == 0 {
		return found, s.notFound(ctx, adoptable, object.Ref{Namespace: selection.Namespace})
	}
	return found, nil
}

// whyNotAdopt returns why Terraform could not keep an object as its configuration says, or "".
func whyNotAdopt(live object.Object) string {
	meta, _ := object.As[application.Metadata](live.Child("metadata")) // The API server gives it that shape.
	set, parent := meta.Maintainer()
	switch {
	case live.Deleting():
		return "it is being deleted"
	case set != "":
		return fmt.Sprintf("it belongs to the ApplicationSet %q", set)
	case parent != "":
		return fmt.Sprintf("its tracking metadata says that it belongs to the Application %q", parent)
	}
	return ""
}
