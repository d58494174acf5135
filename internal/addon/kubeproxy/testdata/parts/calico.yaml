# A Ready Windows node whose pod network runs in a pod.
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: calico-node-windows, namespace: calico-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: node, image: "quay.io/calico/node-windows:v3.32.1"}, {name: felix, image: "quay.io/calico/node-windows:v3.32.1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: calico-node-windows-x7k2p, namespace: calico-system, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: calico-node-windows, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: crd.projectcalico.org/v1
kind: IPAMConfig
metadata: {name: default}
spec: {strictAffinity: true}
