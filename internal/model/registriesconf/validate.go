package registriesconf

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
)

// The errors in this file do not repeat the value, because it may be a URL with a password.

var prefixPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9._-]*|\[[0-9a-f:]+\])(:\d+)?(/[a-z0-9._/-]*)?$`)

// CheckPrefix fails on a string that no image name can start with, even after CleanPrefix.
func CheckPrefix(prefix string) error {
	if prefixPattern.MatchString(CleanPrefix(prefix)) {
		return nil
	}
	return prefixFault("No image name can start with this. Write a host, with its port and a lower-case path if " +
		`needed, such as "ghcr.io" or "registry.example.com:5000/team", and no wildcard, tag or login.`)
}

// CheckURL fails on a string that is not the address of a registry's API, even after CleanURL.
func CheckURL(apiURL string) error {
	if isAPIURL(CleanURL(apiURL)) {
		return nil
	}
	return newFault("api_url", finding.RegistriesConfInvalid, "This is not the address of a registry. "+
		`Write an https or http URL with no login or query, such as "https://ghcr.io".`)
}

func isAPIURL(text string) bool {
	u, err := url.Parse(text)
	if err != nil {
		return false
	}
	isHTTP := u.Scheme == "https" || u.Scheme == "http"
	return isHTTP && u.Hostname() != "" && u.User == nil && u.RawQuery == "" && u.Fragment == ""
}

// CheckCertificates fails on a ca_data with which the updater would not start, or that must not be in a ConfigMap.
func CheckCertificates(text string) error {
	if strings.Contains(text, "PRIVATE KEY-----") {
		return newFault("ca_data", finding.RegistriesConfInvalid,
			"This holds a private key, which must not be in a ConfigMap. Give only the certificates.")
	}
	if !hasCertificate(Entry{CAData: text}.Clean().CAData) {
		return newFault("ca_data", finding.RegistriesConfInvalid, "This holds no certificate, so the updater would not "+
			`start. Give PEM text, from "-----BEGIN CERTIFICATE-----" on: not a path, and not base64.`)
	}
	return nil
}
