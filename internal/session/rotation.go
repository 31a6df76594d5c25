package session

import (
	"context"

	"github.com/argoimage/terraform-provider-argoimage/internal/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/survey"
)

// CheckRotatedLogin checks a pull Secret whose login an apply has just changed.
func (s *Session) CheckRotatedLogin(ctx context.Context, secret object.Object, pull credentials.Pull) []Diagnostic {
	return reporter{session: s, name: secret.Ref().String()}.afterWrite(ctx, func(scope survey.Scope) survey.Report {
		return s.Surveyor.RotatedLogin(ctx, secret, pull, scope)
	})
}
