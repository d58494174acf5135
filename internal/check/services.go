package check

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
)

var serviceRules = []Rule{{
	Name: "no-cluster-dns", Severity: Error, Symptoms: []Symptom{DNS}, Reads: []cluster.Kind{cluster.Deployments}, Find: noClusterDNS,
	Summary: "CoreDNS is missing, or has no ready pod",
	Why:     "No pod resolves any name. CoreDNS does not run on Windows, so a cluster needs Linux nodes for it.",
	Next:    "kubectl -n kube-system get deployment coredns",
}, {
	Name: "coredns-on-one-node", Severity: Warning, Reads: []cluster.Kind{cluster.Nodes, cluster.Deployments}, Find: loneDNSNode,
	Summary: "Only one Linux node can run CoreDNS",
	Why:     "Windows nodes cannot take over, so that node's restart stops DNS for all of them.",
}, {
	Name: "node-local-dns", Severity: Warning, Symptoms: []Symptom{DNS}, Reads: onNodes, Find: nodeLocalDNS,
	Summary: "Kubelets are told a link-local DNS address, and nothing answers there on Windows",
	Why:     "NodeLocal DNSCache runs only on Linux, and kubeadm gives a Windows kubelet the same clusterDNS as the others. Since its command line may override that, this is a warning.",
	Next:    "kubectl -n kube-system get configmap kubelet-config -o yaml",
}, {
	Name: "local-traffic-policy", Severity: Info, Reads: []cluster.Kind{cluster.Services}, Find: localTrafficPolicies,
	Summary: "A Service of Windows pods has externalTrafficPolicy: Local",
	Why:     "It needs direct server return in kube-proxy, and Windows pods have been reported to fail at times to reach such a Service by its external address.",
}, {
	Name: "too-many-backends", Severity: Warning, Reads: []cluster.Kind{cluster.Services, cluster.Pods}, Find: crowdedServices,
	Summary: "A Service has more Windows pods behind it than Kubernetes documents for Windows",
	Why:     "The documented limit is 64 backends for one Service. EKS states 1,024.",
}, {
	Name: "remote-desktop-exposed", Severity: Warning, Reads: []cluster.Kind{cluster.Services}, Find: exposedDesktops,
	Summary: "A load balancer serves the Remote Desktop port",
	Why:     "Guides open RDP to the world to set a node up, and it stays open. It is among the most attacked ports there are.",
}}

// InstallDNS is the fix for a cluster that has no CoreDNS.
func InstallDNS(s *snapshot.Snapshot) string {
	if s.IsEKS() {
		return "Install CoreDNS, which all nodes but those of Auto Mode need: aws eks create-addon --cluster-name CLUSTER --addon-name coredns"
	}
	return "Install CoreDNS. With kubeadm: kubeadm init phase addon coredns"
}

func noClusterDNS(in *Input) {
	dns := in.ClusterDNS()
	if dns == nil {
		other := slices.ContainsFunc(in.Subjects, func(w *Subject) bool {
			return w.Runs("coredns") || w.Runs("kube-dns") || w.Ref.Namespace == "openshift-dns"
		})
		if strings.Contains(in.GitVersion, "-gke.") {
			in.Skip("GKE can serve DNS from outside the cluster")
		} else if !other && in.Sees(cluster.Deployments, metav1.NamespaceSystem) {
			coreDNS := cluster.Deployments.Named(metav1.NamespaceSystem, "coredns")
			in.Report(coreDNS, nil, "The cluster has no CoreDNS Deployment.", InstallDNS(in.Snapshot)).Now = true
		}
		return
	}
	ref := cluster.Deployments.Named(dns.Namespace, dns.Name)
	if dns.Status.ObservedGeneration == 0 {
		in.Skip("the input does not show CoreDNS's status")
	} else if dns.Status.ReadyReplicas == 0 {
		fix := ref.Kubectl("describe")
		if dns.Spec.Replicas != nil && *dns.Spec.Replicas == 0 {
			fix = ref.Kubectl("scale") + " --replicas=2"
		} else if in.Covers(cluster.Nodes, "") && len(NodesForDNS(in.Snapshot)) == 0 {
			fix = "No Linux node would take it, and it does not run on Windows. Add two Linux nodes."
		}
		f := in.Report(ref, &dns.ObjectMeta, "CoreDNS has no ready pod.", fix)
		f.Now, f.Unless = true, func(other *Finding) bool { return other.Object == ref && other.Now }
	}
}

// NodesForDNS lists the Linux nodes that would take CoreDNS, which must exist.
func NodesForDNS(s *snapshot.Snapshot) []*corev1.Node {
	dns := snapshot.DeploymentWorkload(s.ClusterDNS())
	return slices.DeleteFunc(s.NodesOf(corev1.Linux), func(node *corev1.Node) bool {
		return !placement.FitOn(s, dns, placement.WithoutTransientTaints(node)).Schedulable()
	})
}

