package sim

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// FlannelPrefix is the default prefix of Flannel's annotations.
const FlannelPrefix = "flannel.alpha.coreos.com"

// FlannelConf is net-conf.json.
type FlannelConf struct {
	Network netip.Prefix
	Backend struct {
		Type               string
		VNI, Port          int
		DirectRouting, GBP bool
	}
}

// ParseFlannelConf reads net-conf.json.
func ParseFlannelConf(text string) (FlannelConf, error) {
	var conf FlannelConf
	if err := json.Unmarshal([]byte(text), &conf); err != nil {
		return conf, fmt.Errorf("error parsing subnet config: %w", err)
	}
	return conf, nil
}

// LeaseSubnet makes the API calls that flanneld makes on both Linux and Windows: it reads
// its node's podCIDR, and publishes its VNI in the node's annotations.
func LeaseSubnet(ctx context.Context, config *rest.Config, name, prefix string, conf FlannelConf, tunnel Tunnel) (netip.Prefix, error) {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return netip.Prefix{}, err
	}
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return netip.Prefix{}, err
	}
	subnet, err := netip.ParsePrefix(node.Spec.PodCIDR)
	if err != nil {
		return subnet, fmt.Errorf("node %q pod cidr not assigned", name)
	}
	if !conf.Network.Contains(subnet.Addr()) {
		return subnet, fmt.Errorf("subnet %q specified in the flannel net config doesn't contain %q PodCIDR of the %q node",
			conf.Network, subnet, name)
	}
	patch := fmt.Sprintf(`{"metadata":{"annotations":{"%s/backend-type":%q,"%[1]s/backend-data":%[3]q}}}`,
		prefix, conf.Backend.Type, `{"VNI":`+strconv.Itoa(tunnel.VNI)+`}`)
	_, err = client.CoreV1().Nodes().Patch(ctx, name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	return subnet, err
}
