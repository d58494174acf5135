# quiet: the node is outside the pool
# whole: v1.34.1
# with: linux operated windows agent installation strict endpoint

# fires: error now Installation default
# whole: v1.34.1
# with: linux operated agent installation strict endpoint
# says: 192.168.0.0/16 contains the address of win-1
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}, addresses: [{type: InternalIP, address: 192.168.1.20}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: kube-proxy, image: "sigwindowstools/kube-proxy:v1.34.1-calico-hostprocess"}]
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-windows-x7k2p, namespace: kube-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# quiet: the pool that holds it is disabled
# whole: v1.34.1
# with: linux operated windows agent installation strict endpoint
apiVersion: crd.projectcalico.org/v1
kind: IPPool
metadata: {name: old}
spec: {cidr: 10.1.0.0/16, vxlanMode: Always, disabled: true}

# skipped: the input has no nodes
# with: installation
