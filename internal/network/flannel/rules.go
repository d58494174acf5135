package flannel

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/addon/hostprocess"
	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/fragment"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

const breaksTraffic = check.WindowsTraffic | check.NotReady

var rules = []check.Rule{{
	Name: "flannel-wrong-vni", Severity: check.Error, Symptoms: breaksTraffic, When: isUsed, Find: wrongTunnel,
	Summary: "Flannel on Linux uses a VNI or port that Windows does not support",
	Why: "Windows needs VNI 4096 or more on UDP 4789, and Linux defaults to VNI 1 on 8472. " +
		"Flannel reads its configuration only when it starts. " +
		"Changing the tunnel interrupts pod traffic between Linux nodes until all of them have restarted it.",
	Next: "kubectl describe nodes | grep backend-data",
}, {
	Name: "flannel-unsupported-backend", Severity: check.Error, Symptoms: breaksTraffic, When: isUsed, Find: unsupportedBackend,
	Summary: "Flannel uses a backend or an option that Windows does not support",
	Why:     "Windows supports the backends vxlan and host-gw, over IPv4, without DirectRouting or GBP.",
	Next:    "kubectl -n kube-flannel get configmap kube-flannel-cfg -o yaml",
}, {
	Name: "flannel-wrong-adapter", Severity: check.Error, Symptoms: breaksTraffic,
	Reads: []cluster.Kind{cluster.Pods}, When: isUsed, Find: wrongAdapter,
	Summary: "Flannel on Windows does not find the network adapter",
	Why:     "Scripts from guides look for an adapter named Ethernet, or take the first of several.",
	Next:    "On the node: Get-NetAdapter",
}, {
	Name: "flannel-ignores-host-port", Severity: check.Error, When: isUsed, Find: ignoredHostPorts,
	Summary: "A Windows pod has a hostPort, which Flannel's overlay does not forward",
	Why: "The CNI plugin win-overlay creates no port mappings. " +
		"The pod starts and the scheduler reserves the port, but nothing answers on it.",
}}

// findDefaultConfigMap finds the ConfigMap under the name that Flannel's own manifest uses, for an input without the DaemonSet.
func findDefaultConfigMap(s *snapshot.Snapshot) *installation {
	for _, namespace := range []string{installNamespace, "kube-system", ""} {
		if configMap, _ := s.ConfigMap(namespace, "kube-flannel-cfg"); configMap != nil {
			return &installation{configMapRef: cluster.ConfigMaps.Named(namespace, configMap.Name), key: "net-conf.json"}
		}
	}
	return nil
}

// findAnyTrace finds Flannel by any trace of it in the input, or returns nil.
func findAnyTrace(in *check.Input) *installation {
	found := findInstallation(in.Snapshot)
	if found == nil && !in.Covers(cluster.DaemonSets, "") {
		found = findDefaultConfigMap(in.Snapshot)
	}
	// k3s and RKE2 have it built in, and only the nodes' annotations show it.
	if found == nil && slices.ContainsFunc(in.Nodes, func(node corev1.Node) bool { return reportedVNI(&node, defaultPrefix) != 0 }) &&
		!slices.ContainsFunc(in.Subjects, isOtherNetwork) {
		found = &installation{}
	}
	return found
}

// isOtherNetwork reports whether a workload is another pod network. Flannel's annotations are then only leftovers.
func isOtherNetwork(w *check.Subject) bool {
	return !w.Runs("flannel") && (check.RunsPodNetwork(w) || w.IsDaemon() && w.Runs("cilium"))
}

func isUsed(in *check.Input) bool {
	return findAnyTrace(in) != nil || slices.ContainsFunc(in.ForWindows(), func(w *check.Subject) bool { return w.Runs("flannel") })
}

// configured returns Flannel's configuration. If that was not read, it returns a nil ConfigMap and records the rule as skipped.
func configured(in *check.Input, linux *installation) (*corev1.ConfigMap, netConf) {
	if linux == nil || linux.configMapRef.Name == "" {
		in.SkipMissing("Flannel's configuration")
		return nil, netConf{}
	}
	configMap, conf, err := linux.conf(in.Snapshot)
	if err != nil {
		in.Skip(err.Error())
		return nil, netConf{}
	}
	return configMap, conf
}

// nodesWithWrongVNI lists the Linux nodes that run with a wrong VNI. What a node that is down last reported does not count.
func nodesWithWrongVNI(in *check.Input, linux *installation, wrong func(vni int) bool) []*corev1.Node {
	nodes := in.NodesOf(corev1.Linux)
	if linux.set != nil {
		nodes = linux.nodes(in.Snapshot)
	}
	return lists.Where(nodes, func(node *corev1.Node) bool {
		vni := reportedVNI(node, linux.prefix())
		return vni != 0 && wrong(vni) && snapshot.NotReady(node) == ""
	})
}

