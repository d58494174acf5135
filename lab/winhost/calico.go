package winhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab/sim"
	"dormer.dev/dormer/lab/tools"
)

const calicoNetwork = "Calico"

// calicoList is what the lab keeps of 10-calico.conflist.
type calicoList struct {
	Name    string
	Plugins []calicoPlugin
}

type calicoPlugin struct {
	Type       string
	Nameserver string
	// Exceptions are the pools and the Service ranges, which are not translated.
	Exceptions []netip.Prefix
}

// calicoNode does the work of calico-node-windows, its init containers included.
func (h *Host) calicoNode(ctx context.Context, c *sim.Container) error {
	client, err := c.API(ctx)
	if err != nil {
		return fmt.Errorf("failed to query kubeadm's config map: %w", err)
	}
	pools, _, err := c.CalicoPools(ctx, client)
	node, failed := client.CoreV1().Nodes().Get(ctx, c.Pod.Spec.NodeName, metav1.GetOptions{})
	if err := errors.Join(err, failed); err != nil {
		return err
	}
	if c.Env["CALICO_NETWORKING_BACKEND"] != "vxlan" {
		return errors.New("the backend windows-bgp needs the RemoteAccess service, which is not installed")
	}
	if err := h.autodetect(c.Env["IP_AUTODETECTION_METHOD"]); err != nil {
		return err
	}
	// The node's podCIDR is used as the IPAM block that Calico would claim.
	block, err := netip.ParsePrefix(node.Spec.PodCIDR)
	if err != nil {
		return err
	}
	if err := h.clearEarlierBoot(ctx); err != nil {
		return err
	}
	h.ensureNetwork("External", netip.MustParsePrefix("192.168.255.0/30"))
	h.ensureNetwork(calicoNetwork, block)
	h.Change(func(s *State) {
		own := HNSEndpoint{calicoNetwork + "_ep", block.Addr().Next().Next().String()}
		s.Endpoints = append(slices.DeleteFunc(s.Endpoints, func(e HNSEndpoint) bool { return e.Name == own.Name }), own)
		s.CalicoBoot = s.BootTime
	})
	list, err := json.Marshal(calicoList{calicoNetwork, []calicoPlugin{newCalicoPlugin(c.Pod, pools)}})
	err = errors.Join(err, h.createCalicoFiles(), h.machine.SetTunnel(sim.CalicoVXLAN),
		h.write(h.Path(`C:\opt\cni\bin\calico.exe`), nil), h.write(h.Path(`C:\etc\cni\net.d\10-calico.conflist`), list))
	if err != nil {
		return err
	}
	stop, err := c.Stack.Listen(sim.CalicoHealth, 1)
	if err != nil {
		return err
	}
	defer stop()
	<-ctx.Done()
	return nil
}

// clearEarlierBoot deletes every HNS network on Calico's first run after a boot. By then, the kubelet has started pods.
func (h *Host) clearEarlierBoot(ctx context.Context) error {
	state := h.State()
	if state.CalicoBoot.Equal(state.BootTime) || len(state.Networks) == 0 {
		return nil
	}
	if err := errors.Join(tools.Sleep(ctx, time.Second), tools.Until(ctx, func() bool { return !h.State().CalicoLate })); err != nil {
		return err
	}
	for _, network := range state.Networks {
		h.RemoveNetwork(network.Name)
	}
	return nil
}

func newCalicoPlugin(pod *corev1.Pod, pools []sim.CalicoPool) calicoPlugin {
	plugin := calicoPlugin{Type: "calico"}
	for _, pool := range pools {
		plugin.Exceptions = append(plugin.Exceptions, pool.CIDR)
	}
	for _, variable := range pod.Spec.InitContainers[0].Env {
		if variable.Name == "KUBERNETES_DNS_SERVERS" {
			plugin.Nameserver = variable.Value
		}
		for text := range strings.SplitSeq(variable.Value, ",") {
			if cidr, err := netip.ParsePrefix(text); err == nil && variable.Name == "KUBERNETES_SERVICE_CIDRS" {
				plugin.Exceptions = append(plugin.Exceptions, cidr)
			}
		}
	}
	return plugin
}

func (r windowsRuntime) setUpCalicoPod(text []byte) (sim.PodNetwork, error) {
	var list calicoList
	switch err := json.Unmarshal(text, &list); {
	case err != nil:
		return sim.PodNetwork{}, err
	case !r.exists(filepath.Join(r.cniFolder("bin_dirs"), "calico.exe")):
		return sim.PodNetwork{}, errors.New(`failed to find plugin "calico" in path`)
	case r.State().network(list.Name) == nil:
		return sim.PodNetwork{}, fmt.Errorf("network %s not found", list.Name)
	}
	return sim.PodNetwork{Nameserver: list.Plugins[0].Nameserver, NATExceptions: list.Plugins[0].Exceptions}, nil
}

// isReserved reports whether an address is unavailable to pods, because host-local has allocated it or the network's endpoint uses it.
func (h *Host) isReserved(network, ip string) bool {
	return h.exists(`C:\var\lib\cni\networks\`+network+`\`+ip) || slices.Contains(h.State().Endpoints, HNSEndpoint{network + "_ep", ip})
}
