package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const defaultProject = "default"

// Get follows an Application into another project, and fails with ErrNotFound only if it is gone.
//
// Asked with a project, Argo CD says NotFound of a missing Application and of one in any other
// project. Asked without, it says PermissionDenied of a missing one and of a forbidden one.
func (c *Client) Get(ctx context.Context, ref object.Ref) ([]byte, error) {
	s, err := c.connect(ctx)
	if err != nil {
		return nil, err
	}
	// Asking without a project first serves a moved Application, and every other, in one request.
	data, err := s.get(ctx, ref, "")
	if !refused(err, codes.PermissionDenied) {
		return data, err
	}
	denial := err
	if ref.Project != "" {
		data, err := s.get(ctx, ref, ref.Project)
		switch {
		case refused(err, codes.PermissionDenied):
			// The account may no longer read that project, so nothing tells whether the Application exists.
			return nil, s.explainDenial(ctx, err, "get", ref)
		case !refused(err, codes.NotFound):
			return data, err
		}
	}
	if _, ours := c.deleted.Load(ref.String()); !ours {
		if err := s.confirmGone(ctx, ref, denial); err != nil {
			return nil, err
		}
	}
	return nil, request.Because(store.ErrNotFound, fmt.Errorf("the Application %s does not exist", ref))
}

// get reads an Application, if it is in the project or that is empty.
func (s *session) get(ctx context.Context, ref object.Ref, project string) ([]byte, error) {
	r := applicationRequest(http.MethodGet, ref)
	if project != "" {
		r.query.Set("projects", project)
	}
	data, err := ask[json.RawMessage](ctx, s, r)
	if !refused(err, codes.InvalidArgument) {
		return data, err
	}
	// Its project is gone, or does not admit its namespace. A list still shows it.
	data, listErr := s.listed(ctx, ref)
	if data != nil {
		return data, nil
	}
	return nil, errors.Join(err, listErr)
}

// isKnownAbsent reports whether the server's cache lacks an Application that the account could read.
// That cache is what a create compares with. Unlike a read, it costs none of the server's 50 requests a second to Kubernetes.
func (s *session) isKnownAbsent(ctx context.Context, ref object.Ref) bool {
	// An empty list of any other namespace may only mean that Argo CD does not serve it.
	if argoNamespace, _ := s.readNamespace(ctx); argoNamespace != ref.Namespace {
		return false
	}
	listed, err := s.listed(ctx, ref)
	return listed == nil && err == nil && s.shouldRead(ctx, ref.Namespace, ref)
}

// listed returns an Application from the server's cache, or nil.
func (s *session) listed(ctx context.Context, ref object.Ref) (data []byte, err error) {
	err = s.list(ctx, url.Values{"appNamespace": {ref.Namespace}, "name": {ref.Name}}, func(item []byte) error {
		data = item
		return nil
	})
	return data, err
}

// confirmGone fails unless an Application that the account cannot see does not exist.
func (s *session) confirmGone(ctx context.Context, ref object.Ref, denial error) error {
	if ref.Project != "" && s.refusesEmptySpec() {
		free, err := s.nameIsFree(ctx, ref)
		if free || err != nil {
			return err
		}
	}
	all, err := s.readsEveryProject(ctx, ref)
	switch {
	case all || err != nil:
		return err
	case ref.Project == "":
		denial = s.explainDenial(ctx, denial, "get", ref)
		return fmt.Errorf("the Application %s does not exist, or this account may not read it. %w", ref, denial)
	}
	needs := `"applications, get" in all projects`
	if s.refusesEmptySpec() {
		needs = `"applications, create" in that project, or ` + needs
	}
	return request.Because(store.ErrForbidden, fmt.Errorf("the Application %s is no longer in the project %q, "+
		"and Argo CD does not tell this account whether it was deleted or moved. "+
		"If it was deleted, remove it from the state. To be told, the account needs %s", ref, ref.Project, needs))
}

// refusesEmptySpec reports whether our tests show that this version refuses the writes that nameIsFree sends.
// On any other version they might be stored, and a plan must never write.
func (s *session) refusesEmptySpec() bool {
	release := fmt.Sprintf("%d.%d", s.version.Major(), s.version.Minor())
	return release == "2.12" || release == "3.4"
}

// nameIsFree fails if the Application is in another project, and reports false if Argo CD will not say.
// The API has no dry run, so this sends a spec that cannot be stored, with no source and no destination.
// Argo CD checks permissions before it validates, so the kind of refusal gives the answer.
func (s *session) nameIsFree(ctx context.Context, ref object.Ref) (bool, error) {
	moved := request.Because(store.ErrForbidden, fmt.Errorf("the Application %s has moved from the project %q "+
		"to one that this account may not read. Have it moved back, or remove it from the configuration and the state; "+
		`to go on managing it, the account needs "applications, get" there`, ref, ref.Project))
	empty := object.New("", "", ref)
	empty.Ensure("spec").SetString("project", ref.Project)
	_, err := ask[json.RawMessage](ctx, s, write(apiRequest{method: http.MethodPost, path: applicationsPath}, empty))
	switch {
	case takenElsewhere(err):
		return false, moved
	case request.IsTransient(err):
		return false, err
	case !refused(err, codes.InvalidArgument) || !strings.Contains(err.Error(), "spec for "+ref.Name+" is invalid"):
		return false, nil
	}
	// A create also gets that far if the account may update an Application of that name in another project.
	// An update gets that far only then.
	update := applicationRequest(http.MethodPut, ref)
	update.path, update.body = update.path+"/spec", empty.Child("spec")
	_, err = ask[json.RawMessage](ctx, s, update)
	switch {
	case refused(err, codes.PermissionDenied):
		return true, nil
	case request.IsTransient(err):
		return false, err
	}
	return false, moved
}

// readsEveryProject reports whether the account would see the Application wherever it was.
func (s *session) readsEveryProject(ctx context.Context, ref object.Ref) (bool, error) {
	// A rule that denies one project leaves "*" allowed, so each is asked for too.
	projects := []string{"*"}
	err := s.stream(ctx, apiRequest{method: http.MethodGet, path: "/api/v1/projects"}, func(d *json.Decoder) error {
		return eachElement(d, "items", func(project struct{ Metadata struct{ Name string } }) error {
			projects = append(projects, project.Metadata.Name)
			return nil
		})
	})
	if err != nil {
		return false, err
	}
	for _, project := range projects {
		_, err := s.get(ctx, ref, project)
		switch {
		case refused(err, codes.PermissionDenied):
			return false, nil
		case !refused(err, codes.NotFound):
			return false, err
		}
	}
	return true, nil
}

// takenElsewhere reports whether a create was denied because the name belongs to another project.
// Only the message tells that from a denial of the create itself.
func takenElsewhere(err error) bool {
	return refused(err, codes.PermissionDenied) && strings.Contains(err.Error(), "applications, update, ")
}
