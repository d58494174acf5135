# A DaemonSet that would be scheduled on Windows. It serves a port of each node, so its pin is an outage.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: ingress
  namespace: shop
spec:
  selector: {matchLabels: {app: ingress}}
  template:
    metadata: {labels: {app: ingress}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: ingress, image: ingress, ports: [{containerPort: 80, hostPort: 80}]}]
