package flannel

import (
	_ "embed"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/windows"
)

var (
	//go:embed flannel.ps1
	startScript string
	//go:embed source-vip.ps1
	sourceVIPScript string
)

// Plan adds the steps that give the pools' nodes a pod network, and installs Flannel first if the cluster has no network.
func (f Provider) Plan(b steps.Input, p *plan.Plan, c network.Cluster) network.HNS {
	in := Find(b.Snapshot)
	if problem, fix := clusterProblem(b, c, in); problem != "" {
		p.Block(problem, fix)
		return network.HNS{}
	}
	f.refuseMaxPods(b.Snapshot, p, b.Config.Pools)
	daemon := hostprocess.Daemon{Program: "flannel", APIEndpoint: c.APIEndpoint, Image: b.Config.Images.HostProcess, Script: startScript}
	var conf netConf
	prefix := defaultPrefix
	if in == nil || b.Ledger.IsUnfinished(installStep) {
		conf = install(b, p, c.PodCIDR)
		daemon.Namespace, daemon.ServiceAccount = installNamespace, installName
	} else {
		configMap, found, err := in.conf(b.Snapshot)
		if err != nil {
			p.Block(fmt.Sprintf("Flannel's configuration cannot be read: %v.", err), "dormer needs to read it, to know the pod network and the tunnel.")
			return network.HNS{}
		}
		if !supported(p, in, found) {
			return network.HNS{}
		}
		conf, prefix = found.forWindows(), in.prefix()
		daemon.Namespace, daemon.ServiceAccount = in.set.Namespace, in.set.Spec.Template.Spec.ServiceAccountName
		keepInstalled(b, p, in, conf)
		move(b, p, in, configMap, found, b.Snapshot.OwnObject(daemon.Ref()) == nil)
	}

	hnsName := fmt.Sprintf("flannel.%d", conf.Backend.VNI)
	settings := struct {
		Network          string `json:"network"`
		AnnotationPrefix string `json:"annotationPrefix"`
	}{hnsName, prefix}
	daemon.Files = map[string]string{
		"settings.json": string(cluster.JSON(settings)),
		"net-conf.json": string(cluster.JSON(conf)),
		"cni.json":      string(cluster.JSON(windowsCNI(hnsName, conf.Network, c.ServiceCIDR))),
	}
	daemon.Files[hostprocess.ReconnectFile] = hostprocess.ReconnectScript
	p.Versions["flannel"] = windows.FlannelVersion
	daemon.Plan(b, p, &plan.Step{
		ID: "flannel/windows", Description: "Run Flannel on the pools' nodes",
		Reason:    fmt.Sprintf("It joins them to the pod network %s. Services are in %s, and the API server is at %s.", conf.Network, c.ServiceCIDR, c.APIEndpoint),
		Artifacts: hostprocess.BaseImage(b.Config),
	})
	return network.HNS{Name: hnsName, SourceVIPScript: sourceVIPScript}
}

// clusterProblem says why Flannel cannot be used in this cluster, and what to do. Both are empty if it can.
func clusterProblem(b steps.Input, c network.Cluster, in *Install) (problem, fix string) {
	s := b.Snapshot
	services, err := netip.ParsePrefix(c.ServiceCIDR)
	withoutCIDR := slices.IndexFunc(s.Nodes, func(node corev1.Node) bool { return node.Spec.PodCIDR == "" && snapshot.OS(&node) == corev1.Linux })
	switch {
	case in == nil && !network.IsAbsent(s):
		return "No DaemonSet runs Flannel, and dormer cannot tell what the nodes' pod network is. It installs Flannel only where no node has one.", network.Advice("", c.Supported)
	case in == nil && !b.Config.Network.InstallFlannel:
		return "The cluster has no pod network yet.", "Install Flannel with the vxlan backend, or let dormer do it: set network.installFlannel to true."
	case err != nil || !services.Addr().Is4():
		return fmt.Sprintf("The cluster's Service range is %q, and Windows overlays need one IPv4 range.", c.ServiceCIDR), "Windows nodes cannot join an IPv6 or dual-stack Flannel cluster."
	case withoutCIDR >= 0:
		return fmt.Sprintf("Node %s has no pod range, so the cluster does not hand them out, and Flannel needs that.", s.Nodes[withoutCIDR].Name),
			"Run the controller manager with --allocate-node-cidrs and --cluster-cidr, as kubeadm init --pod-network-cidr does."
	}
	return "", ""
}

