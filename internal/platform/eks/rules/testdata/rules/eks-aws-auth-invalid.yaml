# quiet: it is valid
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam roles

# fires: error ConfigMap kube-system/aws-auth
# says: not a valid list
# says: line 3
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - rolearn: arn:aws:iam::111122223333:role/linux-nodes
      username: system:node:{{EC2PrivateDNSName}}
       - rolearn: arn:aws:iam::111122223333:role/windows-nodes

# fires: error now ConfigMap kube-system/aws-auth
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# also: node-not-ready
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - rolearn: arn:aws:iam::111122223333:role/linux-nodes
      username: system:node:{{EC2PrivateDNSName}}
       - rolearn: arn:aws:iam::111122223333:role/windows-nodes
---
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-1-6, labels: {kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-0a6"}
status: {conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36, osImage: Amazon Linux 2023.9.20251014}}

# fires: warning ConfigMap kube-system/aws-auth
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - rolearn: arn:aws:iam::111122223333:role/linux-nodes
      username: system:node:{{EC2PrivateDNSName}}
       - rolearn: arn:aws:iam::111122223333:role/windows-nodes

# fires: error ConfigMap kube-system/aws-auth
# says: second YAML document
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/linux-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:nodes]}
    ---
    ---
    - {rolearn: "arn:aws:iam::111122223333:role/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:nodes, eks:kube-proxy-windows]}

# quiet: the markers enclose one document
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    ---
    - {rolearn: "arn:aws:iam::111122223333:role/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:nodes, eks:kube-proxy-windows]}
    ---

# fires: error ConfigMap kube-system/aws-auth
# says: two entries have merged
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - rolearn: arn:aws:iam::111122223333:role/linux-nodes
      username: system:node:{{EC2PrivateDNSName}}
      groups:
      - system:nodes- rolearn: arn:aws:iam::111122223333:role/windows-nodes
      username: system:node:{{EC2PrivateDNSName}}
      groups: [system:nodes, eks:kube-proxy-windows]

# fires: error ConfigMap kube-system/aws-auth
# says: Write arn:aws:iam::111122223333:role/windows-nodes:
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/eks/prod/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}

# quiet: the role is mapped without its path too
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/linux-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}
    - {rolearn: "arn:aws:iam::111122223333:role/eks/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}
    - {rolearn: "arn:aws:iam::111122223333:role/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}

# quiet: it has no roles
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data: {mapUsers: "[]"}
