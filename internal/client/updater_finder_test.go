package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// A shelf is a read-only API over fixed objects.
type shelf struct {
	store.API
	objects  []object.Object
	requests *int
}

// forbidden is the manifest of a kind that may not be read.
const forbidden = "forbidden: true"

func (s shelf) List(_ context.Context, _ store.Query, each func([]byte) error) error {
	*s.requests++
	for _, o := range s.objects {
		if o["forbidden"] != nil {
			return store.ErrForbidden
		}
		data, err := json.Marshal(o)
		if err := errors.Join(err, each(data)); err != nil {
			return err
		}
	}
	return nil
}

func (s shelf) Get(ctx context.Context, ref object.Ref) (found []byte, err error) {
	err = s.List(ctx, store.Query{}, func(item []byte) error {
		o, err := object.Parse(item)
		if o.Ref().Name == ref.Name {
			found = item
		}
		return err
	})
	if err == nil && found == nil {
		err = store.ErrNotFound
	}
	return found, err
}

func finderOf(t *testing.T, deployments, configMaps, crds string) (*UpdaterFinder, *int) {
	t.Helper()
	requests := new(int)
	objectStore := func(manifests string) *store.Store {
		return store.New("Object", shelf{objects: testenv.ParseYAML(t, manifests), requests: requests}, store.NewRetryPolicy(), nil)
	}
	return &UpdaterFinder{Deployments: objectStore(deployments), ConfigMaps: objectStore(configMaps), CRDs: objectStore(crds), Namespace: "argocd"}, requests
}

func deployment(name, labels, container, rest string) string {
	return fmt.Sprintf("---\nmetadata: {name: %s, namespace: argocd, labels: {%s}}\nspec:\n  template:\n    spec:\n      containers: [%s]\n%s\n",
		name, labels, container, rest)
}

const (
	chartVolume = "      volumes: [{name: image-updater-conf, configMap: {name: custom}}]"
	image       = "image: quay.io/argoprojlabs/argocd-image-updater"
)

var argoCD = deployment("argocd-server", "app.kubernetes.io/version: v3.4.3", "{image: quay.io/argoproj/argocd:v3.4.3}", "")

func TestVersion(t *testing.T) {
	for name, tc := range map[string]struct{ deployments, crds, want string }{
		"the tag beats the label":    {deployment("u", "app.kubernetes.io/version: v1.1.0", "{"+image+":v1.2.2@sha256:ab}", ""), "", "1.2.2"},
		"the label, for a digest":    {deployment("u", "app.kubernetes.io/version: v1.1.0", "{"+image+"@sha256:ab}", ""), "", "1.1.0"},
		"a sidecar comes first":      {deployment("u", "", "{image: proxy:2.0.0}, {"+image+":v0.16.0}", ""), "", "0.16.0"},
		"a mirror, by its volume":    {deployment("u", "", `{image: "mirror:5000/tools/aiu:v1.0.1-patched"}`, chartVolume), "", "1.0.1"},
		"a mirror, by its label":     {deployment("u", "app.kubernetes.io/name: argocd-image-updater-controller", "{image: aiu:1.3}", ""), "", "1.3.0"},
		"upstream's last 0.x":        {deployment("u", "", "{"+image+":latest-annotation-based}", ""), forbidden, "0.18.0"},
		"a build number and no CRD":  {deployment("u", "", "{"+image+":20240115}", ""), "", "0.18.0"},
		"latest and a hidden CRD":    {deployment("u", "", "{"+image+":latest}", ""), forbidden, "0.0.0"},
		"hidden Deployments, no CRD": {forbidden, "", "0.18.0"},
		"nothing is installed yet":   {argoCD, "", "0.0.0"},
		"the old one is scaled to 0": {deployment("a", "", "{"+image+":v0.18.0}", "  replicas: 0") + deployment("b", "", "{"+image+":v1.3.0}", ""), "", "1.3.0"},
	} {
		t.Run(name, func(t *testing.T) {
			f, _ := finderOf(t, tc.deployments, "", tc.crds)
			if got := f.Version(t.Context()).String(); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if f.Declared = (updater.Version{Minor: 15}); f.Version(t.Context()) != f.Declared {
				t.Error("the declared version does not override")
			}
		})
	}
}

func TestVersionFromEachCRD(t *testing.T) {
	for release, want := range map[string]string{"1.0.2": "1.0.2", "1.1.0": "1.1.0", "1.1.3": "1.1.3", "1.2.2": "1.2.2", "1.3.0": "1.3.0"} {
		f, _ := finderOf(t, forbidden, "", testenv.UpdaterCRD(t, release))
		if got := f.Version(t.Context()).String(); got != want {
			t.Errorf("the CRD of %s gave %s, want %s", release, got, want)
		}
	}
}

