package installation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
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
}

// Scope reads the Deployment's flags and variables. It fails if one of them comes from a place that cannot be read.
func (f *Finder) Scope(ctx context.Context) (Scope, error) {
	d, err := f.Deployment(ctx)
	if err != nil {
		return Scope{}, err
	}
	s := settings{Deployment: d, configMap: func(name string) (object.Object, error) {
		return f.ReadConfigMap(ctx, name)
	}}
	scope := Scope{
		ArgoCDNamespace:      cmp.Or(s.value("argocd-namespace", "ARGOCD_NAMESPACE"), f.Namespace),
		ApplicationNamespace: s.value("application-namespace", ""),
		NamePatterns:         split(s.literal(strings.Join(d.flag("match-application-name"), ","))),
		LabelSelector:        s.value("match-application-label", ""),
	}
	if watched := s.value("watch-namespaces", "IMAGE_UPDATER_WATCH_NAMESPACES"); watched != "*" {
		scope.WatchNamespaces = split(cmp.Or(watched, f.Namespace))
	}
	return scope, s.err
}

func split(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// settings resolves a Deployment's flags and variables, and keeps the first failure.
type settings struct {
	Deployment
	configMap func(name string) (object.Object, error)
	err       error
}

// value is a flag's last value, else that of the variable behind it.
func (s *settings) value(flag, variable string) string {
	if values := s.flag(flag); len(values) > 0 {
		return s.literal(values[len(values)-1])
	}
	if variable == "" {
		return ""
	}
	return strings.TrimSpace(s.variable(variable))
}

func (s *settings) literal(text string) string {
	if strings.Contains(text, "$(") {
		s.fail(text)
	}
	return strings.TrimSpace(text)
}

func (s *settings) variable(name string) string {
	for _, env := range slices.Backward(s.container.Children("env")) {
		switch from := env.Child("valueFrom"); {
		case env.GetString("name") != name:
		case from == nil:
			return s.literal(env.GetString("value"))
		case from.Child("fieldRef").GetString("fieldPath") == "metadata.namespace":
			return s.Ref.Namespace
		case from.Child("configMapKeyRef") == nil:
			s.fail(name)
			return ""
		default:
			// The kubelet skips a variable whose optional key is missing.
			if value, ok := s.key(from.Child("configMapKeyRef").GetString("name"), from.Child("configMapKeyRef").GetString("key")); ok {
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

func (s *settings) key(name, key string) (string, bool) {
	configMap, err := s.configMap(name)
	s.err = cmp.Or(s.err, err)
	value, ok := configMap.Child("data")[key].(string)
	return value, ok
}

func (s *settings) fail(what string) {
	s.err = cmp.Or(s.err, fmt.Errorf("the Deployment %s gets %s only when its Pod starts", s.Ref, what))
}
