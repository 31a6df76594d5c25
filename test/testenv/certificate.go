package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

// A Certificate is self-signed for 127.0.0.1 and localhost. It is its own authority, and clients can present it too.
type Certificate struct {
	PEM, KeyPEM   string
	File, KeyFile string
	// TLS presents the certificate as a server and trusts it as a client. Clone it before use.
	TLS *tls.Config
}

// NewCertificate makes a certificate with a new key.
func NewCertificate(t T) Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(t, err)
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: uniqueName("certificate"), Organization: []string{adminGroup}},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, DNSNames: []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(48 * time.Hour),
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		IsCA:        true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Must(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	Must(t, err)

	c := Certificate{
		PEM:    string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		KeyPEM: string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})),
		TLS: &tls.Config{
			RootCAs:      x509.NewCertPool(),
			Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
			// As a client it stays anonymous, so that a token decides who it is.
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &tls.Certificate{}, nil },
		},
	}
	c.TLS.RootCAs.AppendCertsFromPEM([]byte(c.PEM))
	dir := TempDir(t)
	c.File, c.KeyFile = WriteFile(t, dir, "tls.crt", c.PEM), WriteFile(t, dir, "tls.key", c.KeyPEM)
	return c
}

// Client returns an HTTP client that trusts only this certificate.
func (c Certificate) Client() *http.Client {
	transport := &http.Transport{TLSClientConfig: c.TLS.Clone(), MaxIdleConnsPerHost: 16}
	return &http.Client{Timeout: timeout, Transport: transport}
}

// Serve runs an HTTPS server with this certificate for as long as t lasts.
func (c Certificate) Serve(t T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.TLS = c.TLS.Clone()
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}
