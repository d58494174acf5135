package journey

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"dormer.dev/dormer/lab/capi"
	"dormer.dev/dormer/lab/controlplane"
)

// interceptor receives each of dormer's requests, and may pass it on to the API server.
type interceptor func(w http.ResponseWriter, r *http.Request, api http.Handler)

// kubeconfigThrough writes a kubeconfig with which a user reaches a control plane through an interceptor.
func (w *world) kubeconfigThrough(plane *controlplane.ControlPlane, user controlplane.User, intercept interceptor) string {
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(plane.Config))
	w.must(err)
	api := &httputil.ReverseProxy{
		Transport: transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "https", Host: plane.Endpoint}) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
		ErrorLog:     log.New(io.Discard, "", 0),
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { intercept(w, r, api) }))
	server.Config.ErrorLog = api.ErrorLog
	server.StartTLS()
	w.t.Cleanup(server.Close)
	authority, err := cert.EncodeCertificates(server.Certificate())
	w.must(err)
	path := filepath.Join(w.t.TempDir(), "kubeconfig")
	w.must(plane.WriteKubeconfig(path, user, server.URL, authority))
	return path
}

// through returns the same world, with an interceptor in front of each API server.
func (w *world) through(intercept interceptor) *world {
	other := *w
	other.kubeconfig = w.kubeconfigThrough(w.ControlPlane, controlplane.Operator, intercept)
	if w.Azure == nil {
		return &other
	}
	// A cluster that has not been created yet has no such Secret.
	const secret = "secret " + capi.ClusterName + "-kubeconfig"
	if w.manage("get --ignore-not-found -o name "+secret) != "" {
		content, err := os.ReadFile(other.kubeconfig)
		w.must(err)
		w.manage(fmt.Sprintf(`patch %s -p {"data":{"value":%q}}`, secret, base64.StdEncoding.EncodeToString(content)))
	}
	other.kubeconfig = w.kubeconfigThrough(w.Azure.Management, controlplane.Operator, intercept)
	return &other
}

// stuckAt returns the same world, in which the chosen requests get no response. dormer stays at that point until it is killed.
func (w *world) stuckAt(chosen func(*http.Request) bool) *world {
	return w.through(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if !chosen(r) {
			api.ServeHTTP(w, r)
			return
		}
		// The server notices a closed connection only once the body is read.
		bodyOf(r)
		<-r.Context().Done()
	})
}

// isStep is true of every write except the periodic renewals of the lock.
func isStep(r *http.Request) bool {
	renewal := r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/leases/")
	return r.Method != http.MethodGet && !renewal && controlplane.IsWrite(r.RequestURI)
}

// bodyOf leaves the body to be read again.
func bodyOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

// expireLock makes the locks look expired, so that the next run need not wait for that.
func (w *world) expireLock() {
	past := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().Add(-time.Hour).Format(metav1.RFC3339Micro))
	expire := func(plane *controlplane.ControlPlane, namespace, name string) {
		_, _ = plane.Client.CoordinationV1().Leases(namespace).Patch(w.t.Context(), name, types.MergePatchType, past, metav1.PatchOptions{})
	}
	expire(w.ControlPlane, metav1.NamespaceSystem, "dormer-lock")
	if w.Azure != nil {
		expire(w.Azure.Management, capi.Namespace, "dormer-lock-"+capi.ClusterName)
	}
}
