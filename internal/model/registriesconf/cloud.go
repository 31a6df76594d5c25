package registriesconf

import (
	_ "embed" // CloudLoginFor the scripts.
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// ScriptDirectory is where the updater's Helm chart mounts its authScripts.
const ScriptDirectory = "/scripts"

// A CloudLogin is what the updater needs to log in to one registry.
type CloudLogin struct {
	Entry Entry
	// ScriptName is the script's file name in ScriptDirectory. Each host has its own.
	ScriptName string
	Script     string
}

var (
	//go:embed scripts/ecr.sh
	ecrScript string
	//go:embed scripts/artifact-registry.sh
	artifactRegistryScript string
	//go:embed scripts/acr.sh
	acrScript string
)

// A cloud is one vendor's registry service.
type cloud struct {
	name string
	// hosts matches its hosts. The text of a group named x replaces @x@ in the script,
	// so a group must admit no character that means something to a shell.
	hosts  *regexp.Regexp
	script string
	// domains matches any URL of the service, also one that the script cannot log in to.
	domains *regexp.Regexp
	// lifetime is how long a token usually lasts, and expiry is how long the updater may keep it.
	lifetime, expiry time.Duration
}

var clouds = []cloud{
	{
		name: "Amazon ECR",
		hosts: regexp.MustCompile(`^\d{12}\.dkr[.-]ecr(?P<fips>-fips)?\.(?P<region>[a-z]+(?:-[a-z]+)+-\d+)\.` +
			`(?:amazonaws\.(?:com|com\.cn|eu)|on\.aws|on\.amazonwebservices\.com\.cn)$`),
		script:   ecrScript,
		domains:  regexp.MustCompile(`\.amazonaws\.com|\.on\.aws|public\.ecr\.aws`),
		lifetime: 12 * time.Hour,
		expiry:   10 * time.Hour,
	},
	{
		name:     "Google Artifact Registry",
		hosts:    regexp.MustCompile(`^(?:[a-z][a-z0-9-]*-docker\.pkg\.dev|(?:(?:us|eu|asia)\.)?gcr\.io)$`),
		script:   artifactRegistryScript,
		domains:  regexp.MustCompile(`\.pkg\.dev|gcr\.io`),
		lifetime: time.Hour,
		expiry:   3 * time.Minute, // The metadata server hands out one token until a few minutes before it expires.
	},
	{
		name:     "Azure Container Registry",
		hosts:    regexp.MustCompile(`^(?P<host>[a-z0-9][a-z0-9-]*\.azurecr\.(?:io|cn|us))$`),
		script:   acrScript,
		domains:  regexp.MustCompile(`\.azurecr\.`),
		lifetime: 3 * time.Hour,
		expiry:   time.Hour,
	},
}

const cloudHostExamples = `The hosts of Amazon ECR look like "123456789012.dkr.ecr.eu-west-1.amazonaws.com", ` +
	`those of Google Artifact Registry like "europe-west1-docker.pkg.dev" or "gcr.io", ` +
	`and those of Azure Container Registry like "acme.azurecr.io"`

// CloudLoginFor returns the login for a registry's host. A scheme before the host and a repository after it are dropped.
func CloudLoginFor(address string) (CloudLogin, error) {
	if CheckPrefix(address) != nil {
		// The text is not repeated, because it may be a URL with a password.
		return CloudLogin{}, errors.New("this is not a registry's host. " + cloudHostExamples)
	}
	host, _, _ := strings.Cut(CleanPrefix(address), "/")
	for _, c := range clouds {
		if c.hosts.MatchString(host) {
			return c.login(host), nil
		}
	}
	return CloudLogin{}, fmt.Errorf("%q is not a private registry of a known cloud. %s. "+
		"For any other registry, store a login with argoimage_registry_credentials", host, cloudHostExamples)
}

// TokenLifetime returns how long a script's login to a registry lasts, and a safe credentials_expire for it.
// Both are 0 for a registry that is not known.
func TokenLifetime(apiURL string) (lifetime, expiry time.Duration) {
	for _, c := range clouds {
		if c.domains.MatchString(apiURL) {
			return c.lifetime, c.expiry
		}
	}
	return 0, 0
}

func (c cloud) login(host string) CloudLogin {
	script := c.script
	groups := c.hosts.FindStringSubmatch(host)
	for i, group := range c.hosts.SubexpNames()[1:] {
		script = strings.ReplaceAll(script, "@"+group+"@", groups[i+1])
	}
	scriptName := host + ".sh"
	return CloudLogin{
		Entry: Entry{
			Name:              c.name + " " + host,
			Prefix:            host,
			APIURL:            "https://" + host,
			Credentials:       "ext:" + ScriptDirectory + "/" + scriptName,
			CredentialsExpire: c.expiry,
		},
		ScriptName: scriptName,
		Script:     script,
	}
}
