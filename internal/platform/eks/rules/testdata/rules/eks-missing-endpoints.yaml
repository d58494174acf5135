# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: error now VPC vpc-1
# says: com.amazonaws.eu-west-1.ec2.
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: true}]
  endpoints: [{id: vpce-ecr.api, service: ecr.api, privateDNS: true}, {id: vpce-ecr.dkr, service: ecr.dkr, privateDNS: true}, {id: vpce-sts, service: sts, privateDNS: true}, {id: vpce-s3, service: s3, routeTables: [rtb-1]}]

# fires: warning VPC vpc-1
# says: eu-west-1.s3
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: true}]
  endpoints: [{id: vpce-ec2, service: ec2, privateDNS: true}, {id: vpce-ecr.api, service: ecr.api, privateDNS: true}, {id: vpce-ecr.dkr, service: ecr.dkr, privateDNS: true}, {id: vpce-sts, service: sts, privateDNS: true}, {id: vpce-s3, service: s3, routeTables: [rtb-2]}]

# quiet: all are there
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: true}]
  endpoints: [{id: vpce-ec2, service: ec2, privateDNS: true}, {id: vpce-ecr.api, service: ecr.api, privateDNS: true}, {id: vpce-ecr.dkr, service: ecr.dkr, privateDNS: true}, {id: vpce-sts, service: sts, privateDNS: true}, {id: vpce-s3, service: s3, routeTables: [rtb-1]}]

# quiet: there is a route to the internet
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: true, profile: p, subnet: subnet-1}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: false}]
  endpoints: []

# skipped: AWS was not read

# quiet: only a stopped instance is in the isolated subnet
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: false, clusterTag: true, profile: p, subnet: subnet-1}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS}}
  subnets: [{id: subnet-1, cidr: 10.0.2.0/24, freeAddresses: 200, routeTable: rtb-1, isolated: true}]
