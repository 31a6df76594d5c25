package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/application"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// SnapshotsName names the ConfigMap, in Argo CD's namespace, that holds the snapshots of deleted Applications.
// A run that cannot write it keeps them in the user's cache directory.
const SnapshotsName = "argoimage-saved-tags"

// snapshotLifetime lets an apply that stopped on a Friday be finished in the next week.
const snapshotLifetime = 7 * 24 * time.Hour

// ErrSavedLocally means that a snapshot is only in the cache directory, although the run may write the ConfigMap.
// That happens when the ConfigMap has reached Kubernetes' limit of 1 MiB.
var ErrSavedLocally = errors.New("the snapshot is saved only on this machine")

// Snapshots returns the last snapshot that was saved of each Application, the newest first.
func (c *Client) Snapshots(ctx context.Context) ([]application.Snapshot, error) {
	inCluster, err := c.snapshotsInCluster(ctx)
	texts := slices.Collect(maps.Values(inCluster))
	if dir, err := c.snapshotDir(ctx); err == nil {
		files, _ := os.ReadDir(dir) // There is no such directory until a snapshot is saved in it.
		for _, file := range files {
			data, _ := os.ReadFile(filepath.Join(dir, file.Name())) // Another write of this run may have removed it.
			texts = append(texts, string(data))
		}
	}
	var snapshots []application.Snapshot
	for _, text := range texts {
		if snapshot, ok := parseSnapshot(text); ok {
			snapshots = append(snapshots, snapshot)
		}
	}
	slices.SortFunc(snapshots, func(a, b application.Snapshot) int { return b.SavedAt.Compare(a.SavedAt) })
	// A save that the cluster did not take, as after an interrupt, leaves a copy that a later save does not replace.
	seen := map[string]bool{}
	return slices.DeleteFunc(snapshots, func(s application.Snapshot) bool {
		outdated := seen[s.ID]
		seen[s.ID] = true
		return outdated
	}), err
}

// parseSnapshot reports false for a snapshot that is damaged or has expired.
func parseSnapshot(text string) (snapshot application.Snapshot, ok bool) {
	err := json.Unmarshal([]byte(text), &snapshot)
	return snapshot, err == nil && time.Since(snapshot.SavedAt) < snapshotLifetime
}

// snapshotsInCluster returns the data of the ConfigMap. A run that has no access to it has saved nothing there.
func (c *Client) snapshotsInCluster(ctx context.Context) (map[string]string, error) {
	var configMap object.Object
	configMaps, err := c.Store(kube.ConfigMaps)
	if err == nil {
		configMap, err = configMaps.GetCached(ctx, c.snapshotsRef())
	}
	if store.IsAbsent(err) || errors.Is(err, store.ErrForbidden) || errors.Is(err, ErrNoKubernetes) {
		return nil, nil
	}
	return configMap.GetStringMap("data"), err
}

// SaveSnapshot saves a snapshot in place of any earlier one of its Application.
func (c *Client) SaveSnapshot(ctx context.Context, snapshot application.Snapshot) error {
	snapshot = snapshot.WithoutSecrets()
	snapshot.SavedAt = time.Now()
	data, err := json.Marshal(snapshot)
	if err != nil {
		return err
	}
	key := hashed(snapshot.ID)
	clusterErr := c.editSnapshots(ctx, func(saved map[string]string) { saved[key] = string(data) })
	if clusterErr == nil {
		return nil
	}
	dir, err := c.snapshotDir(ctx)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, key), data, 0o600)
	}
	if err != nil {
		return errors.Join(clusterErr, err)
	}
	if errors.Is(clusterErr, store.ErrForbidden) || errors.Is(clusterErr, ErrNoKubernetes) {
		return nil
	}
	return request.Because(ErrSavedLocally, clusterErr)
}

