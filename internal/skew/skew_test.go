package skew

import (
	"fmt"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

func TestVersionSkew(t *testing.T) {
	const controller = `apiVersion: v1
kind: Node
metadata: {name: cp, labels: {node-role.kubernetes.io/control-plane: ""}}
status: {nodeInfo: {kubeletVersion: v1.33.4}}
`
	const apiServer = `---
apiVersion: v1
kind: Pod
metadata: {name: kube-apiserver-cp, namespace: kube-system, labels: {component: kube-apiserver}}
spec: {nodeName: cp, containers: [{name: kube-apiserver, image: "registry.k8s.io/kube-apiserver:%s"}]}
status: {phase: Running}`
	// These are the bytes that nodes carry, so a later release must read them.
	const recorded = "v1 containerd=2.1.0@5a61f42abd36 flanneld=v0.27.0@7d43b3de5635"
	for name, c := range map[string]struct {
		server, kubelet, runtime, installed, more, checksum, behind, ahead string
	}{
		"current":                     {kubelet: "v1.34.3", installed: Installed(pinned())},
		"a patch behind":              {kubelet: "v1.34.1", behind: "kubelet v1.34.1 to v1.34.3"},
		"ahead":                       {kubelet: "v1.35.0", ahead: "kubelet v1.35.0 to v1.34.3"},
		"a patch behind on EKS":       {server: "v1.34.3-eks-1", kubelet: "v1.34.1-eks-2"},
		"a release behind on EKS":     {server: "v1.34.3-eks-1", kubelet: "v1.33.5-eks-2", behind: "kubelet v1.33 to v1.34"},
		"a control plane node is old": {kubelet: "v1.33.4", more: controller},
		"another API server is old":   {kubelet: "v1.33.4", more: controller + fmt.Sprintf(apiServer, "v1.33.4")},
		"only that node's kubelet is old": {
			kubelet: "v1.33.4", more: controller + fmt.Sprintf(apiServer, "v1.34.3"), behind: "kubelet v1.33.4 to v1.34.3",
		},
		"containerd as the node reports it": {kubelet: "v1.34.3", runtime: "1.7.20", behind: "containerd 1.7.20 to " + windows.ContainerdVersion},
		"containerd of the user's choice":   {kubelet: "v1.34.3", runtime: "1.7.20", checksum: strings.Repeat("a", 64)},
		"containerd of a newer dormer": {
			kubelet: "v1.34.3", installed: "v1 containerd=9.0.0@0", ahead: "containerd 9.0.0 to " + windows.ContainerdVersion,
		},
		"by the record": {kubelet: "v1.34.3", installed: recorded,
			behind: "containerd 2.1.0 to " + windows.ContainerdVersion + " flanneld v0.27.0 to " + windows.FlannelVersion},
		"another file of the same version": {kubelet: "v1.34.3",
			installed: "v1 containerd=" + windows.ContainerdVersion + "@b", checksum: strings.Repeat("a", 64),
			behind: fmt.Sprintf("containerd %s@b to %[1]s@aaaaaaaaaaaa", windows.ContainerdVersion)},
	} {
		t.Run(name, func(t *testing.T) {
			if c.server == "" {
				c.server = "v1.34.3"
			}
			s := examine(t, c.more, fmt.Sprintf(`apiVersion: v1
kind: Node
metadata: {name: win, labels: {dormer.dev/host: win}, annotations: {dormer.dev/installed: %q}}
status: {nodeInfo: {kubeletVersion: %s, containerRuntimeVersion: "containerd://%s"}}`, c.installed, c.kubelet, c.runtime),
				fmt.Sprintf("{apiVersion: dormer.dev/v1alpha1, kind: Bundle, version: 1, kubernetes: %s}", c.server))
			file := config.Empty()
			file.Downloads = map[string]config.Download{"containerd": {SHA256: c.checksum}}
			if got, want := fmt.Sprint(Behind(s, file, s.Node("win")), Ahead(s, file, s.Node("win"))),
				fmt.Sprintf("[%s] [%s]", c.behind, c.ahead); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func examine(t *testing.T, documents ...string) *snapshot.Snapshot {
	t.Helper()
	s, err := snapshot.Read(t.Context(),
		snapshot.Input{Paths: []string{"-"}, Stdin: strings.NewReader(strings.Join(documents, "\n---\n"))}, snapshot.ForRules)
	if err != nil || len(s.Files.Problems) > 0 {
		t.Fatal(err, s)
	}
	return s
}
