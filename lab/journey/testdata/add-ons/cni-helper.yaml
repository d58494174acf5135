apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: cni-helper
spec:
  selector:
    matchLabels: {app: cni-helper}
  template:
    metadata:
      labels: {app: cni-helper}
    spec:
      hostNetwork: true
      tolerations:
        - {operator: Exists, effect: NoSchedule}
        - {operator: Exists, effect: NoExecute}
      containers:
        - name: main
          image: registry.example.com/cni-helper:1.0
