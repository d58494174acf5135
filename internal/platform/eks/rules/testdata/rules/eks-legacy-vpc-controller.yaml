# fires: error now Deployment kube-system/vpc-resource-controller
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren ipam web stuck
# says: deployment vpc-resource-controller vpc-admission-webhook
# says: pod shop/web-5d8f-x7k2p
apiVersion: apps/v1
kind: Deployment
metadata: {name: vpc-resource-controller, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux}
      containers: [{name: controller, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/windows-vpc-resource-controller:v0.2.7"}]

# fires: warning Deployment kube-system/vpc-resource-controller
apiVersion: apps/v1
kind: Deployment
metadata: {name: vpc-resource-controller, namespace: kube-system}
spec:
  template:
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux}
      containers: [{name: controller, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/windows-vpc-resource-controller:v0.2.7"}]

# quiet: only the exact name counts
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: vpc-resource-controller, namespace: tools}
spec:
  template:
    spec:
      nodeSelector: {beta.kubernetes.io/os: linux}
      containers: [{name: controller, image: "602401143452.dkr.ecr.eu-west-1.amazonaws.com/eks/windows-vpc-resource-controller:v0.2.7"}]

# skipped: the input need not contain every Deployment
# with: linux windows
