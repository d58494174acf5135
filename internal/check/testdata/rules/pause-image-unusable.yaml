# fires: error now Node win-1
# with: mixed
# says: pause:3.10.2
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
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
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to get sandbox image "registry.k8s.io/pause:3.9": failed to pull and unpack image "registry.k8s.io/pause:3.9": no match for platform in manifest: not found'
---
apiVersion: v1
kind: Pod
metadata: {name: api-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-7d4b9c6f5, uid: api-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: api-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: api-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to get sandbox image "registry.k8s.io/pause:3.9": failed to pull and unpack image "registry.k8s.io/pause:3.9": no match for platform in manifest: not found'

# fires: error now Node win-1
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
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
message: 'Failed to create pod sandbox: rpc error: code = Unknown desc = failed to create containerd task: failed to create shim task: hcs::CreateComputeSystem 4be1: The container operating system does not match the host operating system.'

# quiet: the pod has started since
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-7d4b9c6f5-x2k8q.1158, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-7d4b9c6f5-x2k8q, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'failed to get sandbox image "registry.k8s.io/pause:3.9": failed to pull and unpack image "registry.k8s.io/pause:3.9": no match for platform in manifest: not found'

# skipped: the input holds no events
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}

# quiet: the disk is full
# with: mixed
# also: node-disk-full
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-a.1, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-a, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'failed to get sandbox image "registry.k8s.io/pause:3.9": There is not enough space on the disk.'

# fires: error now Node win-2
# Only the second node fails.
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-b, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-2}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ContainerCreating}}}]}
---
apiVersion: v1
kind: Event
metadata: {name: web-5d8f-a.1, namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, name: web-5d8f-a, namespace: shop}
type: Warning
reason: FailedCreatePodSandBox
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'failed to get sandbox image "registry.k8s.io/pause:3.9": i/o timeout'
