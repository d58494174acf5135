package inventory

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/platform/eks/pick"
)

// Network is the cluster's VPC, as far as it decides what nodes can reach.
type Network struct {
	Subnets        []Subnet        `json:"subnets,omitempty"`
	SecurityGroups []SecurityGroup `json:"securityGroups,omitempty"`
	Endpoints      []Endpoint      `json:"endpoints,omitempty"`
}

type Subnet struct {
	ID   string `json:"id"`
	Zone string `json:"zone"`
	CIDR string `json:"cidr"`
	Free int    `json:"freeAddresses"`
	// Isolated is set where an instance has no route out of the VPC.
	Isolated   bool   `json:"isolated,omitempty"`
	RouteTable string `json:"routeTable"`

	Public bool `json:"-"`
}

// SecurityGroup is a security group.
type SecurityGroup struct {
	Ownership
	ID      string        `json:"id"`
	Tagged  bool          `json:"clusterTag,omitempty"`
	Ingress []IngressRule `json:"ingress,omitempty"`

	Name string `json:"-"`
	Tags Tags   `json:"-"`
}

const AnyProtocol = "-1"

// IngressRule admits some traffic from one source: a security group, a range or a prefix list.
type IngressRule struct {
	Protocol string `json:"protocol"`
	FromPort int    `json:"from,omitempty"`
	ToPort   int    `json:"to,omitempty"`
	Source   string `json:"source"`
}

// Traffic is one port, or with anyProtocol, everything.
type Traffic struct {
	Protocol string
	Port     int
}

var (
	AllTraffic = Traffic{Protocol: AnyProtocol}
	HTTPS      = Traffic{"tcp", 443}
	KubeletAPI = Traffic{"tcp", 10250}
	dnsTraffic = []Traffic{{"udp", 53}, {"tcp", 53}}
)

// Origin is where traffic comes from: an interface with these security groups, in any of these ranges.
type Origin struct{ SecurityGroups, CIDRs []string }

func cidrContains(outer, inner string) bool {
	wide, wrong := netip.ParsePrefix(outer)
	narrow, err := netip.ParsePrefix(inner)
	return wrong == nil && err == nil && wide.Bits() <= narrow.Bits() && wide.Contains(narrow.Addr())
}

// Allows reports whether an interface with these security groups lets all of the traffic in.
func (n *Network) Allows(securityGroups []string, from Origin, needed ...Traffic) bool {
	for _, t := range needed {
		var sources []string
		for _, o := range n.ingressRules(securityGroups) {
			if o.Protocol == AnyProtocol || o.Protocol == t.Protocol && o.FromPort <= t.Port && t.Port <= o.ToPort {
				sources = append(sources, o.Source)
			}
		}
		closed := func(inner string) bool {
			return !slices.ContainsFunc(sources, func(source string) bool { return cidrContains(source, inner) })
		}
		byGroup := slices.ContainsFunc(from.SecurityGroups, func(id string) bool { return slices.Contains(sources, id) })
		if !byGroup && (len(from.CIDRs) == 0 || slices.ContainsFunc(from.CIDRs, closed)) {
			return false
		}
	}
	return true
}

// AllowsAll reports whether an interface with these security groups lets everything in from one with the sources.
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

// UsesPrefixLists reports whether the groups admit ranges that were not read.
func (n *Network) UsesPrefixLists(securityGroups []string) bool {
	return slices.ContainsFunc(n.ingressRules(securityGroups), func(o IngressRule) bool { return strings.HasPrefix(o.Source, "pl-") })
}

func (n *Network) SecurityGroup(id string) *SecurityGroup {
	return pick.First(n.SecurityGroups, func(sg SecurityGroup) bool { return sg.ID == id })
}

// OwnSecurityGroup finds dormer's security group for a pool, or with no pool, for the endpoints.
func (n *Network) OwnSecurityGroup(pool string) *SecurityGroup {
	return pick.First(n.SecurityGroups, func(sg SecurityGroup) bool { return sg.Ownership == OwnedBy(pool) })
}

// Peer is a set of interfaces that Windows nodes must reach.
type Peer struct {
	// Description completes "so that the nodes reach".
	Description    string
	SecurityGroups []string
	// Required is the least that must pass, and wanted is what dormer opens.
	Required []Traffic
	ToAllow  Traffic
}

// RuleTarget is the peer's security group to add a rule to: the one that is tagged for the cluster, or
// else admits itself, and so is not one that other machines share.
func (n *Network) RuleTarget(p Peer) string {
	return *cmp.Or(pick.First(p.SecurityGroups, n.isTagged), pick.First(p.SecurityGroups, n.allowsItself), &p.SecurityGroups[0])
}

