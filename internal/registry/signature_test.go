package registry

import (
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

	"github.com/argoimage/terraform-provider-argoimage/internal/testenv"
	"github.com/argoimage/terraform-provider-argoimage/internal/updater"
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
	otherKey, _ := newSigner(t)
	hex := strings.Repeat("ab", 32)

	simple := func(signed string) map[string]string {
		payload := `{"critical":{"image":{"docker-manifest-digest":"sha256:` + signed + `"}}}`
		return map[string]string{
			"manifests/sha256-" + hex + ".sig": fmt.Sprintf(`{"layers":[{"mediaType":%q,"digest":"sha256:2","annotations":{"dev.cosignproject.cosign/signature":%q}}]}`,
				simpleSigningType, sign(payload)),
			"blobs/sha256:2": payload,
		}
	}
	bundle := func(index string) map[string]string {
		statement := `{"_type":"https://in-toto.io/Statement/v1","subject":[{"digest":{"sha256":"` + hex + `"}}]}`
		return map[string]string{
			index:                fmt.Sprintf(`{"manifests":[{"artifactType":%q,"digest":"sha256:1"}]}`, bundleType),
			"manifests/sha256:1": fmt.Sprintf(`{"layers":[{"mediaType":%q,"digest":"sha256:2"}]}`, bundleType),
			"blobs/sha256:2": fmt.Sprintf(`{"dsseEnvelope":{"payloadType":"application/vnd.in-toto+json","payload":%q,"signatures":[{"sig":%q}]}}`,
				base64.StdEncoding.EncodeToString([]byte(statement)), sign(fmt.Sprintf("DSSEv1 28 application/vnd.in-toto+json %d %s", len(statement), statement))),
		}
	}
	for name, tc := range map[string]struct {
		documents map[string]string
		key       string
		want      updater.Verdict
	}{
		"a .sig tag":                   {simple(hex), key, updater.Signed},
		"a bundle among the referrers": {bundle("referrers/sha256:" + hex), key, updater.Signed},
		"a bundle under a tag":         {bundle("manifests/sha256-" + hex), key, updater.Signed},
		"another key":                  {simple(hex), otherKey, updater.SignedByOthers},
		"another image's signature":    {simple(strings.Repeat("cd", 32)), key, updater.SignedByOthers},
		"no signature":                 {nil, key, updater.Unsigned},
		"no key":                       {simple(hex), "not PEM", updater.KeyUnusable},
	} {
		server := answering(t, "/acme/api/", func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
			document, ok := tc.documents[strings.TrimPrefix(req.URL.Path, "/v2/acme/api/")]
			if !ok {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write([]byte(document))
		})
		if got, err := anonymously(t, server).Verify(t.Context(), "sha256:"+hex, tc.key); got != tc.want || err != nil {
			t.Errorf("%s: got %v, %v, want %v", name, got, err, tc.want)
		}
	}
}
