package apply

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"reflect"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/unknown"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An imageMove is an image that an ImageUpdater renames, and one Application whose entries have the old name.
type imageMove struct {
	application.Move
	app object.Ref
}

// imageMoves returns the moves that a change of an ImageUpdater needs. It reads no Application unless a name is gone.
func (r *Run) imageMoves(ctx context.Context, before, after *updater.Resource) ([]imageMove, error) {
	if before == nil || after == nil || !swapsImage(before, after) {
		return nil, nil
	}
	objectStore, err := r.Store(kube.Applications)
	if err != nil {
		return nil, err
	}
	apps, err := objectStore.ListCached(ctx, store.Query{Namespace: cmp.Or(after.Spec.Namespace, after.Metadata.Namespace)})
	var moves []imageMove
	for _, app := range apps {
		_, was, _ := before.Choose(app.Ref(), app.Metadata())
		_, is, _ := after.Choose(app.Ref(), app.Metadata())
		for _, move := range application.Moves(was.Images, is.Images) {
			moved := app.Clone()
			move.Apply(moved)
			if was.WriteBack.InSpec() && !reflect.DeepEqual(moved, app) {
				moves = append(moves, imageMove{move, app.Ref()})
			}
		}
	}
	return moves, err
}

// swapsImage reports whether a change of an ImageUpdater leaves fewer images with one name, and more with another.
func swapsImage(before, after *updater.Resource) bool {
	growth := map[string]int{}
	for step, resource := range map[int]*updater.Resource{-1: before, 1: after} {
		for _, ref := range resource.Spec.ApplicationRefs {
			for _, image := range resource.Spec.Track(ref, nil).Images {
				growth[image.Name()] += step
			}
		}
	}
	var fewer, more bool
	for _, n := range growth {
		fewer, more = fewer || n < 0, more || n > 0
	}
	return fewer && more
}

// moveImages gives the Applications' entries the new names. It comes before the write of the ImageUpdater, so that an
// apply which stops in between plans it again. What fails here is reported after that write.
func (r *Run) moveImages(ctx context.Context, prior, want DeclaredUpdater) {
	moves, _ := r.imageMoves(ctx, prior.resource(), want.resource())
	for _, move := range moves {
		objectStore, _ := r.Store(kube.Applications) // The Applications were just listed through it.
		_, err := objectStore.Update(ctx, move.app, func(live object.Object) error {
			move.Apply(live)
			return nil
		})
		if err != nil {
			slog.WarnContext(ctx, "The image's entry keeps its old name", "application", move.app.String(), "error", err.Error())
		}
	}
}

// describeMoves lists the entries that still have an image's old name. outlook says what becomes of them.
func (r *Run) describeMoves(ctx context.Context, before, after *updater.Resource, outlook string) []finding.Finding {
	moves, err := r.imageMoves(request.FailFast(ctx), before, after)
	if len(moves) == 0 && err == nil {
		return nil
	}
	message := "These Applications have entries with an image's old name. " + outlook + "\n"
	for _, move := range moves {
		message += fmt.Sprintf("\n  %s: %s becomes %s", move.app, move.From.Name(), unknown.Display(move.To.Name()))
	}
	if err != nil {
		message = "The Applications cannot be listed, so their entries keep the old name, and the updater skips the image. " +
			"Give the provider's account list, get and update on Applications. " + finding.Sentence(err)
	}
	return []finding.Finding{{Summary: fmt.Sprintf("ImageUpdater %s renames an image", after.Ref()), Message: message}}
}

const (
	movesPlanned = "The apply gives them the new name and keeps their tags, which have to exist under that name."
	movesFailed  = "They could not be changed, so the updater skips the image. Change or remove them by hand."
)
