# The Linux side of a cluster.
apiVersion: v1
kind: Node
metadata: {name: linux-1, labels: {kubernetes.io/os: linux}}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: linux-2, labels: {kubernetes.io/os: linux}}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: kube-proxy, image: "registry.k8s.io/kube-proxy:v1.34.1"}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: coredns, image: "registry.k8s.io/coredns/coredns:v1.12.1"}]
status: {observedGeneration: 1, readyReplicas: 2}
