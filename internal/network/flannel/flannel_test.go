package flannel

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
)

func TestTheEditChangesOnlyTheVNIAndThePort(t *testing.T) {
	for before, want := range map[string]string{
		`{"Network":"n","Backend":{"Type":"vxlan"}}`: `{"Network":"n","Backend":{"Type":"vxlan", "VNI": ` +
			`4096, "Port": 4789}}`,
		`{"backend": {"vni": 1, "type": "vxlan", "PORT": 8472, "MTU": 1400}}`: `{"backend": ` +
			`{"vni": 4096, "type": "vxlan", "PORT": 4789, "MTU": 1400}}`,
		`{"Backend": {"Type": "vxlan", "VNI": 5000}, "Port": 1}`: `{"Backend": ` +
			`{"Type": "vxlan", "VNI": 5000, "Port": 4789}, "Port": 1}`,
		"\n  " + `{"Backend": {"VNI": 2, "Type": "vxlan", "VNI": 1}}`: "\n  " +
			`{"Backend": {"VNI": 2, "Type": "vxlan", "VNI": 4096, "Port": 4789}}`,
		"{\r\n\t\"Backend\": {\r\n\t\t\"Type\": \"vxlan\"\r\n\t}\r\n}": "{\r\n\t\"Backend\": {\r\n" +
			"\t\t\"Type\": \"vxlan\",\r\n\t\t\"VNI\": 4096,\r\n\t\t\"Port\": 4789\r\n\t}\r\n}",
	} {
		conf, err := parseNetConf(before)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := withTunnel(before, conf.forWindows().Backend); got != want || err != nil {
			t.Errorf("%s\n got: %s (%v)\nwant: %s", before, got, err, want)
		}
	}
}

func find(t *testing.T, pod string) *installation {
	t.Helper()
	set := appsv1.DaemonSet{}
	if err := yaml.UnmarshalStrict([]byte(pod), &set.Spec.Template.Spec); err != nil {
		t.Fatal(err)
	}
	return findInstallation(&snapshot.Snapshot{DaemonSets: []appsv1.DaemonSet{set}})
}

func TestTheConfigurationIsFollowedToItsKey(t *testing.T) {
	for pod, want := range map[string]string{
		`{containers: [{image: a/flannel, volumeMounts: [{name: v, mountPath: ` +
			`/etc/kube-flannel}]}], volumes: [{name: v, configMap: {name: c}}]}`: "c net-conf.json",
		`{containers: [{command: [sh, -c, "flanneld --net-config-path /x/n.json"], volumeMounts: [{name: v, mountPath: /x/}]}],
		  volumes: [{name: v, configMap: {name: c, items: [{key: k, path: n.json}]}}]}`: "c k",
		`{containers: [{command: [flanneld], env: [{name: FLANNELD_NET_CONFIG_PATH, value: /n}],
		  volumeMounts: [{name: v, mountPath: /n, subPath: k}]}],
		  volumes: [{name: v, configMap: {name: c}}]}`: "c k",
	} {
		if linux := find(t, pod); linux == nil || linux.configMapRef.Name+" "+linux.key != want {
			t.Errorf("%s: got %+v, want %s", pod, linux, want)
		}
	}
	if linux := find(t, `{nodeSelector: {kubernetes.io/os: windows}, containers: [{command: [flanneld.exe]}]}`); linux != nil {
		t.Error("a Windows DaemonSet was taken for the Linux side")
	}
}

func TestWhatWindowsLacksIsRefused(t *testing.T) {
	linux := find(t, `{containers: [{command: [flanneld, --kube-subnet-mgr]}]}`)
	for text, want := range map[string]bool{
		`{"Network": "10.0.0.0/8", "Backend": {"Type": "VXLAN"}}`:                        true,
		`{"Network": "10.0.0.0/8"}`:                                                      false,
		`{"Network": "10.0.0.0/8", "Backend": {"Type": "host-gw"}}`:                      false,
		`{"Network": "10.0.0.0/8", "Backend": {"Type": "vxlan", "DirectRouting": true}}`: false,
		`{"Network": "10.0.0.0/8", "EnableIPv6": true, "Backend": {"Type": "vxlan"}}`:    false,
	} {
		if conf, err := parseNetConf(text); err != nil || supported(plan.New(), linux, conf) != want {
			t.Errorf("%s: want supported to be %t (%v)", text, want, err)
		}
	}
}

func TestMaxPodsMustFitThePodCIDR(t *testing.T) {
	for _, c := range []struct {
		linux, windows string
		maxPods        int
		refusal        string
	}{
		{linux: "10.244.0.0/24", maxPods: 252},
		{linux: "10.244.0.0/24", maxPods: 253, refusal: "addresses for 252 pods"},
		{linux: "10.244.0.0/26"},
		{linux: "10.244.0.0/24", windows: "10.244.1.0/26", maxPods: 61, refusal: "addresses for 60 pods"},
		{maxPods: 500},
	} {
		inPool := corev1.Node{Spec: corev1.NodeSpec{PodCIDR: c.windows}}
		inPool.Labels = map[string]string{config.PoolLabel: "win"}
		s := &snapshot.Snapshot{Nodes: []corev1.Node{inPool, {Spec: corev1.NodeSpec{PodCIDR: c.linux}}}}
		p := plan.New()
		Provider{}.refuseMaxPods(s, p, []config.Pool{{Name: "win", MaxPods: c.maxPods}})
		if err := p.Refusal(); (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
