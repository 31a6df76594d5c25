package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"google.golang.org/grpc/codes"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// explainDenial adds to a denial the policy that would allow the action. Other errors pass through.
func (s *session) explainDenial(ctx context.Context, err error, action string, ref object.Ref) error {
	if !refused(err, codes.PermissionDenied) {
		return err
	}
	project := cmp.Or(ref.Project, "<project>")
	argoNamespace, _ := s.readNamespace(ctx)
	if action == "get" && ref.Project != "" && s.shouldRead(ctx, argoNamespace, ref) {
		return request.Because(request.ErrUnavailable, errors.New("a read was denied that the policy allows, "+
			"as happens while Argo CD cannot reach its cluster. "+
			"If this lasts, look at the log of argocd-server"))
	}
	if argoNamespace != "" && argoNamespace != ref.Namespace {
		return fmt.Errorf("%w. Argo CD runs in the namespace %q: set namespace to that, "+
			"or check that its application.namespaces has %q "+
			`and that the account has the policy "applications, %s, %s/%s"`,
			err, argoNamespace, ref.Namespace, action, project, ref)
	}
	return fmt.Errorf(`%w. The account needs the policy "applications, %s, %s/%s"`, err, action, project, ref.Name)
}

// shouldRead reports whether the policy allows reading an Application, in a namespace that Argo CD serves.
func (s *session) shouldRead(ctx context.Context, argoNamespace string, ref object.Ref) bool {
	name, served := ref.Name, argoNamespace == ref.Namespace
	if !served {
		// A list reads a cache, which outlasts an outage.
		listed, _ := s.listed(ctx, ref)
		name, served = ref.String(), listed != nil
	}
	return served && s.canI(ctx, "get", ref.Project+"/"+name) == "yes"
}

// Denies implements store.Authorizer.
func (c *Client) Denies(ctx context.Context, verb string, ref object.Ref) bool {
	s, err := c.connect(ctx)
	if err != nil {
		return false
	}
	argoNamespace, _ := s.readNamespace(ctx)
	name := ref.Name
	if argoNamespace != "" && argoNamespace != ref.Namespace {
		name = ref.String()
	}
	return s.canI(ctx, verb, ref.Project+"/"+name) == "no"
}

// canI asks whether the policy allows an action on an Application. It returns "yes", "no", or "" if there is no answer.
func (s *session) canI(ctx context.Context, action, application string) string {
	path := &url.URL{Path: "/api/v1/account/can-i/applications/" + action + "/" + application}
	answer, _ := ask[struct{ Value string }](ctx, s, apiRequest{method: http.MethodGet, path: path.EscapedPath()})
	return answer.Value
}
