# Two nodes of the pool win. Someone has cordoned the second.
apiVersion: v1
kind: Node
metadata:
  name: win-1
  labels: {kubernetes.io/os: windows, dormer.dev/pool: win}
spec: {}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: win-2
  labels: {kubernetes.io/os: windows, dormer.dev/pool: win}
spec: {unschedulable: true}
status: {conditions: [{type: Ready, status: "True"}]}
