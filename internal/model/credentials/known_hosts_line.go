package credentials

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // The format of hashed hosts prescribes it.
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	sshhosts "golang.org/x/crypto/ssh/knownhosts"
)

// KnownHostsConfigMap is the ConfigMap in Argo CD's namespace that holds the file, and Key is the file's key in it.
const (
	KnownHostsConfigMap = "argocd-ssh-known-hosts-cm"
	KnownHostsKey       = "ssh_known_hosts"
)

// The markers that can start a line.
const (
	authorityMarker = "@cert-authority"
	revokedMarker   = "@revoked"
)

// A hostLine is one line of the file. A comment or a malformed line has no hosts and no key.
type hostLine struct {
	// text includes the line end.
	text   string
	marker string
	// hosts holds names, patterns or one hashed name, as they are written.
	hosts []string
	key   ssh.PublicKey
}

func parseKnownHosts(text string) []hostLine {
	var lines []hostLine
	for lineText := range strings.Lines(text) {
		lines = append(lines, parseHostLine(lineText))
	}
	return lines
}

func parseHostLine(text string) hostLine {
	var marker string
	fields := strings.Fields(text)
	if len(fields) > 0 && strings.HasPrefix(fields[0], "@") {
		marker, fields = fields[0], fields[1:]
	}
	if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
		return hostLine{text: text}
	}
	key := parseHostKey(fields[1:])
	if key == nil {
		return hostLine{text: text}
	}
	return hostLine{text: text, marker: marker, hosts: strings.Split(fields[0], ","), key: key}
}

// parseHostKey reads a key's type and its base64 data, which a comment may follow. It returns nil for anything else.
func parseHostKey(fields []string) ssh.PublicKey {
	if len(fields) < 2 {
		return nil
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(fields[0] + " " + fields[1]))
	if err != nil || key.Type() != fields[0] {
		return nil
	}
	return key
}

// formatHostKey returns a key's type and its base64 data, as in "ssh-ed25519 AAAA…".
func formatHostKey(key ssh.PublicKey) string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}

// normalizeSSHHost spells an address as OpenSSH looks it up: "host" for port 22, and "[host]:port" for any other.
func normalizeSSHHost(address string) string { return sshhosts.Normalize(strings.ToLower(address)) }

// isNameOf reports whether one of a line's hosts is the given host itself, in plain or hashed form.
func isNameOf(written, host string) bool {
	hashed, isHashed := strings.CutPrefix(written, "|1|")
	if !isHashed {
		return normalizeSSHHost(written) == host
	}
	encodedSalt, hash, _ := strings.Cut(hashed, "|")
	salt, err := base64.StdEncoding.DecodeString(encodedSalt)
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(host))
	return err == nil && base64.StdEncoding.EncodeToString(mac.Sum(nil)) == hash
}

// belongsTo reports whether the line gives a key to the host by name, not by a wildcard or through an authority.
func (l hostLine) belongsTo(host string) bool {
	return l.marker == "" && slices.ContainsFunc(l.hosts, func(written string) bool { return isNameOf(written, host) })
}

// appliesTo reports whether SSH would use the line for the host.
func (l hostLine) appliesTo(host string) bool {
	applies := false
	for _, written := range l.hosts {
		pattern, negated := strings.CutPrefix(written, "!")
		// Only * and ? are wildcards here. Brackets enclose a host that has a port.
		matches, _ := path.Match(strings.ReplaceAll(normalizeSSHHost(pattern), "[", `\[`), host)
		if matches && negated {
			return false
		}
		applies = applies || matches || isNameOf(written, host)
	}
	return applies
}

// HostKeysFor returns the keys that a file trusts for an address, such as "github.com" or "git.example.com:2222".
func HostKeysFor(text, address string) []ssh.PublicKey {
	var keys []ssh.PublicKey
	revoked := map[string]bool{}
	for _, l := range parseKnownHosts(text) {
		switch {
		case l.marker == revokedMarker:
			revoked[formatHostKey(l.key)] = true
		case l.marker == "" && l.appliesTo(normalizeSSHHost(address)):
			keys = append(keys, l.key)
		}
	}
	return slices.DeleteFunc(keys, func(key ssh.PublicKey) bool { return revoked[formatHostKey(key)] })
}

// HasHostAuthority reports whether a file trusts a certificate authority for an address, which then needs no key.
func HasHostAuthority(text, address string) bool {
	return slices.ContainsFunc(parseKnownHosts(text), func(l hostLine) bool {
		return l.marker == authorityMarker && l.appliesTo(normalizeSSHHost(address))
	})
}
