package argocd

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// checkFields refuses an Application with settings that a server of this version would silently drop.
// parent starts each path in the error, if the Application is the template of a set.
func checkFields(app object.Object, parent string, server *semver.Version) error {
	var dropped []string
	release := semver.New(server.Major(), server.Minor(), 0, "", "")
	for _, field := range application.NewFields {
		if release.LessThan(semver.MustParse(field.ArgoCD)) {
			for _, path := range field.SetIn(app) {
				dropped = append(dropped, parent+path)
			}
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	slices.Sort(dropped)
	return fmt.Errorf("the server is Argo CD %s: %w", server.Original(), &store.UnknownFieldsError{Fields: dropped})
}
