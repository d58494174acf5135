# with: mixed
# windows: 2025

# fires: error Deployment shop/web
# says: its RuntimeClass windows-2022 selects node.kubernetes.io/windows-build=10.0.20348
# says: Set runtimeClassName to windows-2025
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: windows-2022}
handler: runhcs-wcow-process
scheduling: {nodeSelector: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {runtimeClassName: windows-2022, containers: [{name: app, image: "shop/web:1-ltsc2022"}]}}}

# fires: error CronJob shop/report
# says: its nodeSelector asks for node.kubernetes.io/windows-build=10.0.20348
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec: {jobTemplate: {spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/report:1-ltsc2022"}]}}}}}

# fires: error Deployment shop/pinned
# says: its node affinity on kubernetes.io/hostname excludes the node
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned, namespace: shop}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [win-1]}]}]}}}
      tolerations: [{key: os, value: windows}]
      containers: [{name: app, image: "shop/web:1-ltsc2022"}]

# fires: warning Deployment shop/old
# says: the tag of shop/old:1-ltsc2019 suggests Server 2019
apiVersion: apps/v1
kind: Deployment
metadata: {name: old, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/old:1-ltsc2019"}]}}}

# fires: error Deployment shop/older
# image: shop/old:1 17763
# says: shop/old:1 is built for Server 2019
# also: image-build-mismatch
apiVersion: apps/v1
kind: Deployment
metadata: {name: older, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/old:1"}]}}}

# quiet: Server 2025 runs an image of 2022
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1-ltsc2022"}]}}}

# quiet: a HostProcess image need not match
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: shop}
spec:
  template:
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      tolerations: [{key: os, value: windows}]
      hostNetwork: true
      securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}
      containers: [{name: app, image: "shop/agent:1-ltsc2019"}]

# skipped: the tag tells nothing, and no pod runs
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# The manifest names dormer's RuntimeClass without holding it.
# says: its RuntimeClass windows-2022 selects
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {runtimeClassName: windows-2022, containers: [{name: app, image: "shop/web:1-ltsc2022"}]}}}

# fires: error Deployment shop/web
# It is bound to an old node.
# says: bound to the node win-1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], nodeName: win-1, containers: [{name: app, image: "shop/web:1-ltsc2022"}]}}}

# fires: error Deployment shop/web
# The node of the new release has another taint.
# says: gpu=true:NoSchedule
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1-ltsc2022"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.26100}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: gpu, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: one of two pools of the new release takes it
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1-ltsc2022"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.26100}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: gpu, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Node
metadata: {name: win-3, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.26100}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: a ready pod on Server 2022 outweighs the tag
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1-ltsc2019"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: warning Deployment shop/web
# A ready pod on Server 2019 does not outweigh the tag.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1-ltsc2019"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.17763}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-2}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: warning Deployment shop/web
# A pod that is not ready does not outweigh the tag.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1-ltsc2019"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}

# fires: warning DaemonSet shop/web
# A DaemonSet may have a twin for the new build.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1-ltsc2022"}]}}}

# fires: error Deployment shop/web
# It names both systems, and its Windows variant is for Server 2019.
# image: shop/web:1 linux 17763
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux, windows]}]}]}}}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: Hyper-V isolation brings its own kernel
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {runtimeClassName: isolated, containers: [{name: app, image: "shop/web:1-ltsc2019"}]}}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: isolated}
handler: runhcs-wcow-hypervisor
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}
