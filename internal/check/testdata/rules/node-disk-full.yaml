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
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ErrImagePull, message: 'failed to register layer: write \\?\C:\ProgramData\docker\tmp\hcs0412\Files\setup.cab: There is not enough space on the disk.'}}}]}

# fires: error now Node win-2
# with: linux
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: node.kubernetes.io/disk-pressure, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: '0/3 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/disk-pressure: }, 2 node(s) didn''t match Pod''s node affinity/selector.'}]}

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
reason: Failed
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'Failed to pull image "shop/web:1": There is not enough space on the disk.'

# quiet: DiskPressure is false
# with: mixed
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "False"}], nodeInfo: {kubeletVersion: v1.34.1}}

# quiet: the full disk is on a Linux node
# with: mixed
apiVersion: v1
kind: Node
metadata: {name: linux-3, labels: {kubernetes.io/os: linux}}
status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}}
