package resources

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/internal/resources/tfschema"
)

// entryFields are the keys of an entry of registries.conf, for argoimage_registry and the function registries_conf.
var entryFields = tfschema.Fields{
	tfschema.String("name", "A name for the entry, which the updater uses in its logs.").Required().Check(checkEntryName),
	tfschema.String("prefix", "The start of the image names that the entry serves: a host, "+
		"or from updater 0.17 a host and a path. A scheme is dropped, and the host becomes lower case. "+
		"Only one entry may have no prefix. Changing it replaces the entry.").
		Check(registriesconf.CheckPrefix),
	tfschema.String("api_url",
		"The address of the registry's API. `https://` is added if there is no scheme, and a final `/v2` is dropped.").
		Required().Check(registriesconf.CheckURL).
		Same(func(config, prior string) bool {
			return registriesconf.CleanURL(config) == strings.TrimSuffix(prior, "/")
		}),
	tfschema.String("credentials", "Where the updater finds the login: "+loginSourcesDoc+". Default: no login.").
		Check(func(text string) error {
			_, err := updater.ParseCredential(strings.TrimSpace(text))
			return err
		}),
	tfschema.String("credentials_expire", "How long the updater keeps the login before it reads it again, such as `10h`. "+
		"Default: until it restarts. Becomes `credsexpire`.").Check(checkDuration).
		Same(sameAfter(expiry)),
	tfschema.Bool("default", "Use this registry, not Docker Hub, for images that name none. "+
		"Only one entry may be the default."),
	tfschema.String("default_namespace", "The path to put before a repository that has no slash, such as `library`. "+
		"Becomes `defaultns`."),
	tfschema.Bool("insecure", "Do not verify the registry's certificate. For plain HTTP, use `http://` in `api_url`."),
	tfschema.Int("limit", "The maximum number of requests per second. Default: unlimited.").OmitZero(),
	tfschema.OptionalBool("ping", "Has no effect on any updater. Default: the value that the file already has."),
	tfschema.String("tag_sort_mode", "The order of the registry's tag list: `none`, `latest-first` or `latest-last`. "+
		"The last two assume that the tag list is sorted by age, and break the `digest` strategy. "+
		"Becomes `tagsortmode`.").Default(registriesconf.SortNone).Check(checkSortMode),
	tfschema.String("ca_file", "The path, in the updater's Pod, of the PEM certificates to trust. "+
		"Needs updater 1.3.0, which does not start if the file is missing."),
	tfschema.String("ca_data", "The PEM certificates to trust. Needs updater 1.3.0.").
		Check(registriesconf.CheckCertificates).Same(sameAfter(strings.TrimSpace)),
}

func checkEntryName(name string) error {
	if strings.TrimSpace(name) == "" {
		return errors.New("the updater does not start if an entry has no name")
	}
	return nil
}

func checkSortMode(mode string) error {
	if !slices.Contains(registriesconf.SortModes, strings.ToLower(strings.TrimSpace(mode))) {
		return fmt.Errorf("the updater does not start with the tag sort mode %q. Write one of %q",
			mode, registriesconf.SortModes)
	}
	return nil
}

func expiry(text string) time.Duration {
	d, _ := parseDuration(text) // Validation has refused a text that does not parse.
	return d
}

// entryArguments are the entryFields.
type entryArguments struct {
	Name              string `json:"name"`
	Prefix            string `json:"prefix"`
	APIURL            string `json:"api_url"`
	Credentials       string `json:"credentials"`
	CredentialsExpire string `json:"credentials_expire"`
	Default           bool   `json:"default"`
	DefaultNamespace  string `json:"default_namespace"`
	Insecure          bool   `json:"insecure"`
	Limit             int    `json:"limit"`
	Ping              bool   `json:"ping,omitempty"`
	TagSortMode       string `json:"tag_sort_mode"`
	CAFile            string `json:"ca_file"`
	CAData            string `json:"ca_data"`
}

// entry returns the entry that is written for the arguments.
func (a entryArguments) entry() registriesconf.Entry {
	return registriesconf.Entry{
		Name: a.Name, Prefix: a.Prefix, APIURL: a.APIURL,
		Credentials: a.Credentials, CredentialsExpire: expiry(a.CredentialsExpire),
		Default: a.Default, DefaultNamespace: a.DefaultNamespace,
		Insecure: a.Insecure, Limit: a.Limit, Ping: a.Ping,
		TagSortMode: a.TagSortMode, CAFile: a.CAFile, CAData: a.CAData,
	}.Clean()
}

// entryOf returns the entry that is written for the encoded entryFields.
func entryOf(encoded object.Object) registriesconf.Entry {
	arguments, _ := object.As[entryArguments](encoded) // The fields give it that shape.
	return arguments.entry()
}

// encodeEntry is the inverse of entryOf. Entries that the updater treats alike give the same result.
func encodeEntry(e registriesconf.Entry) object.Object {
	e = e.Canonical()
	arguments := entryArguments{
		Name: e.Name, Prefix: e.Prefix, APIURL: e.APIURL, Credentials: e.Credentials,
		Default: e.Default, DefaultNamespace: e.DefaultNamespace,
		Insecure: e.Insecure, Limit: e.Limit, Ping: e.Ping,
		TagSortMode: e.TagSortMode, CAFile: e.CAFile, CAData: e.CAData,
	}
	if e.CredentialsExpire > 0 {
		arguments.CredentialsExpire = registriesconf.FormatDuration(e.CredentialsExpire)
	}
	return entryFields.Project(jsonOf(arguments))
}

// withDifference returns a copy of target in which each key that differs between from and to is as in to.
func withDifference(target, from, to object.Object) object.Object {
	result := target.Clone()
	for key := range from {
		if to[key] == nil {
			delete(result, key)
		}
	}
	for key, value := range to {
		if from[key] != value {
			result[key] = value
		}
	}
	return result
}