func loneDNSNode(in *Input) {
	if dns := in.ClusterDNS(); dns != nil && !in.Assumes() && len(NodesForDNS(in.Snapshot)) == 1 && in.Sees(cluster.Nodes, "") {
		in.Report(cluster.Deployments.Named(dns.Namespace, dns.Name), &dns.ObjectMeta, NodesForDNS(in.Snapshot)[0].Name+" is the only node that can run CoreDNS.", "Add a second Linux node.")
	}
}

func nodeLocalDNS(in *Input) {
	configMap, _ := in.Data(snapshot.KubeletConfig)
	var kubelet struct{ ClusterDNS []netip.Addr }
	if configMap != nil && yaml.Unmarshal([]byte(configMap.Data["kubelet"]), &kubelet) == nil && len(kubelet.ClusterDNS) > 0 && kubelet.ClusterDNS[0].IsLinkLocalUnicast() {
		in.Report(snapshot.KubeletConfig, &configMap.ObjectMeta, fmt.Sprintf("It gives kubelets the DNS address %s, where nothing answers on Windows.", kubelet.ClusterDNS[0]),
			"On each Windows node, give the kubelet --cluster-dns with the address of the Service kube-dns.")
	}
}

type service struct{ Spec corev1.ServiceSpec }

// windowsServices calls each for the Services that select a Windows workload's pods.
func windowsServices(in *Input, each func(s snapshot.Typed[service], backends []*Subject)) {
	type label struct{ namespace, key, value string }
	labelled := map[label][]*Subject{}
	for _, w := range in.ForWindows() {
		for key, value := range w.Labels {
			l := label{w.Ref.Namespace, key, value}
			labelled[l] = append(labelled[l], w)
		}
	}
	if len(labelled) == 0 {
		return
	}
	for _, s := range snapshot.All[service](in.Snapshot, cluster.Services) {
		// Only the workloads with the selector's rarest label need be tried.
		var fewest []*Subject
		first := true
		for key, value := range s.Is.Spec.Selector {
			if these := labelled[label{s.Ref.Namespace, key, value}]; first || len(these) < len(fewest) {
				fewest, first = these, false
			}
		}
		selector := labels.SelectorFromValidatedSet(s.Is.Spec.Selector)
		if backends := where(fewest, func(w *Subject) bool { return selector.Matches(labels.Set(w.Labels)) }); len(backends) > 0 {
			each(s, backends)
		}
	}
}

func localTrafficPolicies(in *Input) {
	windowsServices(in, func(s snapshot.Typed[service], _ []*Subject) {
		if s.Is.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal {
			in.Report(s.Ref, &s.Meta, "It has externalTrafficPolicy: Local, and Windows pods behind it.",
				"From inside the cluster, call its ClusterIP. If it fails from outside: "+Patch(s.Ref, []byte(`{"spec":{"externalTrafficPolicy":"Cluster"}}`))).Local = true
		}
	})
}

func crowdedServices(in *Input) {
	most := 64
	if in.IsEKS() {
		most = 1024
	}
	windowsServices(in, func(s snapshot.Typed[service], backends []*Subject) {
		pods := 0
		for _, w := range backends {
			pods += len(where(w.Pods, func(pod *snapshot.Pod) bool { return pod.Ready }))
		}
		if pods > most {
			in.Report(s.Ref, &s.Meta, fmt.Sprintf("It has %d Windows pods behind it, and the limit is %d.", pods, most), "Use fewer and larger pods, or split the Service.").Local = true
		}
	})
}

// RemoteDesktopPort is RDP's.
const RemoteDesktopPort = 3389

// isFenced reports whether a cloud's annotation keeps a load balancer off the internet.
func isFenced(annotations map[string]string) bool {
	for key, value := range annotations {
		if strings.EqualFold(value, "internal") || strings.HasSuffix(key, "-internal") && value != "false" || strings.HasSuffix(key, "-source-ranges") {
			return true
		}
	}
	return false
}

func exposedDesktops(in *Input) {
	for _, s := range snapshot.All[service](in.Snapshot, cluster.Services) {
		if s.Is.Spec.Type == corev1.ServiceTypeLoadBalancer && len(s.Is.Spec.LoadBalancerSourceRanges) == 0 && !isFenced(s.Meta.Annotations) &&
			slices.ContainsFunc(s.Is.Spec.Ports, func(p corev1.ServicePort) bool { return p.Port == RemoteDesktopPort }) {
			in.Report(s.Ref, &s.Meta, "It serves Remote Desktop to any address.", Patch(s.Ref, []byte(`{"spec":{"loadBalancerSourceRanges":["YOUR-ADDRESS/32"]}}`))).Local = true
		}
	}
}
