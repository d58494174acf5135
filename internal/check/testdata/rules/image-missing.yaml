# with: mixed

# fires: error Deployment shop/web
# says: no latest
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "mcr.microsoft.com/windows/servercore"}]}}}

# quiet: derived images have a latest
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "mcr.microsoft.com/windows/servercore/iis:latest"}]}}}

# fires: error DaemonSet shop/web
# says: placeholder KUBERNETES_VERSION
# says: dormer apply
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true, runAsUserName: 'NT AUTHORITY\SYSTEM'}}, containers: [{name: app, image: "sigwindowstools/kube-proxy:${KUBERNETES_VERSION}-calico-hostprocess"}]}}}

# fires: error Deployment shop/web
# image: shop/web:1 missing
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}

# fires: warning Deployment shop/web
# image: shop/web:1 missing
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

# fires: error now Deployment shop/web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: ErrImagePull, message: 'rpc error: code = NotFound desc = failed to resolve reference "docker.io/shop/web:1": docker.io/shop/web:1: not found'}}}]}

# quiet: only the platform is not found
# also: image-build-mismatch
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

# quiet: what is not found is no image
# also: windows-pod-not-starting
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-5d8f-a, namespace: shop, labels: {pod-template-hash: 5d8f}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-5d8f, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Pending, containerStatuses: [{name: app, image: "shop/web:1", state: {waiting: {reason: CreateContainerError, message: 'failed to get sandbox container task: not found'}}}]}

# fires: error Deployment shop/web
# Only the first of two images is missing.
# image: shop/web:1 missing
# image: shop/log:1 20348
# says: no shop/web:1
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1"}, {name: log, image: "shop/log:1"}]}}}
