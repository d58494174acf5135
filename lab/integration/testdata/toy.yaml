# What the toy platform and the toy pod network recognize, and the cluster DNS that every plan requires.
{apiVersion: v1, kind: Node, metadata: {name: toy-linux, labels: {kubernetes.io/os: linux, example.com/cloud: toy}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: toynet, namespace: kube-system}
spec:
  selector: {matchLabels: {app: toynet}}
  template:
    metadata: {labels: {app: toynet}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: toynet, image: example.com/toynet:1}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system, labels: {k8s-app: kube-dns}}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: coredns, image: example.com/coredns:1}]
