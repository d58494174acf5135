# fires: error now DaemonSet kube-system/aws-node
# whole: v1.34.1-eks-113cf36
# with: linux webhook windows ipam
# says: IPv6
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      containers: [{name: aws-node, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/amazon-k8s-cni:v1.20.4-eksbuild.1", env: [{name: ENABLE_IPv6, value: "true"}]}]

# fires: warning DaemonSet kube-system/aws-node
# whole: v1.34.1-eks-113cf36
# with: linux webhook ipam
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      containers: [{name: aws-node, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/amazon-k8s-cni:v1.20.4-eksbuild.1", env: [{name: ENABLE_IPv6, value: "true"}]}]

# fires: warning DaemonSet kube-system/aws-node
# whole: v1.34.1-eks-113cf36
# with: linux webhook windows ipam
# says: custom networking
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      containers: [{name: aws-node, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/amazon-k8s-cni:v1.20.4-eksbuild.1", env: [{name: AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG, value: "true"}]}]

# quiet: it is written out, and off
# whole: v1.34.1-eks-113cf36
# with: linux webhook windows ipam
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node, namespace: kube-system}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}}}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      containers: [{name: aws-node, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/amazon-k8s-cni:v1.20.4-eksbuild.1", env: [{name: ENABLE_IPv6, value: "false"}]}]

# skipped: the input need not contain aws-node
# with: linux windows
