# with: mixed

# fires: error now Node win-1
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: []}
  hns: {networks: [{name: nat, type: nat}, {name: External, type: overlay}]}

# quiet: it has one
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 4}

# quiet: the adapter is the cause
# also: pod-network-wrong-adapter
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  system: {version: 10.0.20348.4171, addresses: [{address: 10.0.0.21, adapter: Ethernet}, {address: 10.9.0.21, adapter: Backup}]}
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: []}
  hns: {networks: [{name: nat, type: nat}, {name: External, type: overlay}]}
  logs: {files: [{program: network, file: 0.log, lines: ['E0101 main.go:1] Error registering network: An adapter was not found']}]}

# skipped: HNS could not be read
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  unread: {hns: Get-HnsNetwork is not recognized}

# quiet: the node has just joined and is not Ready yet
# whole: v1.34.1
# also: node-not-ready
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, creationTimestamp: "2030-01-01T11:58:00Z"}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-2}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  hns: {networks: []}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  hns: {networks: [{name: Calico, type: overlay}]}

# fires: error now Node win-2
# The node is new, and already Ready.
# whole: v1.34.1
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, creationTimestamp: "2030-01-01T11:58:00Z"}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-2}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  hns: {networks: []}

# quiet: the kubelet is stopped
# also: host-service-stopped
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Stopped}], processes: []}
  hns: {networks: []}

# fires: error now Node win-2
# The node is not Ready, and joined long ago.
# whole: v1.34.1
# also: node-not-ready
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-2}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  hns: {networks: []}

# fires: error now Node win-1
# The agent that finds no adapter is on another node.
# also: pod-network-wrong-adapter
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  hns: {networks: []}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-2}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  system: {version: 10.0.20348.4171}
  hns: {networks: []}
  logs: {files: [{program: network, file: 0.log, lines: ['An adapter was not found']}]}
