package argocd

import (
	"context"
	"net/http"

	"google.golang.org/grpc/codes"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Installation returns the uid of the project "default", which tells two servers apart that share an address through
// tunnels. It is empty if the account may not read that project.
func (c *Client) Installation(ctx context.Context) (string, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return "", err
	}
	project, err := ask[object.Object](ctx, s, apiRequest{method: http.MethodGet, path: "/api/v1/projects/default"})
	if refused(err, codes.NotFound) || refused(err, codes.PermissionDenied) {
		return "", nil
	}
	return project.Child("metadata").GetString("uid"), err
}

// Address is the server's URL, but for a port forward, whose local address differs
// in every run, it is the cluster's address and the namespace.
func (c *Client) Address(ctx context.Context) (string, error) {
	if forward := c.config.PortForward; forward != nil {
		cluster, err := forward.Cluster()
		if err != nil {
			return "", err
		}
		return cluster.Host + " " + forward.Namespace, nil
	}
	s, err := c.connect(ctx)
	if err != nil {
		return "", err
	}
	return s.base.String(), nil
}
