package calico

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

var dnsPolicyPath = []string{"spec", "calicoNodeDaemonSet", "spec", "template", "spec", "dnsPolicy"}

func isName(endpoint string) bool {
	_, err := netip.ParseAddr(endpointData(endpoint)[hostKey])
	return err != nil
}

func resolvesInCluster(pod corev1.PodSpec) bool {
	return pod.DNSPolicy == corev1.DNSClusterFirstWithHostNet && (pod.DNSConfig == nil || len(pod.DNSConfig.Nameservers) == 0)
}

// planDNS prevents a deadlock in which calico-node needs cluster DNS to start, and cluster DNS needs calico-node.
// No probe would find it, since it affects only the next node that starts. isNew is false if Calico has the endpoint already.
func (cal *Provider) planDNS(in steps.Input, p *plan.Plan, endpoint string, isNew bool) {
	host := endpointData(endpoint)[hostKey]
	isNew = isNew && isName(endpoint)
	needed := isNew && cal.linuxAgent != nil && resolvesInCluster(cal.linuxAgent.Spec.Template.Spec)
	if needed && cal.isBefore(withDNSPolicy) {
		p.Block(fmt.Sprintf("calico-node would look up %s through cluster DNS, "+
			"which a new or restarted node cannot reach before calico-node runs.", host),
			"Upgrade to Calico 3.30.4 or later.")
		return
	}
	cal.set(in, p, setting{
		Step: outage(dnsStep, "Have calico-node use its node's resolver",
			fmt.Sprintf("calico-node must look up %s before the pod network and cluster DNS work. It restarts on each Linux node in turn.", host)),
		object: cal.installation.Object, path: dnsPolicyPath, value: cluster.JSON(corev1.DNSDefault),
		satisfied: !needed || cal.installation.Is.dnsPolicy() == corev1.DNSDefault,
	})
	// The pod network starts without the operator, so this is no deadlock. The endpoint's test shows that cluster DNS knows the name.
	if isNew && cal.operator != nil && resolvesInCluster(cal.operator.Spec.Template.Spec) {
		p.Notef("From its next start the operator looks up %s through cluster DNS, so it starts only while the pod network works. "+
			"To avoid that, add the nodes' resolver to dnsConfig.nameservers of %s.", host, snapshot.DeploymentWorkload(cal.operator).Ref)
	}
}

// inheritedDNSPolicy is what calico-node gets where the Installation sets none.
func (cal *Provider) inheritedDNSPolicy() corev1.DNSPolicy {
	if cal.operator != nil {
		return cal.operator.Spec.Template.Spec.DNSPolicy
	}
	return corev1.DNSDefault
}
