# IIS on a Windows Server 2022 pool:
#   kubectl apply -f examples/iis.yaml
# The image is several gigabytes, so the first start on a node takes a while.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: iis
spec:
  replicas: 2
  # The first image pull can take longer than the default of ten minutes.
  progressDeadlineSeconds: 2400
  selector:
    matchLabels:
      app.kubernetes.io/name: iis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: iis
    spec:
      # This adds the node selector for this Windows build, and a toleration for the pool's taint.
      runtimeClassName: windows-2022
      # The scheduler ignores this field. It makes the API server refuse Linux-only settings.
      os:
        name: windows
      automountServiceAccountToken: false
      containers:
        - name: iis
          # The tag must match the pool's release.
          image: mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022
          ports:
            - name: http
              containerPort: 80
          resources:
            requests:
              cpu: 250m
              memory: 1Gi
            # Windows has no out-of-memory killer. Without a limit, one pod can slow down the whole node.
            limits:
              memory: 1Gi
          startupProbe:
            httpGet:
              path: /
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet:
              path: /
              port: http
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: iis
spec:
  selector:
    app.kubernetes.io/name: iis
  ports:
    - name: http
      port: 80
      targetPort: http
