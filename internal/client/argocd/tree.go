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

// CronJobs returns those of an Application. The tree lacks their templates, which are all that counts of them.
// Like ResourceTree, it needs a deadline.
func (c *Client) CronJobs(ctx context.Context, ref object.Ref) ([]workload.Stored, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	r := applicationRequest(http.MethodGet, ref)
	r.path += "/managed-resources"
	r.query.Set("kind", workload.CronJob)
	r.query.Set("fields", "items.liveState")
	var cronJobs []workload.Stored
	err = s.stream(ctx, r, func(d *json.Decoder) error {
		return eachElement(d, "items", func(item struct{ LiveState string }) error {
			// The state of one that does not exist is "null".
			cronJob, err := workload.Parse(workload.CronJob, []byte(item.LiveState))
			cronJobs = append(cronJobs, cronJob)
			return err
		})
	})
	return cronJobs, err
}
