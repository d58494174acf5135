package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/lists"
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
	Name: daemonNotRunning, Severity: Error, Symptoms: Pending | Image, Reads: onPods,
	Find:    func(in *Input) { unexplained(in, true) },
	Summary: "A DaemonSet's pod does not run on Windows, and no other rule explains why",
	Why:     "For the pod network and kube-proxy, the usual causes are a broken image, or a manifest and an image from different releases.",
	Next:    "kubectl get pods -A -o wide --field-selector spec.nodeName=NODE",
}, {
	Name: podNotStarting, Severity: Error, Symptoms: Pending | Image, Reads: onPods,
	Find:    func(in *Input) { unexplained(in, false) },
	Summary: "A Windows pod is not created, is not scheduled or does not start, and no other rule explains why",
	Why:     "The finding quotes what the cluster reports. An application that starts and then exits is not reported.",
	Next:    "kubectl -n NAMESPACE describe pod POD",
}}

// unstarted lists the pods of a Windows workload that fail before their program starts. For a DaemonSet, it lists every failing pod.
func unstarted(w *Subject) []*snapshot.Pod {
	return lists.Where(w.Troubled, func(pod *snapshot.Pod) bool {
		exited := !pod.Pending && !fragment.AnyIn(pod.Trouble, fragment.Image, fragment.NotCreated)
		return !pod.Finished && (!exited || w.IsDaemon()) && (pod.Node != "" || w.Intent == placement.ForWindows)
	})
}

func lacksSandbox(w *Subject, pod *snapshot.Pod) bool {
	return !w.Pod.HostNetwork && fragment.AnyIn(pod.Why(), fragment.NetworkNotReady, fragment.FailedSandbox)
}

// nodesWithoutSandboxes names the nodes on which the pods of several workloads get no sandbox, which points to a fault of the node.
func nodesWithoutSandboxes(in *Input, subjects []*Subject) map[string]bool {
	first, nodes := map[string]*Subject{}, map[string]bool{}
	for _, w := range subjects {
		for _, pod := range w.Troubled {
			switch {
			case !lacksSandbox(w, pod) || !in.IsWindows(pod.Node):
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
	subjects := lists.Where(in.Subjects, func(w *Subject) bool { return usesWindows(w) || w.startedOnWindows })
	explained := map[string]bool{"": true}
	for _, f := range in.findings {
		for _, message := range f.explained {
			explained[message] = true
		}
	}
	broken := nodesWithoutSandboxes(in, subjects)
	noneUp := !in.Assumes() && !slices.ContainsFunc(in.Windows, func(node *corev1.Node) bool {
		return snapshot.IsReady(node) && !hasTaint(node, UninitializedTaint)
	})
	var noSandbox, unscheduled []*snapshot.Pod
	var waiting []*Subject
	for _, w := range subjects {
		var pods []*snapshot.Pod
		for _, pod := range unstarted(w) {
			switch {
			case broken[pod.Node] && lacksSandbox(w, pod):
				noSandbox = append(noSandbox, pod)
			case pod.Node == "" && in.Assumes() && in.Covers(cluster.Nodes, ""):
				unscheduled = append(unscheduled, pod)
				waiting = append(waiting, w)
			default:
				pods = append(pods, pod)
			}
		}
		if w.IsDaemon() != daemons {
			continue
		}
		if len(pods) > 0 {
			reportUnstarted(in, w, pods, noneUp)
		} else if !explained[w.Refused] && w.Intent == placement.ForWindows {
			in.Flag(w, "Its controller cannot create pods.", w.Ref.Kubectl("describe")).WithEvidence(w.Refused)
		}
	}
	if daemons {
		return
	}
	if len(waiting) > 0 {
		in.flagAll(slices.Compact(waiting), wholeCluster, "Pods wait for a Windows node, and there is none.",
			"To add a Windows node, start with: dormer init").WithPods(unscheduled)
	}
	if len(noSandbox) > 0 {
		fix := noSandbox[0].Ref().Kubectl("describe")
		f := in.ReportNodes(in.nodesOf(noSandbox), "The pods of several workloads get no sandbox on %s.", fix).WithPods(noSandbox)
		f.Unless = f.followsFromNetwork
	}
}

func reportUnstarted(in *Input, w *Subject, pods []*snapshot.Pod, noneUp bool) {
	pod := pods[0]
	f := in.Flag(w, "Its pods do not start on Windows.", pod.Ref().Kubectl("describe")).WithPods(pods)
	// An agent that fails on some nodes explains nothing on the others.
	if nodes := nodeNames(pods); w.IsDaemon() && !nodes[""] {
		f.Nodes = slices.Sorted(maps.Keys(nodes))
	}
	if exited := strings.HasPrefix(pod.Trouble, "exit code") && !strings.Contains(pod.Trouble, ":"); exited {
		f.Fix = fmt.Sprintf("kubectl -n %s logs %s -c %s --previous",
			words.Shell(pod.Namespace), words.Shell(pod.Name), words.Shell(pod.Container))
	} else if fragment.CorruptedFile.In(pod.Why()) {
		f.Message, f.Fix = "Its image is broken.", in.Edit(w, "Use the tag of the next patch release")
	}
	// A node that is down or has no network keeps its pods unscheduled. The scheduler's message does not always name the taint.
	if pod.Node == "" && (noneUp || fragment.NodeNotUp.In(pod.Why())) {
		f.Unless = func(other *Finding) bool {
			return other.Now && other.Symptoms.Has(NotReady) && (len(other.Nodes) == 0 || in.IsWindows(other.Nodes[0]))
		}
	} else if lacksSandbox(w, pod) {
		f.Unless = func(other *Finding) bool { return other.Affects(WindowsTraffic, pod.Node) }
	}
}

// invisibleCauses never produce a finding. They complete the list of causes that --symptom shows.
var invisibleCauses = []Rule{{
	Name: "traffic-dropped", Severity: Error, Symptoms: WindowsTraffic | NotReady,
	Summary: "A firewall, a security group or a hypervisor drops traffic",
	Why: "Nodes need TCP 10250, the API server's port and, for VXLAN, UDP 4789. " +
		"A virtual machine needs MAC address spoofing. On VMware, turn off checksum offload on the Linux nodes.",
	Next: "dormer verify",
}}
