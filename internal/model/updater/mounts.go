package updater

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// A MountedFile is a key of a ConfigMap that a container sees as a file. It is zero if there is no such file.
type MountedFile struct {
	ConfigMap object.Ref
	Key       string
}

// certificatesDir is where the updater looks for the authority of a git server, in a file named after the host.
const certificatesDir = "/app/config/tls"

// GitCertificates returns the file that holds the authorities which the updater trusts for a git host, beside the
// public ones. It reports false if the Deployment gives it trust in some way that cannot be read.
func (d Deployment) GitCertificates(hostname string, readConfigMap configMapReader) (MountedFile, bool) {
	s := deploymentSettings{Deployment: d, configMap: readConfigMap}
	isSet := func(variable string) bool { return s.variable(variable) != "" }
	changesGit := slices.ContainsFunc([]string{
		"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_SSL_NO_VERIFY", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE",
		"GIT_CONFIG_COUNT", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
	}, isSet)
	changesSystem := slices.ContainsFunc(d.container.Children("volumeMounts"), func(mount object.Object) bool {
		return slices.ContainsFunc([]string{"/etc/ssl", "/etc/pki", "/etc/gitconfig"}, func(prefix string) bool {
			return strings.HasPrefix(mount.GetString("mountPath"), prefix)
		})
	})
	file, known := d.mountedFile(path.Join(cmp.Or(s.variable("ARGOCD_TLS_DATA_PATH"), certificatesDir), hostname))
	return file, known && s.err == nil && !changesGit && !changesSystem
}

// KnownHosts returns the updater's known_hosts file, and reports whether it is certain which one that is.
func (d Deployment) KnownHosts(readConfigMap configMapReader) (MountedFile, bool) {
	s := deploymentSettings{Deployment: d, configMap: readConfigMap}
	file, known := d.mountedFile(path.Join(cmp.Or(s.variable("ARGOCD_SSH_DATA_PATH"), "/app/config/ssh"), "ssh_known_hosts"))
	// Every published way to install the updater mounts this file. A Deployment without it may have one in its image.
	return file, known && s.err == nil && file.Key != ""
}

// mountedFile follows a path to the volume that serves it. It reports false if that may hold the file, and is no ConfigMap.
func (d Deployment) mountedFile(name string) (MountedFile, bool) {
	var volumeName, within, deepest string
	for _, mount := range d.container.Children("volumeMounts") {
		dir := path.Clean(mount.GetString("mountPath"))
		if rest, below := strings.CutPrefix(name+"/", dir+"/"); below && len(dir) > len(deepest) {
			volumeName, within, deepest = mount.GetString("name"), path.Join(mount.GetString("subPath"), rest), dir
		}
	}
	for _, volume := range d.Object.Child("spec", "template", "spec").Children("volumes") {
		if volume.GetString("name") != volumeName {
			continue
		}
		if projected := volume.Child("projected"); projected != nil {
			return d.fileAmong(projected.Children("sources"), within)
		}
		return d.fileAmong([]object.Object{volume}, within)
	}
	return MountedFile{}, true
}

// fileAmong finds a file among the sources of a volume.
func (d Deployment) fileAmong(sources []object.Object, name string) (MountedFile, bool) {
	var candidates []MountedFile
	for _, source := range sources {
		configMap, secret := source.Child("configMap"), source.Child("secret")
		switch {
		case configMap != nil:
			if key := keyAt(configMap, name); key != "" {
				candidates = append(candidates, MountedFile{object.Ref{Namespace: d.Ref.Namespace, Name: configMap.GetString("name")}, key})
			}
		// The chart mounts the webhook's whole Secret in the directory of the certificates.
		case secret != nil && len(secret.Children("items")) == 0 && strings.Contains(secretName(secret), program):
		case secret == nil, keyAt(secret, name) != "":
			return MountedFile{}, false
		}
	}
	if len(candidates) == 1 {
		return candidates[0], true
	}
	return MountedFile{}, len(candidates) == 0
}

// secretName reads the field that a volume and a projection call differently.
func secretName(source object.Object) string {
	return cmp.Or(source.GetString("secretName"), source.GetString("name"))
}

// keyAt returns the key of a ConfigMap or a Secret that its volume shows under a name, or "".
func keyAt(source object.Object, name string) string {
	items := source.Children("items")
	for _, item := range items {
		if path.Clean(item.GetString("path")) == name {
			return item.GetString("key")
		}
	}
	if len(items) > 0 || strings.Contains(name, "/") {
		return ""
	}
	return name
}
