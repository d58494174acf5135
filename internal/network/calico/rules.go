package calico

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const breaksTraffic = check.WindowsTraffic | check.NotReady

const showInstallation = "kubectl get installation default -o yaml"

var rules = []check.Rule{{
	Name: "calico-encapsulation", Severity: check.Error, Symptoms: breaksTraffic,
	When: isUsed, Find: wrongEncapsulation, Next: showInstallation,
	Summary: "A Calico pool uses IPIP or cross-subnet encapsulation",
	Why: "Windows supports only plain VXLAN or no encapsulation. With VXLANCrossSubnet, the usual default, " +
		"the operator creates no Windows DaemonSet, or traffic within a subnet fails. Changing it reroutes every Linux node.",
}, {
	Name: "calico-bgp-with-vxlan", Severity: check.Error, Symptoms: breaksTraffic, When: isUsed, Find: bgpWithVXLAN, Next: showInstallation,
	Summary: "Calico has BGP turned on, and its pools use VXLAN",
	Why:     "BGP is on by default, and then the operator gives Windows the BGP backend whatever the pools say.",
}, {
	Name: "calico-strict-affinity", Severity: check.Error,
	Symptoms: check.Pending | breaksTraffic, When: isUsed, Find: looseAffinity,
	Summary: "Calico IPAM lets nodes borrow addresses",
	Why: "A Windows node cannot route an address that another node has borrowed from its block. " +
		"The operator creates nothing for Windows until strictAffinity is true.",
	Next: "kubectl get ipamconfigs default -o yaml",
}, {
	Name: "calico-api-endpoint", Severity: check.Error, Symptoms: breaksTraffic, When: isUsed, Find: noEndpoint,
	Summary: "Calico does not have the API server's real address",
	Why: "On Windows, Calico must reach the API server before any Service works. " +
		"Linux nodes use the address too, so a wrong one breaks them.",
	Next: snapshot.CalicoEndpoint.Kubectl("get") + " -o yaml",
}, {
	Name: "calico-windows-off", Severity: check.Error, Symptoms: breaksTraffic, When: isUsed, Find: windowsOff, Next: showInstallation,
	Summary: "Calico's operator is not configured for Windows",
	Why:     "The Installation needs windowsDataplane: HNS and serviceCIDRs. If it has only the first, it fails validation.",
}, {
	Name: "calico-without-operator", Severity: check.Warning, Symptoms: breaksTraffic, When: isUsed, Find: withoutOperator,
	Summary: "Calico, or its Windows DaemonSet, was installed from a manifest",
	Why: "Only the operator's Windows install is still documented and published. " +
		"A hand-written calico-node-windows has the name that the operator uses.",
}, {
	Name: "calico-pool-overlaps-nodes", Severity: check.Error, Symptoms: breaksTraffic,
	Reads: []cluster.Kind{cluster.Nodes}, When: isUsed, Find: overlappingPools,
	Summary: "A Calico pool contains the address of a Windows node",
	Why: "The default pool 192.168.0.0/16 overlaps many node networks. " +
		"Pod traffic to such addresses is then neither translated nor routed as it should be.",
	Next: "kubectl get nodes -o wide; kubectl get ippools -o yaml",
}, {
	Name: "calico-unsupported-feature", Severity: check.Error, Symptoms: breaksTraffic,
	When: isUsed, Find: unsupportedFeatures, Next: showInstallation,
	Summary: "Calico uses eBPF or IPv6, which it does not support on Windows",
	Why: "Calico does not support a cluster that has both Windows nodes and the eBPF data plane. " +
		"An IPv6 pool gives a warning: Windows pods get no address from it.",
}, {
	Name: "calico-address-autodetection", Severity: check.Error, Symptoms: breaksTraffic,
	When: isUsed, Find: undetectedAddress, Next: showInstallation,
	Summary: "Calico's detection of a node's address does not work on Windows",
	Why: "The operator gives Windows the nodeAddressAutodetectionV4 of Linux. A pattern such as eth.* or ens192 matches no adapter there, " +
		"so calico-node retries forever, and kube-proxy waits for it.",
}, {
	Name: "calico-typha-scale", Severity: check.Error, Reads: []cluster.Kind{cluster.Nodes}, When: isUsed, Find: tooFewLinuxNodes,
	Summary: "Calico has too few Linux nodes for Typha",
	Why: "The operator scales Typha by all nodes, Windows included: " +
		"1 for up to 2, 2 for up to 4, and at least 3 beyond. With fewer Linux nodes than that, " +
		"traffic goes on, but no setting, upgrade or certificate of Calico on Linux is applied.",
	Next: "kubectl get tigerastatus calico -o yaml",
}, {
	Name: "calico-wireserver-open", Severity: check.Warning, When: isUsedOnAzure, Find: openWireServer,
	Summary: "No Calico policy keeps pods from Azure's WireServer",
	Why: "The WireServer serves a VM's secrets on TCP 80 (CVE-2021-27075). " +
		"The operator's Windows pods do not read the ConfigMap calico-static-rules, " +
		"which older manifests used to block it.",
	Next: "kubectl get globalnetworkpolicies",
}}

