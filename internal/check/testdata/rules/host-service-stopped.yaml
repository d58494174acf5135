# with: mixed

# fires: error now Node win-1
# says: The service containerd on win-1 is Stopped
# says: vmcompute.dll
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Stopped}, {name: containerd, state: Stopped}], processes: []}
  logs: {files: [{program: containerd, file: 0.log, lines: ['level=fatal msg="failed to load vmcompute.dll"']}]}

# fires: warning Node win-9
# says: no kubelet service
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-9}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [], processes: []}

# quiet: all run
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}

# quiet: its rejected flag is the cause
# also: kubelet-rejects-configuration
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Stopped}, {name: containerd, state: Running}], processes: []}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['E0101 11:59:00.000000 run.go:72] "command failed" err="failed to parse kubelet flag: unknown flag: --logtostderr"']}]}

# skipped: another node has no report
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-9}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}

# fires: error now Node win-1
# The rejected flag is on another machine.
# also: kubelet-rejects-configuration
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Stopped}], processes: []}
---
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-2}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Stopped}], processes: []}
  logs: {files: [{program: kubelet, file: 0.log, lines: ['unknown flag: --logtostderr']}]}

# quiet: the node is Ready without a kubelet service
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [], processes: []}
