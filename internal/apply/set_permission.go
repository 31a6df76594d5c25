package apply

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// warnIfUpdatesAreDenied says what a change risks if the account may write the set, but not its Applications.
// It asks about one Application for each risk, since a set may have hundreds.
func (r *Run) warnIfUpdatesAreDenied(ctx context.Context, want DeclaredSet, change appset.Change) []finding.Finding {
	applications, err := r.Store(kube.Applications)
	if err != nil || r.Phase() == client.Applying {
		return nil
	}
	var risks []string
	consider := func(risk string, needsUpdate func(appset.Outcome) bool) {
		i := slices.IndexFunc(change.Outcomes, func(o appset.Outcome) bool { return o.Wanted != nil && needsUpdate(o) })
		if i >= 0 && applications.DeniesUpdate(request.FailFast(ctx), change.Outcomes[i].Live.Ref()) {
			risks = append(risks, risk)
		}
	}
	consider("A new pin block cannot be applied, so the apply will fail.", func(o appset.Outcome) bool {
		held := o.Live.Clone()
		want.Hold(held)
		return !reflect.DeepEqual(held, o.Live)
	})
	consider("A removed pin block keeps holding its Application, since the controller may not update it.", func(o appset.Outcome) bool {
		lifted := change.Result(o)
		o.Unpin(lifted)
		return !reflect.DeepEqual(lifted, change.Result(o))
	})
	consider("A pin of the template is left to the updater. If the updater would not write it, the apply fails.",
		func(o appset.Outcome) bool {
			pinned, pins := want.pinned(change.Result(o))
			maps.DeleteFunc(pinned.Tags, func(alias, _ string) bool { return pins[alias].Application != "" })
			f, found := r.pinsOf(ctx, pinned)
			return len(pendingPins(found)) > 0 && f.WriteBack.InSpec()
		})
	consider("The updater's entries keep the old name of the image, and the updater skips it until you rename them by hand.",
		func(o appset.Outcome) bool { return len(o.Moves(change.Result(o))) > 0 })
	consider("This change replaces the list that holds the updater's tags. The set's rules carry them over, "+
		"but if the controller drops one, the apply cannot restore it.", change.Carries)
	if len(risks) == 0 {
		return nil
	}
	return r.setReporter(want).Say([]finding.Finding{{
		Summary: fmt.Sprintf("The provider may not update the Applications of %s", want.name()),
		Message: strings.Join(risks, "\n\n") + "\n\nGive its account get and update on applications, as in the guide to permissions.",
	}})
}
