package updater

import (
	"errors"
	"fmt"
	"strings"
)

// The ways in which reading a registry fails, for the updater as for the provider.
var (
	// ErrNotInRegistry means that the registry lacks the repository, the tag or the digest.
	ErrNotInRegistry   = errors.New("not found")
	ErrRegistryRefused = errors.New("access refused")
	// ErrRegistryDown means that the registry cannot be reached, is too slow or keeps failing.
	ErrRegistryDown        = errors.New("registry down")
	ErrRegistryPlainHTTP   = errors.New("registry speaks plain HTTP")
	ErrRegistryCertificate = errors.New("certificate not trusted")
	// ErrRegistryRateLimit is an answer of 429. It comes with ErrRegistryDown.
	ErrRegistryRateLimit = errors.New("rate limit reached")
	// ErrRegistryScope is the refusal of a token that lacks MetadataScope.
	ErrRegistryScope = fmt.Errorf("%w without the scope %s", ErrRegistryRefused, MetadataScope)
)

// MetadataScope is what Azure's registry demands of a scope-map token, beside pull, before it lists tags.
const MetadataScope = "metadata_read"

// OmitsMetadataScope reports whether this version is known to ask a registry for no more than pull.
func (v Version) OmitsMetadataScope(apiURL string) bool {
	return v.Before(1, 2, 0) || !strings.Contains(apiURL, ".azurecr.io")
}

// A Verdict is the outcome of looking for a signature.
type Verdict int

// The verdicts. The zero Verdict means that nobody looked.
const (
	Signed Verdict = iota + 1
	Unsigned
	SignedByOthers
	// KeyUnusable means that the key is not an ECDSA public key in PEM.
	KeyUnusable

	// With the verdicts below, the right signature exists where the updater does not read it.

	// SignedInDockerFormat means that the signature's manifest has Docker's media type, not OCI's.
	SignedInDockerFormat
	// SignedInLaterLayer means that the signature is not the first layer of its manifest.
	SignedInLaterLayer
	// SignedBehindOthers means that the updater stops at other signatures, which are stored where it looks first.
	SignedBehindOthers
)
