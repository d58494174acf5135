package aws

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// privateAddress is the name of both the extended resource and the pod annotation.
const privateAddress = "vpc.amazonaws.com/PrivateIPv4Address"

// ipam is what the VPC resource controller reads from the cluster.
type ipam struct{ on, prefixes bool }

func (c *Cloud) readIPAM() (ipam, error) {
	config, err := c.configMap(cniConfigMap)
	var state ipam
	state.on, _ = strconv.ParseBool(config.Data["enable-windows-ipam"])
	state.prefixes, _ = strconv.ParseBool(config.Data["enable-windows-prefix-delegation"])
	if err != nil || !state.on {
		return state, err
	}
	_, err = c.site.Client.AppsV1().Deployments(metav1.NamespaceSystem).Get(c.life, "vpc-resource-controller", metav1.GetOptions{})
	state.on = err != nil
	return state, ignoreNotFound(err)
}

// admission simulates vpc-resource-mutating-webhook, which looks only at the nodeSelector.
func (c *Cloud) admission() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var pod corev1.Pod
		if json.NewDecoder(r.Body).Decode(&review) != nil || review.Request == nil || json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
			http.Error(w, "not a review of a pod", http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		os := cmp.Or(pod.Spec.NodeSelector[corev1.LabelOSStable], pod.Spec.NodeSelector["beta.kubernetes.io/os"])
		if os == string(corev1.Windows) && !pod.Spec.HostNetwork && len(pod.Spec.Containers) > 0 {
			if state, err := c.readIPAM(); err == nil && state.on {
				resources := pod.Spec.Containers[0].Resources
				resources.Requests = withAddress(resources.Requests)
				resources.Limits = withAddress(resources.Limits)
				review.Response.Patch, _ = json.Marshal([]object{{"op": "add", "path": "/spec/containers/0/resources", "value": resources}})
				review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	})
}

func withAddress(list corev1.ResourceList) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	list[privateAddress] = resource.MustParse("1")
	return list
}

// reconcileAddresses simulates the VPC resource controller: it gives Windows nodes capacity, and their pods IP addresses.
func (c *Cloud) reconcileAddresses() error {
	type candidate struct {
		pods netip.Prefix
		kind instanceType
	}
	windows := map[string]candidate{}
	c.mutex.Lock()
	for _, m := range c.machines {
		if m.registered && m.boot != nil {
			windows[m.dnsName] = candidate{m.podCIDR, c.types[m.instanceType]}
		}
	}
	cluster := c.serving.Load()
	c.mutex.Unlock()
	if cluster == nil || len(windows) == 0 {
		return nil
	}
	state, err := c.readIPAM()
	_, noWebhook := c.site.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().
		Get(c.life, "vpc-resource-mutating-webhook", metav1.GetOptions{})
	nodes, failed := c.site.Client.CoreV1().Nodes().List(c.life, metav1.ListOptions{LabelSelector: corev1.LabelOSStable + "=windows"})
	if err := errors.Join(err, ignoreNotFound(noWebhook), failed); err != nil {
		return err
	}
	on := state.on && noWebhook == nil &&
		c.snapshot.Load().roles[lastPart(cluster.Role)].allows("ec2:AssignPrivateIpAddresses", "AmazonEKSVPCResourceController")
	for _, node := range nodes.Items {
		m, known := windows[node.Name]
		var capacity int64
		if on && known {
			capacity = m.kind.addresses - 1
			if state.prefixes && m.kind.nitro {
				capacity *= 16
			}
			err = errors.Join(err, c.annotatePods(node.Name, m.pods))
		}
		if known && node.Status.Capacity.Name(privateAddress, resource.DecimalSI).Value() != capacity {
			patch := fmt.Appendf(nil, `{"status":{"capacity":{%q:"%d"},"allocatable":{%[1]q:"%[2]d"}}}`, privateAddress, capacity)
			_, failed := c.site.Client.CoreV1().Nodes().Patch(c.life, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
			err = errors.Join(err, ignoreNotFound(failed))
		}
	}
	return err
}

func (c *Cloud) annotatePods(node string, addresses netip.Prefix) error {
	pods, err := c.site.Client.CoreV1().Pods("").List(c.life, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	next := addresses.Addr()
	annotation := func() string { return next.String() + "/20" }
	for _, pod := range pods.Items {
		if _, asks := pod.Spec.Containers[0].Resources.Limits[privateAddress]; !asks || pod.Annotations[privateAddress] != "" {
			continue
		}
		next = next.Next()
		for slices.ContainsFunc(pods.Items, func(other corev1.Pod) bool { return other.Annotations[privateAddress] == annotation() }) {
			next = next.Next()
		}
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, privateAddress, annotation())
		_, failed := c.site.Client.CoreV1().Pods(pod.Namespace).Patch(c.life, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		err = errors.Join(err, ignoreNotFound(failed))
	}
	return err
}

// annotatedAddress simulates the vpc-bridge plugin, whose error says "label" although it reads an annotation.
func annotatedAddress(pod *corev1.Pod) (netip.Prefix, error) {
	address, err := netip.ParsePrefix(pod.Annotations[privateAddress])
	if err != nil {
		return address, errors.New(`failed to setup network for sandbox: plugin type="vpc-bridge" name="vpc" failed (add): ` +
			`failed to parse Kubernetes args: pod does not have label ` + privateAddress)
	}
	return netip.PrefixFrom(address.Addr(), 32), nil
}
