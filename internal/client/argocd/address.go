package argocd

import "context"

// Address returns the server's URL. It is empty for a port forward, whose local address differs in every run.
func (c *Client) Address(ctx context.Context) (string, error) {
	s, err := c.connect(ctx)
	if err != nil || c.config.PortForward != nil {
		return "", err
	}
	return s.base.String(), nil
}
