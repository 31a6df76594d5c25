package client

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/client/kube"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/request"
	"github.com/argoimage/terraform-provider-argoimage/internal/client/store"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// readSnapshots returns the texts in the ConfigMap and in the cache directory.
func (c *Client) readSnapshots(ctx context.Context) ([]string, error) {
	var configMap object.Object
	configMaps, err := c.Store(kube.ConfigMaps)
	if err == nil {
		configMap, err = configMaps.GetCached(ctx, c.snapshotsRef())
	}
	if store.IsAbsent(err) || lacksAccess(err) {
		err = nil
	}
	texts := slices.Collect(maps.Values(configMap.GetStringMap("data")))
	if dir, err := c.snapshotDir(ctx); err == nil {
		files, _ := os.ReadDir(dir) // There is no such directory until a snapshot is saved in it.
		for _, file := range files {
			data, _ := os.ReadFile(filepath.Join(dir, file.Name())) // What cannot be read counts as damaged.
			texts = append(texts, string(data))
		}
	}
	return texts, err
}

// lacksAccess reports whether an error says that the run is not meant to use the ConfigMap.
func lacksAccess(err error) bool {
	return errors.Is(err, store.ErrForbidden) || errors.Is(err, ErrNoKubernetes)
}

// writeSnapshots writes a batch to the ConfigMap, or else to the cache directory. It removes from both.
func (c *Client) writeSnapshots(ctx context.Context, texts map[string]string, expired map[string]bool) error {
	clusterErr := c.editConfigMap(ctx, func(saved map[string]string) {
		maps.Copy(saved, texts)
		maps.DeleteFunc(saved, func(_, text string) bool { return text == "" || expired[text] })
	})
	dir, dirErr := c.snapshotDir(ctx)
	var err error
	for key, text := range texts {
		switch {
		case clusterErr == nil || text == "":
			if dirErr == nil {
				_ = os.Remove(filepath.Join(dir, key)) // Few have such a copy, and it expires by itself.
			}
		case dirErr != nil:
			err = dirErr
		default:
			err = cmp.Or(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, key), []byte(text), 0o600))
		}
	}
	switch {
	case err != nil:
		return errors.Join(clusterErr, err)
	case clusterErr == nil || lacksAccess(clusterErr):
		return nil
	}
	return request.Because(ErrSavedLocally, clusterErr)
}

// maxConfigMapSize is the limit that Kubernetes sets on the values of a ConfigMap.
const maxConfigMapSize = 1 << 20

// editConfigMap changes the data of the ConfigMap, which it creates if there is anything to keep.
func (c *Client) editConfigMap(ctx context.Context, edit func(saved map[string]string)) error {
	configMaps, err := c.Store(kube.ConfigMaps)
	if err != nil {
		return err
	}
	change := func(configMap object.Object) error {
		saved := configMap.GetStringMap("data")
		edit(saved)
		size := 0
		for _, text := range saved {
			size += len(text)
		}
		// The server would refuse it too, but hiding secrets in its reply takes long for so large an object.
		if size > maxConfigMapSize {
			return errors.New("it would hold more than 1 MiB")
		}
		configMap.SetStringMap("data", saved)
		return nil
	}
	_, err = configMaps.Update(ctx, c.snapshotsRef(), change)
	if !store.IsAbsent(err) {
		return err
	}
	configMap := kube.ConfigMaps.New(c.snapshotsRef())
	configMap.Ensure("metadata", "labels").SetString("app.kubernetes.io/managed-by", kube.FieldManager)
	if err := change(configMap); err != nil || len(configMap.Child("data")) == 0 {
		return err
	}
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