// operated finds the operator's Installation. Under another CNI plugin, Calico only enforces policy.
func operated(in *check.Input) (snapshot.Typed[installation], bool) {
	all := snapshot.All[installation](in.Snapshot, cluster.CalicoInstallations)
	found, exists := lists.Lookup(all, func(i snapshot.Typed[installation]) bool { return i.Ref.Name == "default" })
	return found, exists && found.Is.routes()
}

// needsInstallation finds the Installation, and records the rule as skipped if there may be one that was not read.
func needsInstallation(in *check.Input) (snapshot.Typed[installation], bool) {
	found, exists := operated(in)
	if !exists {
		in.Sees(cluster.CalicoInstallations, "")
	}
	return found, exists
}

// operatesWindows finds the Installation unless something else gives the Windows nodes their Calico:
// RKE2, Windows services or a hand-written DaemonSet. These read none of the operator's settings.
func operatesWindows(in *check.Input) (snapshot.Typed[installation], bool) {
	found, exists := needsInstallation(in)
	return found, exists &&
		(found.Is.isOnWindows() || len(agents(in, true)) == 0 && !hasReadyWindows(in) && !slices.ContainsFunc(in.Nodes, isRKE2))
}

// hasReadyWindows shows that a pod network is there, since a node is not Ready without one.
func hasReadyWindows(in *check.Input) bool {
	return slices.ContainsFunc(in.Windows, func(node *corev1.Node) bool { return snapshot.NotReady(node) == "" })
}

// prerequisite reports a problem of one of Calico's objects that must be fixed before Windows nodes can work.
func prerequisite(in *check.Input, object *cluster.Object, message, fix string) *check.Finding {
	return in.Prerequisite(in.ReportObject(object, message, fix))
}

// required marks a finding as a prerequisite. It is an error if Windows is on, because the operator then refuses the whole Installation.
func required(in *check.Input, f *check.Finding) *check.Finding {
	found, _ := operated(in)
	in.Prerequisite(f)
	if found.Is.isOnWindows() {
		f.As(check.Error)
	}
	return f
}

var agentImage = regexp.MustCompile(`calico[/-]node(-windows)?([:@]|$)`)

func isAgent(c corev1.Container) bool {
	return c.Name == "calico-node" || agentImage.MatchString(c.Image)
}

func runsAgent(w *check.Subject) bool {
	return w.IsDaemon() && slices.ContainsFunc(w.Pod.Containers, isAgent)
}

// agents lists the DaemonSets in which Calico routes. In Canal, on GKE and in a policy-only install, it does not.
func agents(in *check.Input, onWindows bool) []*check.Subject {
	policyOnly := func(c corev1.Container) bool {
		return slices.Contains(c.Env, corev1.EnvVar{Name: "CALICO_NETWORKING_BACKEND", Value: "none"})
	}
	return lists.Where(in.Subjects, func(w *check.Subject) bool {
		return runsAgent(w) && !w.Runs("flannel") && !slices.ContainsFunc(w.Pod.Containers, policyOnly) &&
			onWindows == (w.Intent == placement.ForWindows)
	})
}

func isUsed(in *check.Input) bool {
	switch found, routes := operated(in); {
	case found.Object != nil:
		return routes
	case in.IsEKS():
		return false
	case slices.ContainsFunc(in.Subjects, runsAgent):
		return len(agents(in, false))+len(agents(in, true)) > 0
	}
	// Calico's objects outlive it, so they count only if the DaemonSets were not read.
	return !in.Covers(cluster.DaemonSets, "") && (in.Has(cluster.CalicoIPPools) || in.Has(cluster.CalicoIPAMConfigs))
}

