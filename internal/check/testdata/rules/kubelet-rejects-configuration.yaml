# with: mixed

# fires: error now Node win-1
# says: unknown flag: --logtostderr
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Stopped}, {name: containerd, state: Running}], processes: []}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['E0101 11:59:00.000000 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --logtostderr"']}]}

# fires: error now Node win-9
# says: CgroupsPerQOS
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-9}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: []}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['E0101 invalid configuration: CgroupsPerQOS (--cgroups-per-qos) true is not supported on Windows']}]}

# fires: error now Node win-8
# says: cloudbase-init
# says: <redacted>
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-8}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Paused}, {name: containerd, state: Running}], processes: []}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['error: invalid name ci_missing_jinja_var/local_hostname, token abcdef.0123456789abcdef']}]}

# quiet: that was fixed, and the node is Ready
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['E0101 11:59:00.000000 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --logtostderr"']}]}

# skipped: the logs could not be read
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  unread: {logs: Access is denied.}

# skipped: the host was not seen
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  notSeen: no answer

# fires: error now Node win-2
# The service was caught running between two failures.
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
  programs: {services: [{name: kubelet, state: Running, started: "2030-01-01T11:59:55Z"}], processes: []}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['unknown flag: --logtostderr']}]}

# quiet: the kubelet has run for an hour since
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
  programs: {services: [{name: kubelet, state: Running, started: "2030-01-01T11:00:00Z"}], processes: []}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['unknown flag: --logtostderr']}]}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: []}
  logs: {files: []}
