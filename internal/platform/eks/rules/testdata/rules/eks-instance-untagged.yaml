# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: error now Instance i-0c1
# says: --resources i-0c1
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0c1, windows: true, running: true, clusterTag: false, profile: p}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}

# quiet: it joined anyway
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/prod', region: eu-west-1, endpoint: 'https://api.example', role: 'arn:aws:iam::111122223333:role/cluster', authMode: API, vpc: vpc-1, securityGroup: sg-c, serviceCIDR: 10.96.0.0/16, privateEndpoint: true}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: false, profile: p}]
  profiles: {p: {role: win}}
  roles: {win: {arn: 'arn:aws:iam::111122223333:role/win', created: '2029-01-01T00:00:00Z', policies: ['arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy', 'arn:aws:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly']}}
  entries: {win: {principal: 'arn:aws:iam::111122223333:role/win', type: EC2_WINDOWS, created: '2029-06-01T00:00:00Z'}}

# skipped: AWS was not read
