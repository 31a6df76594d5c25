package credentials

import (
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

const ociScheme = "oci://"

// ChartLogin returns how Argo CD reaches a repository of charts: its URL, which starts with "oci://" for a registry,
// the login, which may be anonymous, and whether its server goes unverified. A chart's dependency may give the name of
// a repository in place of its URL, as in "@stable".
func ChartLogin(repository, project string, secrets []object.Object) (url string, login GitLogin, insecure bool, err error) {
	url = strings.TrimSpace(repository)
	name, isName := strings.CutPrefix(strings.Replace(url, "alias:", "@", 1), "@")
	var own, template object.Object
	best, longest := 0, 0
	for _, secret := range secrets {
		data := dataOf(secret)
		known := chartURL(data[keyURL])
		fit := fitOf(known, chartURL(url))
		if isName && data["name"] == name {
			fit = sameRepository
		}
		if fit > 0 && data[keyProject] != "" {
			fit++
		}
		inProject := data[keyProject] == project || data[keyProject] == ""
		switch {
		case known == "":
		case secretType(secret) == typeRepository && inProject && fit > best:
			own, best = secret, fit
		case secretType(secret) == typeTemplate && len(known) > longest && strings.HasPrefix(chartURL(url), known):
			template, longest = secret, len(known)
		}
	}
	if isName {
		url = dataOf(own)[keyURL]
	}
	if url == "" {
		return "", GitLogin{}, false, fmt.Errorf("no repository of Argo CD has the name %q", name)
	}
	if !strings.Contains(url, "://") {
		url = ociScheme + url
	}
	secret := own
	if data := dataOf(own); data[keyPassword] == "" && data[keyClientCertificate] == "" {
		secret = template
	}
	// A template's URL is matched as text, so it may be the start of another host's name.
	if GitHost(chartURL(dataOf(secret)[keyURL])) == GitHost(url) {
		login = loginOf(dataOf(secret), ByPassword)
	}
	return url, login, SaysInsecure(own), nil
}

// How well a repository's Secret fits a URL. One of the Application's own project counts one more.
const (
	sameRegistry   = 1
	sameRepository = 3
)

// fitOf compares the URL of a repository's Secret with the one that is wanted. It is 0 if the Secret does not serve it.
func fitOf(known, wanted string) int {
	// A registry's login also serves the paths below it and above it.
	nested := strings.HasPrefix(wanted, known+"/") || strings.HasPrefix(known, wanted+"/")
	switch {
	case known == wanted:
		return sameRepository
	case nested && strings.HasPrefix(known, ociScheme):
		return sameRegistry
	}
	return 0
}

// chartURL spells a repository of charts in one way. Argo CD takes one with no scheme for a registry.
func chartURL(repository string) string {
	url := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(repository)), "/")
	if url == "" || strings.Contains(url, "://") {
		return url
	}
	return ociScheme + url
}
