package calico

import (
	_ "embed"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
)

// vxlanPort is the UDP port of Calico's VXLAN, which must be open between all nodes.
const vxlanPort = 4789

const hnsNetwork = "Calico"

//go:embed source-vip.ps1
var sourceVIPScript string

const (
	stepPrefix        = "calico/"
	encapsulationStep = stepPrefix + "encapsulation"
	bgpStep           = stepPrefix + "bgp"
	affinityStep      = stepPrefix + "strict-affinity"
	dnsStep           = stepPrefix + "dns-policy"
	endpointStep      = stepPrefix + "api-endpoint"
	serviceCIDRStep   = stepPrefix + "service-range"
	windowsStep       = stepPrefix + "windows"
	wireServerStep    = stepPrefix + "wireserver"
)

var (
	poolsPath        = []string{"spec", "calicoNetwork", "ipPools"}
	dataplanePath    = []string{"spec", "calicoNetwork", "windowsDataplane"}
	windowsNodesPath = []string{"spec", "windowsNodes"}
)

// Plan adds the steps that give Windows nodes a pod network, each after all steps so far.
// It blocks the plan unless a recent Tigera operator manages Calico.
func (cal *Provider) Plan(in steps.Input, p *plan.Plan, c network.Cluster) network.HNS {
	if !cal.validate(in, p, c) {
		return network.HNS{}
	}
	cal.refuseNodes(in.Snapshot, p, c)
	// If someone has turned Windows on too early, the operator may refuse the whole Installation.
	// The step that makes it valid again also affects Linux, so it must be one that is verified afterwards.
	early := cal.installation.Is.isOnWindows()
	if early {
		cal.planServiceCIDR(in, p, c)
	}
	cal.planEncapsulation(in, p)
	cal.set(in, p, setting{
		Step: outage(bgpStep, "Turn Calico's BGP off",
			"With BGP on, Windows would use BGP while Linux uses VXLAN. calico-node restarts on each Linux node in turn."),
		object: cal.installation.Object, path: []string{"spec", "calicoNetwork", "bgp"},
		value: cluster.JSON("Disabled"), satisfied: !cal.installation.Is.usesBGP(),
	})
	cal.planAffinity(in, p)
	cal.planEndpoint(in, p, c)
	if c.OnAzure {
		cal.planWireServer(in, p)
	}
	if !early {
		cal.planServiceCIDR(in, p, c)
	}
	last := addition(windowsStep, "Have the operator run Calico on Windows",
		"This comes last, because the operator refuses the whole Installation if a setting for Windows is missing.")
	last.Artifacts = cal.Artifacts(artifact.SiteOf(in.Config, in.Snapshot))
	cal.set(in, p, setting{Step: last, object: cal.installation.Object, path: dataplanePath, value: cluster.JSON("HNS"), satisfied: early})
	return network.HNS{Name: hnsNetwork, SourceVIPScript: sourceVIPScript}
}

func (cal *Provider) planServiceCIDR(in steps.Input, p *plan.Plan, c network.Cluster) {
	step := addition(serviceCIDRStep, "Tell Calico the Service CIDR",
		"Windows must not apply NAT to traffic for Services. Linux does not use the setting.")
	if cal.installation.Is.isOnWindows() && !cal.lacksMoreThanServiceCIDR() {
		step = outage(step.ID, step.Description,
			"The operator refuses the whole Installation without it. Once it is set, the operator applies all pending changes to Linux.")
	}
	cal.set(in, p, setting{
		Step: step, object: cal.installation.Object, path: []string{"spec", "serviceCIDRs"}, value: cluster.JSON([]string{c.ServiceCIDR}),
		satisfied: len(cal.installation.Is.Spec.ServiceCIDRs) > 0,
	})
}

// planEncapsulation writes the whole list of pools, because the API server treats it as one field.
func (cal *Provider) planEncapsulation(in steps.Input, p *plan.Plan) {
	var entries []map[string]json.RawMessage
	listed, _ := cal.installation.Lookup(poolsPath)
	// Read has decoded the same list.
	_ = json.Unmarshal(listed, &entries)
	wrong := lists.Where(cal.pools(), func(pool pool) bool { return pool.Ref == installationRef && pool.isWrong() })
	for _, pool := range wrong {
		entries[pool.entry]["encapsulation"] = cluster.JSON(vxlan)
	}
	s := setting{
		Step: outage(encapsulationStep, "Move Calico's pools to VXLAN",
			"Windows supports neither IPIP nor cross-subnet encapsulation. Every Linux node is rerouted at once; pods keep their addresses."),
		object: cal.installation.Object, path: poolsPath, value: cluster.JSON(entries), satisfied: len(wrong) == 0,
		manualCheck: fmt.Sprintf("Open UDP %d between all nodes first.", vxlanPort),
	}
	verifies := in.CanProbe() && !in.Ledger.IsUnfinished(encapsulationStep)
	if verifies {
		s.beforeReason = fmt.Sprintf("UDP %d between the nodes is verified first, unless VXLAN uses it already.", vxlanPort)
	}
	s.before = network.PortCheck{
		Prober: in.Prober, Network: "Calico", Namespace: namespace, Port: vxlanPort, Enabled: verifies, MayBeInUse: true,
	}.Do
	s.Access = verify.UDPAccess(namespace)
	cal.set(in, p, s)
}

// custom is an object of one of Calico's kinds.
type custom[T any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              T `json:"spec"`
}

func own[T any](ref cluster.Ref, labels map[string]string, spec T) *cluster.Object {
	return cluster.Own(ref.Type, &custom[T]{metav1.ObjectMeta{Name: ref.Name, Labels: labels}, spec})
}

func (cal *Provider) planAffinity(in steps.Input, p *plan.Plan) {
	step := addition(affinityStep, "Keep nodes from borrowing each other's pod addresses",
		"Windows cannot route a borrowed address. Running pods keep theirs.")
	if cal.ipam.Object == nil || cal.ipam.IsOwn() {
		// The CRD has no default for autoAllocateBlocks, and without it no node gets a block.
		in.Ensure(p, step, own(cal.kinds.ipamRef(), nil, map[string]bool{"strictAffinity": true, "autoAllocateBlocks": true}))
		return
	}
	cal.set(in, p, setting{
		Step: step, object: cal.ipam.Object, path: []string{"spec", "strictAffinity"},
		value: cluster.JSON(true), satisfied: cal.ipam.Is.Spec.StrictAffinity,
	})
}
