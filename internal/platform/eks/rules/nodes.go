package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

var onNodes = []cluster.Kind{cluster.Nodes}

var nodeRules = []check.Rule{{
	Name: "eks-kube-proxy-built-in", Severity: check.Info, When: hasWindows, Find: builtInProxy,
	Summary: "EKS has no kube-proxy or CNI pod on Windows nodes",
	Why:     "This is expected: both are part of the AMI, and run as Windows services.",
}, {
	Name: "eks-second-kube-proxy", Severity: check.Error, Symptoms: check.WindowsServices, When: isEKS, Find: secondProxies,
	Summary: "A DaemonSet runs kube-proxy on EKS Windows nodes",
	Why: "The AMI runs one already, and the two overwrite each other's HNS policies. If Services fail without it, the node's role lacks " +
		inventory.KubeProxyGroup + ".",
}, {
	Name: "eks-amazon-linux-2", Severity: check.Warning, Reads: onNodes, When: isEKS, Find: oldLinuxNodes,
	Summary: "The Linux nodes run Amazon Linux 2",
	Why:     "Older guides for mixed clusters recommend it for the nodes that run CoreDNS. EKS publishes no such AMI after Kubernetes 1.32.",
}, {
	Name: "eks-karpenter-custom-family", Severity: check.Error,
	Symptoms: check.Pending, When: usesKarpenter, Find: customFamilies,
	Summary: "A Karpenter pool for Windows has a node class that is not of a Windows family",
	Why:     "Karpenter treats such a class as Linux, so it expects no IP addresses for Windows pods and launches nothing for Windows pods.",
	Next:    "kubectl get ec2nodeclasses -o yaml",
}}

func builtInProxy(in *check.Input) {
	message := "No kube-proxy or CNI pod runs on %s, as it should be: both are services of the AMI."
	if slices.ContainsFunc(in.ForWindows(), check.RunsPodNetwork) {
		message = "No kube-proxy pod runs on %s, as it should be: it is a service of the AMI."
	}
	in.ReportNodes(in.Windows, message, "None needed. Do not add a DaemonSet.").Unless = func(other *check.Finding) bool {
		return other.Rule == "eks-second-kube-proxy"
	}
}

func secondProxies(in *check.Input) {
	for _, w := range in.Subjects {
		if !w.IsDaemon() || !w.Runs("kube-proxy") {
			continue
		}
		const message = "It runs kube-proxy on Windows, where the AMI runs one already."
		switch w.Intent {
		case placement.ForWindows:
			in.Flag(w, message, w.Ref.Kubectl("delete")).WithPods(w.Troubled)
		case placement.ForBoth:
			// The Linux nodes still need this DaemonSet.
			in.Flag(w, message, in.Edit(w, "Remove windows from its node affinity")).WithPods(w.Troubled)
		}
	}
}

// ownLinuxNodes leaves out Fargate nodes, which AWS maintains and which have their own role.
func ownLinuxNodes(in *check.Input) []*corev1.Node {
	return slices.DeleteFunc(in.NodesOf(corev1.Linux), func(node *corev1.Node) bool { return strings.HasPrefix(node.Name, "fargate-") })
}

func oldLinuxNodes(in *check.Input) {
	nodes := slices.DeleteFunc(ownLinuxNodes(in), func(node *corev1.Node) bool { return node.Status.NodeInfo.OSImage != "Amazon Linux 2" })
	in.ReportNodes(nodes, "Amazon Linux 2 on %s ends with Kubernetes 1.32.", "Replace the node group with one that uses AmazonLinux2023.")
}

func usesKarpenter(in *check.Input) bool { return in.Has(cluster.KarpenterNodePools) }

func customFamilies(in *check.Input) {
	type nodePool struct {
		Spec struct {
			Template struct {
				Spec struct {
					Requirements []corev1.NodeSelectorRequirement
					NodeClassRef struct{ Name string }
				}
			}
		}
	}
	users := map[string][]string{}
	for _, pool := range snapshot.All[nodePool](in.Snapshot, cluster.KarpenterNodePools) {
		spec := pool.Is.Spec.Template.Spec
		if slices.ContainsFunc(spec.Requirements, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == corev1.LabelOSStable && r.Operator == corev1.NodeSelectorOpIn && slices.Equal(r.Values, []string{string(corev1.Windows)})
		}) {
			users[spec.NodeClassRef.Name] = append(users[spec.NodeClassRef.Name], pool.Ref.Name)
		}
	}
	type nodeClass struct {
		Spec struct {
			AMIFamily        string
			AMISelectorTerms []struct{ Alias string }
		}
	}
	if len(users) > 0 && !in.Has(cluster.EC2NodeClasses) {
		in.Sees(cluster.EC2NodeClasses, "")
	}
	for _, class := range snapshot.All[nodeClass](in.Snapshot, cluster.EC2NodeClasses) {
		family := class.Is.Spec.AMIFamily
		if terms := class.Is.Spec.AMISelectorTerms; family == "" && len(terms) > 0 {
			family = terms[0].Alias
		}
		if pools := users[class.Ref.Name]; pools != nil && !strings.HasPrefix(strings.ToLower(family), "windows") {
			// A Linux node class has a Linux AMI, and Linux pools probably use it too.
			fix := "Create a class with amiSelectorTerms: [{alias: windows2022@latest}], and name it in the pool's nodeClassRef."
			if family == "Custom" {
				fix = "Name the family of its AMI, such as: " + check.Patch(class.Ref, []byte(`{"spec":{"amiFamily":"Windows2022"}}`))
			}
			in.Report(class.Ref, &class.Meta,
				fmt.Sprintf("Its family is %s, and the Windows pool %s uses it.", cmp.Or(family, "not set"), words.List(pools)), fix)
		}
	}
}
