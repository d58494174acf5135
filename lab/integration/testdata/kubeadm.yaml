# What dormer reads of a kubeadm cluster. The addresses are data, and nothing dials them.
apiVersion: v1
kind: Node
metadata:
  name: linux-1
  labels: {kubernetes.io/os: linux}
spec: {podCIDR: 10.210.1.0/24}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Node
metadata:
  name: linux-2
  labels: {kubernetes.io/os: linux}
spec: {podCIDR: 10.210.2.0/24}
status: {conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kubeadm-config, namespace: kube-system}
data:
  ClusterConfiguration: |
    controlPlaneEndpoint: 127.0.3.1:6443
    networking: {serviceSubnet: 10.112.0.0/16, podSubnet: 10.210.0.0/16}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy, namespace: kube-system}
data:
  kubeconfig.conf: |
    apiVersion: v1
    kind: Config
    clusters:
      - name: default
        cluster:
          server: https://127.0.3.1:6443
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-root-ca.crt, namespace: kube-system}
data:
  ca.crt: |
    -----BEGIN CERTIFICATE-----
    MIIBgTCCASegAwIBAgIUSgNQCtVQot+7LmHIqAuUZE7eaHMwCgYIKoZIzj0EAwIw
    FTETMBEGA1UEAwwKa3ViZXJuZXRlczAgFw0yNjEyMzAwNDA3MTBaGA8yMTI2MTIw
    NjA0MDcxMFowFTETMBEGA1UEAwwKa3ViZXJuZXRlczBZMBMGByqGSM49AgEGCCqG
    SM49AwEHA0IABM0WumH+2lPVlphy0QpebiGzYHg6BuQGaIWOudh/49itXnQWvEf1
    7WiBMfSfmRZIzcNVh+L+GzVlBfAGMfYK5DSjUzBRMB0GA1UdDgQWBBRbBfNXvBkU
    MmUFmVZjeyT258t24zAfBgNVHSMEGDAWgBRbBfNXvBkUMmUFmVZjeyT258t24zAP
    BgNVHRMBAf8EBTADAQH/MAoGCCqGSM49BAMCA0gAMEUCIQDP/dPxAC8uPXgbmYIZ
    VXEz20exsH6kHZId7+/QQxqXSAIgai1eAhHv5bJlDy559mxPy5QcpLxwL7iWOyuH
    uHpFvFM=
    -----END CERTIFICATE-----
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-proxy
  namespace: kube-system
spec:
  selector: {matchLabels: {app: kube-proxy}}
  template:
    metadata: {labels: {app: kube-proxy}}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      serviceAccountName: kube-proxy
      containers: [{name: kube-proxy, image: registry.k8s.io/kube-proxy, command: [/usr/local/bin/kube-proxy]}]
