package credentials

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A KnownHost is one host and its keys.
type KnownHost struct {
	// Host is "host" for port 22, and "[host]:port" for any other.
	Host string
	// Keys are sorted, and each has the form "ssh-ed25519 AAAA…".
	Keys []string
}

// hostPattern matches a normalized name or IP address, and captures its port if it has one.
var hostPattern = regexp.MustCompile(`^(?:[\w.*?-]+|[0-9a-f.]*:[0-9a-f:.]*:[0-9a-f.]*|\[[\w.:*?-]+\]:([1-9]\d*))$`)

// ParseSSHHost returns the file's spelling of "host", "host:port" or "[host]:port".
// Its error does not repeat the text, which may be a URL with a password.
func ParseSSHHost(text string) (string, error) {
	host := normalizeSSHHost(strings.TrimSpace(text))
	match := hostPattern.FindStringSubmatch(host)
	if match == nil {
		return "", errors.New(`write one host with no scheme, user or path, such as "git.example.com", ` +
			`or "git.example.com:2222" if its port is not 22`)
	}
	_, err := strconv.ParseUint(match[1], 10, 16)
	if match[1] != "" && err != nil {
		return "", errors.New("the port must be between 1 and 65535")
	}
	return host, nil
}

// ParseHostKeys reads a host's keys as people paste them. A text may hold any number of lines, and each line is
// a public key, a line of ssh-keyscan's output, a comment or blank. Its errors quote no key, which may be a private one.
func ParseHostKeys(host string, texts []string) ([]string, error) {
	var keys []string
	for i, text := range texts {
		for _, l := range parseKnownHosts(strings.TrimPrefix(text, "\ufeff")) {
			fields := strings.Fields(l.text)
			if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
				continue
			}
			key, err := l.pastedKey(host)
			if err != nil {
				return nil, fmt.Errorf("keys[%d] %w", i, err)
			}
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return nil, errors.New("there is no key. Give at least one, such as a line that ssh-keyscan prints for the host")
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

func (l hostLine) pastedKey(host string) (string, error) {
	fields := strings.Fields(l.text)
	bareKey := parseHostKey(fields)
	switch {
	case countKeys(fields) > 1:
		// SSH would take all but the first for a comment.
		return "", errors.New("has several keys on one line. Put each key on a line, or in an element, of its own")
	case bareKey != nil:
		return formatHostKey(bareKey), nil
	case strings.Contains(l.text, "PRIVATE KEY"):
		return "", errors.New("is a private key. Give the server's public key, as ssh-keyscan prints it")
	case l.key == nil:
		return "", errors.New(`has a line that is not an SSH public key. Write a key's type and its whole base64 data, ` +
			`as in "ssh-ed25519 AAAA…", or paste the output of ssh-keyscan. A fingerprint is not enough`)
	case l.marker != "":
		return "", fmt.Errorf("has a line that starts with %s. Only a host's own keys can be given here", l.marker)
	case !l.appliesTo(host):
		return "", fmt.Errorf("has a line for %s, but the host is %s. Correct the host or its port, "+
			"or remove the name from the start of the line", strings.Join(l.hosts, ","), host)
	}
	return formatHostKey(l.key), nil
}

func countKeys(fields []string) int {
	count := 0
	for i := range fields {
		if parseHostKey(fields[i:]) != nil {
			count++
		}
	}
	return count
}

// FindKnownHost returns the keys that a file gives to a host by name: alone, in a list of hosts, or hashed.
func FindKnownHost(text, host string) KnownHost {
	var keys []string
	for _, l := range parseKnownHosts(text) {
		if l.belongsTo(host) {
			keys = append(keys, formatHostKey(l.key))
		}
	}
	slices.Sort(keys)
	return KnownHost{Host: host, Keys: slices.Compact(keys)}
}

// Lines returns the entry as lines of the file, with no line ends.
func (e KnownHost) Lines() []string {
	var lines []string
	for _, key := range e.Keys {
		lines = append(lines, e.Host+" "+key)
	}
	return lines
}

// ReplaceKnownHost returns the file with the entry's keys in place of the host's former keys. A key that is in neither stays.
// Other lines stay byte for byte. A line that the host shares with others only loses the host's name.
func ReplaceKnownHost(text string, formerKeys []string, e KnownHost) string {
	lineEnd := "\n"
	if strings.Contains(text, "\r\n") {
		lineEnd = "\r\n"
	}
	lacksLastLineEnd := text != "" && !strings.HasSuffix(text, "\n")
	if lacksLastLineEnd {
		text += lineEnd
	}

	isDropped := func(key string) bool { return slices.Contains(formerKeys, key) && !slices.Contains(e.Keys, key) }
	var result strings.Builder
	for _, l := range parseKnownHosts(text) {
		if l.belongsTo(e.Host) && isDropped(formatHostKey(l.key)) {
			result.WriteString(l.without(e.Host))
		} else {
			result.WriteString(l.text)
		}
	}
	present := FindKnownHost(text, e.Host).Lines()
	for _, wanted := range e.Lines() {
		if !slices.Contains(present, wanted) {
			result.WriteString(wanted + lineEnd)
		}
	}
	if lacksLastLineEnd {
		return strings.TrimSuffix(result.String(), lineEnd)
	}
	return result.String()
}

// without returns the line's text with a host taken out of its list, or "" if it has no other host.
func (l hostLine) without(host string) string {
	others := slices.DeleteFunc(slices.Clone(l.hosts), func(written string) bool { return isNameOf(written, host) })
	if len(others) == 0 {
		return ""
	}
	return strings.Replace(l.text, strings.Join(l.hosts, ","), strings.Join(others, ","), 1)
}
