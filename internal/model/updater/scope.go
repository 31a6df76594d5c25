package updater

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A Scope is the settings that limit what an updater looks at. Each applies only to the versions that have it.
type Scope struct {
	// ArgoCDNamespace is where it reads Argo CD's repository Secrets.
	ArgoCDNamespace string
	// WatchNamespaces is where 1.2 and later read ImageUpdaters. It is nil for all.
	WatchNamespaces []string
	// ApplicationNamespace, NamePatterns and LabelSelector limit the Applications of 0.x. Each is empty for all.
	ApplicationNamespace string
	NamePatterns         []string
	LabelSelector        string
	// OtherAccount is set if it reaches Applications through Argo CD's API or a kubeconfig, and not as its service account.
	OtherAccount bool
}

// A configMapReader returns a ConfigMap of a workload's namespace, or nil if there is none.
type configMapReader func(name string) (object.Object, error)

// Scope reads the Deployment's flags and variables. It fails if a setting comes from a place that cannot be read.
func (d Deployment) Scope(readConfigMap configMapReader) (Scope, error) {
	s := deploymentSettings{Deployment: d, configMap: readConfigMap}
	scope := Scope{
		ArgoCDNamespace:      cmp.Or(s.value("argocd-namespace", "ARGOCD_NAMESPACE"), d.Ref.Namespace),
		ApplicationNamespace: s.value("application-namespace", ""),
		NamePatterns:         splitOrNil(s.literal(strings.Join(d.flag("match-application-name"), ","))),
		LabelSelector:        s.value("match-application-label", ""),
	}
	scope.OtherAccount = s.value("applications-api", "APPLICATIONS_API") == "argocd" ||
		s.value("kubeconfig", "KUBECONFIG") != ""
	if watched := s.value("watch-namespaces", watchVariable); watched != "*" {
		scope.WatchNamespaces = splitOrNil(cmp.Or(watched, d.Ref.Namespace))
	}
	return scope, s.err
}

// WorkloadSetting returns what the first container of any workload, such as a StatefulSet, gets for a flag,
// or else for the variable behind that flag. It reads ConfigMaps, and fails, as Scope does.
func WorkloadSetting(workload object.Object, flag, variable string, readConfigMap configMapReader) (string, error) {
	s := deploymentSettings{Deployment: Deployment{Ref: workload.Ref()}, configMap: readConfigMap}
	if containers := workload.Child("spec", "template", "spec").Children("containers"); len(containers) > 0 {
		s.container = containers[0]
	}
	value := s.value(flag, variable)
	return value, s.err
}

const watchVariable = "IMAGE_UPDATER_WATCH_NAMESPACES"

// WatchSetting names the setting that decides which namespaces this updater watches, as its owner can change it.
func (d Deployment) WatchSetting() string {
	for _, owner := range d.Object.Child("metadata").Children("ownerReferences") {
		// The Argo CD operator resets the Deployment, and passes it only these variables.
		if owner.GetString("kind") == "ArgoCD" {
			return fmt.Sprintf("the variable %s in spec.imageUpdater.env of the ArgoCD resource %q",
				watchVariable, owner.GetString("name"))
		}
	}
	if len(d.flag("watch-namespaces")) > 0 {
		return "the flag --watch-namespaces of the Deployment " + d.Ref.String()
	}
	for _, env := range d.container.Children("env") {
		if env.GetString("name") == watchVariable && env.Child("valueFrom", "configMapKeyRef") == nil {
			return fmt.Sprintf("the variable %s of the Deployment %s", watchVariable, d.Ref)
		}
	}
	return "watch.namespaces in the ConfigMap " + d.ConfigMap
}

// splitOrNil is splitList for a setting where nil means that there is no limit.
func splitOrNil(list string) []string {
	items := splitList(list)
	if len(items) == 0 {
		return nil
	}
	return items
}

// deploymentSettings resolves a Deployment's flags and variables, and keeps the first failure.
type deploymentSettings struct {
	Deployment
	configMap configMapReader
	err       error
}

// value is a flag's last value, else that of the variable behind it.
func (s *deploymentSettings) value(flag, variable string) string {
	if values := s.flag(flag); len(values) > 0 {
		return s.literal(values[len(values)-1])
	}
	if variable == "" {
		return ""
	}
	return strings.TrimSpace(s.variable(variable))
}

func (s *deploymentSettings) literal(value string) string {
	if strings.Contains(value, "$(") {
		s.fail(value)
	}
	return strings.TrimSpace(value)
}

func (s *deploymentSettings) variable(name string) string {
	for _, env := range slices.Backward(s.container.Children("env")) {
		from := env.Child("valueFrom")
		keyRef := from.Child("configMapKeyRef")
		switch {
		case env.GetString("name") != name:
		case from == nil:
			return s.literal(env.GetString("value"))
		case from.Child("fieldRef").GetString("fieldPath") == "metadata.namespace":
			return s.Ref.Namespace
		case keyRef == nil:
			s.fail(name)
			return ""
		default:
			// The kubelet skips a variable whose optional key is missing.
			if value, ok := s.key(keyRef.GetString("name"), keyRef.GetString("key")); ok {
				return value
			}
		}
	}
	for _, from := range slices.Backward(s.container.Children("envFrom")) {
		key, prefixed := strings.CutPrefix(name, from.GetString("prefix"))
		if configMap := from.Child("configMapRef").GetString("name"); prefixed && configMap != "" {
			if value, ok := s.key(configMap, key); ok {
				return value
			}
		}
	}
	return ""
}

func (s *deploymentSettings) key(name, key string) (string, bool) {
	configMap, err := s.configMap(name)
	s.err = cmp.Or(s.err, err)
	value, ok := configMap.Child("data")[key].(string)
	return value, ok
}

func (s *deploymentSettings) fail(what string) {
	s.err = cmp.Or(s.err, fmt.Errorf("the Deployment %s gets %s only when its Pod starts", s.Ref, what))
}
