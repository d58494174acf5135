package winhost

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"dormer.dev/dormer/lab/sim"
)

// asProcess adds a long-running program to the process list, so that it locks its file and can be stopped.
func (h *Host) asProcess(ctx context.Context, c *call) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	process := Process{
		h.nextID(), "C:" + strings.ReplaceAll(strings.TrimPrefix(c.file, h.Path(`C:\`)), "/", `\`), versionOf(c.file), time.Now(),
	}
	h.Change(func(s *State) { s.Processes = append(s.Processes, process) })
	end := func() {
		cancel()
		h.Change(func(s *State) {
			s.Processes = slices.DeleteFunc(s.Processes, func(p Process) bool { return p.ID == process.ID })
		})
	}
	untrack := h.track(fmt.Sprintf("process/%d/", process.ID), end)
	return ctx, func() { untrack(); end() }
}

// kubeconfig loads a kubeconfig as a program on this host would. Such a program cannot reach a ClusterIP.
func (h *Host) kubeconfig(c *call, file string) (*rest.Config, error) {
	loaded, err := clientcmd.LoadFromFile(h.path(c, file))
	if err != nil {
		return nil, err
	}
	for _, cluster := range loaded.Clusters {
		cluster.Server = strings.Replace(cluster.Server, "//"+sim.EndpointName+":", "//127.0.0.1:", 1)
		cluster.CertificateAuthority = h.path(c, cluster.CertificateAuthority)
		if cluster.Server != "https://"+h.site.ControlPlane.Endpoint {
			return nil, fmt.Errorf("dial %s: i/o timeout", cluster.Server)
		}
	}
	for _, user := range loaded.AuthInfos {
		user.TokenFile = h.path(c, user.TokenFile)
	}
	config, err := clientcmd.NewDefaultClientConfig(*loaded, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	return config, rest.LoadTLSFiles(config)
}

func (h *Host) flanneld(ctx context.Context, c *call) error {
	flags := sim.NewFlags()
	fromAPI := flags.Bool("kube-subnet-mgr", false, "")
	iface := flags.String("iface", "", "")
	prefix := flags.String("kube-annotation-prefix", sim.FlannelPrefix, "")
	confFile := flags.String("net-config-path", "", "")
	kubeconfig := flags.String("kubeconfig-file", "", "")
	flags.Bool("ip-masq", false, "")
	flags.Bool("iptables-forward-rules", true, "")
	if err := flags.Parse(c.args); err != nil {
		return err
	}
	text, err := os.ReadFile(h.path(c, *confFile))
	if err != nil {
		return err
	}
	conf, err := sim.ParseFlannelConf(string(text))
	switch backend := conf.Backend; {
	case err != nil:
		return err
	case !*fromAPI || c.env["NODE_NAME"] == "":
		return errors.New("failed to create SubnetManager")
	case *iface != h.machine.IP:
		return errors.New("an adapter was not found")
	case backend.Type != "vxlan" || backend.DirectRouting || backend.GBP || backend.Port != 4789:
		return errors.New("invalid VXLAN backend config. Only port 4789 is supported on Windows, without DirectRouting or GBP")
	case backend.VNI < 4096:
		return fmt.Errorf("VNI is %d but it is required to be greater than or equal to 4096 on Windows", backend.VNI)
	}
	config, err := h.kubeconfig(c, *kubeconfig)
	if err != nil {
		return err
	}
	tunnel := sim.Tunnel{VNI: conf.Backend.VNI, Port: conf.Backend.Port}
	subnet, err := sim.LeaseSubnet(ctx, config, c.env["NODE_NAME"], *prefix, conf, tunnel)
	if err != nil {
		return err
	}
	ctx, end := h.asProcess(ctx, c)
	defer end()
	h.ensureNetwork(fmt.Sprintf("flannel.%d", tunnel.VNI), subnet)
	if err := errors.Join(h.machine.SetTunnel(tunnel), h.write(h.Path(subnetFile), []byte("FLANNEL_SUBNET="+subnet.String()))); err != nil {
		return err
	}
	<-ctx.Done()
	return ctx.Err()
}

// ensureNetwork creates an HNS network if it is missing. That rebinds the adapter, which loses its connections and routes.
func (h *Host) ensureNetwork(name string, subnet netip.Prefix) {
	if network := h.State().network(name); network != nil && network.Subnets[0].AddressPrefix == subnet.String() {
		return
	}
	h.Change(func(s *State) {
		s.Networks = slices.DeleteFunc(s.Networks, func(n HNSNetwork) bool { return n.Name == name })
		s.Routes = nil
		s.Networks = append(s.Networks, HNSNetwork{name, h.machine.IP, []struct{ AddressPrefix string }{{subnet.String()}}})
	})
	h.stop("ssh/")
}

func (h *Host) kubeProxy(ctx context.Context, c *call) error {
	flags := sim.NewFlags()
	text := func(name string) *string { return flags.String(name, "", "") }
	mode := text("proxy-mode")
	kubeconfig := text("kubeconfig")
	node := text("hostname-override")
	address := text("bind-address")
	networkName := text("network-name")
	sourceVIP := text("source-vip")
	gates := text("feature-gates")
	dsr := flags.Bool("enable-dsr", false, "")
	showVersion := flags.Bool("version", false, "")
	version := versionOf(c.file)
	if err := flags.Parse(c.args); err != nil {
		return err
	}
	if *showVersion {
		_, err := fmt.Fprintln(c.out, "Kubernetes "+version)
		return err
	}
	network := h.State().network(*networkName)
	vip, _ := netip.ParseAddr(*sourceVIP)
	switch {
	case *mode != "kernelspace" || network == nil:
		return fmt.Errorf("could not find HNS network %q for mode %q", *networkName, *mode)
	case !netip.MustParsePrefix(network.Subnets[0].AddressPrefix).Contains(vip) || !h.isReserved(network.Name, *sourceVIP):
		return errors.New("source-vip flag not set to a reserved address of the node's subnet")
	case !h.State().hasAddress(*address):
		return fmt.Errorf("could not find host mac address for %s", *address)
	case *dsr && minorOf(version) <= 32 && !strings.Contains(*gates, "WinDSR=true"):
		return errors.New("WinDSR feature gate not enabled")
	}
	config, err := h.kubeconfig(c, *kubeconfig)
	if err != nil {
		return err
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	_, unknownNode := client.CoreV1().Nodes().Get(ctx, *node, metav1.GetOptions{})
	_, err = client.DiscoveryV1().EndpointSlices("").List(ctx, metav1.ListOptions{})
	if err := errors.Join(unknownNode, err); err != nil {
		return err
	}
	ctx, end := h.asProcess(ctx, c)
	defer end()
	stopListening, err := h.machine.Listen(sim.Port{Protocol: corev1.ProtocolTCP, Number: 10256}, 1)
	if err != nil {
		return err
	}
	defer stopListening()
	h.machine.DirectReturn.Store(*dsr)
	h.machine.Proxy(ctx)
	return ctx.Err()
}