// tunnelAdvice says how to move Flannel to a VNI, through the tool that manages its configuration.
func tunnelAdvice(linux *installation, configMap *corev1.ConfigMap, vni int) string {
	set := fmt.Sprintf(`set "VNI": %d and "Port": %d in the Backend of net-conf.json`, vni, vxlanPort)
	if configMap != nil {
		if owner, managed := cluster.Wrap(cluster.ConfigMaps, configMap).Owner(); owner.Tool == cluster.Helm || owner.Tool == cluster.FluxHelm {
			set = fmt.Sprintf("set the values flannel.vni=%d and flannel.backendPort=%d of %s", vni, vxlanPort, owner)
		} else if managed {
			set += " through " + owner.String()
		}
	}
	steps := fmt.Sprintf("UDP %d between all nodes, %s, and restart Flannel on all of them at once. "+
		"Pod traffic between Linux nodes stops meanwhile.", vxlanPort, set)
	if linux.configMapRef.Name == "" {
		return "Open " + steps
	}
	return "`dormer apply --allow-outage` moves it. By hand: open " + steps
}

func wrongTunnel(in *check.Input) {
	linux, failing := cmp.Or(findAnyTrace(in), &installation{}), in.Failing(fragment.LowVNI)
	configMap, conf := configured(in, linux)
	if configMap != nil && conf.Backend.Type != "vxlan" {
		return
	}
	desired, object := conf.forWindows().Backend, linux.configMapRef
	// Without the configuration, only a VNI that no Windows node can use is certain to be wrong.
	outdated := nodesWithWrongVNI(in, linux, func(vni int) bool { return vni < minVNI || configMap != nil && vni != desired.VNI })
	fix := tunnelAdvice(linux, configMap, desired.VNI)
	var message string
	switch {
	case configMap != nil && conf.Backend != desired:
		message = fmt.Sprintf("Flannel is configured for VNI %d on UDP %d", conf.Backend.VNI, conf.Backend.Port)
	case len(outdated) > 0:
		message = fmt.Sprintf("Flannel runs with VNI %d on %s", reportedVNI(outdated[0], linux.prefix()), words.List(snapshot.Names(outdated)))
		if object.Name == "" {
			object = cluster.Nodes.Named("", outdated[0].Name)
		} else if configMap != nil {
			fix = "The configuration is right, but Flannel has not read it. " +
				"Run `dormer apply --allow-outage` to restart Flannel, or delete its pods on those nodes."
		}
	case len(failing) > 0:
		message, object = "Flannel on Windows refuses the VNI that it is given", failing[0].Owner
		if configMap != nil {
			configMap = nil
			fix = fmt.Sprintf(`Linux has the right one. Set "VNI": %d in the net-conf.json that these pods read too, and delete them.`, desired.VNI)
		}
	default:
		return
	}
	in.Prerequisite(in.Report(object, check.MetaOf(configMap),
		fmt.Sprintf("%s, and Windows needs VNI %d on UDP %d.", message, desired.VNI, vxlanPort), fix)).WithPods(failing)
}

func unsupportedBackend(in *check.Input) {
	linux := findAnyTrace(in)
	if configMap, conf := configured(in, linux); configMap != nil {
		if problem, fix := linux.unsupportedSetting(conf); problem != "" {
			if fix == changeBackend {
				fix = "Windows supports vxlan and host-gw. " + fix
			}
			in.Prerequisite(in.Report(linux.configMapRef, &configMap.ObjectMeta,
				problem, cmp.Or(fix, "Windows nodes can join only an IPv4 network.")))
		}
	}
}

// silentExit matches the status of a container whose termination message does not fall back on its log.
var silentExit = regexp.MustCompile(`^exit code -?\d+$`)

func wrongAdapter(in *check.Input) {
	for _, w := range in.ForWindows() {
		if !w.Runs("flannel") {
			continue
		}
		if failing := w.Failing(fragment.NoAdapter, fragment.NoDefaultInterface); len(failing) > 0 {
			in.Flag(w, "It does not find the node's network adapter.",
				in.Edit(w, "Give flanneld --iface with the node's address, or --iface-regex")).
				WithPods(failing)
		} else if slices.ContainsFunc(w.Troubled, func(pod *snapshot.Pod) bool { return silentExit.MatchString(pod.Trouble) }) {
			in.Skip("only the log shows why " + w.Ref.String() + " exits")
		}
	}
}

func hostPorts(w *check.Subject) (ports []string) {
	for _, container := range w.Containers() {
		for _, port := range container.Ports {
			if port.HostPort != 0 {
				ports = append(ports, fmt.Sprint(port.HostPort))
			}
		}
	}
	return ports
}

// isOverlay reports whether Windows uses win-overlay. The backend host-gw uses win-bridge, which does forward ports.
func isOverlay(in *check.Input) bool {
	own := hostprocess.Daemon{Program: "flannel"}.Ref().Name
	if slices.ContainsFunc(in.Subjects, func(w *check.Subject) bool { return w.IsDaemon() && w.Ref.Name == own }) {
		return true
	}
	configMap, conf := configured(in, findAnyTrace(in))
	return configMap != nil && conf.Backend.Type == "vxlan"
}

func ignoredHostPorts(in *check.Input) {
	for _, w := range in.ForWindows() {
		if ports := hostPorts(w); len(ports) > 0 && !w.IsHostProcess() && !w.Pod.HostNetwork && isOverlay(in) {
			in.Flag(w, "Nothing reaches it through the hostPort "+words.List(ports)+".",
				in.Edit(w, "Remove hostPort, and use a Service of the type NodePort or LoadBalancer"))
		}
	}
}
