package calico

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/windows"
	"dormer.dev/dormer/internal/words"
)

// The first releases of Calico that can do each thing.
var (
	withWindows     = version.MajorMinor(3, 27)
	withPoolChanges = version.MajorMinor(3, 28)
	withTiers       = version.MajorMinor(3, 29)
	withDNSPolicy   = version.MajorMinor(3, 31)
	// From this one on, pods on the pod network no longer get the endpoint that the nodes use.
	withPodNetworkEndpoint = version.MajorMinor(3, 32)
)

const apiServerName = "calico-apiserver"

// validate blocks the plan for each part of the setup that dormer does not support, and reports whether there was none.
func (cal *Provider) validate(in steps.Input, p *plan.Plan, c network.Cluster) bool {
	before := len(p.Blockers)
	switch is := cal.installation.Is; {
	case network.WellKnown(in.Snapshot) == "" && !cal.hasInstallation():
		p.Block("The cluster's pod network is not Calico.", network.Advice("", c.Supported))
	case !cal.hasInstallation():
		p.Block("Calico was installed from a manifest, which does not support Windows.", takeoverAdvice(manifestAgent(in.Snapshot)))
	case !is.routes():
		p.Block("Calico only enforces policy here, beside another pod network.", network.Advice("", "Calico where it is the pod network"))
	case cmp.Or(is.Spec.Variant, "Calico") != "Calico":
		p.Block("This is Calico Enterprise, whose releases and tiers dormer does not know.",
			"Turn on its Windows data plane as Tigera's guide describes. `dormer check` and `dormer verify` work on the result.")
	case cal.validateRelease(p, c):
		cal.refuseFeatures(in.Snapshot, p)
		cal.refusePools(p)
		cal.refuseDivergedPools(p, in.Ledger.IsUnfinished(encapsulationStep))
		cal.refuseAddresses(p, c)
	}
	for _, pool := range in.Config.Pools {
		if pool.Windows > 2022 && cal.hasInstallation() {
			p.Notef("Calico supports only Windows Server 2019 and 2022, so pool %s would run its images for 2022.", pool.Name)
		}
	}
	return len(p.Blockers) == before
}

// release returns Calico's version. Old operators do not report it, so it may come from the image's tag.
func (cal *Provider) release() string {
	reported := cal.installation.Is.Status.CalicoVersion
	if reported != "" || cal.linuxAgent == nil {
		return reported
	}
	return windows.Tag(cal.linuxAgent.Spec.Template.Spec.Containers[0].Image)
}

func (cal *Provider) isBefore(first *version.Version) bool {
	release, err := version.ParseGeneric(cal.release())
	return err == nil && release.LessThan(first)
}

func (cal *Provider) validateRelease(p *plan.Plan, c network.Cluster) bool {
	text := cal.release()
	release, err := version.ParseGeneric(text)
	tooOld := func(minimum *version.Version, needs string) {
		p.Block(fmt.Sprintf("Calico is at %s, but %s only from %s on.", text, needs, minimum),
			"Upgrade the Tigera operator, which upgrades Calico, in the way that it was installed. "+
				"Wait until `kubectl get tigerastatus` shows all available, and run dormer again.")
	}
	switch {
	case err != nil:
		p.Block("The Tigera operator has not finished installing Calico.", "`kubectl get tigerastatus` says what it waits for.")
	case release.LessThan(withWindows):
		tooOld(withWindows, "the operator runs it on Windows")
	case release.LessThan(withPoolChanges) && slices.ContainsFunc(cal.pools(), pool.isWrong):
		tooOld(withPoolChanges, "the operator can change a pool's encapsulation")
	case release.LessThan(withTiers) && c.OnAzure && !blocksWireServer(cal.policies):
		tooOld(withTiers, "it can block Azure's WireServer without touching your policies")
	default:
		p.Versions["calico"] = text
		return true
	}
	return false
}

