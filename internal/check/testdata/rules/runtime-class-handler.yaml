# fires: error RuntimeClass win
# with: mixed
# says: runhcs-wcow-process
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: docker
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: warning RuntimeClass win
# with: mixed
# whole: v1.34.1
# says: No workload uses
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: docker
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}

# fires: warning RuntimeClass win
# with: mixed
# says: Hyper-V
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: runhcs-wcow-hypervisor
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}

# fires: error now RuntimeClass win
# with: mixed
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: process
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to get sandbox runtime: no runtime for "process" is configured'

# quiet: the node runs Docker
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1, containerRuntimeVersion: "docker://20.10.9"}}
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: docker
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}

# quiet: the node may have a handler of its own
# with: mixed
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: process
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}

# quiet: it is for Linux
# with: mixed
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: plain}
handler: runc
scheduling: {nodeSelector: {kubernetes.io/os: linux}}

# fires: error RuntimeClass win
# Windows has no runc.
# with: mixed
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: runc
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: only the second Windows node runs Docker
# with: mixed
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: docker
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1, containerRuntimeVersion: "docker://20.10.9"}}

# fires: error RuntimeClass win
# Only a Linux node runs Docker.
# with: mixed
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: win}
handler: docker
scheduling: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {runtimeClassName: win, containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux}}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1, containerRuntimeVersion: "docker://20.10.9"}}
