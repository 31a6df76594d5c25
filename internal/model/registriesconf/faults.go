package registriesconf

import (
	"errors"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

func newFault(attribute string, code finding.Code, format string, args ...any) *finding.Finding {
	fault := finding.New(code, format, args...)
	fault.At.Attribute = attribute
	return fault
}

func prefixFault(format string, args ...any) *finding.Finding {
	return newFault("prefix", finding.RegistryPrefixMismatch, format, args...)
}

func withoutNils(faults []*finding.Finding) []*finding.Finding {
	return slices.DeleteFunc(faults, func(f *finding.Finding) bool { return f == nil })
}

// Faults lists the mistakes in one entry that do not keep the updater from starting, and do not depend on an image.
// Each fault is placed at the attribute of argoimage_registry that fixes it.
func (c Config) Faults(e Entry, version updater.Version) []*finding.Finding {
	faults := append(e.malformedValues(), c.unusablePrefixFault(e, version))
	if e.Prefix == "" && !version.Before(0, 17, 0) {
		faults = append(faults, prefixFault("The registry %q has no prefix, so it captures every image whose host has "+
			"no entry of its own, and the updater asks %s for it. Set a prefix. To serve images that name no registry, "+
			"set default = true as well.", e.Name, redact.URL(e.APIURL)))
	}
	faults = append(faults, c.duplicatePrefixFault(e.Prefix))
	hasDefault := e.Default || slices.ContainsFunc(c, func(other Entry) bool { return other.Default })
	if e.Prefix == DockerHub.Prefix && !hasDefault {
		faults = append(faults, e.notDefaultFault())
	}
	if e.isDockerHubWithoutNamespace() {
		faults = append(faults, e.noNamespaceFault())
	}
	if e.sortsByListOrder() {
		faults = append(faults, e.sortModeFault())
	}
	return withoutNils(faults)
}

// ImageFaults lists the mistakes in the file that affect one image.
// readsManifests says that the image's strategy is digest or newest-build.
func (c Config) ImageFaults(image updater.Reference, readsManifests bool, version updater.Version) []*finding.Finding {
	var faults []*finding.Finding
	used := c.Lookup(image, version)
	usedIsInFile := slices.ContainsFunc(c, used.Same)
	for _, e := range c {
		intended := CleanPrefix(e.Prefix)
		isMeantForImage := strings.HasPrefix(fullName(image), intended) && !endsWithinHost(intended, image)
		if isMeantForImage && (len(intended) > len(used.Prefix) || !usedIsInFile) {
			faults = append(faults, c.unusablePrefixFault(e, version))
		}
	}
	faults = append(faults, c.duplicatePrefixFault(used.Prefix))
	if endsWithinHost(used.Prefix, image) && !strings.Contains(used.APIURL, "://"+image.Registry) {
		faults = append(faults, prefixFault("The prefix %q of the registry %q is matched as plain text and captures %s, "+
			"so the updater asks %s for it. Give %s an entry of its own.",
			used.Prefix, used.Name, image.Name(), redact.URL(used.APIURL), image.Registry))
	}
	hub := c.Lookup(updater.Reference{Registry: DockerHub.Prefix}, version)
	hubIsCustomized := hub.Credentials != "" || hub.APIURL != DockerHub.APIURL
	if image.Registry == "" && used == DockerHub && hubIsCustomized {
		faults = append(faults, hub.notDefaultFault())
	}
	if used.isDockerHubWithoutNamespace() && !strings.Contains(image.Repository, "/") {
		faults = append(faults, used.noNamespaceFault())
	}
	if readsManifests && used.sortsByListOrder() {
		faults = append(faults, used.sortModeFault())
	}
	return withoutNils(faults)
}

// malformedValues lists the values that the updater accepts when it starts, and fails on when it uses them.
func (e Entry) malformedValues() []*finding.Finding {
	var faults []*finding.Finding
	add := func(attribute string, err error) {
		if fault, ok := errors.AsType[*finding.Finding](err); ok {
			faults = append(faults, newFault(attribute, fault.Code, "%s", fault.Message))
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

// duplicatePrefixFault reports two entries that share a prefix but differ in their settings, or returns nil.
func (c Config) duplicatePrefixFault(prefix string) *finding.Finding {
	entries := slices.DeleteFunc(slices.Clone(c), func(e Entry) bool { return e.Prefix != prefix })
	if prefix == "" || len(entries) < 2 {
		return nil
	}
	last := entries[len(entries)-1]
	for _, ignored := range entries {
		renamed := ignored
		renamed.Name = last.Name
		if !renamed.Same(last) {
			return newFault("prefix", finding.RegistryPrefixDuplicate, "The registries %q and %q of registries.conf "+
				"both have the prefix %q. The last entry wins, so the settings and credentials of the earlier one are "+
				"never used. Remove one. To use another login for some images, set their pull_secret.",
				ignored.Name, last.Name, prefix)
		}
	}
	return nil
}

// endsWithinHost reports whether a prefix that matches an image covers only a part of its host,
// as "registry.example.com" does of "registry.example.com:5000".
func endsWithinHost(prefix string, image updater.Reference) bool {
	return len(prefix) < len(image.Registry)
}

// unusablePrefixFault says why no image can reach an entry through its prefix, or returns nil.
func (c Config) unusablePrefixFault(e Entry, version updater.Version) *finding.Finding {
	host, _, hasPath := strings.Cut(e.Prefix, "/")
	scheme, _ := CutScheme(e.Prefix)
	switch {
	case scheme != "":
		return prefixFault("The prefix %q of the registry %q has a scheme, so no image matches it. Write %q.",
			e.Prefix, e.Name, CleanPrefix(e.Prefix))
	case !hasPath:
		return nil
	case version.Before(0, 17, 0):
		return prefixFault("Updater %s compares a prefix with the host alone, so no image matches %q. "+
			"Write %q, or upgrade to 0.17.", version, e.Prefix, host)
	case host == DockerHub.Prefix || slices.ContainsFunc(c, func(other Entry) bool { return other.Prefix == host }):
		return prefixFault("The updater prefers the entry for the host %q to every longer prefix, so the registry %q "+
			"(%s) is never used. Give every entry of that host a path, or set pull_secret on the images.",
			host, e.Name, e.Prefix)
	}
	return nil
}

func (e Entry) isDockerHubWithoutNamespace() bool {
	return e.DefaultNamespace == "" && e.Canonical().APIURL == DockerHub.APIURL
}

func (e Entry) notDefaultFault() *finding.Finding {
	return newFault("default", finding.DockerHubEntryIncomplete, "The registry %q is not the default, so images that "+
		`name no registry, such as "nginx", go to Docker Hub without its settings and credentials. Set default = true.`,
		e.Name)
}

func (e Entry) noNamespaceFault() *finding.Finding {
	return newFault("default_namespace", finding.DockerHubEntryIncomplete, "The registry %q has no default namespace, "+
		`so official images such as "nginx" are not found. Set default_namespace = "library" (defaultns in the file).`,
		e.Name)
}

func (e Entry) sortModeFault() *finding.Finding {
	return newFault("tag_sort_mode", finding.TagsortmodeDisablesMetadata, "With the tag sort mode %q the updater reads no "+
		"manifests from the registry %q, so the digest strategy gets no digest and newest-build gets no dates. "+
		"Remove it (tagsortmode in the file).", e.TagSortMode, e.Name)
}
