# quiet: a healthy cluster
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam roles web
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-x7k2p, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: ip-10-0-2-7}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: error now ConfigMap kube-system/amazon-vpc-cni
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren web stuck
# says: aws eks update-addon
# says: pod shop/web-5d8f-x7k2p
# says: delete the Windows pods
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, managedFields: [{manager: eks, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "false"}

# fires: error now ConfigMap kube-system/amazon-vpc-cni
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren web unscheduled
# says: create configmap amazon-vpc-cni
# says: pod shop/web-5d8f-x7k2p

# fires: warning ConfigMap kube-system/amazon-vpc-cni
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook
# says: values of Helm release kube-system/aws-vpc-cni
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, annotations: {meta.helm.sh/release-name: aws-vpc-cni, meta.helm.sh/release-namespace: kube-system}}
data: {enable-windows-ipam: "false"}

# fires: warning ConfigMap kube-system/amazon-vpc-cni
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook
# says: source of Flux Kustomization cni
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, labels: {kustomize.toolkit.fluxcd.io/name: cni}}
data: {enable-windows-ipam: "false"}

# fires: warning ConfigMap kube-system/amazon-vpc-cni
# says: patch configmap amazon-vpc-cni
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system}
data: {enable-windows-ipam: "yes"}

# quiet: the controller reads True as true
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows
apiVersion: v1
kind: ConfigMap
metadata: {name: amazon-vpc-cni, namespace: kube-system, managedFields: [{manager: eks, fieldsV1: {"f:data": {"f:enable-windows-ipam": {}}}}]}
data: {enable-windows-ipam: "True"}

# quiet: Calico assigns the IP addresses
# whole: v1.34.1-eks-113cf36
# with: linux barren
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, namespace: kube-system}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      containers: [{name: kube-proxy, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/kube-proxy:v1.34.0-eksbuild.2"}]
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

# skipped: the input need not contain it
# with: linux windows
