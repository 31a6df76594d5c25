package audit

import (
	"errors"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
)

func TestTheWorkloadsOfAnotherClusterAreNoEvidence(t *testing.T) {
	for name, tc := range map[string]struct {
		sameCluster bool
		want        check.Stage
	}{
		"both connections reach one cluster": {true, check.Live},
		"Kubernetes is another cluster":      {false, check.RollingOut},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, func(t *testing.T, s *shop) {
				s.set(starting)
				fromArgoCD := s.Get(kube.Applications, shopRef)
				s.set(released)
				if tc.sameCluster {
					fromArgoCD.Child("metadata")["uid"] = s.Get(kube.Applications, shopRef).At("metadata.uid")
				}
				connections := s.Connections()
				connections.ArgoCD = func() (*argocd.Client, error) { return nil, errors.New("it has only given the Application") }
				auditor := New(client.New(s.Client().Settings, connections), Settings{CheckGit: Never}, &Planned{})
				if got, _ := auditor.AuditApplication(t.Context(), fromArgoCD, nil); got.Images[0].Stage != tc.want {
					t.Errorf("got %+v", got.Images[0].Progress)
				}
			})
		})
	}
}
