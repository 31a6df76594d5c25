package testenv

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Versions of Argo CD. Tests can use the CRDs of each, and run the programs of 3.4 and 2.12.
const (
	ArgoCD35  = "3.5.1"
	ArgoCD34  = "3.4.3"
	ArgoCD214 = "2.14.21"
	ArgoCD212 = "2.12.3"
)

// ArgoCDCRD returns the YAML of the CRD "application", "applicationset" or "appproject".
// It comes from that version's Go module, which is downloaded on first use.
func ArgoCDCRD(t T, version, name string) string {
	t.Helper()
	major, _, _ := strings.Cut(version, ".")
	download := exec.Command("go", "mod", "download", "-json", "github.com/argoproj/argo-cd/v"+major+"@v"+version)
	// Inside the checkout, the command would add the version to go.sum.
	download.Dir = TempDir(t)
	output, err := download.Output()
	if err != nil {
		t.Fatalf("downloading the CRDs of Argo CD %s: %v\n%s", version, err, output)
	}
	dir := parse(t, output).GetString("Dir")
	return ReadFile(t, filepath.Join(dir, "manifests", "crds", name+"-crd.yaml"))
}

// InstallArgoCDCRDs installs, or replaces, the Application and AppProject CRDs.
func (c *Cluster) InstallArgoCDCRDs(t T, version string) {
	t.Helper()
	c.InstallCRD(t, ArgoCDCRD(t, version, "application"))
	c.InstallCRD(t, ArgoCDCRD(t, version, "appproject"))
}

// InstallCRD creates or replaces a CRD, and waits until the API server serves exactly that schema.
func (c *Cluster) InstallCRD(t T, manifest string) {
	t.Helper()
	crd := ParseYAML(t, manifest)[0]
	spec, name := crd.Child("spec"), crd.Ref().Name
	if c.In("").Find(t, "CustomResourceDefinition", name) == nil {
		c.In("").CreateObject(t, crd)
	} else {
		// The server switches to the new schema a little later. A category that only the new one has shows that it has.
		spec.Ensure("names").SetStrings("categories", []string{uniqueName("revision")})
		c.In("").Update(t, "CustomResourceDefinition", name, func(live object.Object) { live.SetChild("spec", spec) })
	}
	group := "/apis/" + spec.GetString("group") + "/" + spec.Children("versions")[0].GetString("name")
	Eventually(t, "the CRD "+name, func() bool {
		_, discovery := c.Do(t, http.MethodGet, group, nil)
		status, _ := c.Do(t, http.MethodGet, group+"/"+spec.Child("names").GetString("plural")+"?limit=1", nil)
		categories := strings.Join(spec.Child("names").GetStrings("categories"), `","`)
		return status == http.StatusOK && strings.Contains(string(discovery), categories)
	})
}
