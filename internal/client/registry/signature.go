package registry

import (
	"context"
	"crypto/ecdsa"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

type verdictKey struct{ digest, publicKey string }

// Verify predicts whether the updater will accept a manifest as signed with a cosign key.
// It only informs a check, and is no substitute for the verification itself.
func (r *Repository) Verify(ctx context.Context, digest, publicKey string) (updater.Verdict, error) {
	key := parsePublicKey(publicKey)
	if key == nil {
		return updater.KeyUnusable, nil
	}
	description := r.describe("the signatures for " + digest)
	return r.verdicts.Get(ctx, verdictKey{digest, publicKey}, description, func() (updater.Verdict, error) {
		return r.verify(ctx, digest, key)
	})
}

// verify looks where the updater does: among the referrers, and then under the two tags named after the digest.
// The updater stops at the first place with any signature. We go on, to say why it misses the right one.
func (r *Repository) verify(ctx context.Context, digest string, key *ecdsa.PublicKey) (updater.Verdict, error) {
	referrers, err := r.referringBundles(ctx, digest)
	if err != nil {
		return 0, err
	}
	tag := strings.Replace(digest, ":", "-", 1)
	updaterHasStopped := false
	var whyMissed updater.Verdict
	for _, place := range [][]string{referrers, {tag}, {tag + ".sig"}} {
		signatures, err := r.signaturesAt(ctx, place, digest)
		if err != nil {
			return 0, err
		}
		placeIsRead := !updaterHasStopped
		for _, s := range signatures {
			updaterHasStopped = updaterHasStopped || s.whyIgnored == 0
			switch {
			case !s.isMadeWith(key):
			case s.whyIgnored != 0:
				whyMissed = s.whyIgnored
			case placeIsRead:
				return updater.Signed, nil
			default:
				whyMissed = updater.SignedBehindOthers
			}
		}
	}
	switch {
	case whyMissed != 0:
		return whyMissed, nil
	case updaterHasStopped:
		return updater.SignedByOthers, nil
	}
	return updater.Unsigned, nil
}

// referringBundles returns the digests of the sigstore bundles that refer to a manifest.
func (r *Repository) referringBundles(ctx context.Context, digest string) ([]string, error) {
	var index manifest
	_, err := r.request(ctx, http.MethodGet, "referrers/"+digest, "", &index)
	if errors.Is(err, updater.ErrRegistryDown) || ctx.Err() != nil {
		return nil, err
	}
	if err != nil {
		return nil, nil // Registries that lack this API refuse the request in many ways.
	}
	var bundles []string
	for _, referrer := range index.Manifests {
		if referrer.ArtifactType == bundleType {
			bundles = append(bundles, referrer.Digest)
		}
	}
	return bundles, nil
}

// signaturesAt returns the signatures of an image that some manifests hold, themselves or through an index.
func (r *Repository) signaturesAt(ctx context.Context, references []string, imageDigest string) ([]signature, error) {
	manifests, err := r.readableManifests(ctx, references)
	if err != nil {
		return nil, err
	}
	for _, index := range manifests {
		var entries []string
		for _, entry := range index.Manifests {
			entries = append(entries, entry.Digest)
		}
		children, err := r.readableManifests(ctx, entries)
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			child.dockerFormat = child.dockerFormat || index.dockerFormat
			manifests = append(manifests, child)
		}
	}
	var signatures []signature
	for _, m := range manifests {
		found, err := r.signaturesIn(ctx, m, imageDigest)
		if err != nil {
			return nil, err
		}
		signatures = append(signatures, found...)
	}
	return signatures, nil
}

func (r *Repository) readableManifests(ctx context.Context, references []string) ([]manifest, error) {
	var manifests []manifest
	for _, reference := range references {
		m, err := r.manifest(ctx, reference)
		switch {
		case err == nil:
			manifests = append(manifests, m)
		case !isSkipped(err):
			return nil, err
		}
	}
	return manifests, nil
}

// signaturesIn returns the signatures of an image in all layers of one manifest.
func (r *Repository) signaturesIn(ctx context.Context, m manifest, imageDigest string) ([]signature, error) {
	var signatures []signature
	for i, layer := range m.Layers {
		if !isSignature(layer) {
			continue
		}
		var blob json.RawMessage
		resp, err := r.blob(ctx, layer, &blob)
		if err != nil && !isSkipped(err) {
			return nil, err
		}
		for _, s := range parseSignatures(layer, blob, resp.bodyHash, imageDigest) {
			if m.dockerFormat {
				s.whyIgnored = updater.SignedInDockerFormat
			} else if i > 0 {
				s.whyIgnored = updater.SignedInLaterLayer
			}
			signatures = append(signatures, s)
		}
	}
	return signatures, nil
}
