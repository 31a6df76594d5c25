package credentials

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/object"
)

// publicKeys hold what plans show anyway. Every other key of a Secret is taken for secret.
var publicKeys = []string{keyUsername, keyAppID, keyInstallationID, keyEnterpriseURL, keyURL, keyType, keyProject, keyInsecure, "name"}

// shortestForeign keeps the "true" or "1" of another writer's key from blanking ordinary words.
const shortestForeign = 8

// A Redactor hides the secrets of the Secrets that it has seen. The API server,
// and above all its admission webhooks, may quote a request in an error.
type Redactor struct{ forms []string }

// Learn adds the secrets that a Secret holds now.
func (r *Redactor) Learn(secret object.Object) {
	for key, value := range dataOf(secret) {
		if key == keyPassword || !slices.Contains(publicKeys, key) && len(value) >= shortestForeign {
			r.add(value)
		}
	}
	auths := dockerConfig(secret).Child("auths")
	for key := range auths {
		if login := entryLogin(auths.Child(key)); login.Password != "" {
			r.add(login.Password)
			r.add(login.Username + ":" + login.Password)
		}
	}
}

// add learns a secret as text, base64, JSON and Go quote it, and each line of a key.
func (r *Redactor) add(secret string) {
	asJSON, _ := json.Marshal(secret) // A string always encodes.
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	r.forms = append(r.forms, secret, encode(secret), inner(string(asJSON)), inner(strconv.Quote(secret)), inner(fmt.Sprintf("%d", []byte(secret))))
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= shortestForeign {
			r.forms = append(r.forms, line)
		}
	}
	r.forms = slices.DeleteFunc(r.forms, func(form string) bool { return form == "" })
}

// Reveals reports whether a text holds a secret.
func (r *Redactor) Reveals(text string) bool { return r.hide(text) != text }

func (r *Redactor) hide(text string) string {
	slices.SortFunc(r.forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range r.forms {
		pairs = append(pairs, form, "(sensitive)")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Error returns an error that matches what err matches, and reads as err without the secrets. It is nil for nil.
func (r *Redactor) Error(err error) error {
	if err == nil {
		return nil
	}
	return redacted{r.hide(err.Error()), err}
}

type redacted struct {
	text  string
	cause error
}

func (r redacted) Error() string { return r.text }

// Is stands in for Unwrap, which would hand out the original text.
func (r redacted) Is(target error) bool { return errors.Is(r.cause, target) }
