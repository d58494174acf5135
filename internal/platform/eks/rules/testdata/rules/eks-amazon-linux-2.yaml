# fires: warning Node ip-10-0-1-6
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# says: AmazonLinux2023
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-1-6, labels: {kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-0a6"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36, osImage: Amazon Linux 2}}

# quiet: Amazon Linux 2023
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam

# quiet: Fargate
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: v1
kind: Node
metadata: {name: fargate-ip-10-0-1-6, labels: {kubernetes.io/os: linux}}
spec: {providerID: "aws:///eu-west-1a/i-0a6"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36, osImage: Amazon Linux 2}}

# skipped: the input has no nodes
# with: roles
