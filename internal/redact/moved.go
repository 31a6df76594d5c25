package redact

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Moved stands in the state for a value that HideMoved has hidden.
const Moved = "(hidden: moved by drift)"

// HideMoved replaces each value of live that can be secret, and that stands elsewhere in the prior state, with Moved.
//
// The CLI marks a value as sensitive by its position. If someone removes the first of two parameters,
// a refresh moves the second up and leaves its mark behind, so the plan would print it:
//
//	prior                   live                    result
//	[0] replicas = 2        [0] password = hunter2  [0] password = (hidden: moved by drift)
//	[1] password = hunter2
//
// Only what has drifted is replaced, so the plan has an update anyway, and that writes the configured value again.
func HideMoved(live, prior object.Object) {
	if len(prior) == 0 || reflect.DeepEqual(live, prior) {
		return
	}
	before := slotsOf(prior)
	for _, now := range slotsOf(live) {
		if hasMoved(now, before) {
			now.set(movedLike(now.value))
		}
	}
}

// A slot is the place of one value that can be secret.
type slot struct {
	// position has the index of each list element on the way, and identity has the element's name instead.
	position, identity string
	value              any
	set                func(any)
}

func hasMoved(now slot, before []slot) bool {
	var was slot
	if i := slices.IndexFunc(before, func(s slot) bool { return s.position == now.position }); i >= 0 {
		was = before[i]
	}
	if reflect.DeepEqual(was.value, now.value) {
		return false
	}
	return slices.ContainsFunc(before, func(other slot) bool {
		sameValue := reflect.DeepEqual(other.value, now.value)
		// This also finds a value that was changed as it moved.
		sameIdentity := other.identity == now.identity && was.identity != now.identity
		// Once a refresh has hidden a value, the state cannot tell where that goes next, until an apply repairs the drift.
		alreadyHidden := reflect.DeepEqual(other.value, movedLike(other.value))
		return sameValue || sameIdentity || alreadyHidden
	})
}

// movedLike returns Moved in the JSON type of a value.
func movedLike(value any) any {
	if _, isDocument := value.(map[string]any); isDocument {
		return map[string]any{Moved: true}
	}
	return Moved
}

func slotsOf(o object.Object) []slot {
	return appendSlots(nil, slot{value: map[string]any(o)}, "", false)
}

// appendSlots adds the slots within a value, which stands under key. Within a public field only a URL can be secret.
func appendSlots(slots []slot, at slot, key string, public bool) []slot {
	switch value := at.value.(type) {
	case string:
		_, userPart, _ := splitURL(value)
		if userPart != "" || !public && CanBeSecret(value) || value == Moved {
			slots = append(slots, at)
		}
	case []any:
		for i, element := range value {
			fields, _ := element.(map[string]any)
			slots = appendSlots(slots, slot{
				position: fmt.Sprintf("%s[%d]", at.position, i),
				identity: fmt.Sprintf("%s[%v]", at.identity, fields["name"]),
				value:    element,
				set:      func(v any) { value[i] = v },
			}, key, public)
		}
	case map[string]any:
		if key == "valuesObject" {
			// The whole document is one attribute.
			return append(slots, at)
		}
		for name, field := range value {
			isPublic := public || slices.Contains(publicFields, name) && !slices.Contains(freeFormFields, key)
			slots = appendSlots(slots, slot{
				position: at.position + "." + name,
				identity: at.identity + "." + name,
				value:    field,
				set:      func(v any) { value[name] = v },
			}, name, isPublic)
		}
	}
	return slots
}
