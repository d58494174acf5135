package flannel

import (
	_ "embed"
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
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
func (f Provider) Plan(in steps.Input, p *plan.Plan, c network.Cluster) network.HNS {
	linux := findInstallation(in.Snapshot)
	if problem, fix := clusterProblem(in, c, linux); problem != "" {
		p.Block(problem, fix)
		return network.HNS{}
	}
	f.refuseMaxPods(in.Snapshot, p, in.Config.Pools)
	daemon := hostprocess.Daemon{Program: "flannel", APIEndpoint: c.APIEndpoint, Image: in.Config.Images.HostProcess, Script: startScript}
	var conf netConf
	prefix := defaultPrefix
	if linux == nil || in.Ledger.IsUnfinished(installStep) {
		conf = install(in, p, c.PodCIDR)
		daemon.Namespace, daemon.ServiceAccount = installNamespace, installName
	} else {
		configMap, found, err := linux.conf(in.Snapshot)
		if err != nil {
			p.Block(fmt.Sprintf("Flannel's configuration cannot be read: %v.", err),
				"dormer needs the pod CIDR and the tunnel settings from it. Correct the ConfigMap, or ask for permission to read it.")
			return network.HNS{}
		}
		if !supported(p, linux, found) {
			return network.HNS{}
		}
		conf, prefix = found.forWindows(), linux.prefix()
		daemon.Namespace, daemon.ServiceAccount = linux.set.Namespace, linux.set.Spec.Template.Spec.ServiceAccountName
		keepInstalled(in, p, linux, conf)
		planTunnel(in, p, linux, configMap, found, in.Snapshot.OwnObject(daemon.Ref()) == nil)
	}

	hnsName := fmt.Sprintf("flannel.%d", conf.Backend.VNI)
	settings := struct {
		Network          string `json:"network"`
		AnnotationPrefix string `json:"annotationPrefix"`
	}{hnsName, prefix}
	daemon.Files = map[string]string{
		"settings.json":           string(cluster.JSON(settings)),
		"net-conf.json":           string(cluster.JSON(conf)),
		"cni.json":                string(cluster.JSON(windowsCNI(hnsName, conf.Network, c.ServiceCIDR))),
		hostprocess.ReconnectFile: hostprocess.ReconnectScript,
	}
	p.Versions["flannel"] = windows.FlannelVersion
	daemon.Plan(in, p, &plan.Step{
		ID: "flannel/windows", Description: "Run Flannel on the pools' nodes",
		Reason: fmt.Sprintf("Flannel connects them to the pod network %s. Services are in %s, and the API server is at %s.",
			conf.Network, c.ServiceCIDR, c.APIEndpoint),
		Artifacts: hostprocess.BaseImage(in.Config),
	})
	return network.HNS{Name: hnsName, SourceVIPScript: sourceVIPScript}
}

// clusterProblem says why Flannel cannot be used in this cluster, and what to do. Both are empty if it can.
func clusterProblem(in steps.Input, c network.Cluster, linux *installation) (problem, fix string) {
	s := in.Snapshot
	services, err := netip.ParsePrefix(c.ServiceCIDR)
	withoutCIDR := lists.Find(s.Nodes, func(node *corev1.Node) bool {
		return node.Spec.PodCIDR == "" && snapshot.OS(node) == corev1.Linux
	})
	switch {
	case linux == nil && !network.IsAbsent(s):
		return "No DaemonSet runs Flannel, and dormer cannot tell what the nodes' pod network is. " +
			"It installs Flannel only where no node has one.", network.Advice("", c.Supported)
	case linux == nil && !in.Config.Network.InstallFlannel:
		return "The cluster has no pod network yet.",
			"Install Flannel with the vxlan backend, or let dormer do it: set network.installFlannel to true."
	case err != nil || !services.Addr().Is4():
		return fmt.Sprintf("The cluster's Service CIDR is %q, but Windows overlay networks need a single IPv4 CIDR.",
			c.ServiceCIDR), "Windows nodes cannot join an IPv6 or dual-stack Flannel cluster."
	case withoutCIDR != nil:
		return fmt.Sprintf("Node %s has no pod CIDR. Flannel needs the cluster to allocate one to each node.", withoutCIDR.Name),
			"Run the controller manager with --allocate-node-cidrs and --cluster-cidr, as kubeadm init --pod-network-cidr does."
	}
	return "", ""
}

// unsupportedSetting names a setting that Windows does not support, and says what to do. Both are empty if there is none.
func (linux *installation) unsupportedSetting(conf netConf) (problem, fix string) {
	podCIDR, err := netip.ParsePrefix(conf.Network)
	switch {
	case conf.Backend.Type != "vxlan" && conf.Backend.Type != "host-gw":
		return fmt.Sprintf("Flannel uses the %s backend.", conf.Backend.Type), changeBackend
	case conf.Backend.DirectRouting || conf.Backend.GBP:
		return "Flannel has DirectRouting or GBP turned on, and Windows supports neither.",
			"Turn them off in " + linux.configMapRef.String() + " and restart Flannel."
	case conf.EnableIPv6 || err != nil || !podCIDR.Addr().Is4():
		return "Flannel's pod network is not IPv4-only, and Windows overlay networks do not support IPv6.", ""
	}
	return "", ""
}

const changeBackend = "Change the backend yourself in a maintenance window, because that interrupts all pod traffic."

func supported(p *plan.Plan, linux *installation, conf netConf) bool {
	problem, fix := linux.unsupportedSetting(conf)
	if linux.flag("kube-subnet-mgr") == "" || linux.flag("kube-subnet-mgr") == "false" {
		problem, fix = "Flannel keeps its subnets in etcd.", "Run flanneld with --kube-subnet-mgr."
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

// windowsCNI returns the CNI configuration, whose name must be that of the HNS network. Without the dns capability, pods get no cluster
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
