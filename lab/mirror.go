package lab

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"dormer.dev/dormer/lab/winhost"
)

// Mirror is a download site on loopback, whose programs are the hosts' stand-ins.
type Mirror struct {
	// Corrupt makes it serve files that do not match their checksums.
	Corrupt atomic.Bool
	// Requests counts the requests that have no Range header.
	Requests atomic.Int32
	// Stalled delays every response while it is locked.
	Stalled sync.Mutex

	server  *httptest.Server
	standin string
	files   map[string][]byte
	// settings is the block of dormer.yaml that names the mirror.
	settings string
	// Checksums is a block of dormer.yaml that keeps the public URLs but sets the stand-ins' checksums in place of the pinned ones.
	Checksums string
}

var (
	kubernetesPrograms = []string{"kubelet", "kubeadm", "kube-log-runner", "kube-proxy"}
	releasedProgram    = regexp.MustCompile(`^/(v1\.\d+\.\d+)/(` + strings.Join(kubernetesPrograms, "|") + `)$`)
)

func startMirror(standin string) *Mirror {
	m := &Mirror{standin: standin, files: map[string][]byte{}, settings: "downloads:\n", Checksums: "downloads:\n"}
	m.server = httptest.NewServer(http.HandlerFunc(m.serve))
	program := func(name, version string) []byte { return winhost.Executable(standin, name, version) }
	archive := func(version string, members ...string) []byte {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		writer := tar.NewWriter(zipped)
		for _, member := range members {
			content := program(strings.TrimSuffix(path.Base(member), ".exe"), version)
			// Writing to memory cannot fail.
			_ = writer.WriteHeader(&tar.Header{Name: member, Mode: 0o755, Size: int64(len(content))})
			_, _ = writer.Write(content)
		}
		_, _ = writer.Close(), zipped.Close()
		return packed.Bytes()
	}
	for _, name := range kubernetesPrograms {
		m.settings += fmt.Sprintf("  %s:\n    url: %s/{version}/%[1]s\n", name, m.server.URL)
	}
	m.publish("crictl", archive("", "crictl.exe"), true)
	m.publish("containerd",
		archive("2.3.4", "bin/containerd.exe", "bin/containerd-shim-runhcs-v1.exe", "bin/containerd-stress.exe", "bin/ctr.exe"), false)
	m.publish("flanneld", program("flanneld", ""), false)
	m.publish("flannel-cni", program("flannel", ""), false)
	m.publish("cni-plugins", archive("", "./win-overlay.exe", "./win-bridge.exe", "./host-local.exe"), false)
	return m
}

// publish puts the checksum beside the file, as Kubernetes does, or else into the settings.
func (m *Mirror) publish(name string, content []byte, checksumBeside bool) {
	sum := fmt.Sprintf("%x", sha256.Sum256(content))
	m.files["/"+name] = content
	m.settings += fmt.Sprintf("  %s:\n    url: %s/%[1]s\n", name, m.server.URL)
	if checksumBeside {
		m.files["/"+name+".sha256"] = []byte(sum)
	} else {
		m.settings += "    sha256: " + sum + "\n"
		m.Checksums += "  " + name + ": {sha256: " + sum + "}\n"
	}
}

// find returns a file's content. The Kubernetes programs exist in every version.
func (m *Mirror) find(name string) ([]byte, bool) {
	program, checksum := strings.CutSuffix(name, ".sha256")
	match := releasedProgram.FindStringSubmatch(program)
	if match == nil {
		content, found := m.files[name]
		return content, found
	}
	content := winhost.Executable(m.standin, match[2], match[1])
	if checksum {
		return fmt.Appendf(nil, "%x", sha256.Sum256(content)), true
	}
	return content, true
}

func (m *Mirror) serve(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Range") == "" {
		m.Requests.Add(1)
	}
	m.Stalled.Lock()
	content, found := m.find(r.URL.Path)
	m.Stalled.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	_, _ = w.Write(content)
	if m.Corrupt.Load() && path.Ext(r.URL.Path) != ".sha256" {
		_, _ = w.Write([]byte("tampered"))
	}
}

// Stop takes the site off the network.
func (m *Mirror) Stop() { m.server.Close() }

var upstreamPaths = map[string]*regexp.Regexp{
	"/$1/$2$3": regexp.MustCompile(`^dl.k8s.io/(v[\d.]+)/bin/windows/amd64/([a-z-]+)\.exe(\.sha256)?$`),
	"/crictl$1": regexp.MustCompile(
		`^github.com/kubernetes-sigs/cri-tools/releases/download/v[\d.]+/crictl-v[\d.]+-windows-amd64.tar.gz(\.sha256)?$`),
	"/containerd":  regexp.MustCompile(`^github.com/containerd/containerd/releases/download/v[\d.]+/containerd-[\d.]+-windows-amd64.tar.gz$`),
	"/flanneld":    regexp.MustCompile(`^github.com/flannel-io/flannel/releases/download/v[\d.]+/flanneld.exe$`),
	"/flannel-cni": regexp.MustCompile(`^github.com/flannel-io/cni-plugin/releases/download/v[^/]+/flannel-amd64.exe$`),
	"/cni-plugins": regexp.MustCompile(
		`^github.com/containernetworking/plugins/releases/download/v[\d.]+/cni-plugins-windows-amd64-v[\d.]+.tgz$`),
}

// serveUpstream serves the same files at their upstream URLs.
func (m *Mirror) serveUpstream(w http.ResponseWriter, r *http.Request) {
	for own, upstream := range upstreamPaths {
		if asked := r.Host + r.URL.Path; upstream.MatchString(asked) {
			r.URL.Path = upstream.ReplaceAllString(asked, own)
			m.serve(w, r)
			return
		}
	}
	http.NotFound(w, r)
}
