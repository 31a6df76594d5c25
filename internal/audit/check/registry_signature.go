package check

import (
	"fmt"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/finding"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/object"
	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
)

// keySecret returns the Secret of the key that an image's signature is verified with, if this updater verifies it.
func (f *Facts) keySecret(image *Image) (object.Ref, bool) {
	if image.Verification == nil || !f.Version.AtLeast(1, 3, 0) {
		return object.Ref{}, false
	}
	ref := object.Ref{Namespace: f.Ref.Namespace, Name: image.Verification.CosignKey.SecretName}
	return ref, object.CheckName(ref.Name) == nil && object.CheckNamespace(ref.Namespace) == nil
}

// CosignKey returns the public key that an image's signature is verified with.
// It is "" if there is none, or it was not read.
func (f *Facts) CosignKey(image *Image) string {
	ref, ok := f.keySecret(image)
	if !ok {
		return ""
	}
	secret, _ := object.As[struct{ Data map[string][]byte }](f.Secrets[ref])
	return string(secret.Data[image.Verification.CosignKey.Key])
}

func (f *Facts) describeCosignKey(image *Image) string {
	ref, _ := f.keySecret(image)
	return fmt.Sprintf("the key %q of the Secret %s", image.Verification.CosignKey.Key, ref)
}

func cosignKeyMissing(f *Facts, image *Image) *finding.Finding {
	ref, verifies := f.keySecret(image)
	if _, read := f.Secrets[ref]; !verifies || !read || f.CosignKey(image) != "" {
		return nil
	}
	return findingAt("verification", "Signatures are to be verified with %s, which does not exist, "+
		"so the updater deploys no tag of %s. Put the cosign public key there, or correct cosign_key.",
		f.describeCosignKey(image), image.Name()).MarkMayResolveInApply()
}

func signatureUnverified(c tagChoice) *finding.Finding {
	if c.Signature == 0 || c.Signature == updater.Signed {
		return nil
	}
	const replaceSignatures = "Remove its signatures with cosign clean and sign it again, with this key first"
	key := c.facts.describeCosignKey(c.image)
	var problem, fix string
	switch c.Signature {
	case updater.KeyUnusable:
		return findingAt("verification", "The updater will deploy no tag of %s, "+
			"because %s is not an ECDSA public key in PEM. Store the content of cosign.pub there.", c.name, key)
	case updater.SignedByOthers:
		problem, fix = "is not signed with "+key, replaceSignatures
	case updater.SignedInLaterLayer:
		problem = "its signature by " + key + " is not the first layer of the signatures' manifest, " +
			"and only the first layer is read, so a further signature does not help"
		fix = replaceSignatures
	case updater.SignedBehindOthers:
		problem = "its signature by " + key + " is stored under a tag, and only the referrers are read " +
			"while they hold another signature or attestation"
		fix = "Sign it with cosign sign --new-bundle-format, which adds a referrer"
	case updater.SignedInDockerFormat:
		problem = "its signature is stored with Docker media types, and only OCI manifests are read"
		fix = "Remove the signature with cosign clean and sign it again without COSIGN_DOCKER_MEDIA_TYPES"
	default:
		problem, fix = "has no cosign signature", "Sign it"
	}
	return findingAt("verification", "%s:%s wins but %s. The updater will refuse it, "+
		"and does not fall back to an older tag. %s, or add it to ignore_tags.", c.name, c.winner, problem, fix)
}
