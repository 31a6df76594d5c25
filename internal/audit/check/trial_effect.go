package check

import (
	"path"
	"slices"
	"strings"

	"github.com/distribution/reference"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/rendering"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// An effect is the difference that a write makes to a render.
type effect struct {
	// failure says why the source no longer renders, and objections why its result is now refused.
	failure    string
	objections []string

	// Each container of the image is in one of these four lists. A garbled one gets a name that is not the image's.
	// A masked one gets the tag, and keeps a digest that decides what runs.
	arrived, unchanged, garbled, masked []change
	// others are the containers of other images that change, and removed those that are gone.
	others, removed []change
	// elsewhere is set if the version goes to a field that is no container's image.
	elsewhere bool
}

// A change is a container, with the image that it has after a write. One that the write brings about has no image before it.
type change struct {
	rendering.Container
	after string
}

func containersOf(changes []change) []rendering.Container {
	containers := make([]rendering.Container, len(changes))
	for i, c := range changes {
		containers[i] = c.Container
	}
	return containers
}

// delivers reports whether the version gets where it belongs, whatever else happens.
func (e effect) delivers() bool {
	return len(e.garbled)+len(e.masked) == 0 && (len(e.arrived) > 0 || len(e.unchanged) == 0 && e.elsewhere)
}

// breaks reports whether the write costs the Application its manifests, or a part of them.
func (e effect) breaks() bool { return e.failure != "" || len(e.objections)+len(e.removed) > 0 }

// works reports whether the write does no harm, although it may leave some containers of the image behind.
func (e effect) works() bool { return e.delivers() && !e.breaks() && len(e.others) == 0 }

// movesOneRelease reports whether all that the write changes in other images is their tag, which they share with this
// one, as they share its place in the registry. Charts do that for images that are built together.
func (e effect) movesOneRelease() bool {
	if !e.delivers() || e.breaks() || len(e.arrived) == 0 {
		return false
	}
	own := e.arrived[0]
	return !slices.ContainsFunc(e.others, func(other change) bool {
		return imageName(other.after) != imageName(other.Image) || path.Dir(imageName(other.Image)) != path.Dir(imageName(own.Image)) ||
			imageTag(other.Image) != imageTag(own.Image)
	})
}

// withoutPlaceholders counts every container that loses its image as another image's, including those that were taken for placeholders.
func (e effect) withoutPlaceholders() effect {
	changed := slices.DeleteFunc(slices.Concat(e.arrived, e.garbled, e.others), func(c change) bool { return c.Image == "" })
	return effect{others: changed}
}

// compare returns the effect of the write that turned the current render into another.
func (t *imageTrial) compare(after rendering.Output) effect {
	e := effect{failure: after.Failure, elsewhere: after.MarkerElsewhere}
	for _, objection := range after.Objections {
		if !slices.ContainsFunc(t.before.Objections, func(old rendering.Objection) bool { return old.ID == objection.ID }) {
			e.objections = append(e.objections, objection.Reason)
		}
	}
	if after.Failure != "" {
		return e
	}
	images := map[string]string{}
	for _, container := range after.Containers {
		images[container.ID] = container.Image
	}
	own := t.ownContainers()
	// A source may have a placeholder where the updater is meant to put the image.
	takesImage := func(image string) bool { return len(own) == 0 && strings.Contains(image, marker) && t.isImage(image) }
	for _, container := range t.before.Containers {
		image, kept := images[container.ID]
		c := change{container, image}
		switch {
		case !kept:
			e.removed = append(e.removed, c)
		case slices.Contains(own, container) || takesImage(image):
			t.classify(&e, c)
		case image != container.Image:
			e.others = append(e.others, c)
		}
	}
	// The write may also bring a container about, in a chart that has none until it is given an image.
	for _, container := range after.Containers {
		existed := func(old rendering.Container) bool { return old.ID == container.ID }
		if image := container.Image; takesImage(image) && !slices.ContainsFunc(t.before.Containers, existed) {
			container.Image = ""
			t.classify(&e, change{container, image})
		}
	}
	return e
}

func (t *imageTrial) classify(e *effect, c change) {
	_, tag, digest := updater.SplitImage(c.after)
	_, invalid := reference.ParseNormalizedNamed(c.after)
	renamed := imageName(c.after) != imageName(c.Image) && !sameName(imageName(c.after), t.image.Name())
	switch {
	case c.after == c.Image:
		e.unchanged = append(e.unchanged, c)
	case invalid != nil || renamed || t.isDoubled(c.after):
		e.garbled = append(e.garbled, c)
	case strings.Contains(digest, marker), digest == "" && strings.Contains(tag, marker) && !strings.Contains(t.version, "@"):
		e.arrived = append(e.arrived, c)
	case strings.Contains(tag, marker):
		e.masked = append(e.masked, c)
	default:
		e.unchanged = append(e.unchanged, c)
	}
}

// ownContainers returns those that have the image now: under its own name or, if none does, under a name like it.
func (t *imageTrial) ownContainers() []rendering.Container {
	for _, has := range []func(string) bool{
		func(image string) bool { return sameName(imageName(image), t.image.Name()) },
		func(image string) bool {
			return t.Tool == updater.Kustomize && imageName(image) == t.image.Kustomize.Name
		},
		t.isImage,
	} {
		own := slices.DeleteFunc(slices.Clone(t.before.Containers), func(c rendering.Container) bool { return !has(c.Image) })
		if len(own) > 0 {
			return own
		}
	}
	return nil
}

// isImage reports whether a reference is to the image, under any registry, or with a part of its name doubled.
func (t *imageTrial) isImage(image string) bool {
	return t.image.Repository != "" && strings.HasSuffix("/"+imageName(image), "/"+t.image.Repository) || t.isDoubled(image)
}

// isDoubled reports whether a chart has joined the image's whole name to a part of that name.
// Any other prefix may be a mirror's.
func (t *imageTrial) isDoubled(image string) bool {
	whole := "/" + t.image.Name() + "/"
	prefix, suffix, found := strings.Cut("/"+imageName(image)+"/", whole)
	return found && (prefix != "" && strings.HasPrefix(whole, prefix+"/") || suffix != "" && strings.HasSuffix(whole, "/"+suffix))
}

func imageName(image string) string {
	name, _, _ := updater.SplitImage(image)
	return name
}

func imageTag(image string) string {
	_, tag, _ := updater.SplitImage(image)
	return tag
}

// sameName reports whether a container runtime takes two names for one, as it does "nginx" and "docker.io/library/nginx".
func sameName(a, b string) bool {
	short := func(name string) string {
		return strings.TrimPrefix(strings.TrimPrefix(name, "docker.io/"), "library/")
	}
	return short(a) == short(b)
}
