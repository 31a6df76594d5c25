package updater

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const (
	program = "argocd-image-updater"
	// DefaultConfigMap is the name in upstream's manifests and in the Helm chart.
	DefaultConfigMap = program + "-config"
	configVolume     = "image-updater-conf"
)

// A Deployment runs the updater.
type Deployment struct {
	Ref                     object.Ref
	Replicas, ReadyReplicas int64
	// ConfigMap is the name of the one that holds its registries.conf.
	ConfigMap string
	// Object is the Deployment as read. Callers must not change it.
	Object object.Object

	container object.Object
}

// ParseDeployment reports whether a Deployment runs the updater. It recognises upstream's manifests and the
// Helm chart, also under other names and from a mirror.
func ParseDeployment(o object.Object) (Deployment, bool) {
	pod := o.Child("spec", "template", "spec")
	d := Deployment{Ref: o.Ref(), Object: o, Replicas: 1}
	for _, volume := range pod.Children("volumes") {
		if volume.GetString("name") == configVolume {
			d.ConfigMap = volume.Child("configMap").GetString("name")
		}
	}
	containers := pod.Children("containers")
	i := slices.IndexFunc(containers, runsUpdaterImage)
	recognised := i >= 0 || d.ConfigMap != "" || isProgram(label(o, "app.kubernetes.io/name"))
	if !recognised || len(containers) == 0 {
		return Deployment{}, false
	}
	if i < 0 {
		i = slices.IndexFunc(containers, hasUpdaterName)
	}
	d.container = containers[max(i, 0)]
	d.ConfigMap = cmp.Or(d.ConfigMap, DefaultConfigMap)
	if replicas, set := o.Child("spec")["replicas"].(int64); set {
		d.Replicas = replicas
	}
	d.ReadyReplicas, _ = o.Child("status")["readyReplicas"].(int64)
	return d, true
}

func isProgram(name string) bool { return name == program || name == program+"-controller" }

func label(o object.Object, key string) string { return o.Child("metadata", "labels").GetString(key) }

func runsUpdaterImage(container object.Object) bool {
	name, _, _ := SplitImage(container.GetString("image"))
	return isProgram(path.Base(name))
}

func hasUpdaterName(container object.Object) bool {
	return strings.Contains(container.GetString("name"), "image-updater")
}

// ServiceAccount returns the name of the account that the updater's Pods run as.
func (d Deployment) ServiceAccount() string {
	return cmp.Or(d.Object.Child("spec", "template", "spec").GetString("serviceAccountName"), "default")
}

// DryRun reports whether the updater runs with --dry-run, and so writes nothing.
func (d Deployment) DryRun() bool { return d.toggle("dry-run", false) }

// toggle returns the value of a flag that needs none, or else the given one.
func (d Deployment) toggle(name string, on bool) bool {
	for _, arg := range d.arguments() {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			on, _ = strconv.ParseBool(value)
		}
		on = on || arg == "--"+name
	}
	return on
}

// RestartedAt is the annotation that kubectl rollout restart sets, and that Helm and Argo CD leave alone.
const RestartedAt = "kubectl.kubernetes.io/restartedAt"

// Restarted returns when a restart was last asked for, or zero.
func (d Deployment) Restarted() time.Time {
	annotations := d.Object.Child("spec", "template", "metadata", "annotations")
	at, _ := time.Parse(time.RFC3339, annotations.GetString(RestartedAt))
	return at
}

func (d Deployment) arguments() []string {
	return append(d.container.GetStrings("command"), d.container.GetStrings("args")...)
}

// flag returns every value given for a flag, as "--name=value" or "--name value".
func (d Deployment) flag(name string) []string {
	var values []string
	args := d.arguments()
	for i, arg := range args {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			values = append(values, value)
		} else if arg == "--"+name && i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

// Version returns the release that the image's tag names, or else the chart's label. It may be unknown.
func (d Deployment) Version() Version {
	tag := ParseReference(d.container.GetString("image")).Tag
	if strings.HasSuffix(tag, "annotation-based") {
		return LastWithoutResources
	}
	return cmp.Or(parseRelease(tag), parseRelease(label(d.Object, "app.kubernetes.io/version")))
}

// releaseTag keeps a build number or a date, which also parses as a version, from being taken for a release.
var releaseTag = regexp.MustCompile(`^v?\d\.\d+(\.\d+)?`)

func parseRelease(tag string) Version {
	version, _ := ParseVersion(releaseTag.FindString(tag))
	return version
}
