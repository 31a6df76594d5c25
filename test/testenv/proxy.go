package testenv

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

// A Fault serves a request in place of the real server, to which it may still pass it.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// A Proxy stands in front of an HTTPS server, with that server's certificate. Like many load balancers it speaks only HTTP/1.1.
type Proxy struct {
	// Address is its host:port.
	Address string

	fault    atomic.Pointer[Fault]
	upstream http.Handler
	front    *http.Server
	cert     Certificate
}

// StartProxy starts a proxy that passes everything on to the server at address.
func StartProxy(t T, address string, certificate Certificate) *Proxy {
	t.Helper()
	upstream := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: address})
	upstream.Transport, upstream.ErrorLog = certificate.Client().Transport, discardLog
	upstream.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	p := &Proxy{Address: FreeAddress(t), upstream: upstream, cert: certificate}
	p.Inject(Pass)
	p.Open(t)
	t.Cleanup(p.Close)
	return p
}

// StartProxy starts a proxy in front of the API server. It also returns a kubeconfig that connects the user through it.
func (u User) StartProxy(t T) (proxy *Proxy, kubeconfig string) {
	t.Helper()
	proxy = StartProxy(t, strings.TrimPrefix(u.cluster.URL, "https://"), u.cluster.Certificate)
	return proxy, u.KubeconfigFor(t, "https://"+proxy.Address, "default")
}

var discardLog = log.New(io.Discard, "", 0)

// Inject sets what happens to every request from now on.
func (p *Proxy) Inject(fault Fault) { p.fault.Store(&fault) }

// Close drops all connections and refuses new ones.
func (p *Proxy) Close() { _ = p.front.Close() }

// Open makes a closed proxy listen again.
func (p *Proxy) Open(t T) {
	t.Helper()
	listener, err := net.Listen("tcp", p.Address)
	Must(t, err)
	front := &http.Server{
		TLSConfig: p.cert.TLS.Clone(), ErrorLog: discardLog, Protocols: new(http.Protocols),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*p.fault.Load())(w, r, p.upstream) }),
	}
	front.Protocols.SetHTTP1(true)
	p.front = front
	go func() { _ = front.ServeTLS(listener, "", "") }()
}

// Pass passes the request on unchanged.
func Pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// Reset drops the connection before the server sees the request.
func Reset(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// LoseReply drops the connection after the server has done what was asked.
func LoseReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// Status answers as a gateway would, with a status and a page of its own.
func Status(code int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		http.Error(w, "<html>"+http.StatusText(code)+"</html>", code)
	}
}
