# quiet: two Linux nodes serve one Windows node
# whole: v1.34.1
# with: linux operated windows agent installation strict endpoint

# fires: error now Installation default
# whole: v1.34.1
# with: linux operated windows agent installation strict endpoint
# says: needs 3 Linux nodes
# says: Add or uncordon 1 Linux node
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows}}
---
apiVersion: v1
kind: Node
metadata: {name: win-3, labels: {kubernetes.io/os: windows}}

# quiet: a cordoned node does not count
# whole: v1.34.1
# with: linux operated windows agent installation strict endpoint
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows}}
---
apiVersion: v1
kind: Node
metadata: {name: win-3, labels: {kubernetes.io/os: windows}}
spec: {unschedulable: true}

# skipped: the input need not hold all nodes
# with: windows installation
