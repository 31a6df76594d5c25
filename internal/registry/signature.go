package registry

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
)

// The two formats in which cosign stores a signature.
const (
	bundleType        = "application/vnd.dev.sigstore.bundle.v0.3+json"
	simpleSigningType = "application/vnd.dev.cosign.simplesigning.v1+json"
)

func isSignature(layer descriptor) bool {
	return layer.MediaType == bundleType || layer.MediaType == simpleSigningType
}

// Verdict is updater.Verdict.
type Verdict = updater.Verdict

// Unsigned is updater.Unsigned.
const Unsigned = updater.Unsigned

type signing struct{ digest, key string }

// Verify predicts whether the updater will accept a manifest as signed with a cosign key.
// It informs a check, and is no substitute for the verification itself.
func (r *Repository) Verify(ctx context.Context, digest, publicKey string) (updater.Verdict, error) {
	return r.verdicts.Do(signing{digest, publicKey}, func() (updater.Verdict, error) {
		key := parseKey(publicKey)
		if key == nil {
			return updater.KeyUnusable, nil
		}
		layers, err := r.signatureLayers(ctx, digest)
		if err != nil {
			return 0, err
		}
		verdict := updater.Unsigned
		for _, layer := range layers {
			blob, err := r.blob(ctx, layer)
			if err != nil {
				return 0, err
			}
			message, signatures := openSignature(layer, blob)
			hash := sha256.Sum256(message)
			for _, signature := range signatures {
				// Both formats name the manifest that they sign.
				if bytes.Contains(message, []byte(digest[strings.Index(digest, ":")+1:])) && ecdsa.VerifyASN1(key, hash[:], signature) {
					return updater.Signed, nil
				}
				verdict = updater.SignedByOthers
			}
		}
		return verdict, nil
	})
}

func parseKey(text string) *ecdsa.PublicKey {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
	key, _ := parsed.(*ecdsa.PublicKey)
	return key
}

// signatureLayers looks where the updater does: among the referrers, then under the two tags named after the digest.
func (r *Repository) signatureLayers(ctx context.Context, digest string) ([]descriptor, error) {
	var referrers manifest
	// Registries refuse this request in many ways if they lack the API.
	if a, err := r.request(ctx, http.MethodGet, "referrers/"+digest, ""); err == nil {
		_ = json.Unmarshal(a.body, &referrers)
	} else if errors.Is(err, ErrDown) {
		return nil, err
	}
	var bundles []string
	for _, referrer := range referrers.Manifests {
		if referrer.ArtifactType == bundleType && len(bundles) < maxChildren {
			bundles = append(bundles, referrer.Digest)
		}
	}
	tag := strings.Replace(digest, ":", "-", 1)
	for _, references := range [][]string{bundles, {tag}, {tag + ".sig"}} {
		if layers, err := r.firstLayers(ctx, references, true); err != nil || len(layers) > 0 {
			return layers, err
		}
	}
	return nil, nil
}

// firstLayers returns the one layer that the updater reads of each signature's manifest.
func (r *Repository) firstLayers(ctx context.Context, references []string, intoIndexes bool) ([]descriptor, error) {
	var layers []descriptor
	for _, reference := range references {
		m, err := r.manifest(ctx, reference)
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, errMalformed) {
			return nil, err
		}
		layers = append(layers, m.Layers[:min(1, len(m.Layers))]...)
		for i := 0; intoIndexes && i < len(m.Manifests); i++ {
			inner, err := r.firstLayers(ctx, []string{m.Manifests[i].Digest}, false)
			if err != nil {
				return nil, err
			}
			layers = append(layers, inner...)
		}
	}
	return layers, nil
}

// openSignature returns the bytes that were signed, and their signatures. A malformed layer has none.
func openSignature(layer descriptor, blob []byte) (message []byte, signatures [][]byte) {
	if layer.MediaType == simpleSigningType {
		signature, err := base64.StdEncoding.DecodeString(layer.Annotations.Signature)
		if err != nil {
			return nil, nil
		}
		return blob, [][]byte{signature}
	}
	var bundle struct {
		Envelope struct {
			Payload     []byte
			PayloadType string
			Signatures  []struct{ Sig []byte }
		} `json:"dsseEnvelope"`
	}
	if json.Unmarshal(blob, &bundle) != nil {
		return nil, nil
	}
	envelope := bundle.Envelope
	for _, signature := range envelope.Signatures {
		signatures = append(signatures, signature.Sig)
	}
	return fmt.Appendf(nil, "DSSEv1 %d %s %d %s", len(envelope.PayloadType), envelope.PayloadType, len(envelope.Payload), envelope.Payload), signatures
}
