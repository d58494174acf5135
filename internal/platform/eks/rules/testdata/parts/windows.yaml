# A Windows node that offers addresses.
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-7, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "aws:///eu-west-1a/i-0b7"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4", memory: 14Gi, vpc.amazonaws.com/PrivateIPv4Address: "14"}}
