package audit

import (
	"testing"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit/check"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// The image may be in an ImageUpdater, so the wait knows that it is missing only once it has read those.
func TestAWaitOutlastsAnOutageOfOneKind(t *testing.T) {
	inShop(t, func(t *testing.T, s *shop) {
		start := time.Now()
		s.play(beforeRelease)
		s.Refuse = func(_ string, kind kube.Kind, _ object.Ref) error {
			if kind == kube.ImageUpdaters && time.Since(start) < time.Minute {
				return request.ErrUnavailable
			}
			return nil
		}
		_, _, err := s.auditor().AwaitGoals(t.Context(), shopRef, Wait{Goals: []check.Goal{{Alias: "web", Tag: "1.1.0"}}, Timeout: 5 * time.Minute})
		expectEnd(t, start, 1, err, "no image with the alias")
	})
}
