# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# fires: warning AutoScalingGroup g
# says: `dormer apply`, which replaces
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, region: eu-west-1, endpoint: 'https://api.example', authMode: API, vpc: vpc-1, serviceCIDR: 10.96.0.0/16}
  unread: {roles: denied, entries: denied, network: denied}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, group: eks-g, image: ami-1, bootstrap: {powershell: true, calls: true, ca: true, serviceCIDR: 10.96.0.0/16, staleCA: true}}]
  images: {ami-1: {name: Windows}}
  groups: [{name: g, autoScalingGroup: eks-g, own: true, staleCA: true}]

# fires: warning NodeGroup g
# says: ip-10-0-2-7
# says: update-nodegroup-version
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, region: eu-west-1, endpoint: 'https://api.example', authMode: API, vpc: vpc-1, serviceCIDR: 10.96.0.0/16}
  unread: {roles: denied, entries: denied, network: denied}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, group: eks-g, image: ami-1, bootstrap: {powershell: true, calls: true, ca: true, serviceCIDR: 10.96.0.0/16, staleCA: true}}]
  images: {ami-1: {name: Windows}}
  groups: [{name: g, autoScalingGroup: eks-g, managed: true}]

# quiet: the user data is current
apiVersion: dormer.dev/v1alpha1
kind: AWSAccount
metadata: {name: aws}
spec:
  cluster: {name: prod, region: eu-west-1, endpoint: 'https://api.example', authMode: API, vpc: vpc-1, serviceCIDR: 10.96.0.0/16}
  unread: {roles: denied, entries: denied, network: denied}
  instances: [{id: i-0b7, node: ip-10-0-2-7, windows: true, running: true, clusterTag: true, group: eks-g, image: ami-1, bootstrap: {powershell: true, calls: true, ca: true, serviceCIDR: 10.96.0.0/16}}]
  images: {ami-1: {name: Windows}}
  groups: [{name: g, autoScalingGroup: eks-g, managed: true}]

# skipped: AWS was not read