func (n *Network) isTagged(id string) bool {
	sg := n.SecurityGroup(id)
	return sg != nil && sg.Tagged
}

func (n *Network) allowsItself(id string) bool {
	return slices.ContainsFunc(n.ingressRules([]string{id}), func(o IngressRule) bool { return o.Source == id })
}

// RuleSource is the security group by which a rule names a Linux peer. It prefers one that all Linux nodes have, and by which they
// reach each other, since that outlives any one group of nodes. An untagged one must admit everything from itself, or the rule
// would open the pool to machines that the Linux nodes keep out.
func (n *Network) RuleSource(p Peer, all []Peer) string {
	common := slices.DeleteFunc(slices.Clone(p.SecurityGroups), func(id string) bool {
		return slices.ContainsFunc(all, func(other Peer) bool { return !slices.Contains(other.SecurityGroups, id) })
	})
	ofCluster := pick.First(common, func(id string) bool { return n.isTagged(id) && n.allowsItself(id) })
	shared := pick.First(common, func(id string) bool { return n.AllowsAll([]string{id}, []string{id}) })
	return *cmp.Or(ofCluster, shared, pick.First(common, n.isTagged), new(n.RuleTarget(p)))
}

func (f *Facts) ControlPlane() Peer {
	return Peer{"the control plane", append([]string{f.Cluster.SecurityGroup}, f.Cluster.AdditionalSecurityGroups...), []Traffic{HTTPS}, HTTPS}
}

// LinuxPeers has one peer for each set of security groups that such Linux nodes have.
func (f *Facts) LinuxPeers(match func(Instance) bool) []Peer {
	var peers []Peer
	for _, set := range pick.Distinct(f.InstancesWhere(func(i Instance) bool { return IsLinuxNode(i) && match(i) }), func(i Instance) string { return strings.Join(i.SecurityGroups, " ") }) {
		peers = append(peers, Peer{"Linux pods, CoreDNS among them", strings.Fields(set), dnsTraffic, AllTraffic})
	}
	return peers
}

// EndpointPeers lists the interface endpoints that take over one of the services' names in the whole VPC.
func (n *Network) EndpointPeers(services []string) []Peer {
	var peers []Peer
	for _, e := range n.Endpoints {
		if e.PrivateDNS && len(e.SecurityGroups) > 0 && slices.Contains(services, e.Service) {
			peers = append(peers, Peer{"the VPC endpoints", e.SecurityGroups, []Traffic{HTTPS}, HTTPS})
		}
	}
	return peers
}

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

const S3 = "s3"

var (
	// NodeServices are what a node calls to join and to pull from ECR, whose layers lie in S3. Pods call STS for their roles.
	NodeServices = []string{"ec2", "ecr.api", "ecr.dkr", S3, "sts"}
	SSMServices  = []string{"ssm", "ssmmessages", "ec2messages"}
)

// serves reports whether an instance in the subnet reaches a service by an endpoint.
func (n *Network) serves(service string, s Subnet) bool {
	return slices.ContainsFunc(n.Endpoints, func(e Endpoint) bool {
		return e.Service == service && (e.PrivateDNS || slices.Contains(e.RouteTables, s.RouteTable))
	})
}

// SubnetsWithoutAccess lists the subnets from which there is no way to a service.
func (n *Network) SubnetsWithoutAccess(service string, subnets []Subnet) []Subnet {
	return slices.DeleteFunc(slices.Clone(subnets), func(s Subnet) bool { return !s.Isolated || n.serves(service, s) })
}

func (n *Network) SubnetsByID(ids []string) []Subnet {
	return slices.DeleteFunc(slices.Clone(n.Subnets), func(s Subnet) bool { return !slices.Contains(ids, s.ID) })
}

func SubnetIDs(subnets []Subnet) []string {
	return pick.Distinct(subnets, func(s Subnet) string { return s.ID })
}

func CIDRsOf(subnets []Subnet) []string {
	return pick.Distinct(subnets, func(s Subnet) string { return s.CIDR })
}

func IsCIDR(source string) bool {
	_, err := netip.ParsePrefix(source)
	return err == nil
}

func ZonesOf(subnets []Subnet) []string {
	return pick.Distinct(subnets, func(s Subnet) string { return s.Zone })
}

func (t Traffic) From(source string) IngressRule {
	return IngressRule{t.Protocol, t.Port, t.Port, source}
}

func (o IngressRule) Ports() string {
	if o.Protocol == AnyProtocol {
		return "all traffic"
	}
	return fmt.Sprintf("%s %d", strings.ToUpper(o.Protocol), o.FromPort)
}
