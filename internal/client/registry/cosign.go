package registry

import (
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// The two formats in which cosign stores a signature.
const (
	bundleType        = "application/vnd.dev.sigstore.bundle.v0.3+json"
	simpleSigningType = "application/vnd.dev.cosign.simplesigning.v1+json"
)

func isSignature(layer descriptor) bool {
	return layer.MediaType == bundleType || layer.MediaType == simpleSigningType
}

// A signature is one signer's signature of a payload that names an image.
type signature struct {
	payloadHash [sha256.Size]byte
	base64      string
	// whyIgnored is zero if the signature is stored in a form that the updater reads.
	whyIgnored updater.Verdict
}

func (s signature) isMadeWith(key *ecdsa.PublicKey) bool {
	decoded, err := base64.StdEncoding.DecodeString(s.base64)
	return err == nil && ecdsa.VerifyASN1(key, s.payloadHash[:], decoded)
}

// parsePublicKey returns nil unless the text is an ECDSA public key in PEM.
func parsePublicKey(text string) *ecdsa.PublicKey {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
	key, _ := parsed.(*ecdsa.PublicKey)
	return key
}

// parseSignatures returns a layer's signatures of one image. A malformed layer has none, as has one for another image.
func parseSignatures(layer descriptor, blob []byte, blobHash [sha256.Size]byte, imageDigest string) []signature {
	if layer.MediaType == simpleSigningType {
		if layer.Annotations.Signature == "" || signedDigest(blob) != imageDigest {
			return nil
		}
		return []signature{{payloadHash: blobHash, base64: layer.Annotations.Signature}}
	}
	var bundle struct {
		Envelope struct {
			Payload     []byte
			PayloadType string
			Signatures  shortList[struct{ Sig string }]
		} `json:"dsseEnvelope"`
	}
	if json.Unmarshal(blob, &bundle) != nil || signedDigest(bundle.Envelope.Payload) != imageDigest {
		return nil
	}
	// A DSSE envelope signs its payload together with the payload's type and both lengths.
	payloadType, payload := bundle.Envelope.PayloadType, bundle.Envelope.Payload
	hash := sha256.Sum256(fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(payloadType), payloadType, len(payload), payload))
	var signatures []signature
	for _, signer := range bundle.Envelope.Signatures {
		signatures = append(signatures, signature{payloadHash: hash, base64: signer.Sig})
	}
	return signatures
}

// signedDigest returns the digest of the image that a payload names, or "".
// The payload is an in-toto statement, of which only the first subject counts, or in the simple signing format.
func signedDigest(payload []byte) string {
	var document struct {
		Type     string `json:"_type"`
		Subject  shortList[struct{ Digest struct{ SHA256 string } }]
		Critical struct {
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			}
		}
	}
	if json.Unmarshal(payload, &document) != nil {
		return ""
	}
	if !strings.HasPrefix(document.Type, "https://in-toto.io/Statement") {
		return document.Critical.Image.Digest
	}
	for _, subject := range document.Subject {
		if subject.Digest.SHA256 != "" {
			return "sha256:" + subject.Digest.SHA256
		}
	}
	return ""
}
