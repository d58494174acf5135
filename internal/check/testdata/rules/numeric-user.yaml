# with: mixed

# fires: error Deployment shop/web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", securityContext: {runAsUser: 1000}}]}}}

# fires: error now Deployment shop/web
# says: not supported by windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], securityContext: {runAsUser: 1000}, containers: [{name: app, image: "shop/web:1"}]}}}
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
reason: FailedMount
lastTimestamp: "2030-01-01T11:58:00Z"
message: 'MountVolume.SetUp failed for volume "kube-api-access-5xk2p" : chown c:\var\lib\kubelet\pods\9f1c\volumes\kubernetes.io~projected\kube-api-access-5xk2p\token: not supported by windows'

# fires: warning Deployment shop/web
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", securityContext: {runAsUser: 1000}}]}}}
---
apiVersion: v1
kind: Pod
metadata: {name: web-7d4b9c6f5-x2k8q, namespace: shop, labels: {pod-template-hash: 7d4b9c6f5}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-7d4b9c6f5, uid: web-7d4b9c6f5, controller: true}]}
spec: {nodeName: win-1}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}

# fires: error Job shop/web
# whole: v1.34.1
# says: create the Job again
apiVersion: batch/v1
kind: Job
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], containers: [{name: app, image: "shop/web:1", securityContext: {runAsUser: 0}}]}}}

# quiet: it names a user
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: windows}, tolerations: [{key: os, value: windows}], securityContext: {windowsOptions: {runAsUserName: ContainerUser}}, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: it is for Linux
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {nodeSelector: {kubernetes.io/os: linux}, securityContext: {runAsUser: 1000}, containers: [{name: app, image: "shop/web:1"}]}}}

# quiet: a chart names a user for each system, and nothing else speaks for Windows
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {securityContext: {runAsUser: 1000, windowsOptions: {runAsUserName: ContainerUser}}, containers: [{name: app, image: "shop/web:1"}]}}}

# fires: warning Deployment shop/web
# Only its image name suggests Windows.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec: {template: {spec: {tolerations: [{key: os, value: windows}], securityContext: {runAsUser: 1000}, containers: [{name: app, image: "mcr.microsoft.com/windows/servercore:ltsc2022"}]}}}
