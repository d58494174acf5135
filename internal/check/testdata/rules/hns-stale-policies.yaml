# with: mixed

# fires: error now Node win-1
# says: no load balancer
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 0}

# fires: warning Node win-1
# says: has restarted since
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}, {name: hns, state: Running, started: "2030-01-01T11:00:00Z"}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 4}

# fires: warning Node win-1
# says: 2 load balancers with an endpoint that is gone
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 4, dangling: 2}

# quiet: kube-proxy has only just started
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T11:59:50Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 0}

# quiet: it has its load balancers
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}, {name: containerd, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [{name: flannel.4096, type: overlay}], loadBalancers: 4}

# quiet: the missing network is the cause
# also: hns-network-missing
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: kubelet, state: Running}], processes: [{name: kube-proxy, started: "2030-01-01T10:00:00Z"}]}
  hns: {networks: [], loadBalancers: 0}

# quiet: the start time of kube-proxy is unknown
apiVersion: dormer.dev/v1alpha1
kind: WindowsHost
metadata: {name: win-1}
spec:
  version: 1
  time: "2030-01-01T12:00:00Z"
  programs: {services: [{name: hns, state: Running, started: "2030-01-01T10:00:00Z"}], processes: [{name: kube-proxy}]}
  hns: {networks: [{name: Calico, type: overlay}], loadBalancers: 3}
