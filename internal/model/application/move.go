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

// Moves returns the images whose name has changed. It goes by the alias. An only image may also get another alias,
// if it is written to the same entries as before.
func Moves(before, after []updater.Tracked) []Move {
	// An alias that keeps its name says nothing about another alias of the same repository.
	was, is := withoutUnchanged(before, after), withoutUnchanged(after, before)
	added := imagesNotIn(is, was)
	if len(before) == 1 && len(after) == 1 && len(added) == 1 && sameTargets(before[0], after[0]) {
		return []Move{{before[0], after[0]}}
	}
	var moves []Move
	for _, from := range was {
		// If another alias goes on writing the image to its entries, only the aliases have changed.
		if slices.ContainsFunc(is, func(other updater.Tracked) bool { return other.SameImage(from.Reference) && sameTargets(other, from) }) {
			continue
		}
		i := slices.IndexFunc(added, func(to updater.Tracked) bool { return to.Alias != "" && to.Alias == from.Alias })
		if i == none {
			continue
		}
		// The entries of an alias that the same change adds do not move either.
		for _, other := range is {
			if other.Alias != from.Alias {
				from.Siblings = append(slices.Clip(from.Siblings), other.KustomizeName())
			}
		}
		moves = append(moves, Move{from, added[i]})
	}
	return moves
}

func sameTargets(a, b updater.Tracked) bool {
	namedAfterImage := a.KustomizeName() == a.Name() && b.KustomizeName() == b.Name()
	sameKustomizeEntry := namedAfterImage || a.KustomizeName() == b.KustomizeName()
	return sameKustomizeEntry && a.HelmParameters() == b.HelmParameters() && a.Plugin == b.Plugin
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
			entriesOf(source, tool).afterMoves(tool, m).store(source, tool)
		}
	}
}

// afterMoves returns one tool's entries as they are after the moves.
func (list entries) afterMoves(tool updater.Tool, moves ...Move) entries {
	for _, move := range moves {
		before, rewrite := list, move.rewriter(tool, list)
		list = nil
		for _, e := range before {
			// A starting value under the new name gives way.
			givesWay := slices.ContainsFunc(before, func(other entry) bool {
				moved := rewrite(other.Entry)
				return moved != other.Entry && moved.Name == e.Name
			})
			if moved := rewrite(e.Entry); moved != e.Entry {
				list = append(list, e.replacedBy(newUpdaterEntry(tool, moved)))
			} else if !givesWay {
				list = append(list, e)
			}
		}
	}
	return list
}

// rewriter returns a function that gives an entry of the list as it is after the move. Of a repository's Kustomize entries,
// only the one that deploys the image moves. Any other would get the same name, and the last would decide the tag.
func (m Move) rewriter(tool updater.Tool, list entries) func(updater.Entry) updater.Entry {
	deploying := at(list, list.deployingIndex(m.From, tool, m.From.KustomizeName())).Name
	return func(e updater.Entry) updater.Entry {
		name, _, _ := updater.SplitImage(e.Value)
		if name != m.From.Name() || !m.From.Owns(tool, e) || tool == updater.Kustomize && e.Name != deploying {
			return e
		}
		moved := e
		if tool == updater.Kustomize {
			moved = m.To.Writes(tool, "")[0]
		}
		moved.Value = m.To.Name() + strings.TrimPrefix(e.Value, name)
		return moved
	}
}

// afterMoves returns the overrides as they are after the moves, each in its position.
func (overrides Overrides) afterMoves(moves []Move) Overrides {
	result := slices.Clone(overrides)
	for _, move := range moves {
		before := slices.Clone(result)
		for i, o := range before {
			// Most entries are another image's, and the list need not be searched for those.
			if move.From.Owns(o.Tool, o.Entry()) {
				rewrite := move.rewriter(o.Tool, before.entriesIn(o.Source, o.Tool))
				result[i] = newOverride(o.Source, o.Tool, rewrite(o.Entry()), o.Claim)
			}
		}
	}
	return result
}
