package inventory

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/lists"
)

// Network is the cluster's VPC, as far as it decides what nodes can reach.
type Network struct {
	Subnets        []Subnet        `json:"subnets,omitempty"`
	SecurityGroups []SecurityGroup `json:"securityGroups,omitempty"`
	Endpoints      []Endpoint      `json:"endpoints,omitempty"`
}

// Subnet is a subnet of the cluster's VPC.
type Subnet struct {
	ID   string `json:"id"`
	Zone string `json:"zone"`
	CIDR string `json:"cidr"`
	Free int    `json:"freeAddresses"`
	// Isolated is set if an instance in the subnet has no route to the internet.
	Isolated   bool   `json:"isolated,omitempty"`
	RouteTable string `json:"routeTable"`

	Public bool `json:"-"`
}

// SecurityGroup is a security group with its inbound rules.
type SecurityGroup struct {
	Ownership
	ID      string        `json:"id"`
	Tagged  bool          `json:"clusterTag,omitempty"`
	Ingress []IngressRule `json:"ingress,omitempty"`

	Name string `json:"-"`
	Tags Tags   `json:"-"`
}

// AnyProtocol is EC2's value for all protocols.
const AnyProtocol = "-1"

// IngressRule allows traffic from one source: a security group, a CIDR or a prefix list.
type IngressRule struct {
	Protocol string `json:"protocol"`
	FromPort int    `json:"from,omitempty"`
	ToPort   int    `json:"to,omitempty"`
	Source   string `json:"source"`
}

// Traffic is one port, or everything if the protocol is AnyProtocol.
type Traffic struct {
	Protocol string
	Port     int
}

// These are the kinds of traffic that nodes need.
var (
	AllTraffic = Traffic{Protocol: AnyProtocol}
	HTTPS      = Traffic{"tcp", 443}
	KubeletAPI = Traffic{"tcp", 10250}
	dnsTraffic = []Traffic{{"udp", 53}, {"tcp", 53}}
)

// Origin is where traffic comes from: a network interface with these security groups, in any of these CIDRs.
type Origin struct{ SecurityGroups, CIDRs []string }

func cidrContains(outer, inner string) bool {
	wide, outerErr := netip.ParsePrefix(outer)
	narrow, err := netip.ParsePrefix(inner)
	return outerErr == nil && err == nil && wide.Bits() <= narrow.Bits() && wide.Contains(narrow.Addr())
}

// Allows reports whether a network interface with these security groups accepts all of the needed traffic.
func (n *Network) Allows(securityGroups []string, from Origin, needed ...Traffic) bool {
	for _, t := range needed {
		var sources []string
		for _, rule := range n.ingressRules(securityGroups) {
			if rule.Protocol == AnyProtocol || rule.Protocol == t.Protocol && rule.FromPort <= t.Port && t.Port <= rule.ToPort {
				sources = append(sources, rule.Source)
			}
		}
		isBlocked := func(inner string) bool {
			return !slices.ContainsFunc(sources, func(source string) bool { return cidrContains(source, inner) })
		}
		byGroup := slices.ContainsFunc(from.SecurityGroups, func(id string) bool { return slices.Contains(sources, id) })
		if !byGroup && (len(from.CIDRs) == 0 || slices.ContainsFunc(from.CIDRs, isBlocked)) {
			return false
		}
	}
	return true
}

// AllowsAll reports whether a network interface with these security groups accepts all traffic from one with the source security groups.
func (n *Network) AllowsAll(securityGroups, sources []string) bool {
	return n.Allows(securityGroups, Origin{SecurityGroups: sources}, AllTraffic)
}

func (n *Network) ingressRules(securityGroups []string) (all []IngressRule) {
	for _, sg := range n.SecurityGroups {
		if slices.Contains(securityGroups, sg.ID) {
			all = append(all, sg.Ingress...)
		}
	}
	return all
}

// UsesPrefixLists reports whether the security groups allow a prefix list, whose CIDRs were not read.
func (n *Network) UsesPrefixLists(securityGroups []string) bool {
	return slices.ContainsFunc(n.ingressRules(securityGroups), func(rule IngressRule) bool { return strings.HasPrefix(rule.Source, "pl-") })
}

// SecurityGroup finds a security group by its ID, or returns nil.
func (n *Network) SecurityGroup(id string) *SecurityGroup {
	return lists.Find(n.SecurityGroups, func(sg *SecurityGroup) bool { return sg.ID == id })
}

// OwnSecurityGroup finds dormer's security group for a pool, or the one for the VPC endpoints if the name is empty.
func (n *Network) OwnSecurityGroup(pool string) *SecurityGroup {
	return lists.Find(n.SecurityGroups, func(sg *SecurityGroup) bool { return sg.Ownership == OwnedBy(pool) })
}

// Peer is a set of network interfaces that Windows nodes must reach.
type Peer struct {
	// Description names the peer in messages.
	Description    string
	SecurityGroups []string
	// Required is the traffic that must be allowed. ToAllow is the traffic of the rule that dormer adds.
	Required []Traffic
	ToAllow  Traffic
}

// RuleTarget chooses the peer's security group to add a rule to.
// It prefers one that has the cluster's tag, and then one that allows traffic from itself, because
// unrelated machines are unlikely to share those.
func (n *Network) RuleTarget(p Peer) string {
	return cmp.Or(lists.First(p.SecurityGroups, n.isTagged), lists.First(p.SecurityGroups, n.allowsItself), p.SecurityGroups[0])
}

