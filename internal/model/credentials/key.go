package credentials

import (
	"crypto"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/registriesconf"
)

// CleanPEM undoes what editors, heredocs and Windows do to a key or a certificate: indentation, blank lines and CRLF.
// It ends the text with a newline, without which OpenSSH refuses a key.
func CleanPEM(text string) string {
	var clean strings.Builder
	inHeaders := false
	for line := range strings.Lines(strings.TrimPrefix(text, registriesconf.ByteOrderMark)) {
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		// One blank line must stand between headers, such as "Proc-Type: 4,ENCRYPTED", and the data.
		isHeader := strings.Contains(line, ":")
		if inHeaders && !isHeader && !strings.HasPrefix(line, "-----") {
			clean.WriteString("\n")
		}
		inHeaders = isHeader
		clean.WriteString(line + "\n")
	}
	return clean.String()
}

// CheckSSHKey fails on anything but a private key that ssh can use unattended.
func CheckSSHKey(text string) error {
	_, err := parseKey(CleanPEM(text))
	return err
}

// CheckAppKey fails on anything but the kind of key that GitHub issues to an App.
func CheckAppKey(text string) error {
	key, err := parseKey(CleanPEM(text))
	if _, isRSA := key.(*rsa.PrivateKey); err == nil && (!isRSA || strings.Contains(text, "BEGIN OPENSSH")) {
		return errors.New("it is not an RSA key in PEM form. Give the .pem file from the settings of the GitHub App")
	}
	return err
}

func parseKey(text string) (crypto.PrivateKey, error) {
	key, err := ssh.ParseRawPrivateKey([]byte(text))
	block, _ := pem.Decode([]byte(text))
	_, _, _, _, publicErr := ssh.ParseAuthorizedKey([]byte(text))
	_, locked := errors.AsType[*ssh.PassphraseMissingError](err)
	switch {
	case err == nil:
		return key, nil
	case locked, block != nil && block.Type == "ENCRYPTED PRIVATE KEY":
		return nil, errors.New(`it is protected by a passphrase, which the updater cannot enter. ` +
			`Remove that from a copy: ssh-keygen -p -N "" -f <file>`)
	case publicErr == nil, block != nil && strings.HasSuffix(block.Type, "PUBLIC KEY"):
		return nil, errors.New("it is a public key. Give the private one, whose file has no .pub")
	case strings.HasPrefix(text, "PuTTY-"):
		return nil, errors.New("it is in PuTTY's format. Convert it: puttygen <file> -O private-openssh -o <new file>")
	case strings.Contains(text, `\n`) && strings.Contains(text, "-----BEGIN"):
		return nil, errors.New(`its line breaks are written as "\n". Give it with real ones, as file() does`)
	}
	return nil, errors.New(`it is not a private key. Give the whole text, from "-----BEGIN" to the last "-----", ` +
		`as file() does: not its path, and not base64`)
}
