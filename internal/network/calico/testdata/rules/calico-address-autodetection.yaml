# quiet: the default
# whole: v1.34.1
# with: linux operated windows agent installation strict endpoint

# fires: warning Installation default
# whole: v1.34.1
# with: linux operated strict endpoint
# says: interface "ens.*"
# says: NodeInternalIP
apiVersion: operator.tigera.io/v1
kind: Installation
metadata: {name: default}
spec: {serviceCIDRs: [10.96.0.0/12], calicoNetwork: {windowsDataplane: HNS, nodeAddressAutodetectionV4: {interface: ens.*}}}

# fires: error now Installation default
# whole: v1.34.1
# with: linux operated windows agent strict endpoint
# says: excludes the address of win-1
apiVersion: operator.tigera.io/v1
kind: Installation
metadata: {name: default}
spec: {serviceCIDRs: [10.96.0.0/12], calicoNetwork: {windowsDataplane: HNS, nodeAddressAutodetectionV4: {cidrs: [10.0.0.0/16]}}}

# quiet: the ranges hold the node
# whole: v1.34.1
# with: linux operated windows agent strict endpoint
apiVersion: operator.tigera.io/v1
kind: Installation
metadata: {name: default}
spec: {serviceCIDRs: [10.96.0.0/12], calicoNetwork: {windowsDataplane: HNS, nodeAddressAutodetectionV4: {cidrs: [10.0.0.0/16, 10.1.0.0/16]}}}

# quiet: a pod is ready, so the pattern matches an adapter of another name
# whole: v1.34.1
# with: linux operated windows strict endpoint
apiVersion: operator.tigera.io/v1
kind: Installation
metadata: {name: default}
spec: {serviceCIDRs: [10.96.0.0/12], calicoNetwork: {windowsDataplane: HNS, nodeAddressAutodetectionV4: {interface: ens.*|Prod}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: calico-node-windows, namespace: calico-system}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{operator: Exists}], containers: [{name: node, image: "quay.io/calico/node-windows:v3.32.1"}]}}}
status: {numberReady: 1}
