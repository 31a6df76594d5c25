package application

import (
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A Move is a tracked image that gets another name, as when it moves to another registry. The updater's entries hold
// the name too. If they kept the old one, they would hide git, and the updater would never find the image running.
type Move struct{ From, To updater.Tracked }

// Moves returns the images whose name has changed. Among several images, it goes by the alias.
func Moves(before, after []updater.Tracked) []Move {
	// An alias that keeps its name says nothing about another alias of the same repository.
	was, is := withoutUnchanged(before, after), withoutUnchanged(after, before)
	gone, added := imagesNotIn(was, is), imagesNotIn(is, was)
	if len(before) == 1 && len(after) == 1 && len(gone) == 1 {
		return []Move{{gone[0], added[0]}}
	}
	var moves []Move
	for _, from := range gone {
		i := slices.IndexFunc(added, func(to updater.Tracked) bool { return to.Alias != "" && to.Alias == from.Alias })
		if i != none {
			moves = append(moves, Move{from, added[i]})
		}
	}
	return moves
}

func withoutUnchanged(images, others []updater.Tracked) []updater.Tracked {
	return slices.DeleteFunc(slices.Clone(images), func(image updater.Tracked) bool {
		return slices.ContainsFunc(others, func(other updater.Tracked) bool {
			return image.Alias == other.Alias && image.SameImage(other.Reference)
		})
	})
}

func imagesNotIn(images, others []updater.Tracked) []updater.Tracked {
	return slices.DeleteFunc(slices.Clone(images), func(image updater.Tracked) bool {
		return slices.ContainsFunc(others, func(other updater.Tracked) bool { return image.SameImage(other.Reference) })
	})
}

// moves returns the images that want renames, of those whose entries the updater has been writing into the spec.
func (o Ownership) moves(want Declaration) []Move {
	before := o.Prior.Annotations().Track(updater.Latest)
	if !before.WriteBack.InSpec() {
		return nil
	}
	return Moves(before.Images, want.Annotations().Track(updater.Latest).Images)
}

// Apply gives the image's entries in a live Application the new name. Their tag stays.
func (m Move) Apply(live object.Object) {
	for _, source := range SourcesOf(live) {
		for _, tool := range updater.Tools {
			var list entries
			all := entriesOf(source, tool)
			for _, e := range all {
				// A starting value under the new name gives way.
				givesWay := slices.ContainsFunc(all, func(other entry) bool {
					moved := m.rewrite(tool, other.Entry)
					return moved != other.Entry && moved.Name == e.Name
				})
				if moved := m.rewrite(tool, e.Entry); moved != e.Entry {
					list = append(list, e.replacedBy(newUpdaterEntry(tool, moved).withName(m.To.Kustomize.Name != "")))
				} else if !givesWay {
					list = append(list, e)
				}
			}
			list.store(source, tool)
		}
	}
}

// rewrite returns an entry as it is after the move.
func (m Move) rewrite(tool updater.Tool, e updater.Entry) updater.Entry {
	name, _, _ := updater.SplitImage(e.Value)
	if name != m.From.Name() || !m.From.Owns(tool, e) {
		return e
	}
	moved := updater.Entry{Name: e.Name, Value: m.To.Name() + strings.TrimPrefix(e.Value, name)}
	if tool == updater.Kustomize {
		moved.Name = m.To.KustomizeName()
	}
	return moved
}

// afterMoves returns the override as it is after the moves.
func (o Override) afterMoves(moves []Move) Override {
	for _, move := range moves {
		moved := move.rewrite(o.Tool, o.entry())
		o.Name, o.Value = moved.Name, moved.Value
	}
	return o
}
