package git

import (
	"context"
	"errors"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"github.com/argoimage/terraform-provider-argoimage/internal/cache"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
)

// tokenReuse is for how long an installation's token is used. GitHub's tokens last an hour.
const tokenReuse = 30 * time.Minute

// installationToken exchanges a GitHub App's key for a token, which serves as the password of all its repositories.
func (c *Client) installationToken(ctx context.Context, remote Remote) (string, error) {
	app := remote.Login.App
	api := Remote{URL: app.API(), Login: remote.Login, Certificates: remote.AppCertificates, Insecure: remote.Insecure}
	ctx = cache.NotBefore(ctx, time.Now().Add(-tokenReuse))
	return c.tokens.Get(ctx, api, "the token of a GitHub App", func() (string, error) {
		roundTripper, err := api.Transport()
		if err != nil {
			return "", err
		}
		// The library makes its request with the bare transport, so it follows no redirect.
		installation, err := ghinstallation.New(roundTripper, app.ID, app.InstallationID, []byte(api.Login.AppKey))
		if err != nil {
			return "", request.Because(ErrRefused, errors.New("the GitHub App's private key cannot be read"))
		}
		installation.BaseURL = api.URL

		var token string
		err = c.request(ctx, api, "get an installation token", listTimeout, func(ctx context.Context) (err error) {
			token, err = installation.Token(ctx)
			return tokenError(err)
		})
		return token, err
	})
}

func tokenError(err error) error {
	failed, isHTTPError := errors.AsType[*ghinstallation.HTTPError](err)
	switch {
	case err == nil:
		return nil
	case !isHTTPError:
		return errors.New("the reply to the GitHub App's login holds no token")
	case failed.Response == nil:
		return connectionError(failed.RootCause)
	}
	return statusError("asked for the App's token, GitHub's API", failed.Response)
}
