package testenv

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// Versions of Argo CD. The CRDs of 2.14 come with its Go module; it has no program here.
const (
	ArgoCD34  = "3.4.3"
	ArgoCD214 = "2.14"
	ArgoCD212 = "2.12.3"
)

// NewestCRDs returns the newest version of Argo CD whose CRDs are at hand.
func NewestCRDs(t T) string {
	t.Helper()
	if HasExternalCRDs(t) {
		return ArgoCD34
	}
	return ArgoCD214
}

var argoCDModule = Shared(func(t T) string {
	const module = "github.com/argoproj/argo-cd/v2"
	Output(t, exec.Command("go", "mod", "download", module))
	return strings.TrimSpace(Output(t, exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module)))
})

// ArgoCDCRD returns the YAML of the CRD "application", "applicationset" or "appproject".
// It skips t if that version is not at hand.
func ArgoCDCRD(t T, version, name string) string {
	t.Helper()
	if version == ArgoCD214 {
		return ReadFile(t, filepath.Join(argoCDModule(t), "manifests", "crds", name+"-crd.yaml"))
	}
	return ReadFile(t, filepath.Join(NeedExternalCRDs(t), "argo-cd-"+version, name+".yaml"))
}

// UpdaterCRD returns the YAML of a release's ImageUpdater CRD, such as "1.3.0". It skips t if that is not at hand.
func UpdaterCRD(t T, version string) string {
	t.Helper()
	return ReadFile(t, filepath.Join(NeedExternalCRDs(t), "image-updater", version+".yaml"))
}

// InstallArgoCDCRDs installs, or replaces, the Application and AppProject CRDs.
func (c *Cluster) InstallArgoCDCRDs(t T, version string) {
	t.Helper()
	c.InstallCRD(t, ArgoCDCRD(t, version, "application"))
	c.InstallCRD(t, ArgoCDCRD(t, version, "appproject"))
}

// InstallCRD creates or replaces a CRD, and waits until the API server serves that very schema.
func (c *Cluster) InstallCRD(t T, manifest string) {
	t.Helper()
	crd := ParseYAML(t, manifest)[0]
	spec, name := crd.Child("spec"), crd.Ref().Name
	if c.In("").Find(t, "CustomResourceDefinition", name) == nil {
		c.In("").CreateObject(t, crd)
	} else {
		// The server swaps schemas in its own time. A category that only the new one has shows when.
		spec.Ensure("names").SetStrings("categories", []string{uniqueName("revision")})
		c.In("").Update(t, "CustomResourceDefinition", name, func(live object.Object) { live.SetChild("spec", spec) })
	}
	group := "/apis/" + spec.GetString("group") + "/" + spec.Children("versions")[0].GetString("name")
	Eventually(t, "the CRD "+name, func() bool {
		_, discovery := c.Do(t, http.MethodGet, group, nil)
		status, _ := c.Do(t, http.MethodGet, group+"/"+spec.Child("names").GetString("plural")+"?limit=1", nil)
		return status == http.StatusOK && strings.Contains(string(discovery), strings.Join(spec.Child("names").GetStrings("categories"), `","`))
	})
}