func TestAbsentIsNotForbidden(t *testing.T) {
	for deployments, want := range map[string]error{argoCD: ErrNotInstalled, forbidden: store.ErrForbidden} {
		f, _ := finderOf(t, deployments, "", "")
		if _, err := f.Deployment(t.Context()); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if config, err := f.Registries(t.Context()); config != nil || err != nil {
			t.Errorf("a missing ConfigMap gave %v, %v", config, err)
		}
	}
}

const watchFromConfigMap = "env: [{name: IMAGE_UPDATER_WATCH_NAMESPACES, valueFrom: {configMapKeyRef: {name: custom, key: watch.namespaces}}}]"

const customConfigMap = `
metadata: {name: custom}
data: {watch.namespaces: "a, b,", registries.conf: "registries: [{name: r, api_url: https://r}]"}`

func TestAThousandCallsCostThreeRequests(t *testing.T) {
	f, requests := finderOf(t, deployment("u", "", "{"+image+":latest, "+watchFromConfigMap+"}", chartVolume), customConfigMap, "")
	for range 1000 {
		_, scopeErr := f.Scope(t.Context())
		if config, err := f.Registries(t.Context()); len(config) != 1 || err != nil || scopeErr != nil {
			t.Fatal(config, err, scopeErr)
		}
	}
	if *requests != 3 {
		t.Errorf("made %d requests", *requests)
	}
}

func TestScopeAndDryRun(t *testing.T) {
	own := []string{"argocd"}
	for container, tc := range map[string]struct {
		scope  updater.Scope
		dryRun bool
	}{
		"args: [run, --dry-run]":       {updater.Scope{ArgoCDNamespace: "argocd", WatchNamespaces: own}, true},
		"args: [run, --dry-run=false]": {updater.Scope{ArgoCDNamespace: "argocd", WatchNamespaces: own}, false},
		watchFromConfigMap:             {updater.Scope{ArgoCDNamespace: "argocd", WatchNamespaces: []string{"a", "b"}}, false},
		watchFromConfigMap + `, args: ["--watch-namespaces=*", --argocd-namespace, cd]`: {updater.Scope{ArgoCDNamespace: "cd"}, false},
		`command: [u, run, --match-application-name, "a*,b"], args: [--match-application-name=c, --match-application-label=x=y, --application-namespace, apps]`: {
			updater.Scope{ArgoCDNamespace: "argocd", WatchNamespaces: own, ApplicationNamespace: "apps", NamePatterns: []string{"a*", "b", "c"}, LabelSelector: "x=y"}, false,
		},
	} {
		f, _ := finderOf(t, deployment("u", "", "{"+image+", "+container+"}", ""), customConfigMap, "")
		scope, err := f.Scope(t.Context())
		d, _ := f.Deployment(t.Context())
		if diff := cmp.Diff(tc.scope, scope); diff != "" || err != nil || d.DryRun() != tc.dryRun {
			t.Errorf("%s: %v, dry run: %v\n%s", container, err, d.DryRun(), diff)
		}
	}
	for _, container := range []string{watchFromConfigMap, `args: ["--watch-namespaces=$(TEAMS)"]`} {
		f, _ := finderOf(t, deployment("u", "", "{"+image+", "+container+"}", ""), forbidden, "")
		if scope, err := f.Scope(t.Context()); err == nil {
			t.Errorf("%s was guessed as %+v", container, scope)
		}
	}
}

func TestOwner(t *testing.T) {
	for metadata, want := range map[string]string{
		"labels: {app.kubernetes.io/managed-by: kustomize}": "",
		"annotations: {meta.helm.sh/release-name: aiu}":     `the Helm release "aiu"`,
		"labels: {app.kubernetes.io/instance: tools}":       `the Argo CD Application or Helm release "tools"`,
		`labels: {app.kubernetes.io/managed-by: Helm}, annotations: {argocd.argoproj.io/tracking-id: "tools:/ConfigMap:argocd/c"}`: `the Argo CD Application "tools"`,
	} {
		if got := ConfigMapOwner(testenv.ParseYAML(t, "metadata: {"+metadata+"}")[0]); got != want {
			t.Errorf("%s gave %q, want %q", metadata, got, want)
		}
	}
}

func TestOnlyARestartSinceTheWriteIsShared(t *testing.T) {
	written := time.Now().Add(-time.Hour)
	for offset, shared := range map[time.Duration]bool{-time.Minute: false, time.Minute: true, 2 * time.Hour: false} {
		o, last := object.Object{}, written.Add(offset).Format(time.RFC3339)
		annotations := o.Ensure("spec", "template", "metadata", "annotations")
		annotations.SetString(updater.RestartedAt, last)
		if err := restartAfter(written)(o); err != nil || (annotations.GetString(updater.RestartedAt) == last) != shared {
			t.Errorf("a restart %s after the write gave %v, %v", offset, annotations, err)
		}
	}
}
