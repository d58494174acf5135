package calico

import (
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

const tierName = "dormer"

// allPods leaves out host endpoints: the machine's own agent needs the WireServer.
const allPods = "projectcalico.org/orchestrator == 'k8s'"

var (
	// wireServer is only ever written into a policy, never dialled.
	wireServer     = netip.MustParseAddr("168.63.129.16")
	wireServerPort = intstr.FromInt(80)
)

type policy struct{ Spec policySpec }

type policySpec struct {
	Tier              string       `json:"tier"`
	Selector          string       `json:"selector"`
	NamespaceSelector string       `json:"namespaceSelector,omitempty"`
	Types             []string     `json:"types"`
	Egress            []policyRule `json:"egress"`
}

type policyRule struct {
	Action      string             `json:"action"`
	Protocol    intstr.IntOrString `json:"protocol"`
	Destination destination        `json:"destination"`
}

type destination struct {
	Nets  []string             `json:"nets"`
	Ports []intstr.IntOrString `json:"ports"`
}

// blocksWireServer reports whether a policy for every pod starts by denying it. A later rule may never be reached.
func blocksWireServer(policies []snapshot.Typed[policy]) bool {
	return slices.ContainsFunc(policies, func(p snapshot.Typed[policy]) bool {
		spec := p.Is.Spec
		if spec.NamespaceSelector != "" || !slices.Contains([]string{"", "all()", allPods}, spec.Selector) || len(spec.Egress) == 0 {
			return false
		}
		rule := spec.Egress[0]
		return rule.Action == "Deny" && slices.Contains([]string{"0", "6", "TCP"}, rule.Protocol.String()) &&
			(len(rule.Destination.Ports) == 0 || slices.Contains(rule.Destination.Ports, wireServerPort)) &&
			slices.ContainsFunc(rule.Destination.Nets, func(text string) bool {
				cidr, err := netip.ParsePrefix(text)
				return err == nil && cidr.Contains(wireServer)
			})
	})
}

// planWireServer uses a tier of its own that only denies, and passes the rest on. In the default tier, the
// policy would end the allow-by-default of every pod, and an Allow after it would override the user's policies.
func (cal *Provider) planWireServer(in steps.Input, p *plan.Plan) {
	// A policy in the default tier can come after someone's Allow, so it is accepted only in releases without tiers.
	if cal.isBefore(withTiers) {
		p.Satisfied(wireServerStep)
		return
	}
	type tierSpec struct {
		Order         int    `json:"order"`
		DefaultAction string `json:"defaultAction"`
	}
	denied := destination{[]string{netip.PrefixFrom(wireServer, 32).String()}, []intstr.IntOrString{wireServerPort}}
	in.Ensure(p, addition(wireServerStep, "Keep pods from Azure's WireServer",
		"The WireServer serves the node's secrets on TCP 80 (CVE-2021-27075). "+
			"The new tier denies only that, on Linux too, and passes all other traffic on to your policies."),
		// This is the first of all tiers, so that no Allow comes before it.
		own(cal.kinds.tierRef(), nil, tierSpec{Order: 1, DefaultAction: "Pass"}),
		own(cal.kinds.policyRef(), map[string]string{"projectcalico.org/tier": tierName}, policySpec{
			Tier: tierName, Selector: allPods, Types: []string{"Egress"},
			Egress: []policyRule{{"Deny", intstr.FromString("TCP"), denied}},
		}))
}
