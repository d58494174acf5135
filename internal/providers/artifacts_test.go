package providers

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
)

func daemonSet(name, image string) appsv1.DaemonSet {
	var set appsv1.DaemonSet
	set.Name = name
	set.Status.DesiredNumberScheduled = 1
	set.Spec.Template.Spec.Containers = []corev1.Container{{Name: name, Image: image, Command: []string{name}}}
	return set
}

// shortNames lists the files, and then the images without their registries and tags.
func shortNames(set artifact.Set) string {
	var names []string
	for _, file := range set.Files {
		names = append(names, file.Name)
	}
	for _, image := range set.Images {
		short, _, _ := strings.Cut(image.Source[strings.LastIndex(image.Source, "/")+1:], ":")
		names = append(names, strings.TrimPrefix(short, "windows-host-process-containers-"))
	}
	return strings.Join(names, " ")
}

func TestWhatEachPlatformNeeds(t *testing.T) {
	const (
		file = "apiVersion: dormer.dev/v1alpha1\nkind: WindowsNodes\npools: [{name: win, windows: 2022, prePull: [app]}]\n"

		kubernetes = "containerd kubelet kubeadm kube-log-runner kube-proxy "
		flannel    = kubernetes + "flanneld flannel-cni cni-plugins pause base-image app"
		calico     = kubernetes + "pause base-image node-windows cni-windows app"
	)
	calicoNode := daemonSet("calico-node", "corp.example/calico/node:v3")
	manager := daemonSet("cloud-node-manager", "corp.example/manager:1")
	for name, c := range map[string]struct {
		settings, calico string
		daemonSets       []appsv1.DaemonSet
		want             string
		notes            int
	}{
		"kubeadm": {want: flannel + " agnhost", notes: 1},
		"Flannel to install": {
			settings: "network: {installFlannel: true}", want: flannel + " flannel flannel-cni-plugin agnhost", notes: 1,
		},
		"Calico in the cluster":    {daemonSets: []appsv1.DaemonSet{calicoNode}, want: calico + " agnhost"},
		"Calico by its flag":       {calico: "3.32.1", settings: "verify: {probe: powershell}", want: calico + " servercore agnhost"},
		"Azure without a cluster":  {settings: "platform: azure", want: "kube-proxy base-image app agnhost", notes: 2},
		"EKS, which has the probe": {settings: "platform: eks", want: "app agnhost"},
		"Azure": {
			settings: "platform: azure", daemonSets: []appsv1.DaemonSet{calicoNode, manager},
			want: "kube-proxy base-image manager node-windows cni-windows app agnhost",
		},
	} {
		t.Run(name, func(t *testing.T) {
			all := All()
			parsed, err := config.Parse("dormer.yaml", []byte(file+c.settings), all.PlatformNames()...)
			if err != nil {
				t.Fatal(err)
			}
			request := platform.Request{Config: parsed, Networks: all.Networks, Addons: all.Addons}
			provider, err := all.Resolve(request, nil)
			if err != nil {
				t.Fatal(err)
			}
			site := artifact.WithoutCluster(parsed)
			_, err = provider.Artifacts(request, site)
			if errors.Is(err, platform.ErrNeedsVersion) == (parsed.Platform == "eks") {
				t.Errorf("only EKS should need no version, got %v", err)
			}

			site.Kubernetes = version.MustParseSemantic("1.34.3")
			if c.daemonSets != nil {
				site.Snapshot = &snapshot.Snapshot{Version: site.Kubernetes, DaemonSets: c.daemonSets}
			}
			if c.calico != "" {
				site.Network, site.NetworkVersion = network.Calico, c.calico
			}
			needs, err := provider.Artifacts(request, site)
			needs = artifact.Join(needs, artifact.Probes(parsed, provider.Info().HasServerCore)).Distinct()
			if got := shortNames(needs); err != nil || got != c.want || len(needs.Notes) != c.notes {
				t.Errorf("got %q, the notes %q and %v\nwant %q and %d notes", got, needs.Notes, err, c.want, c.notes)
			}
		})
	}
}
