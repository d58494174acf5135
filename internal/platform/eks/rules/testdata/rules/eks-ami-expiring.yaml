# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: warning NodeGroup g
# says: 90 days old
# says: around 2030-02-03
# says: update-nodegroup-version
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, region: eu-west-1, endpoint: 'https://api.example', authMode: API, vpc: vpc-1, serviceCIDR: 10.96.0.0/16}
  unread: {roles: denied, entries: denied, network: denied}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, group: eks-g, image: ami-1}]
  images: {ami-1: {name: Windows, published: '2029-10-03T00:00:00Z'}}
  groups: [{name: g, autoScalingGroup: eks-g, managed: true}]

# fires: warning AutoScalingGroup g
# says: eks.ami to latest
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, region: eu-west-1, endpoint: 'https://api.example', authMode: API, vpc: vpc-1, serviceCIDR: 10.96.0.0/16}
  unread: {roles: denied, entries: denied, network: denied}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, group: eks-g, image: ami-1}]
  images: {ami-1: {name: Windows, published: '2029-09-10T00:00:00Z'}}
  groups: [{name: g, autoScalingGroup: eks-g, own: true, image: ami-1}]

# quiet: it is 89 days old
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, region: eu-west-1, endpoint: 'https://api.example', authMode: API, vpc: vpc-1, serviceCIDR: 10.96.0.0/16}
  unread: {roles: denied, entries: denied, network: denied}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, group: eks-g, image: ami-1}]
  images: {ami-1: {name: Windows, published: '2029-10-04T00:00:00Z'}}
  groups: [{name: g, autoScalingGroup: eks-g, managed: true}]

# quiet: the image is the account's own
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, region: eu-west-1, endpoint: 'https://api.example', authMode: API, vpc: vpc-1, serviceCIDR: 10.96.0.0/16}
  unread: {roles: denied, entries: denied, network: denied}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, group: eks-g, image: ami-1}]
  images: {ami-1: {name: Windows}}
  groups: [{name: g, autoScalingGroup: eks-g, image: ami-1}]

# skipped: AWS was not read
