package sim

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/registry"
)

// The company's internal sites, whose certificate is signed by the company's own CA.
const (
	CompanyRegistry = "registry.corp.example"
	CompanyFiles    = "files.corp.example"
)

var (
	downloadSites    = []string{"dl.k8s.io", "github.com"}
	publicRegistries = []string{"registry.k8s.io", "mcr.microsoft.com", "ghcr.io", "quay.io", "index.docker.io"}
)

// Internet is an HTTP proxy on loopback that forwards nothing. It simulates the public download
// sites and registries, and the company's internal ones. It rejects every other host name.
type Internet struct {
	// Disconnected makes the public sites unreachable.
	Disconnected atomic.Bool
	// Connections counts the connection requests that the proxy has received.
	Connections atomic.Int32
	// PublicCA and CompanyCA are PEM.
	PublicCA, CompanyCA []byte

	proxy, sites *httptest.Server
	handlers     sync.Map
}

// StartInternet starts the proxy and the registries. There is no download site until ServeDownloads adds one.
func StartInternet() (*Internet, error) {
	public, err := selfSigned(slices.Concat(downloadSites, publicRegistries))
	company, failed := selfSigned([]string{CompanyRegistry, CompanyFiles})
	if err := errors.Join(err, failed); err != nil {
		return nil, err
	}
	asPEM := func(c tls.Certificate) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]})
	}
	i := &Internet{PublicCA: asPEM(public), CompanyCA: asPEM(company)}
	quiet := log.New(io.Discard, "", 0)
	i.Serve(&publicRegistry{}, publicRegistries...)
	i.Serve(registry.New(registry.Logger(quiet)), CompanyRegistry)
	i.sites = httptest.NewUnstartedServer(http.HandlerFunc(i.answer))
	i.sites.TLS = &tls.Config{Certificates: []tls.Certificate{public, company}}
	i.sites.Config.ErrorLog = quiet
	i.sites.StartTLS()
	i.proxy = httptest.NewServer(http.HandlerFunc(i.connect))
	return i, nil
}

func selfSigned(names []string) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, DNSNames: names, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// Close stops the servers.
func (i *Internet) Close() {
	i.proxy.Close()
	i.sites.Close()
}

// Proxy returns the proxy's URL.
func (i *Internet) Proxy() string { return i.proxy.URL }

// Serve serves a site under the given host names, which must be among those in the certificates.
func (i *Internet) Serve(site http.Handler, names ...string) {
	for _, name := range names {
		i.handlers.Store(name, site)
	}
}

// ServeDownloads serves a site under the names of the public download sites.
func (i *Internet) ServeDownloads(site http.Handler) { i.Serve(site, downloadSites...) }

func isCompany(name string) bool { return name == CompanyRegistry || name == CompanyFiles }

// site returns the handler for a host name, or nil if the host is unreachable.
func (i *Internet) site(name string) http.Handler {
	if site, found := i.handlers.Load(name); found && (isCompany(name) || !i.Disconnected.Load()) {
		return site.(http.Handler)
	}
	return nil
}

func (i *Internet) answer(w http.ResponseWriter, r *http.Request) {
	site := i.site(r.Host)
	if site == nil {
		panic(http.ErrAbortHandler)
	}
	site.ServeHTTP(w, r)
}

func (i *Internet) connect(w http.ResponseWriter, r *http.Request) {
	i.Connections.Add(1)
	if r.Method != http.MethodConnect || i.site(r.URL.Hostname()) == nil {
		http.Error(w, "no route", http.StatusBadGateway)
		return
	}
	far, err := net.Dial("tcp", i.sites.Listener.Addr().String())
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer far.Close()
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}
