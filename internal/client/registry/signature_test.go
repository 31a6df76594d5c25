package registry

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/argoimage/terraform-provider-argoimage/internal/model/updater"
	"github.com/argoimage/terraform-provider-argoimage/test/testenv"
)

// newSigner returns a public key in PEM, and a function that signs with its private half.
func newSigner(t *testing.T) (string, func(message string) string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testenv.Must(t, err)
	der, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
	testenv.Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), func(message string) string {
		hash := sha256.Sum256([]byte(message))
		signature, err := ecdsa.SignASN1(rand.Reader, key, hash[:])
		testenv.Must(t, err)
		return base64.StdEncoding.EncodeToString(signature)
	}
}

func TestVerify(t *testing.T) {
	t.Parallel()
	key, sign := newSigner(t)
	_, signAsOther := newSigner(t)
	hex := strings.Repeat("ab", 32)
	referrers, bundleTag, sigTag := "referrers/sha256:"+hex, "manifests/sha256-"+hex, "manifests/sha256-"+hex+".sig"

	// stored holds the blobs and the manifests that the cases refer to by digest.
	stored := map[string]string{}
	store := func(kind, content string) string {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))
		stored[kind+"/"+digest] = content
		return digest
	}
	simpleLayer := func(signedHex string, sign func(string) string) string {
		payload := `{"critical":{"image":{"docker-manifest-digest":"sha256:` + signedHex + `"}}}`
		return fmt.Sprintf(`{"mediaType":%q,"digest":%q,"annotations":{"dev.cosignproject.cosign/signature":%q}}`,
			simpleSigningType, store("blobs", payload), sign(payload))
	}
	layers := func(layers ...string) string { return `{"layers":[` + strings.Join(layers, ",") + `]}` }
	indexOf := func(bundle string) string {
		manifest := layers(fmt.Sprintf(`{"mediaType":%q,"digest":%q}`, bundleType, store("blobs", bundle)))
		return fmt.Sprintf(`{"manifests":[{"artifactType":%q,"digest":%q}]}`, bundleType, store("manifests", manifest))
	}
	bundle := func(signedHex string, sign func(string) string) string {
		statement := `{"_type":"https://in-toto.io/Statement/v1","subject":[{"digest":{"sha256":"` + signedHex + `"}}]}`
		signed := fmt.Sprintf("DSSEv1 28 application/vnd.in-toto+json %d %s", len(statement), statement)
		return indexOf(fmt.Sprintf(
			`{"dsseEnvelope":{"payloadType":"application/vnd.in-toto+json","payload":%q,"signatures":[{"sig":%q}]}}`,
			base64.StdEncoding.EncodeToString([]byte(statement)), sign(signed)))
	}
	good, foreign, otherHex := simpleLayer(hex, sign), simpleLayer(hex, signAsOther), strings.Repeat("cd", 32)

	type documents map[string]string
	for name, tc := range map[string]struct {
		documents   documents
		contentType types.MediaType
		want        updater.Verdict
	}{
		"a .sig tag":                   {documents: documents{sigTag: layers(good, foreign)}, want: updater.Signed},
		"a bundle among the referrers": {documents: documents{referrers: bundle(hex, sign)}, want: updater.Signed},
		"a bundle under a tag":         {documents: documents{bundleTag: bundle(hex, sign)}, want: updater.Signed},
		"no signature":                 {want: updater.Unsigned},
		"another key":                  {documents: documents{sigTag: layers(foreign)}, want: updater.SignedByOthers},
		"a second layer":               {documents: documents{sigTag: layers(foreign, good)}, want: updater.SignedInLaterLayer},
		"another image's signature": {
			documents: documents{sigTag: layers(simpleLayer(otherHex, sign))},
			want:      updater.Unsigned,
		},
		"Docker's media types": {
			documents:   documents{sigTag: layers(good)},
			contentType: types.DockerManifestSchema2,
			want:        updater.SignedInDockerFormat,
		},
		"behind a bundle with no envelope": {
			documents: documents{referrers: indexOf(`{"messageSignature":{}}`), sigTag: layers(good)},
			want:      updater.Signed,
		},
		"behind a bundle for another image": {
			documents: documents{referrers: bundle(otherHex, signAsOther), sigTag: layers(good)},
			want:      updater.Signed,
		},
		"behind another signer's attestation": {
			documents: documents{referrers: bundle(hex, signAsOther), sigTag: layers(good)},
			want:      updater.SignedBehindOthers,
		},
	} {
		server := intercepting(t, "/acme/api/", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
			path := strings.TrimPrefix(req.URL.Path, "/v2/acme/api/")
			document := cmp.Or(tc.documents[path], stored[path])
			w.Header().Set("Content-Type", string(cmp.Or(tc.contentType, types.OCIManifestSchema1)))
			if document == "" {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write([]byte(document))
		})
		got, err := anonymously(t, server).Verify(t.Context(), "sha256:"+hex, key)
		if got != tc.want || err != nil {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, tc.want)
		}
	}

	got, err := new(Repository).Verify(t.Context(), "sha256:"+hex, "not PEM")
	if got != updater.KeyUnusable {
		t.Errorf("with no key: got %v, %v", got, err)
	}
}
