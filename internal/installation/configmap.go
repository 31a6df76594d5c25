package installation

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/storage"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// RegistriesConf returns the text of the file in a ConfigMap, which may be nil.
func RegistriesConf(configMap object.Object) string {
	return configMap.Child("data").GetString(registriesconf.FileName)
}

// Owner names the tool that renders a ConfigMap, and so may undo an edit to it, or returns "".
func Owner(configMap object.Object) string {
	annotations := configMap.Child("metadata", "annotations")
	application, _, _ := strings.Cut(annotations.GetString("argocd.argoproj.io/tracking-id"), ":")
	if application == "" {
		application = label(configMap, "argocd.argoproj.io/instance")
	}
	release := annotations.GetString("meta.helm.sh/release-name")
	instance := label(configMap, "app.kubernetes.io/instance")
	switch {
	case application != "":
		return fmt.Sprintf("the Argo CD Application %q", application)
	case release != "":
		return fmt.Sprintf("the Helm release %q", release)
	case label(configMap, "app.kubernetes.io/managed-by") == "Helm":
		return "a Helm chart"
	case instance != "":
		// Argo CD 2.x tracks by this label, which upstream's manifests do not set.
		return fmt.Sprintf("the Argo CD Application or Helm release %q", instance)
	}
	return ""
}

// Edit applies change to the registries.conf of a ConfigMap, which it creates if a file is needed,
// and reports whether the file changed. change may be called again, also on its own result.
func (f *Finder) Edit(ctx context.Context, name string, change func(text string) (string, error),
) (configMap object.Object, changed bool, err error) {
	ref := object.Ref{Namespace: f.Namespace, Name: name}
	apply := func(live object.Object) error {
		text, err := change(RegistriesConf(live))
		if err == nil && text != RegistriesConf(live) {
			live.Ensure("data")[registriesconf.FileName], changed = text, true
		}
		return err
	}
	for {
		configMap, err = f.ConfigMaps.Update(ctx, ref, apply)
		if !errors.Is(err, storage.ErrNotFound) {
			return configMap, changed, err
		}
		fresh := object.New("v1", "ConfigMap", ref)
		if err := apply(fresh); err != nil || RegistriesConf(fresh) == "" {
			return nil, false, err
		}
		// If another writer has created it meanwhile, the loop edits that one.
		configMap, err = f.ConfigMaps.Create(ctx, fresh)
		if !errors.Is(err, storage.ErrExists) {
			return configMap, true, err
		}
	}
}

// Restart restarts the updaters that read a ConfigMap, which has just been written.
// It fails with ErrNotInstalled if there is none.
func (f *Finder) Restart(ctx context.Context, configMap string) error {
	written := time.Now()
	all, err := f.deployments(ctx)
	if err != nil {
		return err
	}
	err = fmt.Errorf("%w mounts the ConfigMap %s/%s", ErrNotInstalled, f.Namespace, configMap)
	for _, d := range all {
		if d.ConfigMap != configMap {
			continue
		}
		_, err = f.Deployments.Update(ctx, d.Ref, restartAfter(written))
		if err != nil {
			return err
		}
	}
	return err
}

// restartAfter returns a change that restarts a Deployment, unless that has happened since the file was written.
// Entries that are applied in parallel thus share one restart.
func restartAfter(written time.Time) func(object.Object) error {
	return func(deployment object.Object) error {
		last, now := Deployment{Object: deployment}.Restarted(), time.Now()
		// A time in the future comes from another machine's clock, and proves no restart.
		if !last.After(written) || last.After(now) {
			annotations := deployment.Ensure("spec", "template", "metadata", "annotations")
			annotations.SetString(updater.RestartedAt, now.UTC().Format(time.RFC3339Nano))
		}
		return nil
	}
}

func label(o object.Object, key string) string { return o.Child("metadata", "labels").GetString(key) }
