package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/argocd"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/appset"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// A component is one of Argo CD's programs.
type component struct {
	// workload runs it. If that is nil, parameters is Argo CD's ConfigMap of them.
	workload, parameters object.Object
	readConfigMap        func(name string) (object.Object, error)
	// known is set while every setting that was asked for could be read.
	known bool
}

// component finds a program by the end of its workload's name.
func (c *collection) component(ctx context.Context, argoCDNamespace string, kind kube.Kind, suffix string) *component {
	found := &component{readConfigMap: func(name string) (object.Object, error) { return c.configMap(ctx, argoCDNamespace, name) }}
	workloads, _ := c.list(ctx, kind, store.Query{Namespace: argoCDNamespace})
	for _, workload := range workloads {
		if strings.HasSuffix(workload.Ref().Name, suffix) {
			found.workload, found.known = workload, true
			return found
		}
	}
	found.parameters, _ = found.readConfigMap(argocd.ParametersConfigMap)
	found.known = found.parameters != nil
	return found
}

// setting returns a setting by its three names. The workload has the last word, since an operator sets a flag there.
func (c *component) setting(flag, variable, parameter string) string {
	if c.workload == nil {
		return c.parameters.Child("data").GetString(parameter)
	}
	value, err := updater.WorkloadSetting(c.workload, flag, variable, c.readConfigMap)
	c.known = c.known && err == nil
	return value
}

// isOn is setting for a switch, whose flag needs no value.
func (c *component) isOn(flag, variable, parameter string, fallback bool) bool {
	if slices.Contains(slices.Concat(c.container().GetStrings("command"), c.container().GetStrings("args")), "--"+flag) {
		return true
	}
	on, err := strconv.ParseBool(c.setting(flag, variable, parameter))
	return on || err != nil && fallback
}

func (c *component) container() object.Object {
	if containers := c.workload.Child("spec", "template", "spec").Children("containers"); len(containers) > 0 {
		return containers[0]
	}
	return nil
}

// SetController reads the settings of the ApplicationSet controller that would serve a namespace.
func (collector *Collector) SetController(ctx context.Context, namespace string) appset.Controller {
	if _, err := collector.Store(kube.Deployments); err != nil || collector.Outage() != nil {
		return appset.Controller{}
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	c, argoCDNamespace := collector.collect(Scope{}), collector.Namespace
	if namespace != collector.Namespace {
		var inNamespace application.View
		inNamespace.Metadata.Namespace = namespace
		found, _, _ := c.findArgoCD(ctx, inNamespace) // The checks of the Applications report a failure.
		argoCDNamespace = cmp.Or(found, argoCDNamespace)
	}
	if argoCDNamespace == "" {
		return appset.Controller{}
	}

	const variable, parameter = "ARGOCD_APPLICATIONSET_CONTROLLER_", "applicationsetcontroller."
	program := c.component(ctx, argoCDNamespace, kube.Deployments, "applicationset-controller")
	// Argo CD settles this default before it reads its flags, so only a policy from the variable turns it off.
	overridesByDefault := program.setting("", variable+"POLICY", parameter+"policy") == ""
	controller := appset.Controller{
		Known:           true,
		Namespace:       argoCDNamespace,
		OtherNamespaces: program.setting("applicationset-namespaces", variable+"NAMESPACES", parameter+"namespaces"),
		Policy:          program.setting("policy", variable+"POLICY", parameter+"policy"),
		SetsOverride: program.isOn("enable-policy-override", variable+"ENABLE_POLICY_OVERRIDE",
			parameter+"enable.policy.override", overridesByDefault),
		IgnoresStrategy: !program.isOn("enable-progressive-syncs", variable+"ENABLE_PROGRESSIVE_SYNCS",
			parameter+"enable.progressive.syncs", false),
		Version: updater.ParseReference(program.container().GetString("image")).Tag,
	}
	if !program.known {
		return appset.Controller{}
	}
	return controller
}

// SetNamespace reports a set in a namespace that Argo CD does not watch, for sets or for their Applications.
func (collector *Collector) SetNamespace(ctx context.Context, set object.Object) []finding.Finding {
	namespace := set.Ref().Namespace
	if object.CheckNamespace(namespace) != nil {
		return nil // It is not known yet.
	}
	controller := collector.SetController(ctx, namespace)
	if !controller.Known || namespace == controller.Namespace {
		return nil
	}
	ctx, cancel := WithClusterTimeout(ctx)
	defer cancel()
	var settings []string
	// A status shows that the controller watches the namespace.
	if set["status"] == nil && !argocd.WatchesNamespace(controller.Namespace, controller.OtherNamespaces, namespace) {
		settings = append(settings, "applicationsetcontroller.namespaces")
		if collector.collect(Scope{}).ignoresNamespace(ctx, controller.Namespace, namespace) {
			settings = append(settings, "application.namespaces")
		}
	}
	if len(settings) == 0 {
		return nil
	}
	return []finding.Finding{{
		Code: finding.NamespaceNotEnabled, Severity: finding.Error, Needs: finding.Cluster, Subject: "namespace " + namespace,
		Message: fmt.Sprintf("The ApplicationSet controller does not watch the namespace %q, so a set there generates nothing. "+
			"Add that namespace to %s in the ConfigMap %s/argocd-cmd-params-cm and restart Argo CD, or write namespace = %[3]q.",
			namespace, finding.Enumerate(settings), controller.Namespace),
	}}
}
