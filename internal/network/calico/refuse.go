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

// admits blocks the plan for all that stands in the way. It is false where there is nothing to plan on.
func (f *Provider) admits(b steps.Input, p *plan.Plan, c network.Cluster) bool {
	before := len(p.Blockers)
	switch is := f.installation.Is; {
	case network.WellKnown(b.Snapshot) == "" && !f.IsOperated():
		p.Block("The cluster's pod network is not Calico.", network.Advice("", c.Supported))
	case !f.IsOperated():
		p.Block("Calico was installed from a manifest, which has no Windows side.", takeoverAdvice(manifestAgent(b.Snapshot)))
	case !is.routes():
		p.Block("Calico only enforces policy here, beside another pod network.", network.Advice("", "Calico where it is the pod network"))
	case cmp.Or(is.Spec.Variant, "Calico") != "Calico":
		p.Block("This is Calico Enterprise, whose releases and tiers dormer does not know.", "Turn on its Windows data plane by Tigera's guide. `dormer check` and `dormer verify` work on the result.")
	case f.admitsRelease(b.Snapshot, p, c):
		f.refuseFeatures(b.Snapshot, p)
		f.refusePools(p)
		f.refuseStrayPools(p, b.Ledger.IsUnfinished(encapsulationStep))
		f.refuseAddresses(p, c)
	}
	for _, pool := range b.Config.Pools {
		if pool.Windows > 2022 && f.IsOperated() {
			p.Note(fmt.Sprintf("Calico lists Windows Server 2019 and 2022 only, so pool %s would run its images for 2022.", pool.Name))
		}
	}
	return len(p.Blockers) == before
}

// release falls back on the image, since old operators do not report it.
func (f *Provider) release(s *snapshot.Snapshot) string {
	reported, agent := f.installation.Is.Status.CalicoVersion, s.DaemonSet(namespace, linuxAgentRef.Name)
	if reported != "" || agent == nil {
		return reported
	}
	return windows.Tag(agent.Spec.Template.Spec.Containers[0].Image)
}

func (f *Provider) isBefore(s *snapshot.Snapshot, first *version.Version) bool {
	release, err := version.ParseGeneric(f.release(s))
	return err == nil && release.LessThan(first)
}

func (f *Provider) admitsRelease(s *snapshot.Snapshot, p *plan.Plan, c network.Cluster) bool {
	text := f.release(s)
	release, err := version.ParseGeneric(text)
	tooOld := func(least *version.Version, needs string) {
		p.Block(fmt.Sprintf("Calico is %s, and %s from %s on.", text, needs, least),
			"Upgrade the Tigera operator, which upgrades Calico, by the way that it was installed. Wait until `kubectl get tigerastatus` shows all available, and run dormer again.")
	}
	switch {
	case err != nil:
		p.Block("The Tigera operator has not finished installing Calico.", "`kubectl get tigerastatus` says what it waits for.")
	case release.LessThan(withWindows):
		tooOld(withWindows, "its operator runs it on Windows")
	case release.LessThan(withPoolChanges) && slices.ContainsFunc(f.pools(), pool.isWrong):
		tooOld(withPoolChanges, "its operator changes a pool's encapsulation")
	case release.LessThan(withTiers) && c.OnAzure && !blocksWireServer(f.policies):
		tooOld(withTiers, "it can block Azure's WireServer without touching your policies")
	default:
		p.Versions["calico"] = text
		return true
	}
	return false
}

func (f *Provider) refuseFeatures(s *snapshot.Snapshot, p *plan.Plan) {
	is, felix, felixRef := f.installation.Is, f.felix.Is.Spec, f.kinds.felixRef()
	const noBPF = "Calico uses the eBPF data plane, which cannot be mixed with Windows nodes."
	if is.usesBPF() {
		p.Block(noBPF, leaveBPF)
	} else if felix.BPFEnabled {
		p.Block(noBPF, "Bring back kube-proxy on Linux, then set bpfEnabled to false in "+felixRef.String()+".")
	}
	if !is.hasOwnIPAM() {
		p.Block("Calico takes pod addresses from "+is.Spec.CNI.IPAM.Type+", and its VXLAN needs its own address management.", "Set spec.cni.ipam.type to Calico in a maintenance window: every pod must be recreated.")
	}
	if felix.WireguardEnabled {
		p.Block("Calico encrypts with WireGuard, which its Windows side lacks.", "If traffic to Windows may go unencrypted, set wireguardEnabled to false in "+felixRef.String()+".")
	}
	if cmp.Or(felix.VXLANPort, Port) != Port || cmp.Or(felix.VXLANVNI, 4096) < 4096 {
		p.Block(fmt.Sprintf("%s sets a VXLAN port or VNI that Windows does not speak.", felixRef), fmt.Sprintf("Set vxlanPort to %d and vxlanVNI to 4096 or more. That interrupts pod traffic between nodes.", Port))
	}
	if felix.VXLANEnabled != nil && !*felix.VXLANEnabled {
		p.Block(fmt.Sprintf("%s sets vxlanEnabled to false, so a pool with VXLAN would carry no traffic between nodes.", felixRef),
			"Take the field out, so that Felix follows the pools: "+check.Patch(felixRef, []byte(`{"spec":{"vxlanEnabled":null}}`)))
	}
	if f.dnsService.Object == nil {
		objectionIf(p, !is.isOnWindows() || s.DaemonSet(namespace, windowsAgentRef.Name) == nil)(
			fmt.Sprintf("The cluster has no %s, without which the operator neither creates nor updates anything for Windows.", is.dnsService()),
			"Create one with the selector and the ports of your cluster DNS Service. Calico gives Windows pods its address as their name server.")
	}
	if agent := s.DaemonSet(namespace, windowsAgentRef.Name); agent != nil && len(agent.OwnerReferences) == 0 {
		p.Block(windowsAgentRef.String()+" was written by hand, and has the name of the operator's own.", "Delete it. Its Windows nodes have no pod network until `dormer apply` has run.")
	}
	if f.kinds == v1Store && deployment(s, apiServerName) == nil && (!is.isOnWindows() || slices.ContainsFunc(f.pools(), pool.isWrong)) {
		p.Block("Calico's API server is not installed, and the operator needs it to change a pool and to start on Windows.",
			`Have the operator install it: echo '{"apiVersion":"operator.tigera.io/v1","kind":"APIServer","metadata":{"name":"default"},"spec":{}}' | kubectl create -f -`)
	}
}

