package kubeadm

import (
	"strings"
	"testing"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/platform"
)

// Node labels contain these digests. If they changed, the next apply would assume that the file had changed, and drain every node.
func TestTheDigestsOfUserSettingsAreStable(t *testing.T) {
	proxy := config.Proxy{URL: "http://proxy.example.com:3128", Except: []string{"b", "a"}}
	got := strings.Join([]string{
		mirrorProxyDigest("", config.Proxy{}), mirrorProxyDigest("registry.example.com", proxy),
		limitsDigest(config.Pool{}), limitsDigest(config.Pool{ReservedMemory: "2Gi", MaxPods: 40}),
	}, " ")
	if got != "439083f3 d1776271 9592ae61 81a9c469" {
		t.Errorf("the digests are %s", got)
	}
}

func TestTheClustersOtherReservationsStay(t *testing.T) {
	c, _ := testCluster(t, "")
	var err error
	c.kubelet, err = platform.ParseKubeletSettings("systemReserved: {cpu: 1, memory: 200Mi, ephemeral-storage: 5Gi}\nmaxPods: 200")
	if err != nil {
		t.Fatal(err)
	}
	for want, pool := range map[string]config.Pool{
		" --system-reserved=cpu=1,ephemeral-storage=5Gi,memory=1536Mi":            {},
		" --system-reserved=cpu=1,ephemeral-storage=5Gi,memory=2Gi --max-pods=40": {ReservedMemory: "2Gi", MaxPods: 40},
	} {
		if got := strings.Join(c.kubeletFlags(pool), " "); !strings.HasSuffix(got, want) {
			t.Errorf("want flags that end in%s, got %s", want, got)
		}
	}
	for _, text := range []string{"systemReserved: {cpu: '1 --v=9'}", "systemReserved: {'a --v': '1'}"} {
		if _, err := platform.ParseKubeletSettings(text); err == nil {
			t.Errorf("%s would go onto the command line", text)
		}
	}
}