func (cal *Provider) refuseFeatures(s *snapshot.Snapshot, p *plan.Plan) {
	is, felix, felixRef := cal.installation.Is, cal.felix.Is.Spec, cal.kinds.felixRef()
	const noBPF = "Calico uses the eBPF data plane, which cannot be mixed with Windows nodes."
	if is.usesBPF() {
		p.Block(noBPF, leaveBPF)
	} else if felix.BPFEnabled {
		p.Block(noBPF, "Restore kube-proxy on Linux, then set bpfEnabled to false in "+felixRef.String()+".")
	}
	if !is.hasOwnIPAM() {
		p.Block("Calico takes pod addresses from "+is.Spec.CNI.IPAM.Type+", but its VXLAN needs Calico IPAM.",
			"Set spec.cni.ipam.type to Calico in a maintenance window: every pod must be recreated.")
	}
	if felix.WireguardEnabled {
		p.Block("Calico encrypts with WireGuard, which it does not support on Windows.",
			"If traffic to Windows may go unencrypted, set wireguardEnabled to false in "+felixRef.String()+".")
	}
	if cmp.Or(felix.VXLANPort, vxlanPort) != vxlanPort || cmp.Or(felix.VXLANVNI, 4096) < 4096 {
		p.Block(fmt.Sprintf("%s sets a VXLAN port or VNI that Windows does not support.", felixRef),
			fmt.Sprintf("Set vxlanPort to %d and vxlanVNI to 4096 or more. That interrupts pod traffic between nodes.", vxlanPort))
	}
	if felix.VXLANEnabled != nil && !*felix.VXLANEnabled {
		p.Block(fmt.Sprintf("%s sets vxlanEnabled to false, so a pool with VXLAN would carry no traffic between nodes.", felixRef),
			"Remove the field, so that Felix follows the pools: "+check.Patch(felixRef, []byte(`{"spec":{"vxlanEnabled":null}}`)))
	}
	agent := s.DaemonSet(namespace, windowsAgentRef.Name)
	if cal.dnsService.Object == nil {
		blockOrNote(p, !is.isOnWindows() || agent == nil)(
			fmt.Sprintf("The cluster has no %s, without which the operator neither creates nor updates anything for Windows.", is.dnsService()),
			"Create one with the selector and the ports of your cluster DNS Service. Calico gives Windows pods its address as their name server.")
	}
	if agent != nil && len(agent.OwnerReferences) == 0 {
		p.Block(windowsAgentRef.String()+" was written by hand, and has the same name as the operator's DaemonSet.",
			"Delete it. Its Windows nodes have no pod network until `dormer apply` has run.")
	}
	if cal.kinds == v1Store && deployment(s, apiServerName) == nil && (!is.isOnWindows() || slices.ContainsFunc(cal.pools(), pool.isWrong)) {
		p.Block("Calico's API server is not installed, and the operator needs it to change a pool and to start on Windows.",
			`Have the operator install it: `+
				`echo '{"apiVersion":"operator.tigera.io/v1","kind":"APIServer","metadata":{"name":"default"},"spec":{}}' | kubectl create -f -`)
	}
}

