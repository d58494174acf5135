agent:
  nodeSelector: |
    kubernetes.io/os: linux
legacy:
  placeOn:
    kubernetes.io/os: windows
    node.kubernetes.io/windows-build: 10.0.17763
  tolerations:
  - key: spot
    operator: Exists
  - effect: NoSchedule
    key: os
    operator: Equal
    value: windows
migrate:
  nodeSelector:
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
nodeSelector:
  kubernetes.io/os: linux
prometheus:
  extraSpec:
    nodeSelector:
      kubernetes.io/os: linux
queue:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: kubernetes.io/os
            operator: In
            values:
            - linux
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: zone
sessions:
  nodeSelector:
    kubernetes.io/os: linux
workers:
- name: mail
  nodeSelector:
    kubernetes.io/os: linux
  replicas: 2
