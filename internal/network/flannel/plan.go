package flannel

import (
	_ "embed"
	"fmt"
	"net/netip"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/addon/kubeproxy"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/windows"
)

// HNSNetworks is a wildcard for the networks that flanneld makes on Windows.
const HNSNetworks = "flannel.*"

var (
	//go:embed flannel.ps1
	startScript string
	//go:embed source-vip.ps1
	sourceVIPScript string
)

// Cluster is what Flannel must be told of the cluster.
type Cluster struct {
	APIEndpoint string
	ServiceCIDR string
	// PodCIDR is used only to install Flannel. One that runs knows its own.
	PodCIDR string
}

// Plan adds the steps that give the pools' nodes a pod network and Services.
// in is nil where Flannel is to be installed.
func Plan(b steps.Input, p *plan.Plan, c Cluster, in *Install) {
	daemon := hostprocess.Daemon{Program: "flannel", APIEndpoint: c.APIEndpoint, Script: startScript}
	var conf netConf
	prefix := defaultPrefix
	if in == nil || b.Ledger.IsUnfinished(installStep) {
		conf = install(b, p, c.PodCIDR)
		daemon.Namespace, daemon.ServiceAccount = installNamespace, installName
	} else {
		configMap, found, err := in.conf(b.Snapshot)
		if err != nil {
			p.Block(fmt.Sprintf("Flannel's configuration cannot be read: %v.", err), "dormer needs to read it, to know the pod network and the tunnel.")
			return
		}
		if !supported(p, in, found) {
			return
		}
		conf, prefix = found.forWindows(), in.prefix()
		daemon.Namespace, daemon.ServiceAccount = in.set.Namespace, in.set.Spec.Template.Spec.ServiceAccountName
		keepInstalled(b, p, in, conf)
		move(b, p, in, configMap, found, b.Snapshot.OwnObject(daemon.Ref()) == nil)
	}

	network := fmt.Sprintf("flannel.%d", conf.Backend.VNI)
	settings := struct {
		Network          string `json:"network"`
		AnnotationPrefix string `json:"annotationPrefix"`
	}{network, prefix}
	daemon.Files = map[string]string{
		"settings.json": string(cluster.JSON(settings)),
		"net-conf.json": string(cluster.JSON(conf)),
		"cni.json":      string(cluster.JSON(windowsCNI(network, conf.Network, c.ServiceCIDR))),
	}
	daemon.Files[hostprocess.ReconnectFile] = hostprocess.ReconnectScript
	p.Versions["flannel"] = windows.FlannelVersion
	daemon.Plan(b, p, &plan.Step{
		ID: "flannel/windows", Description: "Run Flannel on the pools' nodes",
		Reason: fmt.Sprintf("It joins them to the pod network %s. Services are in %s, and the API server is at %s.", conf.Network, c.ServiceCIDR, c.APIEndpoint),
	})
	kubeproxy.Plan(b, p, c.APIEndpoint, kubeproxy.Network{Name: network, SourceVIP: sourceVIPScript})
}

// obstacle says what in a configuration Windows cannot take part in, and what to do. Both are empty if nothing.
func (in *Install) obstacle(conf netConf) (problem, fix string) {
	network, err := netip.ParsePrefix(conf.Network)
	switch {
	case conf.Backend.Type != "vxlan" && conf.Backend.Type != "host-gw":
		return fmt.Sprintf("Flannel uses the %s backend.", conf.Backend.Type), changeBackend
	case conf.Backend.DirectRouting || conf.Backend.GBP:
		return "Flannel has DirectRouting or GBP turned on, and Windows has neither.", "Turn them off in " + in.ConfigMap.String() + " and restart Flannel."
	case conf.EnableIPv6 || err != nil || !network.Addr().Is4():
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
func windowsCNI(network, podCIDR, serviceCIDR string) cniList {
	return cniList{Name: network, CNIVersion: "1.0.0", Plugins: []cniPlugin{{
		Type: "flannel", Capabilities: map[string]bool{"portMappings": true, "dns": true},
		Delegate: &cniPlugin{Type: "win-overlay", APIVersion: 2, LoopbackDSR: true, Policies: []cniPolicy{
			{"EndpointPolicy", endpointPolicy{"OutBoundNAT", policySettings{Exceptions: []string{podCIDR, serviceCIDR}}}},
			{"EndpointPolicy", endpointPolicy{"SDNRoute", policySettings{DestinationPrefix: serviceCIDR, NeedEncap: true}}},
		}},
	}}}
}
