# A role for each system, and one for people.
apiVersion: v1
kind: ConfigMap
metadata: {name: aws-auth, namespace: kube-system}
data:
  mapRoles: |
    - {rolearn: "arn:aws:iam::111122223333:role/linux-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes]}
    - {rolearn: "arn:aws:iam::111122223333:role/windows-nodes", username: "system:node:{{EC2PrivateDNSName}}", groups: [system:bootstrappers, system:nodes, eks:kube-proxy-windows]}
    - {rolearn: "arn:aws:iam::111122223333:role/Admin", username: admin, groups: [system:masters]}
