# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: error now SecurityGroup sg-l
# says: CoreDNS
# says: --source-group sg-c --protocol all
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-c]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-w, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: tcp, from: 53, to: 53, source: sg-c}]}]

# fires: error now SecurityGroup sg-l
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-c]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-w, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: '-1', source: 10.0.2.0/25}]}]

# fires: error now SecurityGroup sg-c
# says: the control plane
# says: --protocol tcp --port 443
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-w]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-w, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: '-1', source: sg-w}]}]

# quiet: DNS passes, by security group and by CIDR
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-c]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-w, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: tcp, from: 53, to: 53, source: sg-c}, {protocol: udp, from: 53, to: 53, source: 10.0.0.0/16}]}]

# quiet: a prefix list may allow it
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-c]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-w, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: udp, from: 53, to: 53, source: pl-1}]}]

# skipped: AWS was not read

# quiet: nodes use the public endpoint
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: false}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-w]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-w, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: '-1', source: sg-w}]}]

# quiet: only another workload runs on the blocked Linux node
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-c]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-c]}, {id: i-0a5, node: ip-10-0-1-5, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: '-1', source: sg-l}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: coredns-5d8f-a, namespace: kube-system, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-5d8f, controller: true}]}
spec: {nodeName: ip-10-0-1-4}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: ip-10-0-1-5}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: error now SecurityGroup sg-l
# CoreDNS runs on the blocked Linux node.
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, securityGroups: [sg-c]}, {id: i-0a4, node: ip-10-0-1-4, running: true, securityGroups: [sg-c]}, {id: i-0a5, node: ip-10-0-1-5, running: true, securityGroups: [sg-l]}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  securityGroups: [{id: sg-c, ingress: [{protocol: '-1', source: sg-c}]}, {id: sg-l, ingress: [{protocol: '-1', source: sg-l}]}]
---
apiVersion: v1
kind: Pod
metadata: {name: coredns-5d8f-a, namespace: kube-system, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-5d8f, controller: true}]}
spec: {nodeName: ip-10-0-1-5}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
