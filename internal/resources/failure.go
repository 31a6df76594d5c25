package resources

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/prose"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
)

// A subject describes the failures of one type of resource.
type subject struct {
	// typeName is the resource's type, and kind the Kubernetes object's.
	typeName, kind string
	// installer says what brings the kind's CustomResourceDefinition.
	installer string
}

var notInLabel = regexp.MustCompile(`^[^a-z]|[^a-z0-9]`)

// failed says that a verb, such as "create", failed on an object, and what to do about it.
func (s subject) failed(verb string, ref object.Ref, err error) diag.Diagnostic {
	detail := prose.Sentence(err)
	switch {
	case errors.Is(err, storage.ErrExists) && errors.As(err, new(*storage.StuckDeletionError)):
		detail = fmt.Sprintf("An earlier %s of that name is being deleted: %s. Apply again once it is gone. "+
			"If it stays, check the controller that should remove those finalizers.", s.kind, err)
	case errors.Is(err, storage.ErrExists):
		detail = fmt.Sprintf("It exists already, and was left as it is. To manage it here, import it, with this resource's address in \"to\":\n\n"+
			"  import {\n    to = %s.%s\n    id = %q\n  }\n\n"+
			"If this is a replacement under create_before_destroy, the new %s needs another name.",
			s.typeName, notInLabel.ReplaceAllString(ref.Name, "_"), ref, s.kind)
	case errors.Is(err, storage.ErrForbidden):
		detail += " Grant that permission to the provider's account. See guides/permissions.md in the provider's docs."
	case errors.Is(err, storage.ErrNoKind):
		detail += fmt.Sprintf(" Install %s first. If this configuration installs it, add depends_on.", s.installer)
	case errors.Is(err, storage.ErrNotFound) && verb == "import":
		detail = fmt.Sprintf(`The namespace %q has no %s named %q. Check the id, which is "namespace/name", "name" or "name:namespace", `+
			"and that the provider reaches the right cluster.", ref.Namespace, s.kind, ref.Name)
	case errors.Is(err, storage.ErrNotFound) && verb == "update":
		detail = "It was deleted after the plan was made. Plan again to create it."
	}
	return diag.NewErrorDiagnostic(fmt.Sprintf("Cannot %s %s %s", verb, s.kind, ref), detail)
}

// warnIfDeleting says that an object is being deleted. Until it is gone, it would otherwise give a clean plan.
func (s subject) warnIfDeleting(live object.Object) diag.Diagnostics {
	if !live.Deleting() {
		return nil
	}
	summary := fmt.Sprintf("%s %s is being deleted", s.kind, live.Ref())
	detail := prose.Sentence(&storage.StuckDeletionError{Object: live}) + " Once it is gone, a plan will create it again."
	return diag.Diagnostics{diag.NewWarningDiagnostic(summary, detail)}
}
