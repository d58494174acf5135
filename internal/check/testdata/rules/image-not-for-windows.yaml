# with: mixed

# fires: error now Deployment shop/web
# image: shop/web:1 linux
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ErrImagePull, message: 'rpc error: code = NotFound desc = failed to pull and unpack image "shop/web:1": no match for platform in manifest: not found'}}}]}

# fires: error Deployment shop/web
# image: shop/web:1 20348
# image: busybox:1.37 linux
# says: container wait
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], initContainers: [{name: wait, image: "busybox:1.37"}], containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: it has both
# image: shop/web:1 linux 20348
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# skipped: no registry was asked
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# fires: error Deployment shop/web
# The pod fails on another container.
# image: shop/web:1 17763
# image: shop/log:1 linux
# also: image-build-mismatch
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}, {name: log, image: "shop/log:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: CreateContainerError, message: 'The container operating system does not match the host operating system.'}}}]}
