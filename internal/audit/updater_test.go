package audit

import (
	"fmt"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/memcluster"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestEveryApplicationOfAReferenceIsCheckedAndOneCauseIsSaidOnce(t *testing.T) {
	cluster, charts := new(memcluster.Cluster), serveChart(t)
	var want []string
	for n := range 2 * maxSampledApplications {
		for _, group := range []string{"right", "wrong"} {
			app := chartApp(t, fmt.Sprintf("%s-%02d", group, n), charts, "image.tag")
			delete(app.Child("metadata"), "annotations")
			cluster.Put(kube.Applications, app)
		}
		want = append(want, fmt.Sprintf("wrong-%02d", n))
	}
	resource, err := object.As[updater.Resource](testenv.ParseYAML(t, fmt.Sprintf(`
metadata: {name: all, namespace: argocd}
spec:
  applicationRefs:
    - {namePattern: right-*, images: [{alias: app, imageName: %[1]s, manifestTargets: {helm: {name: unused, tag: image.tag}}}]}
    - {namePattern: wrong-*, images: [{alias: app, imageName: %[1]s, manifestTargets: {helm: {name: unused, tag: tag}}}]}`, chartImage))[0])
	testenv.Must(t, err)

	var got [][]string
	for _, f := range collectorIn(cluster).Updater(t.Context(), &resource, &resource, Scope{Git: AllImages}).Findings {
		if f.Code == finding.HelmParameterUnused {
			got = append(got, f.Applications)
		}
	}
	if len(got) != 1 || !slices.Equal(got[0], want) {
		t.Errorf("got %v, want one finding for %v", got, want)
	}
}
