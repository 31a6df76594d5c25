package argocd

import (
	"maps"
	"slices"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

func TestSourcesAreDescribed(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		repository := testenv.NewRepository(t, testenv.HelmChart("chart", "example.com/api:1.0"), testenv.KustomizeApp("base", "example.com/web:2.0"))
		client := s.admin()
		for _, ns := range []testenv.Namespace{s.Namespace, s.Cluster.Namespace(t)} {
			app := brokenApp(t, ns, "described", "default")
			chart := object.Object{"repoURL": repository.URL, "path": "chart"}
			app.Child("spec").SetChild("source", chart)
			_, err := client.Create(t.Context(), app)
			testenv.Must(t, err)

			found, err := client.Describe(t.Context(), app.Ref(), chart)
			if want := map[string]string{"image.repository": "example.com/api", "image.tag": "1.0", "greeting": "hello"}; err != nil || found.Type != "Helm" || !maps.Equal(found.Parameters, want) {
				t.Errorf("Describe = %v, %v; want %v", found, err, want)
			}
			images, err := client.RenderedImages(t.Context(), app.Ref())
			if want := []string{"example.com/api:1.0"}; err != nil || !slices.Equal(images, want) {
				t.Errorf("RenderedImages = %v, %v; want %v", images, err, want)
			}
			base := object.Object{"repoURL": repository.URL, "path": "base", "kustomize": object.Object{"images": []string{"example.com/web:3.0"}}}
			found, err = client.Preview(t.Context(), app.Ref(), base)
			if want := []string{"example.com/web:3.0"}; err != nil || !slices.Equal(found.Images, want) {
				t.Errorf("Preview = %v, %v; want %v", found, err, want)
			}
			_, err = s.account(t, "*/*", "get").Describe(t.Context(), app.Ref(), chart)
			wantError(t, err, store.ErrForbidden, "repositories, get")
		}
	})
}
