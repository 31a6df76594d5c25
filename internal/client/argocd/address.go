package argocd

import "context"

// Address tells the server from any other. It is the server's URL, but for a port forward, whose local address differs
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