func (cal *Provider) refusePools(p *plan.Plan) {
	if len(cal.ipPools) == 0 {
		p.Block("The cluster has no IPPool in "+cal.kinds.ipPools.APIVersion+".",
			"If Calico is still starting, run dormer again later. `kubectl get tigerastatus` says what it waits for.")
	}
	for _, pool := range cal.pools() {
		switch {
		case pool.cidr.Addr().Is6():
			p.Block(fmt.Sprintf("The pool %s is IPv6, which Calico does not support on Windows.", pool.cidr),
				"Windows nodes cannot join an IPv6 or dual-stack Calico cluster.")
		case pool.encapsulation == unencapsulated:
			p.Block(fmt.Sprintf("The pool %s is routed without a tunnel, and dormer does not set up BGP on Windows.", pool.cidr),
				"If nothing outside the cluster needs routes to pods, move it to VXLAN. "+reroutes+pool.fix)
		case pool.isWrong() && pool.Ref != installationRef:
			p.Block(fmt.Sprintf("%s uses %s, and the Installation does not list it, so the operator does not change it.",
				pool.Ref, pool.encapsulation), reroutes+pool.fix)
		}
	}
	if !cal.installation.Is.usesBGP() {
		return
	}
	for _, pool := range cal.ipPools {
		spec := pool.Is.Spec
		_, listed := cal.installation.Is.entryOf(pool.Is)
		if !listed && spec.Disabled && cmp.Or(spec.VXLANMode, "Never") == "Never" && !isForLoadBalancers(spec.AllowedUses) {
			p.Block(fmt.Sprintf("BGP must be turned off, and pods that still have an address of the disabled %s would lose their routes.", pool.Ref),
				"Delete the IPPool if no pod uses it. Otherwise: "+cal.kinds.toVXLAN(pool.Ref))
		}
	}
	network := cal.installation.Is.Spec.CalicoNetwork
	for _, listed := range network.IPPools {
		// The operator makes no exception for the pool's use.
		if isForLoadBalancers(listed.AllowedUses) && !strings.Contains(listed.CIDR, ":") && network.ClusterRoutingMode != "Felix" {
			p.Block(fmt.Sprintf("BGP must be turned off, and the operator then refuses an Installation that lists a pool without a tunnel, "+
				"such as %s for load balancers.", listed.CIDR),
				"Remove the entry from the Installation. The operator then deletes its IPPool, which you can create again yourself.")
		}
	}
	if len(cal.peers) > 0 {
		p.Block(fmt.Sprintf("BGP must be turned off, which would end the peering of %s.", refsOf(cal.peers)),
			"If nothing needs the routes that they exchange, delete them. dormer does not set up BGP on Windows.")
	}
}

// refuseDivergedPools checks for IPPools that differ from their entry in the Installation.
// BGP must not be turned off while one of them still needs it.
func (cal *Provider) refuseDivergedPools(p *plan.Plan, isMoving bool) {
	for _, live := range cal.ipPools {
		desired, listed := cal.installation.Is.entryOf(live.Is)
		switch now := live.Is.encapsulation(); {
		case !listed || now == vxlan || desired.encapsulation() == unencapsulated ||
			isForLoadBalancers(desired.AllowedUses) || strings.Contains(desired.CIDR, ":"):
		case !isManaged(live.Object):
			p.Block(fmt.Sprintf("%s uses %s. The Installation lists it, but it lacks the operator's label, so the operator does not change it.",
				live.Ref, now),
				"Move it to VXLAN yourself. "+reroutes+cal.kinds.toVXLAN(live.Ref))
		case desired.encapsulation() == vxlan && !isMoving:
			p.Block(fmt.Sprintf("%s uses %s, although the Installation says VXLAN.", live.Ref, now),
				"`kubectl get tigerastatus ippools` says why the operator has not moved it. Run dormer again once it has.")
		}
	}
}

func (cal *Provider) refuseAddresses(p *plan.Plan, c network.Cluster) {
	listed := cal.installation.Is.Spec.ServiceCIDRs
	if services, err := netip.ParsePrefix(c.ServiceCIDR); err != nil || !services.Addr().Is4() {
		p.Block(fmt.Sprintf("The cluster's Service CIDR is %q, but Windows overlay networks need a single IPv4 CIDR.", c.ServiceCIDR),
			"Windows nodes cannot join an IPv6 or dual-stack Calico cluster.")
	} else if len(listed) > 0 && !slices.Contains(listed, c.ServiceCIDR) {
		p.Block(fmt.Sprintf("%s lists %s under serviceCIDRs, but the cluster's Services are in %s.",
			installationRef, words.List(listed), c.ServiceCIDR), "Correct serviceCIDRs. Linux does not use the setting.")
	}
	if host, _, err := net.SplitHostPort(c.APIEndpoint); err != nil || host == "" || isService(host, []string{c.ServiceCIDR}) {
		p.Block(fmt.Sprintf("A Windows host cannot reach the API server at %q.", c.APIEndpoint),
			"Use the host:port of the API server or of its load balancer, not the address of its Service.")
	}
}
