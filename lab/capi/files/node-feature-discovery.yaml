apiVersion: v1
kind: Namespace
metadata: {name: node-feature-discovery}
---
# It selects no operating system.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-feature-discovery-worker, namespace: node-feature-discovery}
spec:
  selector: {matchLabels: {role: worker}}
  template:
    metadata: {labels: {role: worker}}
    spec:
      tolerations: [{operator: Exists, effect: NoSchedule}]
      containers: [{name: worker, image: "registry.k8s.io/nfd/node-feature-discovery:v0.17.3"}]
