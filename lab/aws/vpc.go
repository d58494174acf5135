package aws

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/lab/sim"
)

var (
	vpcCIDR = netip.MustParsePrefix("10.0.0.0/16")
	https   = sim.Port{Protocol: corev1.ProtocolTCP, Number: 443}
)

// VPC has the IDs of the cluster's network. CreateCluster sets only ID and ClusterGroup.
type VPC struct {
	ID             string
	PrivateSubnets []string
	// PublicSubnet is empty in a private cluster.
	PublicSubnet string
	// ClusterGroup is the cluster security group that EKS creates, and ControlPlaneGroup is the cluster's additional one.
	// LinuxGroup is the only security group of the Linux nodes.
	ClusterGroup, ControlPlaneGroup, LinuxGroup string
}

// peer is one end of a connection, as security groups see it.
type peer struct {
	groups  []string
	address netip.Addr
}

// admits reports whether the security groups of own allow traffic from other or, with egress, to other.
func (a *account) admits(own, other peer, port sim.Port, egress bool) bool {
	return slices.ContainsFunc(a.rules, func(r rule) bool {
		number := map[corev1.Protocol]string{corev1.ProtocolTCP: "6", corev1.ProtocolUDP: "17"}[port.Protocol]
		sameProtocol := strings.EqualFold(r.protocol, string(port.Protocol)) || r.protocol == number
		coversPort := r.protocol == "-1" || sameProtocol && r.from <= port.Number && port.Number <= r.to
		coversPeer := slices.Contains(other.groups, r.otherGroup) || r.otherCIDR.Contains(other.address)
		return coversPort && coversPeer && r.egress == egress && slices.Contains(own.groups, r.group)
	})
}

func (a *account) connects(from, to peer, port sim.Port) bool {
	return a.admits(from, to, port, true) && a.admits(to, from, port, false)
}

// allowsTraffic tells the simulated network whether security groups allow a connection. A pod has its node's security groups.
func (c *Cloud) allowsTraffic(from, to *sim.Machine, port sim.Port) bool {
	snapshot := c.snapshot.Load()
	instanceOf := func(m *sim.Machine) peer {
		id, _ := c.instanceAt.Load(m.IP)
		return snapshot.instances[fmt.Sprint(id)].peer
	}
	return snapshot.connects(instanceOf(from), instanceOf(to), port)
}

// reachesService fails unless an instance has a route out, or a working endpoint.
func (c *Cloud) reachesService(i instance, name string) error {
	snapshot := c.snapshot.Load()
	subnet := snapshot.subnets[i.subnet]
	for _, e := range snapshot.endpoints {
		switch {
		case e.service != name || e.vpc != subnet.vpc:
		case e.gateway && slices.Contains(e.routeTables, snapshot.tableOf(i.subnet).id):
			return nil
		case e.gateway || !e.privateDNS:
		case snapshot.connects(i.peer, peer{e.groups, snapshot.vpcs[e.vpc].Addr()}, https):
			return nil
		default:
			// The service's name resolves to the endpoint, so a route out is no help.
			return fmt.Errorf("there is no %s endpoint that admits the instance, but one that has private DNS", name)
		}
	}
	if snapshot.routesOut(i.subnet, c.natWorks) {
		return nil
	}
	return fmt.Errorf("no route out, and no %s endpoint that has private DNS and admits the instance", name)
}

func (c *Cloud) reachesECR(i instance) error {
	if !c.snapshot.Load().roleOf(i).allows("ecr:BatchGetImage", "AmazonEC2ContainerRegistryPullOnly", "AmazonEC2ContainerRegistryReadOnly") {
		return errors.New("the role may not pull from ECR")
	}
	return errors.Join(c.reachesService(i, "ecr.api"), c.reachesService(i, "ecr.dkr"), c.reachesService(i, "s3"))
}

func (c *Cloud) registryOf(account string) string {
	return account + ".dkr.ecr." + c.Region + ".amazonaws.com"
}

// imageAccess returns the images that a machine has cached, and the registries from which it can pull.
func (c *Cloud) imageAccess(m *machine) sim.Access {
	access := sim.Access{NoInternet: !c.snapshot.Load().routesOut(m.subnet, c.natWorks)}
	if m.isPrebuilt() {
		access.Cached = sorted(c.systemImages())
	} else if m.boot != nil {
		access.Cached = []string{fmt.Sprint("mcr.microsoft.com/windows/servercore:ltsc", m.image.year)}
	}
	if c.reachesECR(m.instance) == nil {
		access.Private = []string{c.ECR, c.registryOf(eksAccount)}
	}
	return access
}
