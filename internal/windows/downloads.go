package windows

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/version"
)

// Pinned versions. Each has its checksum in this file.
const (
	ContainerdVersion = "2.3.4"
	FlannelVersion    = "v0.28.9"
	FlannelCNIVersion = "v1.9.1-flannel3"
	CNIPluginsVersion = "v1.9.1"
)

// Folders on a node.
const (
	binDir        = `C:\k`
	cniBinDir     = `C:\opt\cni\bin`
	containerdDir = `C:\Program Files\containerd`
)

// Download is one file that a node fetches and verifies.
type Download struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	URL     string `json:"url"`
	// Path is the file's path in a mirror: the host and the path of its original URL.
	Path string `json:"path"`
	// SHA256 is empty if the version depends on the cluster. The checksum is
	// then downloaded from URL + ".sha256".
	SHA256 string `json:"sha256"`
	Folder string `json:"folder"`
	// Files are the names installed in Folder: the files to extract from an archive,
	// or the name to save any other download under.
	Files   []string `json:"files"`
	Archive bool     `json:"archive"`
}

// DownloadNames lists every download that the configuration can override.
var DownloadNames = []string{
	"containerd", "kubelet", "kubeadm", "kube-log-runner", "kube-proxy", "crictl",
	"flanneld", "flannel-cni", "cni-plugins",
}

// KubernetesURL returns the download URL of a Kubernetes program for Windows.
func KubernetesURL(tag, program string) string {
	return fmt.Sprintf("https://dl.k8s.io/%s/bin/windows/amd64/%s.exe", tag, program)
}

// NodeDownloads lists what any node of this Kubernetes version needs.
func NodeDownloads(kubernetes *version.Version) []Download {
	downloads := []Download{{
		Name:    "containerd",
		Version: ContainerdVersion,
		URL: fmt.Sprintf("https://github.com/containerd/containerd/releases/download/v%[1]s/containerd-%[1]s-windows-amd64.tar.gz",
			ContainerdVersion),
		SHA256:  "5a61f42abd362cf21a9af6dff03edf1df2261e6fe6f3c2e45d132d12b99fdf49",
		Folder:  containerdDir,
		Files:   []string{"containerd.exe", "containerd-shim-runhcs-v1.exe", "ctr.exe"},
		Archive: true,
	}}
	tag := "v" + kubernetes.String()
	for _, name := range []string{"kubelet", "kubeadm", "kube-log-runner", "kube-proxy"} {
		downloads = append(downloads, Download{
			Name:    name,
			Version: tag,
			URL:     KubernetesURL(tag, name),
			Folder:  binDir,
			Files:   []string{name + ".exe"},
		})
	}
	// Since 1.31, kubeadm calls the container runtime directly and does not need crictl.
	if kubernetes.Minor() <= 30 {
		tools := fmt.Sprintf("v1.%d.0", kubernetes.Minor())
		downloads = append(downloads, Download{
			Name:    "crictl",
			Version: tools,
			URL:     fmt.Sprintf("https://github.com/kubernetes-sigs/cri-tools/releases/download/%[1]s/crictl-%[1]s-windows-amd64.tar.gz", tools),
			Folder:  binDir,
			Files:   []string{"crictl.exe"},
			Archive: true,
		})
	}
	return downloads
}

// FlannelDownloads lists what a node needs for Flannel's VXLAN backend.
func FlannelDownloads() []Download {
	return []Download{{
		Name:    "flanneld",
		Version: FlannelVersion,
		URL:     "https://github.com/flannel-io/flannel/releases/download/" + FlannelVersion + "/flanneld.exe",
		SHA256:  "7d43b3de5635891e68b36458d912a94c2eb94e15d878d486f539309db5845861",
		Folder:  binDir,
		Files:   []string{"flanneld.exe"},
	}, {
		Name:    "flannel-cni",
		Version: FlannelCNIVersion,
		URL:     "https://github.com/flannel-io/cni-plugin/releases/download/" + FlannelCNIVersion + "/flannel-amd64.exe",
		SHA256:  "768c4a04e6ee3f7e3f9280488359b7e4bba4220246795261994a77a366860cc6",
		Folder:  cniBinDir,
		Files:   []string{"flannel.exe"},
	}, {
		Name:    "cni-plugins",
		Version: CNIPluginsVersion,
		URL: fmt.Sprintf("https://github.com/containernetworking/plugins/releases/download/%[1]s/cni-plugins-windows-amd64-%[1]s.tgz",
			CNIPluginsVersion),
		SHA256:  "c09a62523d76b32b883b6a9ee824c997b5c3cc8b3caebc8612c2f64fbbe97334",
		Folder:  cniBinDir,
		Files:   []string{"win-overlay.exe", "host-local.exe"},
		Archive: true,
	}}
}
