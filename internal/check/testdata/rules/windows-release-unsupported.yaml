# with: linux

# fires: warning Node win-2
# whole: v1.35.1
# says: Server 2019
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.17763}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# fires: warning Node win-2
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.19042}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# fires: warning Node win-2
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.25398}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: 1.34 still lists Server 2019
# whole: v1.34.1
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.17763}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-3, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-3, node.kubernetes.io/windows-build: 10.0.26100}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: the build is newer than any that dormer knows
# whole: v1.34.1
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.29000}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