func pools(in *check.Input) []pool {
	found, exists := operated(in)
	if !exists {
		found = snapshot.Typed[installation]{}
	}
	all := poolsOf(storeOf(in.Snapshot), found, snapshot.All[ipPool](in.Snapshot, cluster.CalicoIPPools))
	if len(all) == 0 {
		in.Sees(cluster.CalicoIPPools, "")
	}
	return all
}

const reroutes = "This reroutes all Linux nodes, so open UDP 4789 between them first: "

func wrongEncapsulation(in *check.Input) {
	for _, p := range pools(in) {
		if p.isWrong() {
			required(in, in.ReportObject(p.Object,
				fmt.Sprintf("The pool %s uses %s, but Windows needs VXLAN or no encapsulation.", p.cidr, p.encapsulation), reroutes+p.fix))
		}
	}
	found, _ := operated(in)
	for _, live := range snapshot.All[ipPool](in.Snapshot, cluster.CalicoIPPools) {
		if desired, _ := found.Is.entryOf(live.Is); desired.Encapsulation == vxlan && live.Is.encapsulation() != vxlan {
			message := fmt.Sprintf("It uses %s, although the Installation says VXLAN.", live.Is.encapsulation())
			prerequisite(in, live.Object, message, reroutes+storeOf(in.Snapshot).toVXLAN(live.Ref))
		}
	}
}

func bgpWithVXLAN(in *check.Input) {
	found, exists := operatesWindows(in)
	if !exists || !found.Is.usesBGP() {
		return
	}
	// Any other pool needs BGP, and would lose its routes.
	ipv4 := slices.DeleteFunc(pools(in), func(p pool) bool { return p.cidr.Addr().Is6() })
	if len(ipv4) > 0 && !slices.ContainsFunc(ipv4, func(p pool) bool { return !strings.HasPrefix(p.encapsulation, "VXLAN") }) {
		prerequisite(in, found.Object, "BGP is not disabled, so Windows would use BGP while Linux uses VXLAN.",
			reroutes+check.Patch(found.Ref, []byte(`{"spec":{"calicoNetwork":{"bgp":"Disabled"}}}`)))
	}
}

func looseAffinity(in *check.Input) {
	const message = "strictAffinity is not true, and Windows nodes need it."
	if found, _ := operated(in); !found.Is.hasOwnIPAM() {
		return
	}
	failing, ref := in.Failing(fragment.LooseAffinity), storeOf(in.Snapshot).ipamRef()
	for _, config := range snapshot.All[ipamConfig](in.Snapshot, cluster.CalicoIPAMConfigs) {
		if config.Ref.Name == ref.Name {
			if !config.Is.Spec.StrictAffinity {
				in.Prerequisite(in.Report(ref, &config.Meta, message, check.Patch(ref, []byte(`{"spec":{"strictAffinity":true}}`)))).WithPods(failing)
			}
			return
		}
	}
	if len(failing) > 0 || in.Sees(cluster.CalicoIPAMConfigs, "") {
		in.Prerequisite(in.Report(ref, nil, message, "calicoctl ipam configure --strictaffinity=true")).WithPods(failing)
	}
}

func noEndpoint(in *check.Input) {
	const lookUp = "Take the address from `kubectl -n default get endpoints kubernetes`, and check it twice, since Linux nodes use it too:\n"
	found, exists := operatesWindows(in)
	if !exists {
		for _, w := range agents(in, true) {
			if failing := w.Failing(fragment.KubeadmConfigUnread); len(failing) > 0 {
				in.Flag(w, "It calls the API server by its Service, which does not work before Calico does.",
					in.Edit(w, "Set KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT in each container to the server's real address")).WithPods(failing)
			}
		}
		return
	}
	ref, failing := snapshot.CalicoEndpoint, in.Failing(fragment.KubeadmConfigUnread)
	set := lookUp + check.Patch(ref, []byte(`{"data":{"KUBERNETES_SERVICE_HOST":"HOST","KUBERNETES_SERVICE_PORT":"PORT"}}`))
	switch configMap, known := in.Data(ref); {
	case known && configMap == nil:
		required(in, in.Report(ref, nil, "It does not exist, so Calico on Windows has no address for the API server.",
			lookUp+ref.Kubectl("create")+" --from-literal=KUBERNETES_SERVICE_HOST=HOST --from-literal=KUBERNETES_SERVICE_PORT=PORT")).
			WithPods(failing)
	case known && endpointIn(configMap.Data) == "":
		required(in, in.Report(ref, &configMap.ObjectMeta, "It lacks KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT.", set)).WithPods(failing)
	case known && isService(configMap.Data[hostKey], found.Is.Spec.ServiceCIDRs):
		in.Prerequisite(in.Report(ref, &configMap.ObjectMeta,
			"It names the API server's Service, which a Windows host does not reach before Calico runs.", set)).WithPods(failing)
	case len(failing) > 0:
		in.Report(ref, check.MetaOf(configMap), "Calico on Windows does not reach the API server at the address that it has.", set).
			WithPods(failing)
	}
}

