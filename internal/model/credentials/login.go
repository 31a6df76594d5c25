package credentials

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

const dockerConfigKey = ".dockerconfigjson"

// A Login is what a registry is sent.
type Login struct{ Username, Password string }

// ReadLogin reads the Secret that a "secret:" or "pullsecret:" reference names, as the updater does for
// the registry at apiURL. secret is nil if it does not exist. The error is a finding.
func ReadLogin(ref updater.Credential, secret object.Object, apiURL string) (Login, error) {
	if secret == nil {
		return Login{}, Absent(ref.Secret)
	}
	data := dataOf(secret)
	text, found := data[ref.Key]
	if !found {
		return Login{}, missingKey(ref, data)
	}
	var login Login
	var err error
	if ref.Kind == updater.FromPullSecret {
		login, err = pullLogin(ref.Secret, text, apiURL)
	} else {
		login, err = plainLogin(ref, text)
	}
	if err == nil && endsInLineBreak(login.Password) {
		return Login{}, finding.New(finding.SecretShapeInvalid, "The password in the Secret %s ends in a newline, "+
			"which the updater sends as part of it. Store it again without one, for example with printf in place of "+
			"echo.", ref.Secret)
	}
	return login, err
}

func missingKey(ref updater.Credential, data map[string]string) error {
	fix := `Write "secret:<namespace>/<name>#<key>" for a key that holds "user:password", ` +
		`or use an argoimage_registry_credentials.`
	if _, pull := data[dockerConfigKey]; pull {
		fix = `It is a pull Secret: write "pullsecret:` + ref.Secret.String() + `".`
	}
	return finding.New(finding.SecretUnreadable, "The Secret %s has no key %q, so the updater cannot log in. Its "+
		"keys are %q. %s", ref.Secret, ref.Key, slices.Sorted(maps.Keys(data)), fix)
}

func plainLogin(ref updater.Credential, text string) (Login, error) {
	config, _ := object.Parse([]byte(text))
	if config.Child("auths") != nil || ref.Key == dockerConfigKey {
		return Login{}, finding.New(finding.SecretShapeInvalid, "The key %q of the Secret %s is a Docker "+
			`configuration, which "secret:" splits at its first colon as if it were "user:password". Write `+
			`"pullsecret:%s", which reads the key %s.`, ref.Key, ref.Secret, ref.Secret, dockerConfigKey)
	}
	username, password, ok := strings.Cut(text, ":")
	if !ok {
		return Login{}, finding.New(finding.SecretShapeInvalid, "The key %q of the Secret %s has no colon, so the "+
			`updater cannot log in. Store "user:password" in it.`, ref.Key, ref.Secret)
	}
	return Login{username, password}, nil
}

// pullLogin fails if any entry that matches is unusable, since the updater picks one of them at random.
func pullLogin(ref object.Ref, text, apiURL string) (Login, error) {
	config, _ := object.Parse([]byte(text))
	auths := config.Child("auths")
	if auths == nil {
		return Login{}, finding.New(finding.SecretShapeInvalid, "The key %s of the Secret %s is not JSON with an "+
			`"auths" object, so the updater cannot log in. Make it with argoimage_registry_credentials or kubectl `+
			"create secret docker-registry.", dockerConfigKey, ref)
	}
	keys := updaterKeys(auths, apiURL)
	if len(keys) == 0 {
		return Login{}, finding.New(finding.PullsecretHostMismatch, "The Secret %s has logins for %q, but the "+
			"updater looks for one that starts with %q, the registry's api_url. Add that host; "+
			"argoimage_registry_credentials writes every spelling that is needed.",
			ref, slices.Sorted(maps.Keys(auths)), withoutScheme(apiURL))
	}
	for _, key := range keys {
		if _, ok := decodeAuth(auths.Child(key)); !ok {
			return Login{}, finding.New(finding.SecretShapeInvalid, `The entry %q of the Secret %s needs an "auth" `+
				`field with the base64 of "user:password": the updater does not read "username" and "password".`,
				key, ref)
		}
	}
	login, _ := decodeAuth(auths.Child(keys[0]))
	return login, nil
}

// updaterKeys lists the entries that the updater may take for a registry, the closest first.
func updaterKeys(auths object.Object, apiURL string) []string {
	apiURL = strings.TrimSuffix(apiURL, "/")
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(auths)), func(key string) bool {
		return !strings.HasPrefix(key, apiURL) && !strings.HasPrefix(key, withoutScheme(apiURL))
	})
	slices.SortStableFunc(keys, func(a, b string) int { return len(Host(a)) - len(Host(b)) })
	return keys
}

func decodeAuth(entry object.Object) (Login, bool) {
	decoded, err := base64.StdEncoding.DecodeString(entry.GetString("auth"))
	username, password, ok := strings.Cut(string(decoded), ":")
	return Login{username, password}, err == nil && ok
}

// endsInLineBreak is false for a JSON key file, which Google's registries take for a password as it is.
func endsInLineBreak(password string) bool {
	return strings.TrimRight(password, "\r\n") != password && !isKeyFile(password)
}

func isKeyFile(password string) bool {
	return strings.HasPrefix(password, "{") && json.Valid([]byte(password))
}

// CheckPassword fails on a password or token that was probably damaged on its way here.
func CheckPassword(password string) error {
	switch {
	case password == "":
		return errors.New("it is empty. Give the password or token, or null to keep the one in the Secret")
	case endsInLineBreak(password):
		return errors.New("it ends in a newline, which would be sent as part of it. " +
			"A value from file() or a command usually does: wrap it in chomp()")
	case strings.ContainsAny(password, "\r\n") && !isKeyFile(password):
		return errors.New("it holds a newline. Give the password or token alone, on one line")
	case strings.HasPrefix(password, registriesconf.ByteOrderMark):
		return errors.New("it starts with a byte-order mark, which would be sent as part of it. " +
			"Save its file as UTF-8 without one")
	}
	return nil
}

// CheckUsername fails on a name that basic authentication cannot carry. Space around it is not written.
func CheckUsername(username string) error {
	username = strings.TrimSpace(username)
	if username == "" || strings.ContainsAny(username, ":\r\n") {
		return errors.New("a username must be one line, not empty, and without a colon, at which the server would end it")
	}
	return nil
}
