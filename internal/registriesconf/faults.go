package registriesconf

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/codes"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

func fault(attribute string, code codes.Code, format string, args ...any) *updater.Fault {
	return &updater.Fault{Code: code, Message: fmt.Sprintf(format, args...), At: updater.Place{Attribute: attribute}}
}

var prefixPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(:\d+)?(/[a-z0-9._/-]*)?$`)

// CheckPrefix fails on a string that no image name can start with, even after CleanPrefix. It does not repeat the string.
func CheckPrefix(prefix string) error {
	if !prefixPattern.MatchString(CleanPrefix(prefix)) {
		return fault("prefix", codes.RegistryPrefixMismatch, `No image name can start with this. Write a host, with its port and a lower-case path if needed, `+
			`such as "ghcr.io" or "registry.example.com:5000/team", and no wildcard, tag or login.`)
	}
	return nil
}

// CheckURL fails on a string that is not the address of a registry's API, even after CleanURL. It does not repeat the string.
func CheckURL(apiURL string) error {
	u, err := url.Parse(CleanURL(apiURL))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return fault("api_url", codes.RegistriesConfInvalid, `This is not the address of a registry. Write an https or http URL with no login or query, such as "https://ghcr.io".`)
	}
	return nil
}

// Faults lists what is wrong with e among the entries of c, whatever the images, although the updater starts.
// Each fault is at the attribute of argoimage_registry that cures it.
func (c Config) Faults(e Entry, version updater.Version) []*updater.Fault {
	faults := e.malformedValues()
	if f := c.unreachable(e, version); f != nil {
		faults = append(faults, f)
	} else if e.Prefix == "" && !version.Before(0, 17, 0) {
		faults = append(faults, fault("prefix", codes.RegistryPrefixMismatch, "The registry %q has no prefix, so it captures every image whose host has no entry "+
			"of its own, and the updater asks %s for it. Set a prefix; default = true is what serves images that name no registry.", e.Name, e.APIURL))
	}
	if f := c.duplicate(e.Prefix); f != nil {
		faults = append(faults, f)
	}
	if e.Prefix == DockerHub.Prefix && !e.Default && !slices.ContainsFunc(c, func(e Entry) bool { return e.Default }) {
		faults = append(faults, e.notDefault())
	}
	if e.lacksLibrary() {
		faults = append(faults, e.noLibrary())
	}
	if e.SortsByListOrder() {
		faults = append(faults, e.noMetadata())
	}
	return faults
}

// ImageFaults lists what in c goes wrong for one image. readsManifests says that its strategy is digest or newest-build.
func (c Config) ImageFaults(image updater.Reference, readsManifests bool, version updater.Version) []*updater.Fault {
	var faults []*updater.Fault
	used := c.Lookup(image, version)
	for _, e := range c {
		meant := CleanPrefix(e.Prefix)
		if f := c.unreachable(e, version); f != nil && strings.HasPrefix(fullName(image), meant) && !captures(meant, image) &&
			(len(meant) > len(used.Prefix) || !slices.ContainsFunc(c, used.Same)) {
			faults = append(faults, f)
		}
	}
	if f := c.duplicate(used.Prefix); f != nil {
		faults = append(faults, f)
	}
	if image.Registry != "" && captures(used.Prefix, image) && !strings.Contains(used.APIURL, "://"+image.Registry) {
		faults = append(faults, fault("prefix", codes.RegistryPrefixMismatch, "The prefix %q of the registry %q is matched as plain text and captures %s, "+
			"so the updater asks %s for it. Give %s an entry of its own.", used.Prefix, used.Name, image.Name(), used.APIURL, image.Registry))
	}
	if hub := c.Lookup(updater.Reference{Registry: DockerHub.Prefix}, version); image.Registry == "" && used == DockerHub &&
		(hub.Credentials != "" || hub.APIURL != DockerHub.APIURL) {
		faults = append(faults, hub.notDefault())
	}
	if used.lacksLibrary() && !strings.Contains(image.Repository, "/") {
		faults = append(faults, used.noLibrary())
	}
	if readsManifests && used.SortsByListOrder() {
		faults = append(faults, used.noMetadata())
	}
	return faults
}

// malformedValues lists the values of e that the updater accepts at its start, and fails on when it uses them.
func (e Entry) malformedValues() []*updater.Fault {
	var faults []*updater.Fault
	add := func(attribute string, err error) {
		if f, ok := errors.AsType[*updater.Fault](err); ok {
			faults = append(faults, fault(attribute, f.Code, "%s", f.Message))
		}
	}
	if e.Prefix != "" {
		add("prefix", CheckPrefix(e.Prefix))
	}
	add("api_url", CheckURL(e.APIURL))
	if e.Credentials != "" {
		_, err := updater.ParseCredential(e.Credentials)
		add("credentials", err)
	}
	return faults
}

// duplicate reports two entries that have a prefix but differ in their settings, or returns nil.
func (c Config) duplicate(prefix string) *updater.Fault {
	entries := slices.DeleteFunc(slices.Clone(c), func(e Entry) bool { return e.Prefix != prefix })
	if prefix == "" || len(entries) < 2 {
		return nil
	}
	last := entries[len(entries)-1]
	for _, ignored := range entries {
		renamed := ignored
		renamed.Name = last.Name
		if renamed.Canonical() != last.Canonical() {
			return fault("prefix", codes.RegistryPrefixDuplicate, "The registries %q and %q of registries.conf both have the prefix %q. The last entry wins, "+
				"so the settings and credentials of the earlier one are never used. Remove one. To use another login for some images, set their pull_secret.",
				ignored.Name, last.Name, prefix)
		}
	}
	return nil
}

// captures reports whether a prefix that matches an image ends within its host.
func captures(prefix string, image updater.Reference) bool { return len(prefix) < len(image.Registry) }

// unreachable says why no image can reach e through its prefix, or returns nil.
func (c Config) unreachable(e Entry, version updater.Version) *updater.Fault {
	host, _, pathed := strings.Cut(e.Prefix, "/")
	scheme, _ := CutScheme(e.Prefix)
	switch {
	case scheme != "":
		return fault("prefix", codes.RegistryPrefixMismatch, "The prefix %q of the registry %q has a scheme, so no image matches it. Write %q.", e.Prefix, e.Name, CleanPrefix(e.Prefix))
	case !pathed:
		return nil
	case version.Before(0, 17, 0):
		return fault("prefix", codes.RegistryPrefixMismatch, "Updater %s compares a prefix with the host alone, so no image matches %q. Write %q, or upgrade to 0.17.", version, e.Prefix, host)
	case host == DockerHub.Prefix || slices.ContainsFunc(c, func(e Entry) bool { return e.Prefix == host }):
		return fault("prefix", codes.RegistryPrefixMismatch, "The updater prefers the entry for the host %q to every longer prefix, so the registry %q (%s) is never used. "+
			"Give every entry of that host a path, or set pull_secret on the images.", host, e.Name, e.Prefix)
	}
	return nil
}

func (e Entry) lacksLibrary() bool {
	return e.DefaultNamespace == "" && e.Canonical().APIURL == DockerHub.APIURL
}

func (e Entry) notDefault() *updater.Fault {
	return fault("default", codes.DockerHubEntryIncomplete, `The registry %q is not the default, so images that name no registry, such as "nginx", `+
		"go to Docker Hub without its settings and credentials. Set default = true.", e.Name)
}

func (e Entry) noLibrary() *updater.Fault {
	return fault("default_namespace", codes.DockerHubEntryIncomplete, `The registry %q has no default namespace, so official images such as "nginx" are not found. `+
		`Set default_namespace = "library" (defaultns in the file).`, e.Name)
}

func (e Entry) noMetadata() *updater.Fault {
	return fault("tag_sort_mode", codes.TagsortmodeDisablesMetadata, "With the tag sort mode %q the updater reads no manifests from the registry %q, "+
		"so the digest strategy gets no digest and newest-build no dates. Remove it (tagsortmode in the file).", e.TagSortMode, e.Name)
}

// CheckCertificates fails on a ca_data with which the updater would not start, or that must not be in a ConfigMap.
func CheckCertificates(text string) error {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return fault("ca_data", codes.RegistriesConfInvalid, "This holds a private key, which must not be in a ConfigMap. Give only the certificates.")
	}
	if !hasCertificate(Entry{CAData: text}.Clean().CAData) {
		return fault("ca_data", codes.RegistriesConfInvalid, `This holds no certificate, so the updater would not start. Give PEM text, from "-----BEGIN CERTIFICATE-----" on: not a path, and not base64.`)
	}
	return nil
}
