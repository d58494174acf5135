# DaemonSets that would be scheduled on Windows: one without a nodeSelector, and one with.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logs
  namespace: shop
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: logs, image: logs}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: metrics
  namespace: shop
spec:
  selector: {matchLabels: {app: metrics}}
  template:
    metadata: {labels: {app: metrics}}
    spec:
      tolerations: [{operator: Exists}]
      nodeSelector: {kubernetes.io/arch: amd64}
      containers: [{name: metrics, image: metrics}]
