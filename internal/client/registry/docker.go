package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
)

const (
	// helperTimeout ends the wait for a credential helper, which may be prompting a user who cannot see it.
	helperTimeout = 20 * time.Second
	// dockerLoginExpiry is for how long a helper's answer is used. Its token may not outlast a long apply.
	dockerLoginExpiry = 10 * time.Minute
)

// DockerLogin returns a host's login from this machine's Docker configuration, or the zero login if it has none.
// It runs the credential helper that the configuration names.
func (c *Client) DockerLogin(ctx context.Context, host string) (credentials.Login, error) {
	ctx = cache.NotBefore(ctx, time.Now().Add(-dockerLoginExpiry))
	return c.dockerLogins.Get(ctx, host, "the Docker login for "+host, func() (credentials.Login, error) {
		slog.DebugContext(ctx, "Looking for a login in the Docker configuration", "host", host)
		// The library takes no context, so a helper that hangs can only be left behind.
		var login credentials.Login
		done := make(chan error, 1)
		go func() {
			var err error
			login, err = readDockerLogin(host)
			done <- err
		}()
		select {
		case err := <-done:
			return login, err
		case <-time.After(helperTimeout):
			return credentials.Login{}, fmt.Errorf("its credential helper gave no answer within %s", helperTimeout)
		case <-ctx.Done():
			return credentials.Login{}, ctx.Err()
		}
	})
}

func readDockerLogin(host string) (credentials.Login, error) {
	registry, err := name.NewRegistry(host)
	if err != nil {
		return credentials.Login{}, err
	}
	var config *authn.AuthConfig
	auth, err := authn.DefaultKeychain.Resolve(registry)
	if err == nil {
		config, err = auth.Authorization()
	}
	switch {
	case err != nil:
		// The library's error quotes what the helper printed.
		return credentials.Login{}, errors.New("the file is malformed, or its credential helper is missing or failed")
	case config.IdentityToken != "":
		return credentials.Login{Username: identityTokenUser, Password: config.IdentityToken}, nil
	}
	return credentials.Login{Username: config.Username, Password: config.Password}, nil
}
