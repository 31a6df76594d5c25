package credentials

import (
	"slices"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/redact"
)

// publicKeys hold what plans show anyway. Every other key of a Secret counts as secret.
var publicKeys = []string{
	keyUsername, keyAppID, keyInstallationID, keyEnterpriseURL, keyURL, keyType, keyProject, keyInsecure, "name",
}

// minOtherSecret keeps the "true" or "1" under another writer's key from counting as a secret.
const minOtherSecret = 8

// Reveals reports whether a text, such as an annotation, holds a password or a key of a Secret.
func Reveals(secret object.Object, text string) bool {
	var redactor redact.Redactor
	for key, value := range dataOf(secret) {
		switch {
		case key == dockerConfigKey:
			redactor.Add(encode(value))
		case key == keyURL:
			redactor.AddURL(value)
		case key == keyPassword, !slices.Contains(publicKeys, key) && len(value) >= minOtherSecret:
			redactor.Add(value)
		}
	}
	auths := dockerConfig(secret).Child("auths")
	for key := range auths {
		login := entryLogin(auths.Child(key))
		redactor.AddLogin(login.Username, login.Password)
	}
	return redactor.Reveals(text)
}
