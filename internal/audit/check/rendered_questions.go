package check

import (
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// Questions are what Argo CD can be asked about a source. Each has it run Helm or Kustomize, which takes several times
// as long as a write.
type Questions struct {
	// Values returns the source's type and, for a chart, Rendered.Parameters.
	Values func() (updater.Tool, map[string]string, error)
	// Manifests returns the images in the Application's manifests. It is nil until the source is stored.
	Manifests func() ([]string, error)
	// Preview returns the images that the source of Facts.Preview renders.
	Preview func() ([]string, error)
}

// Ask puts only those questions whose answers can change a finding. For a chart that works, that is one: the manifests
// show whether a written tag arrives, and before the updater has written one, the values show where it would go.
func (f *Facts) Ask(q Questions) (*Rendered, error) {
	r := &Rendered{Tool: f.Tool}
	var err error
	if r.Tool == updater.Helm && f.everyImage(r, chart.setsImage) {
		if q.Manifests == nil {
			return r, nil
		}
		r.Images, err = q.Manifests()
		if err != nil || f.everyImage(r, chart.rendersWrittenTag) {
			return r, err
		}
	}
	if r.Tool != updater.Kustomize {
		if r.Tool, r.Parameters, err = q.Values(); err != nil {
			return nil, err
		}
	}
	switch {
	case r.Tool == updater.Kustomize:
		r.Images, err = q.Preview()
	case r.Tool == updater.Helm && q.Manifests != nil && r.Images == nil && (f.Audit || !f.everyImage(r, chart.valuesSuffice)):
		r.Images, err = q.Manifests()
	}
	return r, err
}

func (f *Facts) everyImage(r *Rendered, holds func(chart) bool) bool {
	return !slices.ContainsFunc(f.Images, func(image Image) bool { return !holds(f.chartOf(&image, r)) })
}

// setsImage reports whether the source has the image's whole name and a tag where the updater writes them.
// Those hide the chart's own values.
func (c chart) setsImage() bool {
	return c.writtenTag() != "" && slices.ContainsFunc(c.imageValues(), func(target updater.Target) bool {
		return c.isTarget(target) && (c.whole || target.Name != "")
	})
}

func (c chart) rendersWrittenTag() bool { return c.renders(c.writtenTag()) }

// valuesSuffice reports whether the values leave nothing open that the manifests could settle.
func (c chart) valuesSuffice() bool {
	targets := c.imageValues()
	isElsewhere := len(targets) > 0 && !slices.ContainsFunc(targets, c.isTarget)
	return c.writtenTag() == "" && !isElsewhere && !c.mayAddRegistry()
}

// mayAddRegistry reports whether the chart could put a registry before the name that the updater writes.
// One whose own values have the whole name there, and no registry beside it, is made to take that name.
func (c chart) mayAddRegistry() bool {
	name := c.image.Writes(updater.Helm, "")[0]
	switch {
	case !c.writesRegistry():
		return false
	case !c.WriteBack.InSpec():
		return true // The values do not show a name that the updater has committed.
	case c.values[name.Name] == "":
		return false
	}
	for key, value := range c.values {
		if value != "" && strings.HasSuffix(strings.ToLower(key), "registry") {
			return true
		}
	}
	return c.values[name.Name] != name.Value || c.defaults[name.Name] != name.Value
}
