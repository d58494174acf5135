package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// machine is a running instance, which may or may not have joined the cluster.
type machine struct {
	instance
	image *image
	// boot is nil on Linux.
	boot   *boot
	booted time.Time
	// joinError is why the instance has not joined, or why its Node is no longer Ready.
	joinError error

	*node
	// registered is set once its Node exists.
	registered bool
	labelsAndTaints
}

// JoinErrors returns, by instance ID, why a running instance has not joined the cluster or has lost its connection.
// Most of the failed checks are retried, as a kubelet would retry.
func (c *Cloud) JoinErrors() map[string]string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	refusals := map[string]string{}
	for id, m := range c.machines {
		if m.joinError != nil {
			refusals[id] = m.joinError.Error()
		}
	}
	return refusals
}

func (c *Cloud) reconcileMachines() error {
	auth, err := c.configMap("aws-auth")
	if err != nil {
		return err
	}
	snapshot := c.snapshot.Load()
	mappings, _ := parseMappings(auth)
	for id, m := range c.machines {
		if snapshot.instances[id].state != "running" {
			delete(c.machines, id)
			err = errors.Join(err, c.removeNode(m))
		}
	}
	for _, i := range sorted(snapshot.instances) {
		if i.state == "running" {
			err = errors.Join(err, c.reconcileMachine(i, c.groupsOf(snapshot.roleOf(i), mappings)))
		}
	}
	return err
}

func (c *Cloud) reconcileMachine(i instance, groups []string) error {
	m := c.machines[i.id]
	if m == nil {
		m = &machine{image: c.image(i.image)}
		if m.image.year != 0 {
			answer, err := c.moto.call(ec2, params("DescribeInstanceAttribute", "InstanceId", i.id, "Attribute", "userData"))
			if err != nil {
				return err
			}
			m.boot = c.bootWith(answer.Get("userData/value"))
		}
		c.machines[i.id] = m
	}
	m.instance = i
	if m.boot != nil && !m.boot.done.Load() {
		return nil
	}
	if m.booted.IsZero() {
		m.booted = time.Now()
	}
	c.site.Registry.SetAccess(i.dnsName, c.imageAccess(m))
	m.joinError = c.checkAccess(i, groups)
	if m.node == nil {
		m.joinError = errors.Join(c.checkBoot(m), m.joinError)
		if m.joinError == nil {
			m.node, m.joinError = c.startNode(m)
		}
	}
	if m.node == nil {
		return nil
	}
	m.kubelet.Down.Store(m.joinError != nil)
	if m.linux != nil {
		problem := c.checkCNI(m)
		m.linux.Networked.Store(problem == nil)
		m.joinError = errors.Join(m.joinError, problem)
	}
	c.setProxy(m.node, m.boot != nil && slices.Contains(groups, proxyGroup))
	if !m.registered {
		_, err := c.site.Client.CoreV1().Nodes().Get(c.life, i.dnsName, metav1.GetOptions{})
		m.registered = err == nil
		if !m.registered {
			m.joinError = context.Cause(m.life)
		}
	}
	return nil
}

// checkAccess checks what a node needs for as long as it runs.
func (c *Cloud) checkAccess(i instance, groups []string) error {
	snapshot := c.snapshot.Load()
	switch role := snapshot.roleOf(i); {
	case c.serving.Load() == nil:
		return errors.New("there is no cluster")
	case !role.trustsEC2:
		return errors.New("the instance has no instance profile with a role that trusts EC2")
	case groups == nil:
		return fmt.Errorf("the API server answers Unauthorized: the role %s is not mapped as a node", role.name)
	case !c.cluster.VPC.Private && (!snapshot.routesOut(i.subnet, c.natWorks) || !slices.Contains(c.cluster.VPC.PublicCIDRs, anywhere)):
		return errors.New("the cluster has no private endpoint, and the instance has no route out or is not in publicAccessCidrs")
	case c.cluster.VPC.Private && !snapshot.connects(i.peer, c.cluster.peer, https):
		return errors.New("the security groups do not let the instance reach the control plane on TCP 443")
	}
	return nil
}

// checkBoot checks what a node needs only in order to join.
func (c *Cloud) checkBoot(m *machine) error {
	role := c.snapshot.Load().roleOf(m.instance)
	switch {
	case c.snapshot.Load().subnets[m.subnet].vpc != c.VPC.ID:
		return errors.New("the instance is not in a subnet of the cluster")
	case m.tags[c.clusterTag()] != "owned":
		return errors.New("the instance lacks the tag " + c.clusterTag() + "=owned")
	case role.name != "" && !role.allows("ec2:DescribeInstances", "AmazonEKSWorkerNodePolicy"):
		return errors.New("the role lacks AmazonEKSWorkerNodePolicy")
	case m.isPrebuilt():
		return nil
	case m.boot == nil:
		return c.reachesService(m.instance, "ec2")
	case m.boot.err != nil:
		return m.boot.err
	case c.options.IPv6:
		return errors.New("an IPv6 cluster cannot run Windows")
	case m.boot.call.Cluster != c.ClusterName:
		return fmt.Errorf("the user data names the cluster %q", m.boot.call.Cluster)
	}
	switch call := m.boot.call; {
	case call.Endpoint == "":
		return errors.Join(c.reachesService(m.instance, "eks"), c.reachesService(m.instance, "ec2"))
	case call.Endpoint != c.Endpoint:
		return fmt.Errorf("the user data names the endpoint %q", call.Endpoint)
	case !c.isTrustedBy(call.CA):
		return errors.New("the user data holds another CA: certificate signed by unknown authority")
	}
	return c.reachesService(m.instance, "ec2")
}

// isPrebuilt reports whether this is a Linux node of the prebuilt cluster, which has already joined and pulled its images.
func (m *machine) isPrebuilt() bool { return m.image.id == linuxImage }

// checkCNI checks what aws-node needs to make a Linux node Ready.
func (c *Cloud) checkCNI(m *machine) error {
	switch {
	case m.isPrebuilt():
		return nil
	case !c.installed[cniAddon] || !c.installed[proxyAddon]:
		return errors.New("the cluster lacks aws-node, or the kube-proxy through which that reaches the API server")
	case !c.snapshot.Load().roleOf(m.instance).allows("ec2:AssignPrivateIpAddresses", "AmazonEKS_CNI_Policy"):
		return errors.New("the role lacks AmazonEKS_CNI_Policy, which aws-node needs")
	}
	return c.reachesECR(m.instance)
}

// removeNode deletes a terminated instance's Node and pods at once.
// The cloud controller manager and the pod garbage collector take about a minute to do that.
func (c *Cloud) removeNode(m *machine) error {
	if m.node == nil {
		return nil
	}
	m.stop(nil)
	<-m.ended
	core, s := c.site.Client.CoreV1(), c.asAWS()
	if m.linux != nil && c.faults.LeakInterface {
		c.faults.LeakInterface = false
		s.createInterfaces([]string{m.subnet}, m.groups, "aws-K8S-"+m.id)
	}
	err := errors.Join(s.err, ignoreNotFound(core.Nodes().Delete(c.life, m.dnsName, metav1.DeleteOptions{})))
	pods, failed := core.Pods("").List(c.life, metav1.ListOptions{FieldSelector: "spec.nodeName=" + m.dnsName})
	for _, pod := range pods.Items {
		err = errors.Join(err, ignoreNotFound(core.Pods(pod.Namespace).Delete(c.life, pod.Name, *metav1.NewDeleteOptions(0))))
	}
	return errors.Join(err, failed)
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
