package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/audit"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/credentials"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// CreateLogin creates a Secret, into which write puts a login. It does not adopt a Secret that exists, unless
// this run has removed a login from that Secret and kept it for the others. The create is then part of a replacement.
func (r *Run) CreateLogin(ctx context.Context, ref object.Ref, createNamespace bool,
	write func(object.Object) error,
) error {
	secrets, err := r.Store(kube.Secrets)
	if err != nil {
		return err
	}
	_, kept := r.Pending.keptSecrets.Get(ref)
	if kept {
		_, err = secrets.Update(ctx, ref, write)
		if !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	secret := kube.Secrets.New(ref)
	if err := write(secret); err != nil {
		return err
	}
	_, err = secrets.Create(ctx, secret)
	if !errors.Is(err, store.ErrNotFound) {
		return err
	}
	// The namespace is created only once it has turned out to be missing, so that an existing one needs no permission.
	if !createNamespace {
		return fmt.Errorf("%w. Create the namespace first. In argoimage_registry_credentials, you can set "+
			"create_namespace = true", err)
	}
	if err := r.createNamespace(ctx, ref.Namespace); err != nil {
		return err
	}
	_, err = secrets.Create(ctx, secret)
	return err
}

func (r *Run) createNamespace(ctx context.Context, name string) error {
	namespaces, err := r.Store(kube.Namespaces)
	if err != nil {
		return err
	}
	_, err = namespaces.Create(ctx, kube.Namespaces.New(object.Ref{Name: name}))
	if errors.Is(err, store.ErrExists) {
		return nil
	}
	return err
}

// DeleteLogin removes one login from a Secret, or deletes the Secret if removeIfShared finds no other login in it.
func (r *Run) DeleteLogin(ctx context.Context, ref object.Ref, removeIfShared func(object.Object) bool) error {
	secrets, err := r.Store(kube.Secrets)
	if err != nil {
		return err
	}
	shared := false
	_, err = secrets.Update(ctx, ref, func(live object.Object) error {
		shared = removeIfShared(live)
		return nil
	})
	switch {
	case store.IsAbsent(err):
		return nil
	case err != nil:
		return err
	case shared:
		r.Pending.keptSecrets.Put(ref, true)
		return nil
	}
	return secrets.Delete(ctx, ref)
}

// SkipSecretRefresh returns the warning for a Secret that the account may not read, and whose state therefore stays.
func (r *Run) SkipSecretRefresh(err error) []finding.Finding {
	return r.reporter("", nil).Say([]finding.Finding{audit.SecretsForbidden(err)})
}

// CheckPlannedLogin checks what an update would do to the Applications that log in with a Secret.
func (r *Run) CheckPlannedLogin(ctx context.Context, ref object.Ref, edit func(object.Object) error) []finding.Finding {
	secrets, err := r.Store(kube.Secrets)
	if err != nil || !r.Auditor.ChecksPlans() || r.Outage() != nil {
		return nil
	}
	readCtx, cancel := audit.WithClusterTimeout(ctx)
	defer cancel()
	live, err := secrets.GetCached(readCtx, ref)
	planned := live.Clone()
	// The refresh or the write reports a failure.
	if err != nil || edit(planned) != nil || credentials.SameLogin(live, planned) {
		return nil
	}
	r.Auditor.Collector.PlanSecret(planned)
	return r.reporter(ref.String(), nil).AtPlan(true, func(scope audit.Scope) audit.Report {
		return r.Auditor.Collector.Login(ctx, planned, scope)
	})
}

// CheckWrittenLogin checks the Applications that log in with a Secret which an apply has just created or changed.
func (r *Run) CheckWrittenLogin(ctx context.Context, secret object.Object) []finding.Finding {
	return r.reporter(secret.Ref().String(), nil).AfterWrite(ctx, func(scope audit.Scope) audit.Report {
		return r.Auditor.Collector.Login(ctx, secret, scope)
	})
}

// CheckRotatedLogin checks a pull Secret whose login an apply has just changed.
func (r *Run) CheckRotatedLogin(ctx context.Context, secret object.Object, pull credentials.Pull) []finding.Finding {
	return r.reporter(secret.Ref().String(), nil).AfterWrite(ctx, func(scope audit.Scope) audit.Report {
		return r.Auditor.Collector.RotatedLogin(ctx, secret, pull, scope)
	})
}
