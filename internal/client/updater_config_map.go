package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// RegistriesConf returns the text of the file in a ConfigMap, which may be nil.
func RegistriesConf(configMap object.Object) string {
	return configMap.Child("data").GetString(registriesconf.FileName)
}

// ConfigMapOwner names the tool that renders a ConfigMap, and so may undo an edit to it, or returns "".
func ConfigMapOwner(configMap object.Object) string {
	meta := configMap.Metadata()
	application, _, _ := strings.Cut(meta.Annotations["argocd.argoproj.io/tracking-id"], ":")
	application = cmp.Or(application, meta.Labels["argocd.argoproj.io/instance"])
	release := meta.Annotations["meta.helm.sh/release-name"]
	instance := meta.Labels["app.kubernetes.io/instance"]
	switch {
	case application != "":
		return fmt.Sprintf("the Argo CD Application %q", application)
	case release != "":
		return fmt.Sprintf("the Helm release %q", release)
	case meta.Labels["app.kubernetes.io/managed-by"] == "Helm":
		return "a Helm chart"
	case instance != "":
		// Argo CD 2.x tracks by this label, which upstream's manifests do not set.
		return fmt.Sprintf("the Argo CD Application or Helm release %q", instance)
	}
	return ""
}

// Edit is EditFile for the registries.conf of a ConfigMap in the updater's namespace.
func (f *UpdaterFinder) Edit(ctx context.Context, name string, change func(text string) (string, error),
) (configMap object.Object, changed bool, err error) {
	blank := object.New("v1", "ConfigMap", object.Ref{Namespace: f.Namespace, Name: name})
	return EditFile(ctx, f.ConfigMaps, blank, registriesconf.FileName, change)
}

// EditFile applies change to the file under one key of a ConfigMap, and reports whether the file changed.
// If the ConfigMap is missing and a file is needed, it is created from blank.
// change may be called again, also on its own result.
func EditFile(ctx context.Context, configMaps *store.Store, blank object.Object, key string,
	change func(text string) (string, error),
) (configMap object.Object, changed bool, err error) {
	apply := func(live object.Object) error {
		before := live.Child("data").GetString(key)
		after, err := change(before)
		if err == nil && after != before {
			live.Ensure("data")[key], changed = after, true
		}
		return err
	}
	for {
		configMap, err = configMaps.Update(ctx, blank.Ref(), apply)
		if !errors.Is(err, store.ErrNotFound) {
			return configMap, changed, err
		}
		created := blank.Clone()
		err = apply(created)
		if err != nil || created.Child("data").GetString(key) == "" {
			return nil, false, err
		}
		// If another writer has created it meanwhile, the loop edits that one.
		configMap, err = configMaps.Create(ctx, created)
		if !errors.Is(err, store.ErrExists) {
			return configMap, true, err
		}
	}
}

// Restart restarts the updaters that read a ConfigMap, which has just been written.
// It fails with ErrNotInstalled if there is none.
func (f *UpdaterFinder) Restart(ctx context.Context, configMap string) error {
	written := time.Now()
	all, err := f.deployments(ctx)
	if err != nil {
		return err
	}
	readers := slices.DeleteFunc(all, func(d updater.Deployment) bool { return d.ConfigMap != configMap })
	if len(readers) == 0 {
		return fmt.Errorf("%w mounts the ConfigMap %s/%s", ErrNotInstalled, f.Namespace, configMap)
	}
	for _, d := range readers {
		if _, err := f.Deployments.Update(ctx, d.Ref, restartAfter(written)); err != nil {
			return err
		}
	}
	return nil
}

// restartAfter returns a change that restarts a Deployment, unless that has happened since the file was written.
// Entries that are applied in parallel thus share one restart.
func restartAfter(written time.Time) func(object.Object) error {
	return func(deployment object.Object) error {
		last, now := updater.Deployment{Object: deployment}.Restarted(), time.Now()
		// A time in the future comes from another machine's clock, and proves no restart.
		if !last.After(written) || last.After(now) {
			annotations := deployment.Ensure("spec", "template", "metadata", "annotations")
			annotations.SetString(updater.RestartedAt, now.UTC().Format(time.RFC3339Nano))
		}
		return nil
	}
}
