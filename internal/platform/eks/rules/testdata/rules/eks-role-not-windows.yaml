# quiet: a role has the group
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam roles

# fires: warning ConfigMap kube-system/aws-auth
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: list-access-entries
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/linux-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}
    - {rolearn: "arn:aws:iam::111122223333:role/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}

# fires: error now ConfigMap kube-system/aws-auth
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: role/nodes is mapped twice
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}
    - {rolearn: "arn:aws:iam::111122223333:role/nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}

# fires: warning ConfigMap kube-system/aws-auth
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}
    - {rolearn: "arn:aws:iam::111122223333:role/nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}

# quiet: there is no Windows node yet
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/linux-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}

# skipped: the cluster uses access entries alone
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
