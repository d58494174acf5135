package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const (
	daemonNotRunning = "windows-daemon-not-running"
	podNotStarting   = "windows-pod-not-starting"
)

func isFallback(rule string) bool { return rule == daemonNotRunning || rule == podNotStarting }

var fallbackRules = []Rule{{
	Name: daemonNotRunning, Severity: Error, Symptoms: []Symptom{Pending, Image}, Reads: []cluster.Kind{cluster.Pods}, Find: func(in *Input) { unexplained(in, true) },
	Summary: "A DaemonSet's pod does not run on Windows, for a reason that no other rule knows",
	Why:     "For the pod network and kube-proxy, the usual reasons are a broken image, and a manifest and an image from different releases.",
	Next:    "kubectl get pods -A -o wide --field-selector spec.nodeName=NODE",
}, {
	Name: podNotStarting, Severity: Error, Symptoms: []Symptom{Pending, Image}, Reads: []cluster.Kind{cluster.Pods}, Find: func(in *Input) { unexplained(in, false) },
	Summary: "A Windows pod is not created, is not scheduled or does not start, for a reason that no other rule knows",
	Why:     "The evidence is the cluster's own word. An application that starts and then exits is its own affair, and is not reported.",
	Next:    "kubectl -n NAMESPACE describe pod POD",
}}

// unstarted lists the pods of a Windows workload that fail before their program has a say, and a DaemonSet's that fail at all.
func unstarted(w *Subject) []*snapshot.Pod {
	return where(w.Troubled, func(pod *snapshot.Pod) bool {
		exited := !pod.Pending && !fragment.AnyIn(pod.Trouble, fragment.Image, fragment.NotCreated)
		return !pod.Finished && (!exited || w.IsDaemon()) && (pod.Node != "" || w.Intent == placement.ForWindows)
	})
}

func isUnwired(w *Subject, pod *snapshot.Pod) bool {
	return !w.Pod.HostNetwork && fragment.AnyIn(pod.Why(), fragment.NetworkNotReady, fragment.FailedSandbox)
}

// unwiredNodes names the nodes on which no sandbox comes up for several workloads. The fault is then the node's.
func unwiredNodes(in *Input, subjects []*Subject) map[string]bool {
	first, nodes := map[string]*Subject{}, map[string]bool{}
	for _, w := range subjects {
		for _, pod := range w.Troubled {
			switch {
			case !isUnwired(w, pod) || !in.IsWindows(pod.Node):
			case first[pod.Node] == nil:
				first[pod.Node] = w
			case first[pod.Node] != w:
				nodes[pod.Node] = true
			}
		}
	}
	return nodes
}

func unexplained(in *Input, daemons bool) {
	subjects := where(in.Subjects, func(w *Subject) bool {
		return w.Intent == placement.ForWindows || w.Intent == placement.ForBoth || w.ReadyOnWindows || w.startedOnWindows
	})
	said := map[string]bool{"": true}
	for _, f := range in.findings {
		for _, message := range f.said {
			said[message] = true
		}
	}
	broken := unwiredNodes(in, subjects)
	noneUp := !in.Assumes() && !slices.ContainsFunc(in.Windows, func(node *corev1.Node) bool {
		return snapshot.NotReady(node) == "" && !hasTaint(node, UninitializedTaint)
	})
	var unwired, homeless []*snapshot.Pod
	var waiting []*Subject
	for _, w := range subjects {
		var pods []*snapshot.Pod
		for _, pod := range unstarted(w) {
			switch {
			case broken[pod.Node] && isUnwired(w, pod):
				unwired = append(unwired, pod)
			case pod.Node == "" && in.Assumes() && in.Covers(cluster.Nodes, ""):
				homeless, waiting = append(homeless, pod), append(waiting, w)
			default:
				pods = append(pods, pod)
			}
		}
		if w.IsDaemon() == daemons && len(pods) > 0 {
			reportUnstarted(in, w, pods, noneUp)
		} else if w.IsDaemon() == daemons && !said[w.Refused] && w.Intent == placement.ForWindows {
			in.Flag(w, "Its controller cannot create pods.", w.Ref.Kubectl("describe")).WithEvidence(w.Refused)
		}
	}
	if daemons {
		return
	}
	if len(waiting) > 0 {
		in.flagAll(slices.Compact(waiting), wholeCluster, "Pods wait for a Windows node, and there is none.", "Add one: dormer init").WithPods(homeless)
	}
	if len(unwired) > 0 {
		f := in.ReportNodes(in.nodesOf(unwired), "The pods of several workloads get no sandbox on %s.", cluster.Pods.Named(unwired[0].Namespace, unwired[0].Name).Kubectl("describe")).WithPods(unwired)
		f.Unless = f.followsFromNetwork
	}
}

func reportUnstarted(in *Input, w *Subject, pods []*snapshot.Pod, noneUp bool) {
	pod := pods[0]
	f := in.Flag(w, "Its pods do not start on Windows.", cluster.Pods.Named(pod.Namespace, pod.Name).Kubectl("describe")).WithPods(pods)
	// An agent that fails on some nodes explains nothing on the others.
	if nodes := nodeNames(pods); w.IsDaemon() && !nodes[""] {
		f.Nodes = slices.Sorted(maps.Keys(nodes))
	}
	if exited := strings.HasPrefix(pod.Trouble, "exit code") && !strings.Contains(pod.Trouble, ":"); exited {
		f.Fix = fmt.Sprintf("kubectl -n %s logs %s -c %s --previous", words.Shell(pod.Namespace), words.Shell(pod.Name), words.Shell(pod.Container))
	} else if fragment.CorruptedFile.In(pod.Why()) {
		f.Message, f.Fix = "Its image is broken.", in.Edit(w, "Name the tag of the next patch release")
	}
	// A node that is down, or has no network, stops every pod for it. The scheduler does not always name the taint.
	if pod.Node == "" && (noneUp || fragment.NodeNotUp.In(pod.Why())) {
		f.Unless = func(other *Finding) bool {
			return other.Now && slices.Contains(other.Symptoms, NotReady) && (len(other.Nodes) == 0 || in.IsWindows(other.Nodes[0]))
		}
	} else if isUnwired(w, pod) {
		f.Unless = func(other *Finding) bool { return other.Affects(WindowsTraffic, pod.Node) }
	}
}

// unseenCauses never give a finding. They complete the list for someone on call.
var unseenCauses = []Rule{{
	Name: "traffic-dropped", Severity: Error, Symptoms: []Symptom{WindowsTraffic, NotReady},
	Summary: "A firewall, a security group or a hypervisor drops traffic",
	Why:     "Nodes need TCP 10250, the API server's port and, for VXLAN, UDP 4789. A virtual machine needs MAC spoofing, and on VMware the Linux side needs checksum offload turned off.",
	Next:    "dormer verify",
}}
