# quiet: it offers some
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: error now Node ip-10-0-2-7
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren ipam web unscheduled
# says: AmazonEKSVPCResourceController
# says: pod shop/web-5d8f-x7k2p

# fires: error now Node ip-10-0-2-7
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren ipam
# says: another instance type
# says: The instance type m9z.large is not supported for Windows
apiVersion: v1
kind: Event
metadata: {name: ip-10-0-2-7.1, namespace: default}
involvedObject: {kind: Node, name: ip-10-0-2-7}
type: Warning
reason: Unsupported
lastTimestamp: "2030-01-01T11:58:00Z"
message: "The instance type m9z.large is not supported for Windows"

# fires: error now Node ip-10-0-2-7
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren ipam
# says: attach-role-policy
apiVersion: v1
kind: Event
metadata: {name: ip-10-0-2-7.1, namespace: default}
involvedObject: {kind: Node, name: ip-10-0-2-7}
type: Warning
reason: Unsupported
lastTimestamp: "2030-01-01T09:00:00Z"
message: "The instance type m9z.large is not supported for Windows"

# fires: error now Node ip-10-0-2-7
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren ipam
# says: another instance type
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-8, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "aws:///eu-west-1a/i-0b8"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4", memory: 14Gi, vpc.amazonaws.com/PrivateIPv4Address: "14"}}

# fires: error now Node ip-10-0-2-7
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren ipam
# says: attach-role-policy
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-8, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, creationTimestamp: "2030-01-01T11:58:00Z"}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "aws:///eu-west-1a/i-0b8"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4", memory: 14Gi}}

# fires: error now Node ip-10-0-2-7
# with: linux barren
# says: Check that enable-windows-ipam is true

# quiet: the node has just joined
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-7, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, creationTimestamp: "2030-01-01T11:58:00Z"}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "aws:///eu-west-1a/i-0b7"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4", memory: 14Gi}}

# quiet: Windows IPAM is off
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook barren
# also: eks-windows-ipam-off

# quiet: it has no providerID
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam
# also: cloud-node-uninitialized
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-7, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4", memory: 14Gi}}

# quiet: the node is not Ready
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam
# also: node-not-ready
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-8, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "aws:///eu-west-1a/i-0b8"}
status: {conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4"}}

# quiet: the node reports no resources at all
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-8, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "aws:///eu-west-1a/i-0b8"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}}

# fires: error now Node ip-10-0-2-7
# The event is about another node.
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam
# with: barren
# says: attach-role-policy
apiVersion: v1
kind: Event
metadata: {name: ip-10-0-1-4.1, namespace: default}
involvedObject: {apiVersion: v1, kind: Node, name: ip-10-0-1-4}
type: Warning
reason: Unsupported
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'The instance type is not supported'

# fires: error now Node ip-10-0-3-8
# Only one of the two nodes lacks a providerID.
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam
# with: barren
# also: cloud-node-uninitialized
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-3-8, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4"}}

# quiet: the cluster's role lacks the policy
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook ipam
# with: barren
# also: eks-missing-policy
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}, cluster: {arn: 'arn:aws:iam::111122223333:role/cluster'}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
