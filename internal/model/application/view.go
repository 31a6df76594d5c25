package application

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// A View is what the provider looks at in an Application. It is for reading only: written back, it would lose fields.
type View struct {
	Metadata Metadata `json:"metadata"`
	Spec     Spec     `json:"spec"`
	Status   Status   `json:"status"`
}

// CascadeFinalizer has Argo CD delete an Application's workloads with it.
const CascadeFinalizer = "resources-finalizer.argocd.argoproj.io"

// Cascade reports whether deleting an Application deletes its workloads, and by which propagation policy if it names one.
func Cascade(live object.Object) (policy string, cascades bool) {
	for _, finalizer := range live.Metadata().Finalizers {
		name, policy, _ := strings.Cut(finalizer, "/")
		if name == CascadeFinalizer && (policy == "" || policy == "foreground" || policy == "background") {
			return policy, true
		}
	}
	return "", false
}

// Metadata is an Application's metadata. Of its managed fields it has only the managers' names.
type Metadata struct {
	Name              string                  `json:"name"`
	Namespace         string                  `json:"namespace"`
	UID               string                  `json:"uid,omitempty"`
	ResourceVersion   string                  `json:"resourceVersion,omitempty"`
	Labels            map[string]string       `json:"labels,omitempty"`
	Annotations       map[string]string       `json:"annotations,omitempty"`
	Finalizers        []string                `json:"finalizers,omitempty"`
	OwnerReferences   []metav1.OwnerReference `json:"ownerReferences,omitempty"`
	DeletionTimestamp string                  `json:"deletionTimestamp,omitempty"`
	ManagedFields     []struct {
		Manager string `json:"manager"`
	} `json:"managedFields,omitempty"`
}

// A Spec is the part of an Application's spec that bears on image updates.
type Spec struct {
	Project        string      `json:"project"`
	Destination    Destination `json:"destination"`
	Source         *Source     `json:"source"`
	Sources        []Source    `json:"sources"`
	SourceHydrator *struct {
		DrySource Source `json:"drySource"`
	} `json:"sourceHydrator"`
	SyncPolicy struct {
		Automated *struct {
			Enabled *bool `json:"enabled"`
		} `json:"automated"`
	} `json:"syncPolicy"`
}