// RemoveSnapshot removes the snapshot of an Application, wherever it is saved.
func (c *Client) RemoveSnapshot(ctx context.Context, id string) error {
	key := hashed(id)
	inCluster, err := c.snapshotsInCluster(ctx)
	if inCluster[key] != "" {
		err = c.editSnapshots(ctx, func(saved map[string]string) { delete(saved, key) })
	}
	if dir, dirErr := c.snapshotDir(ctx); dirErr == nil {
		if fileErr := os.Remove(filepath.Join(dir, key)); !errors.Is(fileErr, fs.ErrNotExist) {
			err = errors.Join(err, fileErr)
		}
	}
	return err
}

// editSnapshots changes the data of the ConfigMap, which it creates if need be. It also removes what has expired.
func (c *Client) editSnapshots(ctx context.Context, edit func(saved map[string]string)) error {
	configMaps, err := c.Store(kube.ConfigMaps)
	if err != nil {
		return err
	}
	change := func(configMap object.Object) error {
		saved := configMap.GetStringMap("data")
		maps.DeleteFunc(saved, func(_, text string) bool {
			_, ok := parseSnapshot(text)
			return !ok
		})
		edit(saved)
		configMap.SetStringMap("data", saved)
		return nil
	}
	_, err = configMaps.Update(ctx, c.snapshotsRef(), change)
	if !store.IsAbsent(err) {
		return err
	}
	configMap := kube.ConfigMaps.New(c.snapshotsRef())
	configMap.Ensure("metadata", "labels").SetString("app.kubernetes.io/managed-by", kube.FieldManager)
	_ = change(configMap) // It never fails.
	_, err = configMaps.Create(ctx, configMap)
	if errors.Is(err, store.ErrExists) {
		_, err = configMaps.Update(ctx, c.snapshotsRef(), change)
	}
	return err
}

// SavesSnapshotsInCluster reports whether the run may write the ConfigMap.
func (c *Client) SavesSnapshotsInCluster(ctx context.Context) bool {
	cluster, err := c.Kubernetes()
	if err != nil {
		return false
	}
	ref := c.snapshotsRef()
	ctx = request.FailFast(ctx)
	if !cluster.Allows(ctx, "get", kube.ConfigMaps, ref) || !cluster.Allows(ctx, "update", kube.ConfigMaps, ref) {
		return false
	}
	// Kubernetes cannot limit a create to one name, so a careful role has none, and the ConfigMap is made for it.
	_, err = cluster.API(kube.ConfigMaps).Get(ctx, ref)
	return err == nil || cluster.Allows(ctx, "create", kube.ConfigMaps, object.Ref{Namespace: ref.Namespace})
}

func (c *Client) snapshotsRef() object.Ref {
	return object.Ref{Namespace: c.Namespace, Name: SnapshotsName}
}

// snapshotDir returns the directory for the snapshots of this configuration and these servers.
// Two clusters often have Applications of the same name, and through a tunnel even the same address.
func (c *Client) snapshotDir(ctx context.Context) (string, error) {
	cacheDir, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	owner, err := os.Getwd()
	if err != nil {
		return "", err
	}
	servers, err := c.identifyServers(ctx)
	return filepath.Join(cacheDir, "argoimage", "saved-tags", hashed(owner+servers)), err
}

// identifyServers asks the servers only until they have answered once.
func (c *Client) identifyServers(ctx context.Context) (string, error) {
	if known := c.serversIdentity.Load(); known != nil {
		return *known, nil
	}
	var identity string
	if cluster, err := c.Kubernetes(); err == nil {
		if identity, err = cluster.Identity(); err != nil {
			return "", err
		}
	}
	if c.HasArgoCD() {
		argoCD, err := c.ArgoCD()
		if err != nil {
			return "", err
		}
		address, addressErr := argoCD.Address(ctx)
		installation, err := argoCD.Installation(ctx)
		if err := cmp.Or(addressErr, err); err != nil {
			return "", err
		}
		identity += " " + address + " " + installation
	}
	c.serversIdentity.Store(&identity)
	return identity, nil
}

// hashed returns a name for any text that is valid as a file's name and as a ConfigMap's key.
func hashed(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}
