package aws

import (
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	balancerFinalizer = "service.kubernetes.io/load-balancer-cleanup"
	// balancerAddress is on loopback, and nothing listens there.
	balancerAddress = "127.0.3.2"
)

// balancer is a Classic Load Balancer as EC2 sees it. It carries no traffic.
type balancer struct {
	group      string
	interfaces []string
	public     bool
	// lastRequested is the last time at which its Service still had the type LoadBalancer.
	lastRequested time.Time
}

// reconcileBalancers simulates the cloud provider's service controller. It stops when the cluster is deleted,
// and leaves the remaining load balancers behind.
func (c *Cloud) reconcileBalancers() error {
	if !c.options.Empty || c.serving.Load() == nil {
		return nil
	}
	list, err := c.site.Client.CoreV1().Services("").List(c.life, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, service := range list.Items {
		name := ("a" + strings.ReplaceAll(string(service.UID), "-", ""))[:32]
		b := c.balancers[name]
		switch {
		case service.Spec.Type == corev1.ServiceTypeLoadBalancer && service.Spec.LoadBalancerClass == nil && service.DeletionTimestamp == nil:
			err = errors.Join(err, c.ensureBalancer(name, &service))
		case slices.Contains(service.Finalizers, balancerFinalizer) && (b == nil || time.Since(b.lastRequested) > transitionTime):
			err = errors.Join(err, c.deleteServiceBalancer(name, &service))
		}
	}
	return err
}

func (c *Cloud) ensureBalancer(name string, service *corev1.Service) (err error) {
	services := c.site.Client.CoreV1().Services(service.Namespace)
	if !slices.Contains(service.Finalizers, balancerFinalizer) {
		service.Finalizers = append(service.Finalizers, balancerFinalizer)
		service, err = services.Update(c.life, service, metav1.UpdateOptions{})
		if err != nil {
			return err
		}
	}
	if c.balancers[name] == nil {
		c.balancers[name], err = c.createBalancer(name)
	}
	c.balancers[name].lastRequested = time.Now()
	if err == nil && len(service.Status.LoadBalancer.Ingress) == 0 {
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: balancerAddress}}
		_, err = services.UpdateStatus(c.life, service, metav1.UpdateOptions{})
	}
	return err
}

// createBalancer uses the public subnets that are tagged for load balancers.
// If there are none, it creates an internal load balancer in the cluster's subnets.
func (c *Cloud) createBalancer(name string) (*balancer, error) {
	snapshot, s := c.snapshot.Load(), c.asAWS()
	var subnets []string
	for id, subnet := range snapshot.subnets {
		if subnet.vpc == c.VPC.ID && subnet.forBalancers && snapshot.isPublic(id) {
			subnets = append(subnets, id)
		}
	}
	b := &balancer{public: len(subnets) > 0}
	if !b.public {
		subnets = c.cluster.VPC.Subnets
	}
	b.group = s.tagged("CreateSecurityGroup", "security-group", map[string]string{c.clusterTag(): "owned"},
		"GroupName", "k8s-elb-"+name, "GroupDescription", "Security group for Kubernetes ELB "+name, "VpcId", c.VPC.ID).Get("groupId")
	b.interfaces = s.createInterfaces(snapshot.onePerZone(subnets), []string{b.group}, "ELB "+name)
	return b, s.err
}

func (c *Cloud) deleteServiceBalancer(name string, service *corev1.Service) error {
	s := c.asAWS()
	if b := c.balancers[name]; b != nil {
		delete(c.balancers, name)
		s.deleteInterfaces(b.interfaces)
		s.do(ec2, "DeleteSecurityGroup", "GroupId", b.group)
	}
	service.Finalizers = slices.DeleteFunc(service.Finalizers, func(finalizer string) bool { return finalizer == balancerFinalizer })
	_, err := c.site.Client.CoreV1().Services(service.Namespace).Update(c.life, service, metav1.UpdateOptions{})
	return errors.Join(s.err, ignoreNotFound(err))
}
