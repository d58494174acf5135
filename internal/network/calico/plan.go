package calico

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/artifact"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/verify"
)

// Port is the UDP port of Calico's VXLAN, which must be open between all nodes.
const Port = 4789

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
	serviceRangeStep  = stepPrefix + "service-range"
	windowsStep       = stepPrefix + "windows"
	wireServerStep    = stepPrefix + "wireserver"
)

var (
	poolsPath        = []string{"spec", "calicoNetwork", "ipPools"}
	dataplanePath    = []string{"spec", "calicoNetwork", "windowsDataplane"}
	windowsNodesPath = []string{"spec", "windowsNodes"}
)

// Plan adds the steps that give Windows nodes a pod network and Services, each after all that p holds.
// It blocks the plan, with the way forward, for any network that is not Calico under a recent operator.
func (f *Provider) Plan(b steps.Input, p *plan.Plan, c network.Cluster) network.HNS {
	if !f.admits(b, p, c) {
		return network.HNS{}
	}
	f.refuseNodes(b.Snapshot, p, c)
	// An Installation that has Windows on too early may be refused whole. What frees it must be a probed step.
	early := f.installation.Is.isOnWindows()
	if early {
		f.planServiceRange(b, p, c)
	}
	f.planEncapsulation(b, p)
	f.set(b, p, setting{
		Step: outage(bgpStep, "Turn Calico's BGP off", "With it on, Windows would use BGP while Linux uses VXLAN. calico-node restarts on each Linux node in turn."),
		in:   f.installation.Object, path: []string{"spec", "calicoNetwork", "bgp"}, value: cluster.JSON("Disabled"), met: !f.installation.Is.usesBGP(),
	})
	f.planAffinity(b, p)
	f.planEndpoint(b, p, c)
	if c.OnAzure {
		f.planWireServer(b, p)
	}
	if !early {
		f.planServiceRange(b, p, c)
	}
	last := addition(windowsStep, "Have the operator run Calico on Windows", "It comes last, because the operator refuses the whole Installation if Windows lacks anything.")
	last.Artifacts = f.Artifacts(artifact.SiteOf(b.Config, b.Snapshot))
	f.set(b, p, setting{Step: last, in: f.installation.Object, path: dataplanePath, value: cluster.JSON("HNS"), met: early})
	return network.HNS{Name: hnsNetwork, SourceVIPScript: sourceVIPScript}
}

func (f *Provider) planServiceRange(b steps.Input, p *plan.Plan, c network.Cluster) {
	step := addition(serviceRangeStep, "Tell Calico the Service range", "Windows must not translate traffic to it. Linux does not use the setting.")
	if f.installation.Is.isOnWindows() && !f.lacksMoreThanServiceRange() {
		step = outage(step.ID, step.Description,
			"The operator refuses the whole Installation without it, and then applies to Linux whatever has changed meanwhile.")
	}
	f.set(b, p, setting{
		Step: step, in: f.installation.Object, path: []string{"spec", "serviceCIDRs"}, value: cluster.JSON([]string{c.ServiceCIDR}),
		met: len(f.installation.Is.Spec.ServiceCIDRs) > 0,
	})
}

// planEncapsulation writes the list whole, since it is one field to the API server, and changes one key of each entry.
func (f *Provider) planEncapsulation(b steps.Input, p *plan.Plan) {
	var entries []map[string]json.RawMessage
	listed, _ := f.installation.Lookup(poolsPath)
	// Read has decoded the same list.
	_ = json.Unmarshal(listed, &entries)
	wrong := slices.DeleteFunc(f.pools(), func(pool pool) bool { return pool.Ref != installationRef || !pool.isWrong() })
	for _, pool := range wrong {
		entries[pool.entry]["encapsulation"] = cluster.JSON(vxlan)
	}
	s := setting{
		Step: outage(encapsulationStep, "Move Calico's pools to VXLAN", "Windows has neither IPIP nor cross-subnet encapsulation. Every Linux node is rerouted at once; pods keep their addresses."),
		in:   f.installation.Object, path: poolsPath, value: cluster.JSON(entries), met: len(wrong) == 0,
		first: fmt.Sprintf("Open UDP %d between all nodes first.", Port),
	}
	proves := b.CanProbe() && !b.Ledger.IsUnfinished(encapsulationStep)
	if proves {
		s.proof = fmt.Sprintf("UDP %d between the nodes is proved first, unless VXLAN uses it already.", Port)
	}
	s.before = network.PortCheck{Prober: b.Prober, Network: "Calico", Namespace: namespace, Port: Port, Wanted: proves, MayBeInUse: true}.Do
	s.Access = verify.UDPAccess(namespace)
	f.set(b, p, s)
}

// custom is an object of one of Calico's kinds.
type custom[T any] struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              T `json:"spec"`
}

func own[T any](ref cluster.Ref, labels map[string]string, spec T) *cluster.Object {
	return cluster.Own(ref.Type, &custom[T]{metav1.ObjectMeta{Name: ref.Name, Labels: labels}, spec})
}

func (f *Provider) planAffinity(b steps.Input, p *plan.Plan) {
	step := addition(affinityStep, "Keep nodes from borrowing each other's pod addresses", "Windows cannot route a borrowed address. Running pods keep theirs.")
	if f.ipam.Object == nil || f.ipam.IsOwn() {
		// The stored form has no default for the second, and without it no node gets a block.
		b.Ensure(p, step, own(f.kinds.ipamRef(), nil, map[string]bool{"strictAffinity": true, "autoAllocateBlocks": true}))
		return
	}
	f.set(b, p, setting{Step: step, in: f.ipam.Object, path: []string{"spec", "strictAffinity"}, value: cluster.JSON(true), met: f.ipam.Is.Spec.StrictAffinity})
}
