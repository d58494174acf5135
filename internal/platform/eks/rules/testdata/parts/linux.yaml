# Two Linux nodes of EKS, and CoreDNS.
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-1-4, labels: {kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-0a4"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36, osImage: Amazon Linux 2023.9.20251014}}
---
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-1-5, labels: {kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-0a5"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36, osImage: Amazon Linux 2023.9.20251014}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      containers: [{name: coredns, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/coredns:v1.12.3-eksbuild.1"}]
status: {observedGeneration: 1, readyReplicas: 2}
