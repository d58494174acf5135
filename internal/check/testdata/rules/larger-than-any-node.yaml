# fires: error now Deployment shop/web
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {requests: {memory: 15Gi}}}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {}
status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: '0/3 nodes are available: 1 Insufficient memory, 2 node(s) didn''t match Pod''s node affinity/selector.'}]}

# fires: error Deployment shop/web
# with: mixed
# says: 8 CPUs
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {requests: {cpu: 8}}}]}}}

# fires: error Deployment shop/web
# with: mixed
# says: requests 32Gi
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {memory: 32Gi}}}]}}}

# fires: warning Deployment shop/web
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {memory: 32Gi}, requests: {memory: 1Gi}}}]}}}

# quiet: it just fits
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {memory: 14Gi}}}]}}}

# quiet: another node is large enough
# with: mixed
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, kubernetes.io/hostname: win-2, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], allocatable: {cpu: "16", memory: 62Gi}, nodeInfo: {kubeletVersion: v1.34.1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {memory: 32Gi}}}]}}}

# quiet: the size of a node yet to come is not known
# with: linux
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {memory: 32Gi}}}]}}}

# skipped: the input holds no nodes
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {memory: 32Gi}}}]}}}

# fires: error Deployment shop/web
# The large node has a taint that it does not tolerate.
# with: mixed
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", resources: {limits: {memory: 20Gi}}}]}}}
---
apiVersion: v1
kind: Node
metadata: {name: win-2, labels: {kubernetes.io/os: windows, node.kubernetes.io/windows-build: 10.0.20348}}
spec: {taints: [{key: os, value: windows, effect: NoSchedule}, {key: gpu, value: "true", effect: NoSchedule}]}
status: {conditions: [{type: Ready, status: "True"}], nodeInfo: {kubeletVersion: v1.34.1}, allocatable: {cpu: "8", memory: 60Gi}}
