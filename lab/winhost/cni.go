package winhost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/sim"
)

const subnetFile = `C:\run\flannel\subnet.env`

// windowsRuntime is containerd on the host.
type windowsRuntime struct {
	*Host
	nameserver string
}

func (r windowsRuntime) cniFiles() []string {
	files, _ := filepath.Glob(filepath.Join(r.cniFolder("conf_dir"), "*.conflist"))
	return files
}

func (r windowsRuntime) HasNetwork() bool { return len(r.cniFiles()) > 0 }

func (r windowsRuntime) Program(c *sim.Container) sim.Program {
	switch {
	case !ptr.Deref(c.WindowsOptions().HostProcess, false):
		return nil
	case strings.Contains(c.Spec.Image, "calico/node-windows:"):
		return r.calicoNode
	}
	return r.hostProcess
}

type cniList struct {
	Name    string
	Plugins []struct {
		Type         string
		Capabilities struct{ DNS bool }
		Delegate     struct {
			Type        string
			APIVersion  int
			LoopbackDSR bool
			// IPMasq is flanneld's --ip-masq unless the file sets it.
			IPMasq   *bool
			Policies []struct {
				Value struct {
					Type     string
					Settings struct {
						Exceptions        []netip.Prefix
						DestinationPrefix netip.Prefix
						NeedEncap         bool
					}
				}
			}
		}
	}
}

// SetUpPod configures a pod's network from the CNI configuration file, whoever wrote that file.
func (r windowsRuntime) SetUpPod() (podNetwork sim.PodNetwork, err error) {
	files := r.cniFiles()
	if len(files) == 0 {
		return podNetwork, errors.New("cni plugin not initialized")
	}
	var list cniList
	text, err := os.ReadFile(files[0])
	if err := errors.Join(err, json.Unmarshal(text, &list)); err != nil || len(list.Plugins) == 0 {
		return podNetwork, fmt.Errorf("invalid cni config: %w", err)
	}
	plugin := list.Plugins[0]
	if plugin.Type == "calico" {
		return r.setUpCalicoPod(text)
	}
	for _, name := range []string{plugin.Type, plugin.Delegate.Type, "host-local"} {
		if !r.exists(filepath.Join(r.cniFolder("bin_dirs"), name+".exe")) {
			return podNetwork, fmt.Errorf("failed to find plugin %q in path", name)
		}
	}
	switch {
	case !r.exists(subnetFile):
		return podNetwork, errors.New("loadFlannelSubnetEnv failed: the system cannot find the file specified")
	case r.State().network(list.Name) == nil || plugin.Delegate.Type != "win-overlay" || plugin.Delegate.APIVersion != 2:
		return podNetwork, fmt.Errorf("error while hcn.GetNetworkByName(%s): network not found", list.Name)
	case plugin.Capabilities.DNS:
		podNetwork.Nameserver = r.nameserver
	}
	services, routed := netip.MustParsePrefix(controlplane.ServiceCIDR), false
	translates := ptr.Deref(plugin.Delegate.IPMasq, true)
	for _, policy := range plugin.Delegate.Policies {
		settings := policy.Value.Settings
		if policy.Value.Type == "OutBoundNAT" {
			podNetwork.NATExceptions = append(podNetwork.NATExceptions, settings.Exceptions...)
			translates = true
		}
		routed = routed || policy.Value.Type == "SDNRoute" && settings.NeedEncap && settings.DestinationPrefix == services
	}
	if !translates {
		podNetwork.NoOutboundNAT = true
		podNetwork.NATExceptions = []netip.Prefix{netip.MustParsePrefix(controlplane.PodCIDR), services}
	}
	podNetwork.NoLoopbackDSR = !plugin.Delegate.LoopbackDSR
	if !routed {
		podNetwork.NATExceptions = slices.DeleteFunc(podNetwork.NATExceptions, services.Overlaps)
	}
	return podNetwork, nil
}

// hostLocal simulates the host-local IPAM plugin. It allocates an address, and refuses a second one for the same container.
func (h *Host) hostLocal(_ context.Context, c *call) error {
	var request struct {
		Name string
		IPAM struct {
			DataDir string
			Ranges  [][]struct{ Subnet netip.Prefix }
		}
	}
	if err := json.NewDecoder(c.in).Decode(&request); err != nil {
		return err
	}
	missing := func(name string) bool { return c.env["CNI_"+name] == "" }
	if c.env["CNI_COMMAND"] != "ADD" ||
		slices.ContainsFunc([]string{"CONTAINERID", "IFNAME", "NETNS", "PATH"}, missing) || len(request.IPAM.Ranges) == 0 {
		return errors.New("required env variables or ranges missing")
	}
	subnet := request.IPAM.Ranges[0][0].Subnet
	owner := c.env["CNI_CONTAINERID"] + "\r\n" + c.env["CNI_IFNAME"]
	for ip := subnet.Addr().Next().Next(); ; ip = ip.Next() {
		file := filepath.Join(h.path(c, request.IPAM.DataDir), request.Name, ip.String())
		switch allocatedTo, err := os.ReadFile(file); {
		case string(allocatedTo) == owner:
			return fmt.Errorf("%s has been allocated to %s, duplicate allocation is not allowed", ip, c.env["CNI_CONTAINERID"])
		case err != nil:
			_, err = fmt.Fprintf(c.out, "{\n  \"ips\": [{\"address\": \"%s/%d\"}]\n}\n", ip, subnet.Bits())
			return errors.Join(err, h.write(file, []byte(owner)))
		}
	}
}
