# quiet: the administrator is not mapped as a node
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam roles

# fires: warning ConfigMap kube-system/aws-auth
# says: seems to be an administrator
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/Admin", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}

# fires: warning ConfigMap kube-system/aws-auth
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: role/windows-nodes
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/linux-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}
    - {rolearn: "arn:aws:iam::111122223333:role/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows, system:masters]}

# fires: warning ConfigMap kube-system/aws-auth
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: again for Windows
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}
    - {rolearn: "arn:aws:iam::111122223333:role/nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}

# fires: warning ConfigMap kube-system/aws-auth
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: seem to share it
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}
    - {rolearn: "arn:aws:iam::111122223333:role/Admin", username: admin, groups: [system:masters]}

# quiet: Linux runs on Fargate
# with: windows
apiVersion: v1
kind: Node
metadata: {name: fargate-ip-10-0-1-4, labels: {kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-0a4"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36, osImage: Amazon Linux 2}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}

# quiet: the name only contains the word
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/linux-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}
    - {rolearn: "arn:aws:iam::111122223333:role/admin-portal-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}

# skipped: the input need not contain aws-auth
# with: linux windows