func isRKE2(node corev1.Node) bool {
	return strings.Contains(node.Status.NodeInfo.KubeletVersion, "+rke2")
}

func windowsOff(in *check.Input) {
	found, exists := needsInstallation(in)
	fix := "Fix any other Calico finding first. Then, with your Service CIDR: " +
		check.Patch(installationRef, []byte(`{"spec":{"serviceCIDRs":["SERVICE-CIDR"],"calicoNetwork":{"windowsDataplane":"HNS"}}}`))
	switch on := found.Is.isOnWindows(); {
	case !exists:
	case on && len(found.Is.Spec.ServiceCIDRs) == 0:
		required(in, in.ReportObject(found.Object,
			"It has windowsDataplane: HNS and no serviceCIDRs, so the operator refuses the whole Installation.", fix))
	case on || len(agents(in, true)) > 0 || slices.ContainsFunc(in.Nodes, isRKE2):
	case hasReadyWindows(in):
		in.ReportObject(found.Object,
			"windowsDataplane is not HNS, so Calico seems to run as Windows services, which its releases no longer support.", fix).As(check.Warning)
	default:
		prerequisite(in, found.Object, "windowsDataplane is not HNS, so the operator runs nothing on Windows.", fix)
	}
}

func withoutOperator(in *check.Input) {
	byHand := func(w *check.Subject) bool { return len(w.Meta.OwnerReferences) == 0 && !w.FromPod }
	if windows := agents(in, true); len(windows) > 0 {
		if found, _ := operated(in); byHand(windows[0]) && !found.Is.isOnWindows() {
			fix := takeoverAdvice(manifestAgent(in.Snapshot))
			if found.Object != nil {
				fix = replaceHandWritten
			}
			in.Flag(windows[0], "It was written by hand, and Calico now supports only the operator's DaemonSet.", fix)
		}
	} else if linux := agents(in, false); len(linux) > 0 && byHand(linux[0]) && !in.Has(cluster.CalicoInstallations) {
		in.Flag(linux[0], "Calico was installed from a manifest, which does not support Windows.", takeoverAdvice(linux[0].Pod.Containers))
	}
}

func overlappingPools(in *check.Input) {
	for _, p := range pools(in) {
		nodes := snapshot.Names(in.WindowsNodes(func(node *corev1.Node) bool {
			address, err := netip.ParseAddr(snapshot.InternalIP(node))
			return err == nil && p.cidr.Contains(address)
		}))
		if len(nodes) > 0 {
			in.ReportObject(p.Object, fmt.Sprintf("The pool %s contains the address of %s.", p.cidr, words.List(nodes)),
				"Add a pool outside the nodes' network, disable this one, and recreate the pods.").On(nodes...)
		}
	}
}

func unsupportedFeatures(in *check.Input) {
	if found, exists := needsInstallation(in); exists && found.Is.usesBPF() {
		prerequisite(in, found.Object, "It uses the eBPF data plane, which cannot be mixed with Windows nodes.", leaveBPF)
	}
	for _, p := range pools(in) {
		if p.cidr.Addr().Is6() {
			in.ReportObject(p.Object, fmt.Sprintf("The pool %s is IPv6, which Calico does not support on Windows.", p.cidr),
				"Give the Services that Windows pods use an IPv4 address.").As(check.Warning)
		}
	}
}

func isUsedOnAzure(in *check.Input) bool { return isUsed(in) && network.IsOnAzure(in.Snapshot) }

func openWireServer(in *check.Input) {
	if _, exists := operatesWindows(in); exists &&
		!blocksWireServer(snapshot.All[policy](in.Snapshot, cluster.CalicoPolicies)) && in.Sees(cluster.CalicoPolicies, "") {
		in.Report(storeOf(in.Snapshot).policyRef(), nil,
			"No policy keeps all pods from "+wireServer.String()+" on TCP 80, where Azure serves the node's secrets.",
			"`dormer apply` adds one, in a tier of its own that passes all other traffic on to your policies.")
	}
}
