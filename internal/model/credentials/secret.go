// Package credentials builds the Secrets with which the updater logs in to registries and git
// servers, and reads any Secret as the updater does. It does no I/O and has no Terraform types.
// No error of this package holds a secret.
package credentials

import (
	"encoding/base64"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
)

// Absent returns the fault for a reference to a Secret that does not exist.
func Absent(ref object.Ref) error {
	return finding.New(finding.SecretUnreadable, "The Secret %s does not exist, so the updater cannot log in. Create "+
		"it, or correct the reference.", ref)
}

// dataOf returns a Secret's data, decoded.
func dataOf(secret object.Object) map[string]string {
	data := secret.GetStringMap("data")
	for key, value := range data {
		decoded, _ := base64.StdEncoding.DecodeString(value) // The API server stores nothing else.
		data[key] = string(decoded)
	}
	return data
}

// setData stores one key of a Secret, or removes it if the value is empty.
func setData(secret object.Object, key, value string) {
	secret.Ensure("data").SetString(key, encode(value))
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
