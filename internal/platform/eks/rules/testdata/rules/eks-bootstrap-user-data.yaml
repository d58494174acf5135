# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: error now Instance i-0b7
# says: guesses 172.20.0.0/16
# says: -DNSClusterIP 10.96.0.10
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: true, cluster: prod}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []

# fires: error now NodeGroup theirs
# says: SERVICE_IPV4_CIDR
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: true, cluster: prod}, group: eks-theirs}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []
  groups: [{name: theirs, managed: true, autoScalingGroup: eks-theirs}]

# fires: error now Instance i-0b7
# says: passes the DNS address 10.100.0.10
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: true, cluster: prod, serviceCIDR: 10.96.0.0/16, dnsAddress: 10.100.0.10}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []

# fires: error now Instance i-0c1
# says: names the cluster test
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: true, cluster: test}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []

# fires: error now Instance i-0c1
# says: <powershell>
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: false, calls: true, cluster: prod}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []

# fires: error now Instance i-0c1
# says: without internet access
# also: eks-missing-endpoints
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: true, cluster: prod, endpoint: 'https://api.example'}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: true}]
  securityGroups: []

# quiet: the guess is right
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 172.20.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: true, cluster: prod}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []

# quiet: a variable has the CIDR
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: true, cluster: prod, serviceCIDR: (computed)}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []

# quiet: it joined by a script of its own
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, subnet: subnet-1, profile: p, bootstrap: {powershell: true, calls: false, cluster: prod}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  securityGroups: []

# skipped: AWS was not read

# fires: error now Instance i-0c1
# It has not joined, and does not call the script.
# says: does not call
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: false}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]

# quiet: EKS adds the call for a managed node group
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: false, serviceCIDR: 10.96.0.0/16}, group: eks-theirs}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]
  groups: [{name: theirs, managed: true, autoScalingGroup: eks-theirs}]

# fires: error now Instance i-0c1
# It names the endpoint of another cluster.
# says: another endpoint
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: true, endpoint: 'https://old.example', serviceCIDR: 10.96.0.0/16}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]

# quiet: the endpoint differs only in case and a final slash
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: true, endpoint: 'https://API.example/', serviceCIDR: 10.96.0.0/16}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]

# fires: error now Instance i-0b7
# It passes the wrong Service CIDR.
# says: 10.100.0.0/16
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: true, serviceCIDR: 10.100.0.0/16}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1}]

# quiet: the guess is right for a subnet outside 10.0.0.0/8
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.100.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: true}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 192.168.2.0/24, freeAddresses: 200, routeTable: rtb-1}]

# quiet: an isolated node is given both the endpoint and the CA
# also: eks-missing-endpoints
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: true, endpoint: 'https://api.example', ca: true, serviceCIDR: 10.96.0.0/16}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: true}]

# fires: error now Instance i-0c1
# An isolated node is given the CA and no endpoint.
# also: eks-missing-endpoints
# says: without internet access
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1, bootstrap: {powershell: true, calls: true, ca: true, serviceCIDR: 10.96.0.0/16}}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: true}]