func (f *Provider) refusePools(p *plan.Plan) {
	if len(f.ipPools) == 0 {
		p.Block("The cluster has no IPPool in "+f.kinds.ipPools.APIVersion+".",
			"If Calico is still starting, run dormer again later. `kubectl get tigerastatus` says what it waits for.")
	}
	for _, pool := range f.pools() {
		switch {
		case pool.cidr.Addr().Is6():
			p.Block(fmt.Sprintf("The pool %s is IPv6, which Calico lacks on Windows.", pool.cidr), "Windows nodes cannot join an IPv6 or dual-stack Calico cluster.")
		case pool.encapsulation == unencapsulated:
			p.Block(fmt.Sprintf("The pool %s is routed without a tunnel, and dormer does not set up BGP on Windows.", pool.cidr), "If nothing outside the cluster needs routes to pods, move it to VXLAN. "+reroutes+pool.fix)
		case pool.isWrong() && pool.Ref != installationRef:
			p.Block(fmt.Sprintf("%s uses %s, and the Installation does not list it, so it is not the operator's to change.", pool.Ref, pool.encapsulation), reroutes+pool.fix)
		}
	}
	if !f.installation.Is.usesBGP() {
		return
	}
	for _, pool := range f.ipPools {
		spec := pool.Is.Spec
		_, listed := f.installation.Is.entryOf(pool.Is)
		if !listed && spec.Disabled && cmp.Or(spec.VXLANMode, "Never") == "Never" && !isForLoadBalancers(spec.AllowedUses) {
			p.Block(fmt.Sprintf("BGP must go off, and pods that still have an address of the disabled %s would lose their routes.", pool.Ref),
				"Delete it if no pod has one. Otherwise: "+f.kinds.toVXLAN(pool.Ref))
		}
	}
	network := f.installation.Is.Spec.CalicoNetwork
	for _, listed := range network.IPPools {
		// The operator makes no exception for the pool's use.
		if isForLoadBalancers(listed.AllowedUses) && !strings.Contains(listed.CIDR, ":") && network.ClusterRoutingMode != "Felix" {
			p.Block(fmt.Sprintf("BGP must go off, and the operator then refuses an Installation that lists a pool without a tunnel, "+
				"such as %s for load balancers.", listed.CIDR),
				"Take the entry out of the Installation, upon which the operator deletes its IPPool, and create that IPPool yourself.")
		}
	}
	if len(f.peers) > 0 {
		p.Block(fmt.Sprintf("BGP must go off, which would end the peering of %s.", refsOf(f.peers)),
			"If nothing needs the routes that they exchange, delete them. dormer does not set up BGP on Windows.")
	}
}

// refuseStrayPools covers the IPPools that do not follow their entry in the Installation. BGP must not go off over one that still needs it.
func (f *Provider) refuseStrayPools(p *plan.Plan, isMoving bool) {
	for _, live := range f.ipPools {
		wanted, listed := f.installation.Is.entryOf(live.Is)
		switch now := live.Is.encapsulation(); {
		case !listed || now == vxlan || wanted.encapsulation() == unencapsulated || isForLoadBalancers(wanted.AllowedUses) || strings.Contains(wanted.CIDR, ":"):
		case !isManaged(live.Object):
			p.Block(fmt.Sprintf("%s uses %s. The Installation lists it, but it lacks the operator's label, so the operator does not change it.", live.Ref, now),
				"Move it to VXLAN yourself. "+reroutes+f.kinds.toVXLAN(live.Ref))
		case wanted.encapsulation() == vxlan && !isMoving:
			p.Block(fmt.Sprintf("%s uses %s, although the Installation says VXLAN.", live.Ref, now),
				"`kubectl get tigerastatus ippools` says why the operator has not moved it. Run dormer again once it has.")
		}
	}
}

func (f *Provider) refuseAddresses(p *plan.Plan, c network.Cluster) {
	listed := f.installation.Is.Spec.ServiceCIDRs
	if services, err := netip.ParsePrefix(c.ServiceCIDR); err != nil || !services.Addr().Is4() {
		p.Block(fmt.Sprintf("The cluster's Service range is %q, and Windows overlays need one IPv4 range.", c.ServiceCIDR), "Windows nodes cannot join an IPv6 or dual-stack Calico cluster.")
	} else if len(listed) > 0 && !slices.Contains(listed, c.ServiceCIDR) {
		p.Block(fmt.Sprintf("%s lists %s under serviceCIDRs, and the cluster's Services are in %s.", installationRef, words.List(listed), c.ServiceCIDR), "Correct it there. Linux does not use the setting.")
	}
	if host, _, err := net.SplitHostPort(c.APIEndpoint); err != nil || host == "" || isService(host, []string{c.ServiceCIDR}) {
		p.Block(fmt.Sprintf("%q is no address at which a Windows host reaches the API server.", c.APIEndpoint), "It must be the server's own host:port, or its load balancer's, and not its Service.")
	}
}
