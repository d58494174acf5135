apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: windows-storage
spec:
  selector:
    matchLabels: {app: windows-storage}
  template:
    metadata:
      labels: {app: windows-storage}
    spec:
      nodeSelector:
        kubernetes.io/os: windows
      containers:
        - name: main
          image: registry.example.com/windows/storage:ltsc2022