// A Destination is the cluster, by address or by name, and the namespace that an Application deploys to.
type Destination struct {
	Server    string `json:"server"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// A Source is one source of an Application.
type Source struct {
	Name           string `json:"name"`
	RepoURL        string `json:"repoURL"`
	Path           string `json:"path"`
	Chart          string `json:"chart"`
	Ref            string `json:"ref"`
	TargetRevision string `json:"targetRevision"`
	Helm           *struct {
		ValueFiles []string        `json:"valueFiles"`
		Parameters []updater.Entry `json:"parameters"`
	} `json:"helm"`
	Kustomize *struct {
		Images []string `json:"images"`
	} `json:"kustomize"`
	Plugin *struct {
		Env []updater.Entry `json:"env"`
	} `json:"plugin"`
	Directory object.Object `json:"directory"`
}

// A Status is the part of an Application's status that the provider uses.
type Status struct {
	Sync struct {
		Status string `json:"status,omitempty"`
		// Revision is the commit that Status is about. With several sources, Revisions has one for each.
		Revision  string   `json:"revision,omitempty"`
		Revisions []string `json:"revisions,omitempty"`
		// ComparedTo holds the sources and destination that Status is about.
		ComparedTo json.RawMessage `json:"comparedTo,omitempty"`
	} `json:"sync,omitzero"`
	Health struct {
		Status  string `json:"status,omitempty"`
		Message string `json:"message,omitempty"`
		// LastTransitionTime is when Status last changed. Argo CD records it since 2.14.
		LastTransitionTime time.Time `json:"lastTransitionTime,omitzero"`
	} `json:"health,omitzero"`
	Conditions     []Condition `json:"conditions,omitempty"`
	OperationState struct {
		Phase      string     `json:"phase,omitempty"`
		Message    string     `json:"message,omitempty"`
		RetryCount int        `json:"retryCount,omitempty"`
		StartedAt  time.Time  `json:"startedAt,omitzero"`
		FinishedAt time.Time  `json:"finishedAt,omitzero"`
		SyncResult SyncResult `json:"syncResult,omitzero"`
	} `json:"operationState,omitzero"`
	// History has an element for each recent sync, numbered from 0.
	History []struct {
		ID              int       `json:"id"`
		DeployStartedAt time.Time `json:"deployStartedAt,omitzero"`
		DeployedAt      time.Time `json:"deployedAt,omitzero"`
	} `json:"history,omitempty"`
	Resources []Resource `json:"resources,omitempty"`
	// ReconciledAt is when Argo CD last compared the Application with the newest commit of its source.
	ReconciledAt   time.Time     `json:"reconciledAt,omitzero"`
	SourceHydrator object.Object `json:"sourceHydrator,omitempty"`
	// ControllerNamespace is the namespace of the Argo CD that has looked at the Application.
	ControllerNamespace string   `json:"controllerNamespace,omitempty"`
	SourceType          string   `json:"sourceType,omitempty"`
	SourceTypes         []string `json:"sourceTypes,omitempty"`
	Summary             struct {
		Images []string `json:"images,omitempty"`
	} `json:"summary,omitzero"`
}

// A Condition is an error or a warning that Argo CD reports.
type Condition struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// Trim reduces an Application's JSON to its spec and to what a View holds, which leaves out the bulk of its status.
func Trim(data []byte) ([]byte, error) {
	var kept struct {
		Metadata Metadata        `json:"metadata"`
		Spec     json.RawMessage `json:"spec"`
		Status   Status          `json:"status"`
		// Operation is a sync that has been requested.
		Operation json.RawMessage `json:"operation,omitempty"`
	}
	if err := json.Unmarshal(data, &kept); err != nil {
		return nil, err
	}
	result := &kept.Status.OperationState.SyncResult
	kept.Status.Resources, result.Resources = onlyWorkloadsAndHooks(kept.Status.Resources), onlyWorkloadsAndHooks(result.Resources)
	if len(kept.Status.messages()) > 0 {
		// A message may quote an earlier source, which is among what is left out.
		whole, err := object.Parse(data)
		if err != nil {
			return nil, err
		}
		kept.Status.hideSecrets(whole)
	}
	return json.Marshal(kept)
}

// ViewOf returns the View of an Application. Its messages can be shown: they hold none of the Application's secrets.
func ViewOf(app object.Object) (View, error) {
	view, err := object.As[View](app)
	view.Status.hideSecrets(app)
	return view, err
}

// hideSecrets edits Argo CD's messages, which quote the command that failed, with its parameters and URLs.
func (s *Status) hideSecrets(app object.Object) {
	messages := s.messages()
	if len(messages) == 0 {
		return
	}
	redactor := redact.For(app)
	for _, message := range messages {
		*message = redactor.Text(*message)
	}
}

// messages returns the texts in which Argo CD says what is wrong.
func (s *Status) messages() []*string {
	messages := []*string{&s.Health.Message}
	if s.OperationState.Phase != "Succeeded" {
		messages = append(messages, &s.OperationState.Message)
	}
	for i := range s.Conditions {
		messages = append(messages, &s.Conditions[i].Message)
	}
	return slices.DeleteFunc(messages, func(message *string) bool { return *message == "" })
}

// Ref returns the Application's address.
func (v View) Ref() object.Ref {
	return object.Ref{Namespace: v.Metadata.Namespace, Name: v.Metadata.Name, Project: v.Spec.Project}
}

// Sources returns the sources that the updater chooses among: the list, else a hydrator's dry source, else the one source.
func (v View) Sources() []Source {
	switch {
	case len(v.Spec.Sources) > 0:
		return v.Spec.Sources
	case v.Spec.SourceHydrator != nil:
		return []Source{v.Spec.SourceHydrator.DrySource}
	case v.Spec.Source != nil:
		return []Source{*v.Spec.Source}
	}
	return nil
}

// Choices describes Sources to the updater's rules.
func (v View) Choices() updater.Sources {
	choices := updater.Sources{Hydrated: len(v.Spec.Sources) == 0 && v.Spec.SourceHydrator != nil}
	for _, source := range v.Sources() {
		choices.Blocks = append(choices.Blocks, source.Tool())
	}
	if len(v.Spec.Sources) > 0 {
		choices.Types = toolsOf(v.Status.SourceTypes)
	} else if v.Status.SourceType != "" {
		choices.Types = toolsOf([]string{v.Status.SourceType})
	}
	return choices
}

// SourceTypes returns each source's type by its spec, else by the status, which can be older than the spec.
// A type is "" where only the repository could tell.
func (v View) SourceTypes() []updater.Tool {
	sources, reported := v.Sources(), v.Choices().Types
	types := make([]updater.Tool, len(sources))
	for i, source := range sources {
		switch {
		case source.Tool() != "":
			types[i] = source.Tool()
		case source.Chart != "":
			types[i] = updater.Helm
		case source.IsValuesOnly():
			types[i] = updater.Directory
		case len(reported) == len(sources):
			// This comes before the directory object, which Argo CD ignores if it holds only defaults.
			types[i] = reported[i]
		case len(source.Directory) > 0:
			types[i] = updater.Directory
		}
	}
	return types
}

func toolsOf(sourceTypes []string) []updater.Tool {
	var tools []updater.Tool
	for _, t := range sourceTypes {
		tools = append(tools, updater.Tool(strings.ToLower(t)))
	}
	return tools
}

// AutoSync reports whether Argo CD deploys a change by itself.
func (s Spec) AutoSync() bool {
	automated := s.SyncPolicy.Automated
	return automated != nil && (automated.Enabled == nil || *automated.Enabled)
}

// Tool returns the tool whose object the source has, or "".
func (s Source) Tool() updater.Tool {
	switch {
	case s.Helm != nil:
		return updater.Helm
	case s.Kustomize != nil:
		return updater.Kustomize
	case s.Plugin != nil:
		return updater.Plugin
	}
	return ""
}

// IsValuesOnly reports whether the source renders nothing, and only provides files to the others.
func (s Source) IsValuesOnly() bool { return s.Ref != "" && s.Path == "" && s.Chart == "" }

// Maintainer names the ApplicationSet that owns the Application, or the parent Application that its tracking metadata
// points to.
func (m Metadata) Maintainer() (set, parent string) {
	for _, owner := range m.OwnerReferences {
		if owner.Kind == "ApplicationSet" {
			return owner.Name, ""
		}
	}
	tracked, _, _ := strings.Cut(m.Annotations["argocd.argoproj.io/tracking-id"], ":")
	return "", cmp.Or(tracked, m.Labels["argocd.argoproj.io/instance"], m.Labels["app.kubernetes.io/instance"])
}
