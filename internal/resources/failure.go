package resources

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// failed says that a verb, such as "create", failed on an object, and what to do about it.
func (t *resourceType) failed(verb string, ref object.Ref, err error) diag.Diagnostic {
	detail := finding.Sentence(err)
	switch {
	case errors.Is(err, store.ErrExists) && errors.As(err, new(*store.StuckDeletionError)):
		detail = fmt.Sprintf("An earlier %s of that name is being deleted: %s. Apply again once it is gone. "+
			"If it stays, check the controller that should remove those finalizers.", t.noun, err)
	case errors.Is(err, store.ErrExists):
		detail = fmt.Sprintf("It exists already, and was left as it is. "+
			"To manage it here, import it, with this resource's address in \"to\":\n\n"+
			"  import {\n    to = %s.%s\n    id = %q\n  }\n\n"+
			"If this is a replacement under create_before_destroy, the new %s needs another name.",
			t.typeName, labelOf(ref.Name), ref, t.noun)
	case errors.Is(err, store.ErrForbidden):
		detail += " Grant that permission to the provider's account. See guides/permissions.md in the provider's docs."
	case errors.Is(err, store.ErrNoKind):
		detail += fmt.Sprintf(" Install %s first. If this configuration installs it, add depends_on.", t.installer)
	case errors.Is(err, store.ErrNotFound) && verb == "import":
		detail = fmt.Sprintf(`The namespace %q has no %s named %q. `+
			`Check the id, which is "namespace/name", "name" or "name:namespace", `+
			"and that the provider reaches the right cluster.", ref.Namespace, t.noun, ref.Name)
	case errors.Is(err, store.ErrNotFound) && verb == "update":
		detail = "It was deleted after the plan was made. Plan again to create it."
	}
	return diag.NewErrorDiagnostic(fmt.Sprintf("Cannot %s %s %s", verb, t.noun, ref), detail)
}

// writeFailed is failed for a write. If the server refused a field, it points at the argument behind that field.
// locate is given the field's JSON path below the spec.
func (t *resourceType) writeFailed(verb string, ref object.Ref, err error, locate func(string) path.Path) diag.Diagnostic {
	failure := t.failed(verb, ref, err)
	refused, ok := errors.AsType[*store.UnknownFieldsError](err)
	if !ok {
		return failure
	}
	at, detail := locate(strings.TrimPrefix(refused.Fields[0], "spec.")), failure.Detail()+" Nothing was written."
	if len(at.Steps()) > 0 {
		detail += fmt.Sprintf(" The setting is %s.", at)
	}
	return diag.NewAttributeErrorDiagnostic(at, failure.Summary(), detail)
}
