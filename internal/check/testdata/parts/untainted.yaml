# A Windows node that anything can be scheduled on.
apiVersion: v1
kind: Node
metadata: {name: win-1, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-1, node.kubernetes.io/windows-build: 10.0.20348}}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
