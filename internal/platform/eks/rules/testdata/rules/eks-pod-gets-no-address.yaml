# quiet: its nodeSelector names Windows
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam web

# fires: error now Deployment shop/web
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam stuck
# says: "kubernetes.io/os":"windows"
# says: pod web-5d8f-x7k2p
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}
      tolerations: [{operator: Exists}]
      containers: [{name: web, image: "mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022"}]

# fires: error Deployment shop/web
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    spec:
      runtimeClassName: windows
      tolerations: [{operator: Exists}]
      containers: [{name: web, image: "mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022"}]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: windows}
handler: runhcs-wcow-process
scheduling: {nodeSelector: {node.kubernetes.io/windows-build: 10.0.20348}}

# fires: warning Deployment shop/web
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: web, image: "mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022"}]

# fires: error now Deployment shop/web
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam web stuck
# says: kubectl -n shop delete pod web-5d8f-m4q9z web-5d8f-x7k2p
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-m4q9z, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: ip-10-0-2-7}
status: {phase: Pending}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-m4q9z.1, namespace: shop}
involvedObject: {kind: Pod, name: web-5d8f-m4q9z, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: "pod does not have label vpc.amazonaws.com/PrivateIPv4Address"

# quiet: its RuntimeClass names Windows
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    spec:
      runtimeClassName: windows
      tolerations: [{operator: Exists}]
      containers: [{name: web, image: "mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022"}]
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: windows}
handler: runhcs-wcow-process
scheduling: {nodeSelector: {kubernetes.io/os: windows}}

# quiet: the webhook reads the beta label too
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  template:
    spec:
      nodeSelector: {beta.kubernetes.io/os: windows}
      tolerations: [{operator: Exists}]
      containers: [{name: web, image: "mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2022"}]
---
apiVersion: v1
kind: Node
metadata: {name: ip-10-0-2-8, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348, beta.kubernetes.io/os: windows}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}], providerID: "aws:///eu-west-1a/i-0b8"}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1-eks-113cf36}, allocatable: {cpu: "4", memory: 14Gi, vpc.amazonaws.com/PrivateIPv4Address: "14"}}

# quiet: a HostProcess pod needs none
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: windows-exporter, namespace: monitoring}
spec:
  template:
    spec:
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}
      tolerations: [{operator: Exists}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: exporter, image: "ghcr.io/prometheus-community/windows-exporter:0.31.3"}]

# quiet: the pod has started since
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam web
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-x7k2p, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: ip-10-0-2-7}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-x7k2p.1, namespace: shop}
involvedObject: {kind: Pod, name: web-5d8f-x7k2p, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: "pod does not have label vpc.amazonaws.com/PrivateIPv4Address"

# quiet: the subnet has no prefix left
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam web stuck
# also: eks-addresses-exhausted
apiVersion: v1
kind: Event
metadata: {name: ip-10-0-2-7.1, namespace: default}
involvedObject: {kind: Node, name: ip-10-0-2-7}
type: Warning
reason: InsufficientCidrBlocks
lastTimestamp: "2030-01-01T11:58:00Z"
message: "InsufficientCidrBlocks: The specified subnet does not have enough free cidr blocks to satisfy the request"

# quiet: its container asks for the address itself
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {vpc.amazonaws.com/PrivateIPv4Address: "1"}}}]}}}

# fires: error Deployment shop/web
# Its RuntimeClass has no selector.
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}, tolerations: [{key: os, value: windows}], runtimeClassName: plain, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: plain}
handler: runhcs-wcow-process

# quiet: it names both systems, and no pod fails
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error now Deployment shop/web
# It names both systems, and its pod on Windows has no address.
# whole: v1.34.1-eks-113cf36
# with: linux add-ons webhook windows ipam
# with: stuck
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