// obstacle says what in a configuration Windows cannot take part in, and what to do. Both are empty if nothing.
func (in *Install) obstacle(conf netConf) (problem, fix string) {
	podCIDR, err := netip.ParsePrefix(conf.Network)
	switch {
	case conf.Backend.Type != "vxlan" && conf.Backend.Type != "host-gw":
		return fmt.Sprintf("Flannel uses the %s backend.", conf.Backend.Type), changeBackend
	case conf.Backend.DirectRouting || conf.Backend.GBP:
		return "Flannel has DirectRouting or GBP turned on, and Windows has neither.", "Turn them off in " + in.ConfigMap.String() + " and restart Flannel."
	case conf.EnableIPv6 || err != nil || !podCIDR.Addr().Is4():
		return "Flannel's pod network is not IPv4 alone, and Windows overlays have no IPv6.", ""
	}
	return "", ""
}

const changeBackend = "Changing the backend interrupts all pod traffic, so dormer leaves that to you."

func supported(p *plan.Plan, in *Install, conf netConf) bool {
	problem, fix := in.obstacle(conf)
	if in.flag("kube-subnet-mgr") == "" || in.flag("kube-subnet-mgr") == "false" {
		problem, fix = "Flannel keeps its subnets in etcd.", "It must run with --kube-subnet-mgr."
	} else if conf.Backend.Type == "host-gw" {
		problem, fix = "Flannel uses the host-gw backend.", changeBackend
	}
	if problem != "" {
		p.Block(problem, "dormer adds Windows nodes to Flannel with the vxlan backend over IPv4, without DirectRouting or GBP. "+fix)
	}
	return problem == ""
}

type cniList struct {
	Name       string      `json:"name"`
	CNIVersion string      `json:"cniVersion"`
	Plugins    []cniPlugin `json:"plugins"`
}

type cniPlugin struct {
	Type             string          `json:"type"`
	Capabilities     map[string]bool `json:"capabilities,omitempty"`
	Delegate         *cniPlugin      `json:"delegate,omitempty"`
	APIVersion       int             `json:"apiVersion,omitempty"`
	Policies         []cniPolicy     `json:"policies,omitempty"`
	LoopbackDSR      bool            `json:"loopbackDSR,omitempty"`
	HairpinMode      bool            `json:"hairpinMode,omitempty"`
	IsDefaultGateway bool            `json:"isDefaultGateway,omitempty"`
}

type cniPolicy struct {
	Name  string
	Value endpointPolicy
}

type endpointPolicy struct {
	Type     string
	Settings policySettings
}

type policySettings struct {
	Exceptions        []string `json:",omitempty"`
	DestinationPrefix string   `json:",omitempty"`
	NeedEncap         bool     `json:",omitempty"`
}

// windowsCNI must bear the HNS network's name. Without the dns capability, pods get no cluster
// DNS; without loopbackDSR, none reaches itself through its own Service.
func windowsCNI(hnsName, podCIDR, serviceCIDR string) cniList {
	return cniList{Name: hnsName, CNIVersion: "1.0.0", Plugins: []cniPlugin{{
		Type: "flannel", Capabilities: map[string]bool{"portMappings": true, "dns": true},
		Delegate: &cniPlugin{Type: "win-overlay", APIVersion: 2, LoopbackDSR: true, Policies: []cniPolicy{
			{"EndpointPolicy", endpointPolicy{"OutBoundNAT", policySettings{Exceptions: []string{podCIDR, serviceCIDR}}}},
			{"EndpointPolicy", endpointPolicy{"SDNRoute", policySettings{DestinationPrefix: serviceCIDR, NeedEncap: true}}},
		}},
	}}}
}