func (n *Network) isTagged(id string) bool {
	sg := n.SecurityGroup(id)
	return sg != nil && sg.Tagged
}

func (n *Network) allowsItself(id string) bool {
	return slices.ContainsFunc(n.ingressRules([]string{id}), func(rule IngressRule) bool { return rule.Source == id })
}

// RuleSource chooses the security group that a rule uses as its source for a Linux peer.
// It prefers one that all Linux nodes have and use to reach each other, because that outlives any one node group.
// An untagged one must allow all traffic from itself, or the rule would open the pool to machines that the Linux nodes block.
func (n *Network) RuleSource(p Peer, all []Peer) string {
	common := lists.Where(p.SecurityGroups, func(id string) bool {
		return !slices.ContainsFunc(all, func(other Peer) bool { return !slices.Contains(other.SecurityGroups, id) })
	})
	ofCluster := lists.First(common, func(id string) bool { return n.isTagged(id) && n.allowsItself(id) })
	shared := lists.First(common, func(id string) bool { return n.AllowsAll([]string{id}, []string{id}) })
	return cmp.Or(ofCluster, shared, lists.First(common, n.isTagged), n.RuleTarget(p))
}

// ControlPlane returns the control plane as a peer.
func (f *Facts) ControlPlane() Peer {
	return Peer{"the control plane", append([]string{f.Cluster.SecurityGroup}, f.Cluster.AdditionalSecurityGroups...), []Traffic{HTTPS}, HTTPS}
}

// LinuxPeers returns one peer for each set of security groups that the matching Linux nodes have.
func (f *Facts) LinuxPeers(match func(Instance) bool) []Peer {
	var peers []Peer
	nodes := f.InstancesWhere(func(i Instance) bool { return IsLinuxNode(i) && match(i) })
	for _, set := range lists.Distinct(nodes, func(i Instance) string { return strings.Join(i.SecurityGroups, " ") }) {
		peers = append(peers, Peer{"Linux pods, including CoreDNS", strings.Fields(set), dnsTraffic, AllTraffic})
	}
	return peers
}

// EndpointPeers lists the interface endpoints for the services that have private DNS, which the whole VPC then uses.
func (n *Network) EndpointPeers(services []string) []Peer {
	var peers []Peer
	for _, e := range n.Endpoints {
		if e.PrivateDNS && len(e.SecurityGroups) > 0 && slices.Contains(services, e.Service) {
			peers = append(peers, Peer{"the VPC endpoints", e.SecurityGroups, []Traffic{HTTPS}, HTTPS})
		}
	}
	return peers
}

// Endpoint is a VPC endpoint.
type Endpoint struct {
	Ownership
	ID string `json:"id"`
	// Service is the name after the region, such as ecr.api.
	Service        string   `json:"service"`
	PrivateDNS     bool     `json:"privateDNS,omitempty"`
	SecurityGroups []string `json:"securityGroups,omitempty"`
	RouteTables    []string `json:"routeTables,omitempty"`

	Pending, Exported, GuardDuty bool `json:"-"`
}

// S3 is the one service that uses a gateway endpoint.
const S3 = "s3"

var (
	// NodeServices are the services that a node calls to join and to pull from ECR, which stores layers in S3. Pods call STS to assume roles.
	NodeServices = []string{"ec2", "ecr.api", "ecr.dkr", S3, "sts"}
	SSMServices  = []string{"ssm", "ssmmessages", "ec2messages"}
)

// serves reports whether an instance in the subnet reaches a service through a VPC endpoint.
func (n *Network) serves(service string, s Subnet) bool {
	return slices.ContainsFunc(n.Endpoints, func(e Endpoint) bool {
		return e.Service == service && (e.PrivateDNS || slices.Contains(e.RouteTables, s.RouteTable))
	})
}

// SubnetsWithoutAccess lists the subnets that cannot reach a service.
func (n *Network) SubnetsWithoutAccess(service string, subnets []Subnet) []Subnet {
	return lists.Where(subnets, func(s Subnet) bool { return s.Isolated && !n.serves(service, s) })
}

// SubnetsByID returns the subnets with these IDs, in the order of the VPC's list.
func (n *Network) SubnetsByID(ids []string) []Subnet {
	return lists.Where(n.Subnets, func(s Subnet) bool { return slices.Contains(ids, s.ID) })
}

// SubnetIDs returns the subnets' IDs, sorted.
func SubnetIDs(subnets []Subnet) []string {
	return lists.Distinct(subnets, func(s Subnet) string { return s.ID })
}

// CIDRsOf returns the subnets' CIDRs, sorted.
func CIDRsOf(subnets []Subnet) []string {
	return lists.Distinct(subnets, func(s Subnet) string { return s.CIDR })
}

// IsCIDR reports whether the source of a rule is a CIDR.
func IsCIDR(source string) bool {
	_, err := netip.ParsePrefix(source)
	return err == nil
}

// ZonesOf returns the subnets' Availability Zones, sorted.
func ZonesOf(subnets []Subnet) []string {
	return lists.Distinct(subnets, func(s Subnet) string { return s.Zone })
}

// From returns the rule that allows this traffic from a source.
func (t Traffic) From(source string) IngressRule {
	return IngressRule{t.Protocol, t.Port, t.Port, source}
}

// Ports describes the rule's protocol and port.
func (rule IngressRule) Ports() string {
	if rule.Protocol == AnyProtocol {
		return "all traffic"
	}
	return fmt.Sprintf("%s %d", strings.ToUpper(rule.Protocol), rule.FromPort)
}
