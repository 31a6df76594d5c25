package audit

import (
	"errors"
	"testing"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

func TestAFinishedJobDoesNotHideTheOldPodOfAnOperator(t *testing.T) {
	const old = shopImage + ":1.0.0"
	for name, tc := range map[string]struct {
		// controller is the kind of the Pod's owner, and owners are those of the StatefulSet.
		controller, owners string
		forbidden          bool
		want               check.Stage
	}{
		"an operator has made its StatefulSet":     {"StatefulSet", "{kind: Database}", false, check.RollingOut},
		"an operator has made the Pod itself":      {"Database", "", false, check.RollingOut},
		"its StatefulSet cannot be read":           {"StatefulSet", "{kind: Database}", true, check.RollingOut},
		"its StatefulSet is another Application's": {"StatefulSet", "", false, check.Live},
	} {
		t.Run(name, func(t *testing.T) {
			inShop(t, func(t *testing.T, s *shop) {
				s.set(released)
				s.put(kube.StatefulSets, "metadata: {name: db, namespace: shop, ownerReferences: [%s]}", tc.owners)
				const pod = `metadata: {name: %s-0, namespace: shop, ownerReferences: [{name: %[1]s, kind: %s, controller: true}]},
  spec: {containers: [{image: %q}]}, status: {phase: %s}`
				s.put(kube.Pods, pod, "migrate", "Job", old, "Succeeded")
				s.put(kube.Pods, pod, "db", tc.controller, old, "Running")
				s.Refuse = func(_ string, kind kube.Kind, ref object.Ref) error {
					if tc.forbidden && kind == kube.StatefulSets && ref.Namespace == "shop" {
						return store.ErrForbidden
					}
					return nil
				}
				live := s.Get(kube.Applications, shopRef)
				live.Child("status", "summary").SetStrings("images", []string{old, shopImage + ":1.1.0"})
				if got, _ := s.auditor().AuditApplication(t.Context(), live, nil); got.Images[0].Stage != tc.want {
					t.Errorf("got %+v", got.Images[0].Progress)
				}
			})
		})
	}
}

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
