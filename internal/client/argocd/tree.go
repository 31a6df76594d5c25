package argocd

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/workload"
)

// ResourceTree returns an Application's resources and all that they own. Give ctx a deadline:
// if the server has no tree cached, it waits for the application controller to make one.
func (c *Client) ResourceTree(ctx context.Context, ref object.Ref) ([]workload.Node, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	r := applicationRequest(http.MethodGet, ref)
	r.path += "/resource-tree"
	var nodes []workload.Node
	err = s.stream(ctx, r, func(d *json.Decoder) error {
		return eachElement(d, "nodes", func(node workload.Node) error {
			nodes = append(nodes, node)
			return nil
		})
	})
	return nodes, err
}
