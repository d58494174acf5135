apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: disk-metrics
spec:
  selector:
    matchLabels: {app: disk-metrics}
  template:
    metadata:
      labels: {app: disk-metrics}
    spec:
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      containers:
        - name: main
          image: registry.example.com/disk-metrics:1.0
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: node-metrics
spec:
  selector:
    matchLabels: {app: node-metrics}
  template:
    metadata:
      labels: {app: node-metrics}
    spec:
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      containers:
        - name: main
          image: registry.example.com/node-metrics:1.0
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: windows-metrics
spec:
  selector:
    matchLabels: {app: windows-metrics}
  template:
    metadata:
      labels: {app: windows-metrics}
    spec:
      nodeSelector:
        kubernetes.io/os: windows
      tolerations:
        - operator: Exists
      containers:
        - name: main
          image: registry.example.com/windows/metrics:ltsc2022
