apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-agent
spec:
  selector:
    matchLabels: {app: log-agent}
  template:
    metadata:
      labels: {app: log-agent}
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: main
          image: registry.example.com/log-agent:1.0
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: log-store
spec:
  selector:
    matchLabels: {app: log-store}
  template:
    metadata:
      labels: {app: log-store}
    spec:
      enableServiceLinks: false
      containers:
        - name: main
          image: registry.example.com/log-store:1.0
