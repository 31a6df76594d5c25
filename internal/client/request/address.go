package request

import (
	"errors"
	"regexp"
)

// ErrAddress means that a server turns this machine away whatever its login, so it may still serve the cluster.
var ErrAddress = errors.New("it does not admit this machine's address")

// addressRefusal matches the reasons that a forge or a registry gives when it has its own list of addresses.
var addressRefusal = regexp.MustCompile(`(?i)\b(IP allow list|your IP|client with IP)\b`)

// BlamesAddress reports whether the text of a refusal names the client's address as the reason.
func BlamesAddress(reason []byte) bool { return addressRefusal.Match(reason) }
