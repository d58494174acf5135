# Flannel on its default VNI and port.
apiVersion: v1
kind: ConfigMap
metadata: {name: flannel, namespace: kube-flannel}
data:
  cni-conf.json: "{}"
  net-conf.json: '{"Network": "10.210.0.0/16", "Backend": {"Type": "vxlan"}}'
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: flannel
  namespace: kube-flannel
spec:
  selector: {matchLabels: {app: flannel}}
  template:
    metadata: {labels: {app: flannel}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: [{operator: Exists}]
      containers:
        - name: flannel
          image: flannel
          command: [/opt/bin/flanneld, --kube-subnet-mgr]
          volumeMounts: [{name: config, mountPath: /etc/kube-flannel}]
      volumes: [{name: config, configMap: {name: flannel}}]
